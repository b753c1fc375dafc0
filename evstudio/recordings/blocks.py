"""A reader's blocks as checked events: decoded on all cores, and the recent ones kept."""

import threading
from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel, side_by_side
from evstudio.recordings.events import EVENT_DTYPE, Events
from evstudio.recordings.formats.reader import Columns, Reader
from evstudio.recordings.sensor import Sensor

CACHE_EVENTS = 256 * 2**20 // EVENT_DTYPE.itemsize


class Blocks:
    """Whatever a file holds, what leaves here lies on the sensor and is in time order.

    `lost` gives, for the damaged blocks met so far, how many of the index's events are missing.
    """

    def __init__(self, reader: Reader, sensor: Sensor) -> None:
        self._reader = reader
        self._sensor = sensor
        self._lock = threading.Lock()
        self._cache: OrderedDict[int, Events] = OrderedDict()
        self._cached_events = 0
        self._outside: dict[int, int] = {}
        self._moved: dict[int, int] = {}
        self.lost: dict[int, int] = {}

    def read(self, blocks: range) -> Events:
        """Decode straight into one set of columns, leaving the cache alone."""
        starts = self._reader.index.starts[blocks.start : blocks.stop + 1]
        bounds = (starts - starts[0]).tolist()
        whole = Columns.empty(bounds[-1])

        def fill(place: int) -> int:
            return self._decode(blocks[place], whole.part(bounds[place], bounds[place + 1]))

        counts = side_by_side(fill, range(len(blocks)))
        if sum(counts) == bounds[-1]:
            return Events.trusted(*whole, self._sensor)
        parts = [whole.part(start, start + n) for start, n in zip(bounds, counts, strict=False)]
        return Events.join([Events.trusted(*part, self._sensor) for part in parts], self._sensor)

    def cached(self, blocks: range) -> list[Events]:
        """Each block's events, from the cache where it has them."""
        with self._lock:
            found = {block: self._cache[block] for block in blocks if block in self._cache}
            for block in found:
                self._cache.move_to_end(block)
        if missing := [block for block in blocks if block not in found]:
            found.update(zip(missing, side_by_side(self._keep, missing), strict=True))
        return [found[block] for block in blocks]

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()
            self._cached_events = 0

    def _keep(self, block: int) -> Events:
        events = self.read(range(block, block + 1))
        with self._lock:
            if block not in self._cache:
                self._cache[block] = events
                self._cached_events += len(events)
            while self._cached_events > CACHE_EVENTS:
                self._cached_events -= len(self._cache.popitem(last=False)[1])
        return events

    def _decode(self, block: int, room: Columns) -> int:
        index, sensor = self._reader.index, self._sensor
        count = self._reader.decode(block, room)
        span = index.t_first[block], index.t_last[block]
        if not _valid(room.t, room.x, room.y, count, sensor.width, sensor.height, *span):
            count = self._mend(block, room.part(0, count), *span)
        if count < len(room.t):
            with self._lock:
                self.lost = self.lost | {block: len(room.t) - count}
        return count

    def _mend(self, block: int, events: Columns, t_first: int, t_last: int) -> int:
        """Drop events that lie off the sensor, and hold time still where it steps back."""
        sensor = self._sensor
        inside = (events.x < sensor.width) & (events.y < sensor.height)
        count = int(inside.sum())
        for column in events:
            column[:count] = column[inside]
        ordered = np.maximum.accumulate(events.t[:count]).clip(t_first, t_last)
        with self._lock:
            self._outside[block] = len(inside) - count
            self._moved[block] = int((ordered != events.t[:count]).sum())
            if outside := sum(self._outside.values()):
                self._reader.warn(
                    "outside",
                    f"has events outside its {sensor.width}×{sensor.height} sensor: "
                    f"{outside:,} were left out.",
                )
            if moved := sum(self._moved.values()):
                self._reader.warn(
                    "order",
                    f"has small steps back in time: {moved:,} events took a neighbour's time, "
                    "to keep the order.",
                )
        events.t[:count] = ordered
        return count


@kernel
def _valid(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    count: int,
    width: int,
    height: int,
    t_first: int,
    t_last: int,
) -> bool:
    """Whether t_first <= t[0] <= … <= t[count - 1] <= t_last, x < width and y < height."""
    if count == 0:
        return True
    backwards = t[0] < t_first or t[count - 1] > t_last
    for i in range(count - 1):
        backwards |= t[i + 1] < t[i]
    x_max, y_max = x[0], y[0]
    for i in range(count):
        x_max, y_max = max(x_max, x[i]), max(y_max, y[i])
    return not backwards and x_max < width and y_max < height
