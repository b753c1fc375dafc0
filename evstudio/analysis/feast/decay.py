"""Exponential decay without touching every value at every event.

A value that was 1 at time T is worth exp((T − t) / τ) at time t. Stored as exp((T − origin) / τ)
it never changes, and all stored values share the one factor exp((origin − t) / τ). The origin moves
up before they grow too large, at events that the stream alone decides, so chunking changes no bit.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

MAX_GROWTH = 16
"""The origin moves once it lies this many time constants back."""

NEGLIGIBLE = 1e-9
"""Smaller values become zero, before they turn into denormals, on which processors crawl."""


class Clock:
    """Where a stream stands. Kernels index by its pixels unchecked, so it checks each chunk."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self.origin = 0
        self._latest: int | None = None

    def admit(self, events: Events) -> None:
        if events.sensor.shape != self.sensor.shape:
            raise InputError(
                f"Events of a {events.sensor.width}×{events.sensor.height} sensor cannot continue "
                f"a stream of {self.sensor.width}×{self.sensor.height} pixels."
            )
        if not len(events):
            return
        if self._latest is None:
            self.origin = int(events.t[0])
        elif events.t[0] < self._latest:
            raise InputError(
                f"Events from {events.t[0]} µs cannot continue a stream that has reached "
                f"{self._latest} µs: start a new one."
            )
        self._latest = int(events.t[-1])


@kernel
def fade(values: NDArray[np.float32], time_constants: float) -> None:
    """Multiply a flat array by exp(−time_constants), as the origin moves up by that much."""
    factor = math.exp(-time_constants)
    for i in range(len(values)):
        faded = values[i] * factor
        values[i] = faded if abs(faded) > NEGLIGIBLE else 0
