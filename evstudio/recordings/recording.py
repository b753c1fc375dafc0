"""A recording on disk, of any format and length."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.blocks import CACHE_EVENTS, Blocks
from evstudio.recordings.events import Events
from evstudio.recordings.formats.reader import MAX_TIME_US, Reader
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch, Frame

CHUNK_BLOCKS = 4
BATCH_FRAMES = 8


class Recording:
    """Reads only what is asked for, from any thread. `evstudio.open` makes one.

    Times are in microseconds on the file's own clock. A range holds `start <= t < stop`, and None
    leaves that end open. `meta` is what it was read with, `streams` names the choices of a file
    that has several, this one first, and `partial` marks a preview of the file's beginning.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._blocks = Blocks(reader)
        self.path: Path = reader.file.path
        self.sensor: Sensor = self._blocks.sensor
        self.meta: Meta = reader.meta
        self.streams: tuple[str, ...] = reader.streams
        self.partial: bool = reader.partial
        self._last_frame: tuple[int, Frame | None] = (-1, None)

    def __repr__(self) -> str:
        size = f"{self.sensor.width}×{self.sensor.height}"
        return f"<Recording {self.path.name}: {self.count:,} events, {size}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()
        self._blocks.forget()

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the file. Reading can add to it, as damage is found."""
        return [f"{self.path.name} {text}" for text in list(self._reader.warnings.values())]

    @cached_property
    def fingerprint(self) -> str:
        """Tells this file's content from another's, wherever it is and whatever it is called."""
        return "/".join((self._reader.file.fingerprint(), *self.streams[:1]))

    @property
    def size_bytes(self) -> int:
        """The file's size when it was opened. What a recorder adds later is not read."""
        return self._reader.file.size

    @property
    def count(self) -> int:
        """The number of events, less those that reading has found to be damaged."""
        return int(self._reader.index.starts[-1]) - sum(self._blocks.lost.values())

    @cached_property
    def t_first(self) -> int:
        """The first event's time, or 0 with no events."""
        return self._time_at_end(self._reader.index.between(None, None), 0)

    @cached_property
    def t_last(self) -> int:
        """The last event's time, or 0 with no events."""
        return self._time_at_end(reversed(self._reader.index.between(None, None)), -1)

    def events(self, start: int | None = None, stop: int | None = None) -> Events:
        """The events of one window. Windows near recent ones come from memory."""
        if (held := self._blocks.held) is not None:
            return held.between(start, stop)
        index = self._reader.index
        blocks = index.between(start, stop)
        if (start is None and stop is None) or index.count(blocks) > CACHE_EVENTS // 2:
            return self._blocks.read(blocks).between(start, stop)
        parts = [events.between(start, stop) for events in self._blocks.cached(blocks)]
        return Events.join(parts, self.sensor)

    def chunks(self, start: int | None = None, stop: int | None = None) -> Iterator[Events]:
        """The events in order, about a quarter of a million at a time. No chunk is empty."""
        blocks = self._reader.index.between(start, stop)
        for first in range(0, len(blocks), CHUNK_BLOCKS):
            if chunk := self._blocks.read(blocks[first : first + CHUNK_BLOCKS]).between(
                start, stop
            ):
                yield chunk

    def batches(self, start: int | None = None, stop: int | None = None) -> Iterator[Batch]:
        """Events, frames, IMU and triggers in order, in stretches of bounded size."""
        since, end = _closed(start, stop)
        # A still scene has many frames to a chunk, so frames cut the stretches too.
        cuts = self.frame_times[::BATCH_FRAMES]
        for chunk in chain(self.chunks(start, stop), [Events.empty(self.sensor)]):
            until = int(chunk.t[-1]) + 1 if chunk else end
            inner = cuts[cuts.searchsorted(since, "right") : cuts.searchsorted(until)]
            for cut in [*inner.tolist(), until]:
                batch = Batch(
                    chunk.between(None, cut),
                    self._frames(since, cut),
                    self.imu(since, cut),
                    self.triggers(since, cut),
                )
                if batch.events or batch.frames or len(batch.imu) or len(batch.triggers):
                    yield batch
                chunk, since = chunk.between(cut, None), cut

    def index_of(self, t: int) -> int:
        """The number of events before `t`."""
        index = self._reader.index
        later = index.between(t, None)
        straddling = self._blocks.cached(index.between(t, t))
        within = sum(len(events.between(None, t)) for events in straddling)
        lost = sum(count for block, count in self._blocks.lost.items() if block < later.start)
        return int(index.starts[later.start]) - lost + within

    @property
    def frame_times(self) -> NDArray[np.int64]:
        """When each camera frame was taken, in order."""
        return self._reader.frame_times

    def frame_at(self, t: int) -> Frame | None:
        """The latest frame taken at or before `t`. None before the first, or if it is damaged."""
        number = int(self.frame_times.searchsorted(t, "right")) - 1
        last = self._last_frame
        if last[0] != number:
            self._last_frame = last = number, self._blocks.frame(number) if number >= 0 else None
        return last[1]

    def imu(self, start: int | None = None, stop: int | None = None) -> NDArray[np.void]:
        """IMU samples, as `IMU_DTYPE`."""
        return self._reader.imu(*_closed(start, stop))

    def triggers(self, start: int | None = None, stop: int | None = None) -> NDArray[np.void]:
        """Triggers, as `TRIGGER_DTYPE`."""
        return self._reader.triggers(*_closed(start, stop))

    @property
    def stream_counts(self) -> dict[str, int]:
        """How many `frames`, `imu` samples and `triggers` there are, without reading them."""
        imu, triggers = self._reader.sample_counts()
        return {"frames": len(self.frame_times), "imu": imu, "triggers": triggers}

    def _frames(self, start: int, stop: int) -> tuple[Frame, ...]:
        numbers = range(*self.frame_times.searchsorted([start, stop]))
        return tuple(frame for number in numbers if (frame := self._blocks.frame(number)))

    def _time_at_end(self, blocks: Iterable[int], end: int) -> int:
        # The index only bounds the times: the events at either end may be damaged.
        for block in blocks:
            if events := self._blocks.cached(range(block, block + 1))[0]:
                return int(events.t[end])
        return 0


def _closed(start: int | None, stop: int | None) -> tuple[int, int]:
    return -MAX_TIME_US if start is None else start, MAX_TIME_US if stop is None else stop
