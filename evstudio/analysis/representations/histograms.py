"""HATS, the histograms of averaged time surfaces."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import float_kernel
from evstudio.recordings.events import Events


def hats(
    events: Events, tau_us: float, cell_px: int = 10, radius_px: int = 2
) -> NDArray[np.float32]:
    """Each cell's mean local time surface, as tiles of [polarity, y, x] (Cannici Eq. 2.12–13).

    An event's surface sums exp((T − t)/τ) over the earlier events of its cell and polarity, each at
    its offset within the radius. The mean is over all the cell's events. A tile's side is
    2·`radius_px` + 1.
    """
    check_positive(tau_us=tau_us, cell_px=cell_px, radius_px=radius_px)
    if radius_px >= cell_px:
        raise InputError(
            f"The radius of HATS, {radius_px} px, must be less than its cell, {cell_px} px."
        )
    rows, columns = (-(-size // cell_px) for size in events.sensor.shape)
    side = 2 * radius_px + 1
    sums = np.zeros((2, rows, columns, side, side))
    counts = np.zeros((rows, columns), np.int64)
    memory = np.zeros((2, *events.sensor.shape))
    _sum_surfaces(events.t, events.x, events.y, events.p, 1 / tau_us, cell_px, memory, sums, counts)
    tiles = np.zeros((2, rows, side, columns, side), np.float32)
    _lay_means(sums, counts, tiles)
    return tiles.reshape(2, rows * side, -1)


@float_kernel
def _sum_surfaces(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    rate: float,
    cell: int,
    memory: NDArray[np.float64],
    sums: NDArray[np.float64],
    counts: NDArray[np.int64],
) -> None:
    """`memory` holds each pixel's Σ exp(rate·(T − origin)), so one exponential serves a patch.

    Each cell's origin moves up before these can overflow.
    """
    _, height, width = memory.shape
    radius = sums.shape[-1] // 2
    origins = np.full(counts.shape, t[0] if len(t) else 0)
    for i in range(len(t)):
        on, down, across = np.uint8(p[i]), np.int64(y[i]), np.int64(x[i])
        row, column = down // cell, across // cell
        top, left = row * cell, column * cell
        bottom, right = min(top + cell, height), min(left + cell, width)
        taus = (t[i] - origins[row, column]) * rate
        if taus > 200:
            memory[:, top:bottom, left:right] *= math.exp(-taus)
            origins[row, column], taus = t[i], 0.0
        decay = math.exp(-taus)
        for near_y in range(max(down - radius, top), min(down + radius + 1, bottom)):
            for near_x in range(max(across - radius, left), min(across + radius + 1, right)):
                offset_y, offset_x = near_y - down + radius, near_x - across + radius
                sums[on, row, column, offset_y, offset_x] += decay * memory[on, near_y, near_x]
        memory[on, down, across] += 1 / decay
        counts[row, column] += 1


@float_kernel
def _lay_means(
    sums: NDArray[np.float64], counts: NDArray[np.int64], tiles: NDArray[np.float32]
) -> None:
    """sums / counts, as tiles side by side. A short window leaves most cells empty."""
    _, rows, columns, side, _ = sums.shape
    for row in range(rows):
        for column in range(columns):
            if not counts[row, column]:
                continue
            share = 1 / counts[row, column]
            for on in range(2):
                tile, total = tiles[on, row, :, column], sums[on, row, column]
                for down in range(side):
                    for across in range(side):
                        tile[down, across] = share * total[down, across]
