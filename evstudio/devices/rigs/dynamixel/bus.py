"""The servos' shared wire, through ROBOTIS's SDK."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from evstudio.devices.rigs.dynamixel.registers import BAD_CHECKSUM
from evstudio.devices.rigs.rig import RigError
from evstudio.devices.rigs.serial_link import SerialLink
from evstudio.jobs.installation import missing_extra

if sys.platform == "win32":
    _PORT_ERRORS = (OSError,)
else:
    import termios

    _PORT_ERRORS = (OSError, termios.error)

_TRIES = 3
_QUIET_S = 0.02
"""A USB adapter may hold an answer back for 16 ms."""


class Silent(RigError):
    """A servo gave no sound answer."""


class Unplugged(RigError):
    """The port has gone."""


class Bus:
    def __init__(self, port: str, baud: int) -> None:
        try:
            import dynamixel_sdk as sdk
        except ImportError:
            raise RigError(missing_extra("Dynamixel servos need their SDK", "dynamixel")) from None
        self.baud = baud
        self._sdk = sdk
        self._packets = sdk.PacketHandler(1.0)
        self._port = sdk.PortHandler(port)
        self._answer_due = False
        if self._port.getCFlagBaud(baud) < 0:
            raise RigError(f"dynamixel-sdk cannot use {baud} baud. Try 57600 or 1000000.")
        # The SDK would flush a port that another program holds, and not say why one fails to open.
        SerialLink(port, baud).close()
        with self._in_use():
            self._port.setBaudRate(baud)
            self._tune()

    def _tune(self) -> None:
        serial = self._port.ser
        serial.exclusive = True
        # With no timeout the SDK spins as it waits, which starves the program's other threads.
        serial.timeout = 0.002
        serial.write_timeout = 1
        with suppress(AttributeError, NotImplementedError, ValueError):
            serial.set_low_latency_mode(True)  # Only Linux has it, and not for every adapter.

    def read(self, servo: int, address: int, size: int) -> tuple[bytes, int]:
        """The bytes, and the servo's error bits."""
        for tried in range(_TRIES):
            if self._answer_due:
                # The answer to a failed or interrupted question must not pass for this one's.
                time.sleep(_QUIET_S)
            self._answer_due = True
            with self._in_use():
                data, result, errors = self._packets.readTxRx(self._port, servo, address, size)
            if result == self._sdk.COMM_SUCCESS and len(data) == size and not errors & BAD_CHECKSUM:
                self._answer_due = tried > 0
                return bytes(data), errors
        how = "does not answer" if result == self._sdk.COMM_RX_TIMEOUT else "gives garbled answers"
        raise Silent(
            f"Servo {servo} {how} at {self.baud} baud. Check its power and its cable, and that it "
            "has the profile's baud rate and an ID of its own."
        )

    def write(self, address: int, data: Mapping[int, bytes]) -> None:
        """To all the servos in one packet, so that they act together. None of them answers."""
        size = len(next(iter(data.values())))
        values = [byte for servo, its in data.items() for byte in (servo, *its)]
        with self._in_use():
            self._packets.syncWriteTxOnly(self._port, address, size, values, len(values))

    def speaks_protocol_2(self, servo: int) -> bool:
        with self._in_use():
            _, result, _ = self._sdk.PacketHandler(2.0).ping(self._port, servo)
        return bool(result == self._sdk.COMM_SUCCESS)

    def close(self) -> None:
        if self._port.is_open:
            self._port.closePort()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        # After Ctrl-C in an exchange, the SDK would call the port busy for ever, and never brake.
        self._port.is_using = False
        try:
            yield
        except _PORT_ERRORS as error:
            raise Unplugged("The servos' port has gone. Plug it in, and connect again.") from error
