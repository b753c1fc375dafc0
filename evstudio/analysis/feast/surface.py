"""The time surface p · exp((T − t) / τ), and the square patches of it around events."""

import copy
import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.decay import MAX_GROWTH, Clock, fade
from evstudio.jobs import lanes
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import float_kernel, kernel
from evstudio.jobs.lanes import LANES
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class TimeSurface:
    """The state of one stream: each pixel's last event. Beyond the sensor's edge it is zero.

    In `colour`, a patch is centred on the red pixel of its event's 2×2 tile. Each of its places
    then always holds the same channel, whatever the layout: it is four planes, interleaved.
    """

    def __init__(self, sensor: Sensor, radius: int, tau_us: float, colour: bool = False) -> None:
        if colour and not sensor.colour:
            raise InputError(
                "These neurons see colour channels, and the recording is monochrome. Give its "
                "colour layout if it has one, or train without colour."
            )
        red_y, red_x = divmod(int(sensor.channel_tile().argmin()), 2)
        self.mosaic = int(colour), red_x, red_y
        self.radius = radius
        self.tau_us = float(tau_us)
        self.clock = Clock(sensor)
        # Patches are copied in whole lanes, which reach past their right edge.
        margins = 2 * radius + colour
        shape = sensor.height + margins, sensor.width + margins + LANES
        self.values = np.zeros(shape, np.float32)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.clock, twin.values = copy.copy(self.clock), self.values.copy()
        return twin

    def advance(self, events: Events) -> None:
        """Take in events whose patches are not needed."""
        self.patches(events, np.zeros(len(events), np.bool_))

    def patches(
        self, events: Events, chosen: NDArray[np.bool_] | None = None
    ) -> NDArray[np.float32]:
        """Take in the events, and give one row for each, or for each chosen one.

        A row is the patch just after its event, in reading order and at unit length, and then
        zeros up to `row_length`.
        """
        chosen = np.ones(len(events), np.bool_) if chosen is None else chosen
        if chosen.shape != events.t.shape:
            raise InputError(f"Choose among {len(events)} events by a mask of that length.")
        rows = np.empty((np.count_nonzero(chosen), row_length(self.radius)), np.float32)
        return self._filled(rows, events, chosen)

    def patches_into(self, room: NDArray[np.float32], events: Events) -> NDArray[np.float32]:
        """As `patches`, in a flat array that is large enough, and can be used again."""
        shape = len(events), row_length(self.radius)
        rows = room[: math.prod(shape)].reshape(shape)
        return self._filled(rows, events, np.ones(len(events), np.bool_))

    def _filled(
        self, rows: NDArray[np.float32], events: Events, chosen: NDArray[np.bool_]
    ) -> NDArray[np.float32]:
        self.clock.admit(events)
        columns = events.t, events.x, events.y, events.p
        settings = self.radius, self.tau_us, self.mosaic
        self.clock.origin = gather(
            *columns, chosen, self.values, self.clock.origin, *settings, rows
        )
        _normalise(rows)
        return rows


@kernel
def row_length(radius: int) -> int:
    """A patch's pixels, rounded up to whole lanes, and one more for the last copy to spill into."""
    return ((2 * radius + 1) ** 2 // LANES + 2) * LANES


@kernel
def gather(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    chosen: NDArray[np.bool_],
    surface: NDArray[np.float32],
    origin: int,
    radius: int,
    tau_us: float,
    mosaic: tuple[int, int, int],
    rows: NDArray[np.float32],
) -> int:
    """Store ±exp((t − origin) / τ) per event, copy the chosen patches, and give the new origin."""
    side, stride, length = 2 * radius + 1, surface.shape[1], rows.shape[1]
    flat = surface.reshape(-1)
    colour, red_x, red_y = mosaic
    row = 0
    for i in range(len(t)):
        growth = (t[i] - origin) / tau_us
        if growth > MAX_GROWTH:
            fade(flat, growth)
            origin, growth = t[i], 0.0
        corner = (y[i] + colour) * stride + x[i] + colour
        flat[corner + radius * stride + radius] = (2 * p[i] - 1) * math.exp(growth)
        if not chosen[i]:
            continue
        corner -= ((y[i] ^ red_y) & colour) * stride + ((x[i] ^ red_x) & colour)
        for line in range(side):
            source, target = corner + line * stride, row + line * side
            lanes.store(rows, target, lanes.load(flat, source))
            for more in range(LANES, side, LANES):
                lanes.store(rows, target + more, lanes.load(flat, source + more))
        lanes.store(rows, row + side * side, lanes.zeros())
        lanes.store(rows, row + length - LANES, lanes.zeros())
        row += length
    return origin


@float_kernel
def _normalise(rows: NDArray[np.float32]) -> None:
    """No row is zero, as each holds its own event."""
    for i in range(len(rows)):
        square = np.float32(0)
        for k in range(rows.shape[1]):
            square += rows[i, k] * rows[i, k]
        scale = np.float32(1) / np.sqrt(square)
        for k in range(rows.shape[1]):
            rows[i, k] *= scale
