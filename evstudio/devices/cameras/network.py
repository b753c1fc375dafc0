"""A DV network stream: AEDAT 4's header and packets, over TCP.

dv-processing's own reader throws away what it has queued when the server goes, which would cut
the end off a take.
"""

import socket
import struct
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from evstudio.devices.cameras.camera import READ_INTERVAL_US, Abilities
from evstudio.devices.cameras.streaming import FIRST_DATA_S, Delivery, StreamingCamera
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.formats.aedat4.compression import MAX_PACKET_BYTES
from evstudio.recordings.formats.aedat4.flat import Damaged, find_list
from evstudio.recordings.formats.aedat4.header import MAGIC, MAX_HEADER_BYTES, Header, read_header
from evstudio.recordings.formats.aedat4.packets import EVENTS
from evstudio.recordings.formats.file_bytes import FileBytes

_PACKET_HEAD = struct.Struct("<iI")
"""The stream's number, and the size of what follows."""
_EVENT = np.dtype([("t", "<i8"), ("x", "<u2"), ("y", "<u2"), ("p", "u1")], align=True)


class NetworkCamera(StreamingCamera):
    abilities = Abilities()

    def __init__(self, url: str) -> None:
        self._url = url
        self._buffer = bytearray()
        self._socket = _connect(url)
        try:
            header = self._receive_header()
            streams = [stream for stream in header.streams if stream.kind == EVENTS]
            if not streams:
                raise InputError(f"{url} sends no events. Choose the port of DV's event stream.")
            self._compression, self._stream = header.compression, streams[0].number
            try:
                self.sensor = streams[0].sensor()
            except (KeyError, ValueError) as error:
                raise InputError(f"{url} states no valid size for its sensor.") from error
            self.name = f"{self.sensor.name or 'Camera'} at {url}"
            self._start()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._socket.close()

    def _receive(self, seconds: float) -> bool:
        """Add all that comes in that time to the buffer. False once the server has gone."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._socket.settimeout(left)
            try:
                data = self._socket.recv(2**22)
            except OSError as error:
                # Python's own time-out has no number, unlike that of a dead connection.
                return isinstance(error, TimeoutError) and error.errno is None
            if not data:
                return False
            self._buffer += data
        return True

    def _receive_header(self) -> Header:
        refusal = InputError(f"{self._url} does not answer as a DV stream without encryption does.")
        deadline, connected = time.monotonic() + FIRST_DATA_S, True
        while len(self._buffer) < (size := 4 + int.from_bytes(self._buffer[:4], "little")):
            if size > MAX_HEADER_BYTES or not connected or time.monotonic() > deadline:
                raise refusal
            connected = self._receive(READ_INTERVAL_US / 1e6)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "header")
            path.write_bytes(MAGIC + self._buffer[:size])
            del self._buffer[:size]
            try:
                with closing(FileBytes(path)) as file:
                    return read_header(file)
            except InputError as error:
                raise refusal from error

    def _fetch(self) -> Delivery:
        delivery = Delivery()
        connected = self._receive(READ_INTERVAL_US / 1e6)
        try:
            while len(self._buffer) >= _PACKET_HEAD.size:
                stream, size = _PACKET_HEAD.unpack_from(self._buffer)
                if size > MAX_PACKET_BYTES:
                    raise Damaged
                if len(self._buffer) < (end := _PACKET_HEAD.size + size):
                    break
                if stream == self._stream:
                    packed = bytes(self._buffer[_PACKET_HEAD.size : end])
                    delivery.events.append(_events(self._compression.unpack(packed)))
                del self._buffer[:end]
        except Damaged:
            delivery.end = f"{self._url} sent a damaged packet."
        if not (connected or delivery.end):
            delivery.end = f"The stream from {self._url} has ended."
            if self._buffer:
                delivery.loss = "The stream ended inside a packet."
        return delivery


def _connect(url: str) -> socket.socket:
    try:
        address = urlsplit(url)
        if not (address.hostname and address.port):
            raise ValueError("it needs a host and a port")
        connection = socket.create_connection((address.hostname, address.port), FIRST_DATA_S)
    except ValueError as error:
        raise InputError(f"{url} is not of the form tcp://HOST:PORT.") from error
    except OSError as error:
        raise InputError(
            f"Nothing answers at {url} ({explain(error)}). Start DV's network output there first."
        ) from error
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    # A pulled cable would otherwise pass for a quiet scene, for two hours.
    for name, value in (("TCP_KEEPIDLE", 2), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 5)):
        if option := getattr(socket, name, None):
            connection.setsockopt(socket.IPPROTO_TCP, option, value)
    return connection


def _events(buffer: bytes) -> NDArray[np.void]:
    start, count = find_list(np.frombuffer(buffer, np.uint8), _EVENT.itemsize)
    if buffer[8:12] != EVENTS or count < 0:
        raise Damaged
    return np.frombuffer(buffer, _EVENT, count, start)
