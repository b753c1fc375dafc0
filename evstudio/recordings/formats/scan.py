"""One pass over a file without an index, which notes where each piece begins and what it holds."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import EVENT_DTYPE
from evstudio.recordings.formats.clock import Clock
from evstudio.recordings.formats.decoder import Decoder, Piece, Place
from evstudio.recordings.formats.reader import MAX_TIME_US, PREVIEW_EVENTS, Columns
from evstudio.recordings.sensor import MAX_SIDE_PX

HELD_EVENTS = 256 * 2**20 // EVENT_DTYPE.itemsize
"""A file of up to so many events stays in memory, rather than being decoded a second time."""

OFFSET, LATEST, EVENTS, IMU, TRIGGERS, PLACE = 0, 1, 2, 5, 8, 11
"""The columns of a piece's row: the clock before it; the count, earliest and latest time of its
events, IMU samples and triggers; and its place."""

_MAX_RESETS = 200


class Unordered(Exception):
    """Time falls so often that the rows must be in some other order."""


class Scan:
    """`arrays` is the index. `held` is all the events, as decoded, if they fitted."""

    def __init__(self, decoder: Decoder, clock: Clock, progress: Progress, preview: bool) -> None:
        self._file_bytes = decoder.file.size
        self._arena: Columns | None = None
        self._holding = True
        self.count = 0
        rows, frames = [], []
        extent = np.zeros(3, np.int64)
        place: Place | None = decoder.start
        while place is not None and not (preview and self.count >= PREVIEW_EVENTS):
            progress.report(decoder.fraction(place))
            before = clock.offset, clock.latest
            piece = decoder.read(place, self._room)
            events, frame_times = piece.events, mend_times(piece, clock)
            _widen(events.x, events.y, MAX_SIDE_PX, extent)
            streams = (events.t, piece.imu["t"], piece.triggers["t"])
            rows.append((*before, *(n for t in streams for n in _span(t)), *place))
            frames += [(t, *at) for t, (_, at) in zip(frame_times, piece.frames, strict=True)]
            self.count += len(events.t)
            if clock.resets > _MAX_RESETS:
                raise Unordered
            place = piece.next
        if clock.resets >= 10 and self.count < 1000 * clock.resets:
            raise Unordered
        self.partial = place is not None
        self.held = self._arena.part(0, self.count) if self._holding and self._arena else None
        self.arrays = {
            "pieces": np.array(rows, np.int64),
            "frames": np.array(sorted(frames) or np.empty((0, 1)), np.int64),
            "extent": extent,
        }

    def _room(self, count: int) -> Columns:
        if self._arena is None:
            # Memory that is never written to costs nothing.
            self._arena = Columns.empty(min(HELD_EVENTS, 4 * (self._file_bytes + count)))
        if self._holding and self.count + count <= len(self._arena.t):
            return self._arena.part(self.count, self.count + count)
        if self._holding or count > len(self._arena.t):
            self._holding, self._arena = False, Columns.empty(count)
        return self._arena.part(0, count)


def mend_times(piece: Piece, clock: Clock) -> NDArray[np.int64]:
    """Put the piece on the mended clock, in place. Returns its frames' times."""
    frame_times = np.array([t for t, _ in piece.frames], np.int64)
    clock.mend(piece.events.t, piece.imu["t"], piece.triggers["t"], frame_times)
    return frame_times


def _span(t: NDArray[np.int64]) -> tuple[int, int, int]:
    return (len(t), int(t.min()), int(t.max())) if len(t) else (0, MAX_TIME_US, -MAX_TIME_US)


@kernel
def _widen(
    x: NDArray[np.uint16], y: NDArray[np.uint16], limit: int, extent: NDArray[np.int64]
) -> None:
    """Raise `extent` to the largest x and y below `limit`, and to the largest of all."""
    side, zero = np.uint16(limit), np.uint16(0)
    x_max = y_max = any_max = zero
    for i in range(len(x)):
        x_max = max(x_max, x[i] if x[i] < side else zero)
        y_max = max(y_max, y[i] if y[i] < side else zero)
        any_max = max(any_max, x[i], y[i])
    extent[0], extent[1] = max(extent[0], x_max), max(extent[1], y_max)
    extent[2] = max(extent[2], any_max)
