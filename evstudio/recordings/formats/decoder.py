"""What a format without an index supplies: a way to decode it piece by piece, from any place.

The index, its cache, the clock's wraps and resets, and a size that is not stated are the same for
all, and not its concern.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.reader import Columns, OpenFile
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Frame

Place = tuple[int, ...]
"""All that decoding needs to go on: an offset or a row first, then any state. Each fits int64, and
all places of one file are equally long."""

Room = Callable[[int], Columns]
"""Gives columns for so many events. Ask once for each piece."""


@dataclass(frozen=True, eq=False)
class Piece:
    """About `BLOCK_EVENTS` events, which begin the room. `next` is None at the end of the file.

    Times are microseconds as the file has them. `frames` gives each frame's time and its place.
    """

    events: Columns
    next: Place | None
    imu: NDArray[np.void] = field(default_factory=lambda: np.empty(0, IMU_DTYPE))
    triggers: NDArray[np.void] = field(default_factory=lambda: np.empty(0, TRIGGER_DTYPE))
    frames: Sequence[tuple[int, Place]] = ()


class Decoder(OpenFile, ABC):
    """Its constructor reads the header and sets what it learns there."""

    start: Place = (0,)
    sensor: Sensor | None = None
    """None if neither the file nor a camera that it names gives the size, until the scan does."""

    expected_events = 0
    """If the header tells. It spares the scan a copy."""

    wrap_us = 0
    """The period of a clock that wraps round, unless the decoder unwraps it itself."""

    @abstractmethod
    def read(self, place: Place, room: Room) -> Piece:
        """The piece that begins at `place`. It is the same each time, and so are its warnings."""

    def frame(self, place: Place) -> Frame | None:
        """A frame that a piece announced, or None if it is damaged."""
        raise NotImplementedError

    def sensor_around(self, width: int, height: int) -> Sensor:
        """The sensor to assume if none is stated, and the events need this size."""
        return Sensor(width, height, inferred=True)

    def fraction(self, place: Place) -> float:
        """How much of the file lies before a place."""
        return place[0] / self.file.size
