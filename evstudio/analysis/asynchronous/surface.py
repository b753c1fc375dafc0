"""The leaky surface as a network's input (Cannici 3.3.1)."""

import math
from dataclasses import dataclass

from evstudio.recordings.sensor import Sensor


@dataclass(frozen=True)
class Surface:
    """Each event adds 1 to its cell, up to `ceiling`, and each cell loses 1 per τ, down to 0.

    A cell is `shrink` pixels wide and high. With `polarities`, OFF and ON have a plane each, and
    with `colours` so has each of a colour sensor's four channels: plane = 2·channel + polarity.
    """

    tau_us: float
    ceiling: float = math.inf
    shrink: int = 1
    polarities: bool = False
    colours: bool = False

    def shape(self, sensor: Sensor) -> tuple[int, int, int]:
        """Planes, rows and columns."""
        planes = (4 if self.colours else 1) * (2 if self.polarities else 1)
        return planes, -(-sensor.height // self.shrink), -(-sensor.width // self.shrink)
