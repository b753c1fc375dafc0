"""The colour of an outline. Edges even the mosaic out, so this keeps the channels apart."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.outlines import RAYS
from evstudio.jobs.kernels import float_kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import CHANNELS, Sensor

TINT = 2 * len(CHANNELS)
"""Each channel's activity, and then each one's outward change of light."""


class Tints:
    """One step's ON minus OFF events, by 2×2 cells and channel."""

    def __init__(self, sensor: Sensor, shape: tuple[int, int], cell_of: NDArray[np.int64]) -> None:
        self._tile, self._place_of = sensor.channel_tile(), cell_of // 2
        self._sums = np.zeros((shape[0] // 2, shape[1] // 2, len(CHANNELS)), np.float32)

    def add(self, events: Events) -> None:
        _add(events.x, events.y, events.p, self._place_of, self._tile, self._sums)

    def clear(self) -> None:
        self._sums[:] = 0

    def around(self, circles: NDArray[np.float64], moves: NDArray[np.float64]) -> Floats:
        """For rows of x, y and r in cells, a row of `TINT` sums along the outline."""
        return _around(self._sums, circles, moves, RAYS)


def as_shares(tints: Floats) -> Floats:
    """Of all channels' activity, so that neither contrast nor speed matters."""
    return np.asarray(tints / (tints[:, : len(CHANNELS)].sum(axis=1, keepdims=True) + 1))


@float_kernel
def _add(
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    place_of: NDArray[np.int64],
    tile: NDArray[np.uint8],
    sums: Floats,
) -> None:
    for i in range(len(x)):
        sums[place_of[y[i]], place_of[x[i]], tile[y[i] % 2, x[i] % 2]] += 2 * p[i] - 1


@float_kernel
def _around(
    sums: Floats, circles: NDArray[np.float64], moves: NDArray[np.float64], rays: Floats
) -> Floats:
    """Σ |change| and Σ change · (ray · heading), on the rim and two cells to each side."""
    height, width, channels = sums.shape
    tints = np.zeros((len(circles), 2 * channels), np.float32)
    for i in range(len(circles)):
        speed = math.hypot(moves[i, 0], moves[i, 1]) + 0.2
        for k in range(rays.shape[1]):
            ahead = np.float32((rays[0, k] * moves[i, 0] + rays[1, k] * moves[i, 1]) / speed)
            for offset in (-2, 0, 2):
                x = (circles[i, 0] + 0.5 + (circles[i, 2] + offset) * rays[0, k]) / 2
                y = (circles[i, 1] + 0.5 + (circles[i, 2] + offset) * rays[1, k]) / 2
                if 0 <= x < width and 0 <= y < height:
                    for channel in range(channels):
                        change = sums[np.uint32(y), np.uint32(x), channel]
                        tints[i, channel] += abs(change)
                        tints[i, channels + channel] += change * ahead
    return tints
