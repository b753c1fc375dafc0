"""Surfaces that remember: fed a stream in any chunks, and read at any later time."""

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.decay import Clock
from evstudio.analysis.representations.arguments import check_positive, up_to
from evstudio.analysis.representations.surfaces import latest_only, linear_surface, time_surface
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class Surface(ABC):
    """How the stream is cut into chunks changes no bit of the result."""

    REACH_TAUS = 5
    """How far back a surface is begun that does not run from the stream's start."""

    def __init__(self, sensor: Sensor, tau_us: float) -> None:
        check_positive(tau_us=tau_us)
        self.tau_us = float(tau_us)
        self._clock = Clock(sensor)
        self._reached: int | None = None

    def add(self, events: Events) -> Self:
        self._clock.admit(events)
        if len(events):
            self._add(events)
            self._reached = int(events.t[-1])
        return self

    def at(self, t: int) -> NDArray[np.float32]:
        """The surface at [y, x], at a time no earlier than the last event that was added."""
        if self._reached is not None and t < self._reached:
            raise InputError(f"The surface has reached {self._reached} µs: {t} µs lies before.")
        return self._at(int(t))

    @abstractmethod
    def _add(self, events: Events) -> None: ...

    @abstractmethod
    def _at(self, t: int) -> NDArray[np.float32]: ...


class TimeSurface(Surface):
    """`time_surface` of a stream."""

    def __init__(self, sensor: Sensor, tau_us: float) -> None:
        super().__init__(sensor, tau_us)
        self._latest = Events.empty(sensor)

    def _add(self, events: Events) -> None:
        self._latest = latest_only(Events.join([self._latest, events], events.sensor))

    def _at(self, t: int) -> NDArray[np.float32]:
        return time_surface(self._latest, self.tau_us, t)


class LinearSurface(TimeSurface):
    """`linear_surface` of a stream."""

    REACH_TAUS = 1

    def _at(self, t: int) -> NDArray[np.float32]:
        return linear_surface(self._latest, self.tau_us, t)


class AccumulatingSurface(Surface):
    """`accumulating_surface` of a stream. A pixel is brought up to date only when it fires."""

    _LINEAR = False

    def __init__(self, sensor: Sensor, tau_us: float) -> None:
        super().__init__(sensor, tau_us)
        self._levels = np.zeros(sensor.shape, np.float64)
        self._times = np.zeros(sensor.shape, np.int64)

    def _add(self, events: Events) -> None:
        columns = events.t, events.x, events.y, events.p
        _integrate(*columns, 1 / self.tau_us, self._LINEAR, self._levels, self._times)

    def _at(self, t: int) -> NDArray[np.float32]:
        values = read_levels(
            self._levels.ravel(), self._times.ravel(), t, 1 / self.tau_us, self._LINEAR
        )
        return values.reshape(self._levels.shape)


class LeakySurface(AccumulatingSurface):
    """`leaky_surface` of a stream."""

    REACH_TAUS = 30  # A pixel at level n takes n·τ to empty.
    _LINEAR = True


def accumulating_surface(
    events: Events, tau_us: float, t: int | None = None
) -> NDArray[np.float32]:
    """Σ p·exp((T − t)/τ) over all of a pixel's events up to `t`, at times T (Cannici Eq. 2.11)."""
    events, t = up_to(events, t)
    return AccumulatingSurface(events.sensor, tau_us).add(events).at(t)


def leaky_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """Each event adds 1, and every pixel loses 1 per τ, down to 0 (Cannici Eq. 3.1–2, λ = 1/τ)."""
    events, t = up_to(events, t)
    return LeakySurface(events.sensor, tau_us).add(events).at(t)


@kernel
def leaked(level: float, taus: float, linear: bool) -> float:
    """max(level − taus, 0), or level·exp(−taus)."""
    if linear:
        return max(level - max(taus, 0.0), 0.0)  # Before its first event, a pixel's time is 0.
    return level * math.exp(-taus) if level else 0.0


@kernel
def _integrate(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    rate: float,
    linear: bool,
    levels: NDArray[np.float64],
    times: NDArray[np.int64],
) -> None:
    for i in range(len(t)):
        pixel = y[i], x[i]
        left = leaked(levels[pixel], (t[i] - times[pixel]) * rate, linear)
        levels[pixel] = left + (1 if linear else 2 * p[i] - 1)
        times[pixel] = t[i]


@kernel
def read_levels(
    levels: NDArray[np.float64], times: NDArray[np.int64], t: int, rate: float, linear: bool
) -> NDArray[np.float32]:
    values = np.empty(len(levels), np.float32)
    for pixel in range(len(levels)):
        values[pixel] = leaked(levels[pixel], (t - times[pixel]) * rate, linear)
    return values
