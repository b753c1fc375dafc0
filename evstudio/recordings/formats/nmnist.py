"""The `.bin` of N-MNIST and N-Caltech101: 5-byte ATIS events, with no header."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.decoder import Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.records import RecordDecoder
from evstudio.recordings.meta import Meta

_RECORD_BYTES = 5
_OVERFLOW_ROW, _OVERFLOW_US = 240, 2**13
_TRIAL_EVENTS = 256
_TEXT = bytes(range(32, 127)) + b"\t\r\n"


class NmnistDecoder(RecordDecoder):
    """A place is an offset, and the time that overflow marks have added."""

    wrap_us = 2**23

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        self.find_records(0, _RECORD_BYTES, (0,), time_bits=23)

    def read(self, place: Place, room: Room) -> Piece:
        data = self.records(place)
        events = room(len(data) // _RECORD_BYTES)
        count, added = _unpack(np.frombuffer(data, np.uint8), place[1], *events)
        events = events.part(0, count)
        if place == self.start:
            # The suffix is a common one, and only the content can tell.
            is_text = not data[: _TRIAL_EVENTS * _RECORD_BYTES].translate(None, _TEXT)
            if is_text or not _plausible(events.t[:_TRIAL_EVENTS], events.y):
                raise self.error("does not hold the 5-byte events of N-MNIST or N-Caltech101.")
        return Piece(events, self.after(place, data, (added,)))


@kernel
def _plausible(t: NDArray[np.int64], y: NDArray[np.uint16]) -> bool:
    """Whether time passes, and few events go back in it or lie below an ATIS's last row."""
    odd, passes = 0, len(t) < _TRIAL_EVENTS
    for i in range(len(t)):
        odd += y[i] > _OVERFLOW_ROW or t[i] < t[max(i - 1, 0)]
        passes |= t[i] != t[0]
    return len(t) > 0 and odd <= len(t) // 10 and passes


@kernel
def _unpack(
    data: NDArray[np.uint8],
    added: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> tuple[int, int]:
    """x, y, then polarity (1 bit) and t (23, big-endian). Row 240 only adds 2¹³ µs to the time."""
    n = np.uint64(0)
    for record in data.reshape(len(t), _RECORD_BYTES):
        if record[1] == _OVERFLOW_ROW:
            added += _OVERFLOW_US
            continue
        t[n] = added + ((record[2] & 0x7F) << 16 | record[3] << 8 | record[4])
        x[n], y[n], p[n] = record[0], record[1], record[2] > 0x7F
        n += np.uint64(1)
    return int(n), added
