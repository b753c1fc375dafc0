"""What a format with an index supplies: its blocks of events, and a way to decode any one of them.

Windows, caching, threads, orientation and the checking of events are the same for all, and not its
concern. A format without an index supplies a `Decoder` instead.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.meta import Meta
from evstudio.recordings.orientation import UPRIGHT
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Frame

BLOCK_EVENTS = 2**16
"""The size to aim for: a block decodes in about a millisecond, which dwarfs the cost of a call."""

PREVIEW_EVENTS = 2**21
PREVIEW_BYTES = 64 * 2**20
"""A preview ends once it holds so many events, or some events and so much of the file."""

MAX_TIME_US = 2**62
MAX_EXACT_US = 2**53
"""Up to here, a double holds every microsecond."""
MAX_STEP_BACK_US = 10_000
"""Time that steps back by up to this much is a camera's jitter. More is damage, or a reset."""


class Columns(NamedTuple):
    """Writable room for events."""

    t: NDArray[np.int64]
    x: NDArray[np.uint16]
    y: NDArray[np.uint16]
    p: NDArray[np.bool_]

    @classmethod
    def empty(cls, count: int) -> Columns:
        """In one allocation, more of which the system can serve from its large pages."""
        room = np.empty(13 * count, np.uint8)
        places = room[8 * count : 12 * count].view(np.uint16)
        t, p = room[: 8 * count].view(np.int64), room[12 * count :].view(np.bool_)
        return cls(t, places[:count], places[count:], p)

    def part(self, start: int, stop: int) -> Columns:
        t, x, y, p = self
        return Columns(t[start:stop], x[start:stop], y[start:stop], p[start:stop])

    def copy_from(self, other: Columns) -> None:
        self.t[:], self.x[:], self.y[:], self.p[:] = other

    def copy(self) -> Columns:
        return Columns(self.t.copy(), self.x.copy(), self.y.copy(), self.p.copy())

    def keep_on(self, sensor: Sensor) -> Columns:
        """Move the events that lie on the sensor to the front, and give that part."""
        inside = (self.x < sensor.width) & (self.y < sensor.height)
        count = int(np.count_nonzero(inside))
        if count < len(inside):
            for column in self:
                column[:count] = column[inside]
        return self.part(0, count)


def fills_preview(events: int, file_bytes: float) -> bool:
    return events >= PREVIEW_EVENTS or (events > 0 and file_bytes >= PREVIEW_BYTES)


class BlockIndex:
    """Block `i` holds the events numbered `starts[i]` up to `starts[i + 1]`.

    It is given each block's earliest and latest time. Where jitter makes neighbours overlap, their
    events are sorted together, so `t_first[i]` and `t_last[i]` are widened to bound the result.
    """

    def __init__(
        self, starts: NDArray[np.int64], earliest: NDArray[np.int64], latest: NDArray[np.int64]
    ) -> None:
        self.starts = starts
        self.t_last = np.maximum.accumulate(np.maximum(earliest, latest))
        self.t_first = np.minimum.accumulate(np.minimum(earliest, latest)[::-1])[::-1].copy()
        self._overlaps = bool((self.t_first[1:] < self.t_last[:-1]).any())

    def between(self, start: int | None, stop: int | None) -> range:
        """The blocks that can hold events with `start <= t < stop`."""
        first = 0 if start is None else int(self.t_last.searchsorted(start))
        last = len(self.t_first) if stop is None else int(self.t_first.searchsorted(stop))
        return range(first, max(first, last))

    def overlaps(self, block: int) -> bool:
        return len(self.with_overlapping(range(block, block + 1))) > 1

    def with_overlapping(self, blocks: range) -> range:
        """These blocks, and the neighbours that must be sorted together with them."""
        if not (blocks and self._overlaps):
            return blocks
        around = self.between(self.t_first[blocks[0]] + 1, self.t_last[blocks[-1]])
        return range(min(around.start, blocks.start), max(around.stop, blocks.stop))

    def count(self, blocks: range) -> int:
        return int(self.starts[blocks.stop] - self.starts[blocks.start])


class OpenFile:
    """What a `Reader` and a `Decoder` have in common. Any thread may call their methods."""

    to_upright = UPRIGHT
    """What brings the file's events and frames to a top-left origin."""

    streams: tuple[str, ...] = ()
    """Where a file has several, the names that `Meta.stream` can choose, the chosen one first."""

    stream: str | None = None
    """The one that is read, unless the format knows no streams."""

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        self.file = file
        self.meta = meta
        self.warnings: dict[str, str] = {}

    def warn(self, topic: str, message: str) -> None:
        """Say what is wrong, in words that follow the file's name. Each topic has one text."""
        self.warnings[topic] = message

    def error(self, message: str) -> InputError:
        """A refusal, in words that follow the file's name."""
        return InputError(f"{self.file.name} {message}")

    def choose_stream(self, names: list[str]) -> str:
        """The stream that the user asked for, or else the first, with a word about the others."""
        asked = self.meta.stream
        if asked is not None and asked not in names:
            raise self.error(f"has no stream {asked}: choose from {', '.join(names)}.")
        self.stream = chosen = names[0] if asked is None else asked
        if len(names) > 1:
            self.streams = (chosen, *(name for name in names if name != chosen))
            if asked is None:
                others = ", ".join(self.streams[1:])
                self.warn(
                    "streams",
                    f"has several streams of events: {chosen} is read (--stream chooses {others}).",
                )
        return chosen

    def close(self) -> None:
        self.file.close()


class Reader(OpenFile, ABC):
    """Once `survey` has run, `sensor` and `index` are set."""

    sensor: Sensor
    index: BlockIndex
    partial = False
    """Whether a preview stopped before the end of the file."""

    held: Columns | None = None
    """All events, on the sensor and in order, if surveying has left them in memory."""

    @abstractmethod
    def survey(self, progress: Progress, preview: bool) -> None:
        """Find the blocks. If that means reading the file through, a `preview` stops early."""

    @abstractmethod
    def decode(self, block: int, into: Columns) -> int:
        """Fill in the block's events and return their number, which damage may have lowered."""

    def warn_outside(self, count: int) -> None:
        sensor = self.meta.applied_to(self.sensor)
        size = f"{sensor.width}×{sensor.height}"
        self.warn("outside", f"has events outside its {size} sensor: {count:,} were left out.")

    @cached_property
    def frame_times(self) -> NDArray[np.int64]:
        return np.empty(0, np.int64)

    def frame(self, number: int) -> Frame | None:
        """The frame taken at `frame_times[number]`, or None if it is damaged."""
        raise IndexError(number)

    def sample_counts(self) -> tuple[int, int]:
        """How many IMU samples and triggers there are."""
        return 0, 0

    def imu(self, start: int, stop: int) -> NDArray[np.void]:
        return np.empty(0, IMU_DTYPE)

    def triggers(self, start: int, stop: int) -> NDArray[np.void]:
        return np.empty(0, TRIGGER_DTYPE)
