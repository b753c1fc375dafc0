"""Event Stream 2 (`.es`): 5-byte events that count time from the one before, y from the bottom.

An event's first byte holds that step above its flags. The highest steps instead make a lone byte,
which only lets time pass.
"""

import struct
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.meta import Meta
from evstudio.recordings.orientation import Orientation
from evstudio.recordings.sensor import MAX_SIDE_PX, Sensor
from evstudio.recordings.streams import Batch

MAX_SILENCE_US = 24 * 3600 * 10**6
"""The longest step that is written. It takes 680 MB."""

_SIGNATURE = b"Event Stream"
_HEADER = struct.Struct("<12s3BBHH")
_DVS, _ATIS = 1, 2
_OTHER_TYPES = {0: "generic events", 3: "display events", 4: "colour (RGB) samples"}
_EVENT_BYTES = 5
_RESET, _OVERFLOW, _OVERFLOW_US = 0xFE, 0xFF, 127


class EsDecoder(Decoder):
    """A place is an offset, and the time there."""

    to_upright = Orientation(flip_y=True)

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        head = file.read(0, _HEADER.size)
        if not head.startswith(_SIGNATURE):
            raise self.error("is not an Event Stream file.")
        if len(head) < _HEADER.size:
            raise self.error("is cut off in its header.")
        _, major, minor, _, kind, width, height = _HEADER.unpack(head)
        if major != 2:
            raise self.error(f"is Event Stream {major}.{minor}: evstudio reads version 2.")
        if kind not in (_DVS, _ATIS):
            held = _OTHER_TYPES.get(kind, f"events of type {kind}")
            raise self.error(f"holds {held}, not the change events of a DVS or an ATIS.")
        if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX):
            raise self.error(f"states a sensor of {width}×{height}: a side is 1 to {MAX_SIDE_PX}.")
        self.sensor = Sensor(width, height, name="ATIS" if kind == _ATIS else "")
        self._flag_bits, self._width, self._height = 2 if kind == _ATIS else 1, width, height
        self.start = _HEADER.size, meta.t0_us or 0

        # An event can end in zeros, or be nothing else. More than that is padding.
        self._last = file.records_end(_HEADER.size, 1)
        if file.size - self._last < 2 * _EVENT_BYTES:
            self._last = file.size
        else:
            self.warn("end", "ends in a run of zeros: the events before it are read.")

    def read(self, place: Place, room: Room) -> Piece:
        offset, now = place
        starts = min(BLOCK_EVENTS * _EVENT_BYTES, self._last - offset)
        # The last event that starts here, and the one that vouches for it, reach further.
        data = np.frombuffer(self.file.read(offset, starts + 2 * _EVENT_BYTES), np.uint8)
        if len(data) < starts:
            raise self.error("has been cut short since it was opened.")
        events = room(-(-starts // _EVENT_BYTES))
        count, used, now, slips, exposures = _unpack(
            data, starts, now, self._flag_bits, self._width, self._height, *events
        )
        if slips:
            self.warn("slips", "has damaged events: they were skipped, and later times may be off.")
        if exposures:
            self.warn("exposures", "has an ATIS's exposure measurements: they were left out.")
        if used < starts:
            self.warn("end", "is cut off: the events before the cut are read.")
        more = used >= starts and offset + used < self._last
        return Piece(events.part(0, count), (offset + used, now) if more else None)


class EsWriter:
    """Appends DVS events to a new file, in which time counts from `t0_us`."""

    def __init__(self, path: Path, sensor: Sensor, t0_us: int = 0) -> None:
        self._file = path.open("xb")
        self._file.write(_HEADER.pack(_SIGNATURE, 2, 0, 0, _DVS, sensor.width, sensor.height))
        self._bottom, self._now = sensor.height - 1, t0_us
        self._buffer = np.empty(BLOCK_EVENTS * _EVENT_BYTES, np.uint8)
        self._ends_in_zeros = False

    def write(self, batch: Batch) -> None:
        events = batch.events
        if events and events.t[0] < self._now:
            raise InputError("An .es file cannot go back in time.")
        if events and int(events.t[-1]) - self._now > MAX_SILENCE_US:
            longest = np.diff(events.t, prepend=self._now).max()
            if longest > MAX_SILENCE_US:
                raise InputError(
                    f"A silence of {longest / 3.6e9:,.0f} hours is too long for an .es file, which "
                    "fills it with bytes: the limit is 24. Trim it, or choose another format."
                )
        while events:
            columns = events.t, events.x, events.y, events.p
            count, size, self._now = _pack(*columns, self._now, self._bottom, self._buffer)
            self._file.write(self._buffer[:size].data)
            self._ends_in_zeros = not self._buffer[size - _EVENT_BYTES : size].any()
            events = events[count:]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._file:
            if self._ends_in_zeros:  # They would pass for padding.
                self._file.write(bytes([_RESET]))


@kernel
def _address(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    i, one = np.uint64(at), np.uint64(1)  # Unsigned, or each index is tested for being negative.
    x_at, y_at = i + one, i + np.uint64(3)
    return data[x_at] | data[x_at + one] << 8, data[y_at] | data[y_at + one] << 8


@kernel
def _unpack(
    data: NDArray[np.uint8],
    starts: int,
    now: int,
    flag_bits: int,
    width: int,
    height: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> tuple[int, int, int, int, int]:
    """The top flag is the polarity. An ATIS has another below it, which marks an exposure.

    A lone byte adds its flags times the highest step. An address off the sensor, with another
    after it, means that we are out of step, and the next byte is tried.
    """
    top_step = 0xFF >> flag_bits
    n = np.uint64(0)
    at = slips = exposures = 0
    while at < starts:
        first: int = data[np.uint64(at)]
        step, flags = first >> flag_bits, first & ((1 << flag_bits) - 1)
        if step == top_step:
            now, at = now + flags * top_step, at + 1
            continue
        if at + _EVENT_BYTES > len(data):
            break
        column, row = _address(data, at)
        if (column >= width or row >= height) and at + 2 * _EVENT_BYTES <= len(data):
            next_column, next_row = _address(data, at + _EVENT_BYTES)
            if next_column >= width or next_row >= height:
                slips, at = slips + 1, at + 1
                continue
        now, at = now + step, at + _EVENT_BYTES
        exposure = flags & (flag_bits - 1)
        t[n], x[n], y[n], p[n] = now, column, row, flags >= flag_bits
        n, exposures = n + np.uint64(1 - exposure), exposures + exposure
    return int(n), at, now, slips, exposures


@kernel
def _pack(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    now: int,
    bottom: int,
    out: NDArray[np.uint8],
) -> tuple[int, int, int]:
    """Fill `out`. Returns how many events and bytes that took, and the time reached."""
    n = size = 0
    while n < len(t) and size + _EVENT_BYTES <= len(out):
        step, row = t[n] - now, bottom - y[n]
        if step >= _OVERFLOW_US:
            count = min(step // _OVERFLOW_US, len(out) - size)
            out[size : size + count] = _OVERFLOW
            now, size = now + count * _OVERFLOW_US, size + count
            continue
        out[size] = step << 1 | p[n]
        out[size + 1], out[size + 2] = x[n] & 0xFF, x[n] >> 8
        out[size + 3], out[size + 4] = row & 0xFF, row >> 8
        now, n, size = t[n], n + 1, size + _EVENT_BYTES
    return n, size, now
