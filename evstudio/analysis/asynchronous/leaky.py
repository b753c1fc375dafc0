"""The leaky surface layer (Cannici 3.3.1). A cell is brought up to date only when it fires."""

import math
import operator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.layers import check_size
from evstudio.analysis.asynchronous.surface import Surface
from evstudio.analysis.representations.memory import leaked, read_levels
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import inlined, leaf_kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import MAX_SIDE_PX, Sensor

type Columns = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16], NDArray[np.bool_]]
type Cells = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.uint8], int, float, float]
"""Levels and the times at which they held, at [plane, row, column]. Then the plane of an event at
[y % 2, x % 2, p], the shrink, the loss per µs and the ceiling."""


class LeakyLayer:
    """How the stream is cut into chunks changes no bit of the result."""

    def __init__(self, surface: Surface, sensor: Sensor) -> None:
        if not 0.001 <= surface.tau_us < math.inf:
            raise InputError(f"tau_us must be finite and at least 0.001, not {surface.tau_us}.")
        if surface.shrink not in range(1, MAX_SIDE_PX + 1):
            raise InputError(
                f"shrink must be a whole number from 1 to {MAX_SIDE_PX}, not {surface.shrink}."
            )
        if not surface.ceiling > 0:
            raise InputError(f"ceiling must be greater than 0, not {surface.ceiling}.")
        shape = surface.shape(sensor)
        check_size("The surface", 4 * math.prod(shape))
        self._sensor = sensor
        self._reached: int | None = None
        planes = np.zeros((2, 2, 2), np.uint8)
        if surface.colours:
            planes += sensor.channel_tile()[..., None]
        if surface.polarities:
            planes *= 2
            planes[..., 1] += 1
        levels, times = np.zeros(shape), np.zeros(shape, np.int64)
        leak, ceiling = 1 / surface.tau_us, float(surface.ceiling)
        self.cells: Cells = levels, times, planes, int(surface.shrink), leak, ceiling

    def add(self, events: Events) -> Self:
        self.admit(events)
        integrate((events.t, events.x, events.y, events.p), self.cells)
        return self

    def at(self, t: int) -> NDArray[np.float32]:
        """The surface at [plane, row, column], at a time no earlier than the last event."""
        if self._reached is not None and t < self._reached:
            raise InputError(f"The surface has reached {self._reached} µs: {t} µs lies before.")
        levels, times, _, _, leak, _ = self.cells
        values = read_levels(levels.ravel(), times.ravel(), operator.index(t), leak, True)
        return values.reshape(levels.shape)

    def admit(self, events: Events, t: int | None = None) -> None:
        """Check that the events continue the stream, which moves on to `t` or to the last one."""
        ours, theirs = self._sensor, events.sensor
        if theirs is not ours and theirs.shape != ours.shape:
            raise InputError(
                f"Events of a {theirs.width}×{theirs.height} sensor cannot continue "
                f"a stream of {ours.width}×{ours.height} pixels."
            )
        if t is not None and abs(t) >= 2**62:
            raise InputError(f"{t} µs lies beyond any clock.")
        first = t
        if len(times := events.t):
            first, last = times.item(0), times.item(-1)
            if t is None:
                t = last
            elif t < last:
                raise InputError(f"A step to {t} µs cannot take an event at {last} µs.")
        if first is None:
            return
        if self._reached is not None and first < self._reached:
            raise InputError(
                f"The stream has reached {self._reached} µs, and cannot go back to {first} µs: "
                "start a new one."
            )
        self._reached = t


@inlined
def raise_cell(
    cells: Cells, t: int, x: np.uint16, y: np.uint16, p: np.bool_
) -> tuple[np.uint8, np.uint32, np.uint32]:
    """Add an event to its cell, and give the cell's plane, row and column."""
    levels, times, planes, shrink, leak, ceiling = cells
    side = np.uint32(shrink)  # Unsigned 32-bit division is several times faster.
    cell = planes[y & 1, x & 1, np.uint8(p)], np.uint32(y) // side, np.uint32(x) // side
    levels[cell] = min(leaked(levels[cell], (t - times[cell]) * leak, True) + 1, ceiling)
    times[cell] = t
    return cell


@leaf_kernel
def integrate(events: Columns, cells: Cells) -> None:
    t, x, y, p = events
    for i in range(len(t)):
        raise_cell(cells, t[i], x[i], y[i], p[i])
