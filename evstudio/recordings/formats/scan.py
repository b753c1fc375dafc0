"""One pass over a file without an index, which notes where each piece begins and what it holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import EVENT_DTYPE
from evstudio.recordings.formats.clock import Clock
from evstudio.recordings.formats.decoder import Decoder, Piece, Place
from evstudio.recordings.formats.reader import MAX_TIME_US, Columns, fills_preview
from evstudio.recordings.sensor import MAX_SIDE_PX

HELD_EVENTS = 256 * 2**20 // EVENT_DTYPE.itemsize
"""A file of up to so many events stays in memory, rather than being decoded a second time."""

KEPT_SAMPLES = 2**19
"""So many IMU samples and triggers are kept in the index. With more, pieces are read again."""

OFFSET, LATEST, EVENTS, IMU, TRIGGERS, PLACE = 0, 1, 2, 5, 8, 11
"""The columns of a piece's row: the clock before it; the count, earliest and latest time of its
events, IMU samples and triggers; and its place."""

_MAX_RESETS = 200
_EVENTS_PER_RESET = 1000
"""With fewer events than this to each, the falls in time are not resets."""


class Unordered(Exception):
    """Time falls so often that the rows must be in some other order."""


class Scan:
    """`arrays` is the index. `held` is all the events, as decoded, if they fitted."""

    def __init__(self, decoder: Decoder, clock: Clock, progress: Progress, preview: bool) -> None:
        self.count = 0
        self._done, self._expected = 0.0, decoder.expected_events
        self._arena = Columns.empty(0)
        self._holding = True
        # Events in no order can only be sorted in memory, however bad the first guess looks.
        self._must_hold = clock.max_step_back_us > MAX_TIME_US
        rows, frames, imu, triggers = [], [], [], []
        sample_count, extent = 0, np.zeros(3, np.int64)
        place: Place | None = decoder.start
        while place is not None:
            self._done = decoder.fraction(place)
            if preview and fills_preview(self.count, self._done * decoder.file.size):
                break
            progress.report(self._done)
            before, late = (clock.offset, clock.latest), clock.late
            piece = decoder.read(place, self._room)
            events, frame_times = piece.events, mend_times(piece, clock)
            _widen(events.x, events.y, MAX_SIDE_PX, extent)
            spans = (*_span(piece.imu["t"]), *_span(piece.triggers["t"]))
            rows.append((*before, *_span(events.t, clock.late == late), *spans, *place))
            frames += [(t, *at) for t, (_, at) in zip(frame_times, piece.frames, strict=True)]
            self.count += len(events.t)
            sample_count += len(piece.imu) + len(piece.triggers)
            if sample_count <= KEPT_SAMPLES:
                imu.append(piece.imu)
                triggers.append(piece.triggers)
            if clock.resets > _MAX_RESETS + self.count // _EVENTS_PER_RESET:
                raise Unordered
            place = piece.next
        if clock.resets >= 10 and self.count < _EVENTS_PER_RESET * clock.resets:
            raise Unordered
        self.partial = place is not None
        self.held = self._arena.part(0, self.count) if self._holding else None
        self.arrays: dict[str, NDArray[Any]] = {
            "pieces": np.array(rows, np.int64),
            "frames": np.array(sorted(frames) or np.empty((0, 1)), np.int64),
            "extent": extent,
        }
        if sample_count <= KEPT_SAMPLES:
            self.arrays |= {"imu": in_order(imu), "triggers": in_order(triggers)}

    def _room(self, count: int) -> Columns:
        if self._holding and self.count + count > len(self._arena.t):
            self._grow(self.count + count)
        if self._holding:
            return self._arena.part(self.count, self.count + count)
        if count > len(self._arena.t):
            self._arena = Columns.empty(count)
        return self._arena.part(0, count)

    def _grow(self, needed: int) -> None:
        """Make room for as many events as the file seems to hold, or stop holding them."""
        likely = int(self.count / self._done) if self._done else self._expected
        if needed > HELD_EVENTS or (likely > 2 * HELD_EVENTS and not self._must_hold):
            self._holding, self._arena = False, Columns.empty(0)
            return
        size = max(needed, 2 * self.count, likely + likely // 4)
        # Growing takes both arenas at once. Memory that is never written to costs nothing.
        larger = Columns.empty(HELD_EVENTS if size > HELD_EVENTS // 4 else size)
        larger.part(0, self.count).copy_from(self._arena.part(0, self.count))
        self._arena = larger


def in_order(parts: list[NDArray[np.void]]) -> NDArray[np.void]:
    """IMU samples or triggers, joined and sorted. There must be a part, if only an empty one."""
    if not any(map(len, parts)):
        return parts[0]
    # NumPy's own joining compares the fields of each part, and copies them one by one.
    samples = np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype)
    return samples.take(samples["t"].argsort(kind="stable"))


def mend_times(piece: Piece, clock: Clock) -> NDArray[np.int64]:
    """Put the piece on the mended clock, in place. Returns its frames' times."""
    frame_times = np.array([t for t, _ in piece.frames], np.int64)
    clock.mend(piece.events.t, piece.imu["t"], piece.triggers["t"], frame_times)
    return frame_times


def _span(t: NDArray[np.int64], rising: bool = False) -> tuple[int, int, int]:
    if not len(t):
        return 0, MAX_TIME_US, -MAX_TIME_US
    return (len(t), int(t[0]), int(t[-1])) if rising else (len(t), int(t.min()), int(t.max()))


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
