"""Images of when pixels fired, at [polarity, y, x] with OFF first.

Times are scaled to the window `start <= t < stop`: 1 is its last microsecond, and 0 means no event.
An end that is None closes around the events.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.decay import Clock
from evstudio.analysis.representations.arguments import check_positive, window_of
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

_BURST_DTYPE = np.dtype(
    [("ends", "<i8"), ("unconfirmed", "<i8"), ("total", "<f8"), ("count", "<i8")]
)


def active_events(
    events: Events, start: int | None = None, stop: int | None = None
) -> NDArray[np.float32]:
    """The surface of active events, SAE: the time of the latest event (Cannici Eq. 2.4)."""
    start, stop = window_of(events, start, stop)
    events = events.between(start, stop)
    surface = np.zeros((2, *events.sensor.shape), np.float32)
    _stamp(events.t, events.x, events.y, events.p, start, stop, surface)
    return surface


def filtered_surface(
    events: Events, burst_us: int = 12_000, start: int | None = None, stop: int | None = None
) -> NDArray[np.float32]:
    """FSAE: the mean time of the events that had none in the `burst_us` before them.

    Only events of the same pixel and polarity count as that, also those from before `start`.
    """
    return Bursts(events.sensor, burst_us, *window_of(events, start, stop)).add(events).mean_times()


def inceptive_surface(
    events: Events, burst_us: int = 12_000, start: int | None = None, stop: int | None = None
) -> NDArray[np.float32]:
    """IETS: as FSAE, of only those events that another follows within `burst_us`, before `stop`."""
    window = window_of(events, start, stop)
    return Bursts(events.sensor, burst_us, *window, inceptive=True).add(events).mean_times()


class Bursts:
    """FSAE or IETS of one window, from a stream in any chunks."""

    def __init__(
        self, sensor: Sensor, burst_us: int, start: int, stop: int, inceptive: bool = False
    ) -> None:
        check_positive(burst_us=burst_us)
        self._burst_us, self._start, self._stop = int(burst_us), start, stop
        self._inceptive = inceptive
        self._clock = Clock(sensor)
        self._pixels = np.zeros((2, *sensor.shape), _BURST_DTYPE)

    def add(self, events: Events) -> Self:
        self._clock.admit(events)
        events = events.between(self._start - self._burst_us, self._stop)
        columns = events.t, events.x, events.y, events.p
        _follow_bursts(*columns, self._start, self._burst_us, self._inceptive, self._pixels)
        return self

    def mean_times(self) -> NDArray[np.float32]:
        means = _means(self._pixels.ravel(), self._stop - self._start)
        return means.reshape(self._pixels.shape)


@kernel
def _stamp(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    start: int,
    stop: int,
    surface: NDArray[np.float32],
) -> None:
    """(t + 1 − start) / (stop − start)."""
    for i in range(len(t)):
        surface[np.uint8(p[i]), y[i], x[i]] = (t[i] + 1 - start) / (stop - start)


@kernel
def _follow_bursts(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    start: int,
    burst_us: int,
    inceptive: bool,
    pixels: NDArray[np.void],
) -> None:
    """Sum the times of the events that open a burst: if `inceptive`, once a second one joins it.

    Times count from 1 at `start`, and 0 stands for none. No event before `start` opens a burst.
    """
    for i in range(len(t)):
        pixel, time = pixels[np.uint8(p[i]), y[i], x[i]], t[i] + 1 - start
        opening = time if time > max(pixel["ends"], 0) else 0
        counted = opening
        if inceptive:
            counted = 0 if opening else pixel["unconfirmed"]
        pixel["total"] += counted
        pixel["count"] += counted > 0
        pixel["unconfirmed"] = opening
        pixel["ends"] = time + burst_us


@kernel
def _means(pixels: NDArray[np.void], duration_us: int) -> NDArray[np.float32]:
    means = np.zeros(len(pixels), np.float32)
    for place, pixel in enumerate(pixels):
        if pixel["count"]:
            means[place] = pixel["total"] / pixel["count"] / duration_us
    return means
