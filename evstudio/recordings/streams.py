"""What a camera gives beside events, and what can be looked at: a file or a live view."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Region, Sensor

IMU_DTYPE = np.dtype(
    [
        ("t", "<i8"),
        ("temperature_c", "<f4"),
        ("acceleration_g", "<f4", 3),
        ("rotation_deg_s", "<f4", 3),
        ("magnetic_field_ut", "<f4", 3),
    ]
)
STANDARD_GRAVITY = 9.80665
"""One g in m/s²."""

TRIGGER_DTYPE = np.dtype([("t", "<i8"), ("kind", "i1")])
"""`kind` is a place in `TRIGGER_KINDS`."""

TRIGGER_KINDS = (
    "clock reset",
    "input rising",
    "input falling",
    "input pulse",
    "generator rising",
    "generator falling",
    "frame start",
    "frame end",
    "exposure start",
    "exposure end",
)


@dataclass(frozen=True, eq=False)
class Frame:
    """A camera frame: grey (rows, columns) or RGB (rows, columns, 3), its top left at `x`, `y`."""

    t: int
    pixels: NDArray[np.uint8]
    exposure_us: int = 0
    x: int = 0
    y: int = 0

    def cropped(self, region: Region) -> Frame | None:
        """The part inside the region, placed within it; None if there is none."""
        x, y = self.x - region.x, self.y - region.y
        rows = slice(max(-y, 0), max(region.height - y, 0))
        pixels = self.pixels[rows, max(-x, 0) : max(region.width - x, 0)].copy()
        return (
            Frame(self.t, pixels, self.exposure_us, max(x, 0), max(y, 0)) if pixels.size else None
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """Everything that a camera or a file gives for one stretch of time."""

    events: Events
    frames: tuple[Frame, ...] = ()
    imu: NDArray[np.void] = field(default_factory=lambda: np.empty(0, IMU_DTYPE))
    triggers: NDArray[np.void] = field(default_factory=lambda: np.empty(0, TRIGGER_DTYPE))


class EventSource(Protocol):
    """Any time window on demand, from any thread."""

    @property
    def sensor(self) -> Sensor: ...

    @property
    def t_first(self) -> int:
        """The first event's time, or 0 with no events."""

    @property
    def t_last(self) -> int:
        """The last event's time, or 0 with no events."""

    def events(self, start: int | None = None, stop: int | None = None) -> Events:
        """The events with `start <= t < stop`."""

    def frame_at(self, t: int) -> Frame | None:
        """The latest frame taken at or before `t`."""


def check_range(start: int | None, stop: int | None) -> None:
    """Refuse a time range that can hold nothing. None leaves an end open."""
    if start is not None and stop is not None and stop <= start:
        raise InputError(f"The stop, {stop}, must come after the start, {start}.")
