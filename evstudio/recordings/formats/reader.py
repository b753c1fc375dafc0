"""What a format supplies: an index of blocks of events, and a way to decode any one of them.

Windows, caching, threads and the checking of events are the same for all, and not its concern.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Frame

BLOCK_EVENTS = 2**16
"""The size to aim for: a block decodes in about a millisecond, which dwarfs the cost of a call."""

MAX_TIME_US = 2**62
MAX_STEP_BACK_US = 10_000
"""Time that steps back by up to this much is a camera's jitter. More is damage, or a reset."""


class Columns(NamedTuple):
    """Writable room for events."""

    t: NDArray[np.int64]
    x: NDArray[np.uint16]
    y: NDArray[np.uint16]
    p: NDArray[np.bool_]

    @classmethod
    def empty(cls, count: int) -> "Columns":
        x, y = np.empty(count, np.uint16), np.empty(count, np.uint16)
        return cls(np.empty(count, np.int64), x, y, np.empty(count, np.bool_))

    def part(self, start: int, stop: int) -> "Columns":
        t, x, y, p = self
        return Columns(t[start:stop], x[start:stop], y[start:stop], p[start:stop])


class BlockIndex:
    """Block `i` holds the events numbered `starts[i]` up to `starts[i + 1]`.

    They lie from `t_first[i]` to `t_last[i]`, and no block begins before the one before it ends.
    """

    def __init__(
        self, starts: NDArray[np.int64], t_first: NDArray[np.int64], t_last: NDArray[np.int64]
    ) -> None:
        self.starts = starts
        self.t_last = np.maximum.accumulate(np.maximum(t_first, t_last))
        self.t_first = t_first.copy()
        np.maximum(t_first[1:], self.t_last[:-1], out=self.t_first[1:])

    def between(self, start: int | None, stop: int | None) -> range:
        """The blocks that can hold events with `start <= t < stop`."""
        first = 0 if start is None else int(self.t_last.searchsorted(start))
        last = len(self.t_first) if stop is None else int(self.t_first.searchsorted(stop))
        return range(first, max(first, last))

    def count(self, blocks: range) -> int:
        return int(self.starts[blocks.stop] - self.starts[blocks.start])


class Reader(ABC):
    """One open file. Its constructor sets `sensor` and `index`; any thread may call its methods.

    A reader that indexes in the background replaces `index` with a longer one as it goes.
    """

    sensor: Sensor
    index: BlockIndex

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        self.file = file
        self.warnings: dict[str, str] = {}

    def warn(self, topic: str, message: str) -> None:
        """Tell the user what is wrong with the file, in place of earlier word on that topic."""
        self.warnings[topic] = f"{self.file.name} {message}"

    def clock_error(self, t: int) -> InputError:
        return InputError(
            f"{self.file.name} is not in time order: after t = {t} µs it steps back by more "
            f"than {MAX_STEP_BACK_US // 1000} ms."
        )

    @abstractmethod
    def decode(self, block: int, into: Columns) -> int:
        """Fill in the block's events and return their number, which damage may have lowered."""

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
