"""Any `Decoder` as a `Reader`, through an index of its pieces."""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.progress import Progress
from evstudio.recordings.formats import index_cache
from evstudio.recordings.formats.clock import Clock, sort_by_time
from evstudio.recordings.formats.decoder import Decoder, Piece, Room
from evstudio.recordings.formats.reader import (
    BLOCK_EVENTS,
    MAX_TIME_US,
    BlockIndex,
    Columns,
    Reader,
)
from evstudio.recordings.formats.scan import (
    EVENTS,
    HELD_EVENTS,
    IMU,
    LATEST,
    OFFSET,
    PLACE,
    TRIGGERS,
    Scan,
    Unordered,
    in_order,
    mend_times,
)
from evstudio.recordings.sensor import MAX_SIDE_PX
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Frame


class ScannedReader(Reader):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__(decoder.file, decoder.meta)
        self._decoder = decoder
        self._clock = Clock(decoder.wrap_us)
        self.warnings, self.streams = decoder.warnings, decoder.streams
        self.to_upright = decoder.to_upright

    def survey(self, progress: Progress, preview: bool) -> None:
        arrays = index_cache.load(self) or self._scan(progress, preview)
        self._pieces, self._frames = arrays["pieces"], arrays["frames"]
        self._kept = {IMU: arrays.get("imu"), TRIGGERS: arrays.get("triggers")}

        x_max, y_max, any_max = arrays["extent"].tolist()
        self.sensor = self._decoder.sensor or self._decoder.sensor_around(x_max + 1, y_max + 1)
        self._decoder.sensor = self.sensor
        used = self.meta.applied_to(self.sensor)
        inside = x_max < used.width and y_max < used.height and any_max < MAX_SIDE_PX
        if self.held and not inside:
            self.held = self.held.keep_on(used)
            t = self.held.t
            self.warn_outside(int(self._pieces[:, EVENTS].sum()) - len(t))
            starts = np.append(np.arange(0, len(t), BLOCK_EVENTS), len(t))
            self.index = BlockIndex(starts, t[starts[:-1]], t[starts[1:] - 1])

    @cached_property
    def index(self) -> BlockIndex:  # type: ignore[override]
        """Made on first use: a small file that is read whole never needs it."""
        counts, earliest, latest = self._blocks[:, EVENTS:IMU].T
        return BlockIndex(np.append(0, counts.cumsum()), earliest, latest)

    @cached_property
    def _blocks(self) -> NDArray[np.int64]:
        return self._pieces[self._pieces[:, EVENTS] > 0]

    def _scan(self, progress: Progress, preview: bool) -> index_cache.Arrays:
        try:
            scan, ordered = Scan(self._decoder, self._clock, progress, preview), True
        except Unordered:
            ordered = False
        if not ordered:  # Within `except`, the first scan's events would still take up memory.
            self._clock = Clock(max_step_back_us=2 * MAX_TIME_US - 1)
            scan = Scan(self._decoder, self._clock, progress, preview=False)
            if scan.held is None:
                raise self.error(
                    f"is not in time order, and has more than the {HELD_EVENTS:,} events that "
                    "can be sorted."
                )
        self.partial, self.held = scan.partial, scan.held
        self.warnings.update(self._clock.notes())
        if self.held and self._clock.late:
            sort_by_time(self.held)
        if ordered and not scan.partial:
            index_cache.store(self, scan.arrays, scan.count)
        return scan.arrays

    def decode(self, block: int, into: Columns) -> int:
        def room(count: int) -> Columns:
            return into.part(0, count) if count <= len(into.t) else Columns.empty(count)

        events = self._read(self._blocks[block], room).events
        if len(events.t) != len(into.t):
            raise self.error("has changed since it was opened.")
        if not np.may_share_memory(events.t, into.t):
            into.copy_from(events)
        return len(into.t)

    def _read(self, row: NDArray[np.int64], room: Room) -> Piece:
        piece = self._decoder.read(tuple(row[PLACE:].tolist()), room)
        mend_times(piece, replace(self._clock, offset=int(row[OFFSET]), latest=int(row[LATEST])))
        return piece

    @cached_property
    def frame_times(self) -> NDArray[np.int64]:
        times = self._frames[:, 0].copy()
        times.setflags(write=False)
        return times

    def frame(self, number: int) -> Frame | None:
        t, *place = self._frames[number].tolist()
        frame = self._decoder.frame(tuple(place))
        return frame and replace(frame, t=t)

    def sample_counts(self) -> tuple[int, int]:
        return int(self._pieces[:, IMU].sum()), int(self._pieces[:, TRIGGERS].sum())

    def imu(self, start: int, stop: int) -> NDArray[np.void]:
        return self._samples(IMU, IMU_DTYPE, start, stop)

    def triggers(self, start: int, stop: int) -> NDArray[np.void]:
        return self._samples(TRIGGERS, TRIGGER_DTYPE, start, stop)

    def _samples(
        self, column: int, dtype: np.dtype[np.void], start: int, stop: int
    ) -> NDArray[np.void]:
        samples = self._kept[column]
        if samples is None:
            rows = self._pieces
            found = [np.empty(0, dtype)]
            for row in rows[(rows[:, column + 1] < stop) & (rows[:, column + 2] >= start)]:
                piece = self._read(row, Columns.empty)
                found.append(piece.imu if column == IMU else piece.triggers)
            samples = in_order(found)
        first, last = (bisect_left(samples["t"], t) for t in (start, stop))
        return samples[first:last].copy()

    def close(self) -> None:
        self._decoder.close()
