"""The voxel grid: polarities summed in a stack of bins."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive
from evstudio.analysis.representations.counting import even_cuts
from evstudio.analysis.representations.settings import BinBy
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import float_kernel, shares, side_by_side
from evstudio.recordings.events import Events

MAX_VOXELS = 2**30
_BLOCK_EVENTS = 2048
_WORK_PER_CORE = 100_000
"""In events. Clearing 32 voxels takes about as long as adding one event."""


def voxel_grid(
    events: Events, bins: int = 9, bin_by: BinBy = "time", bilinear: bool = True
) -> NDArray[np.float32]:
    """Σ p·max(0, 1 − |b − t*|) at [bin b, y, x], with p = ±1 (Cannici Eq. 2.14).

    t* runs from 0 at the first event to `bins` − 1 at the last: with time, or with the count of
    events. Without `bilinear`, each event goes wholly into one of `bins` equal parts of that span.
    """
    check_positive(bins=bins)
    if bin_by not in get_args(BinBy):
        raise InputError(f"Bins go by time or by count, not by {bin_by}.")
    if bins * events.sensor.width * events.sensor.height > MAX_VOXELS:
        raise InputError(f"{bins:,} bins make a grid of more than 4 GiB on this sensor.")
    if not len(events):
        return np.zeros((bins, *events.sensor.shape), np.float32)
    places = events.t if bin_by == "time" else np.arange(len(events))
    places.setflags(write=False)  # Like `t`, so that the kernel compiles once.
    first, last = int(places[0]), int(places[-1])
    if bilinear and bins > 1 and last > first:
        # A bin takes the events between its two neighbours' middles.
        rate, middles = (bins - 1) / (last - first), even_cuts(places, first, last, bins - 1)
        starts, stops = [0, *middles[:-1]], [*middles[1:-1], len(events), len(events)]
    else:
        rate, edges = 0.0, even_cuts(places, first, last + 1, bins)
        starts, stops = edges[:-1], edges[1:]
    columns = places, events.x, events.y, events.p.view(np.int8)
    cuts, grid = np.array([starts, stops]), np.empty((bins, *events.sensor.shape), np.float32)

    # One bin at a time stays in the processor's cache, and no two threads write to the same bin.
    def fill(share: slice) -> None:
        _fill(*columns, cuts, rate, share.start, share.stop, grid)

    work = len(events) + grid.size // 32
    side_by_side(fill, shares(bins, at_least=max(1, bins * _WORK_PER_CORE // work)))
    return grid


@float_kernel
def _fill(
    places: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    on: NDArray[np.int8],
    cuts: NDArray[np.int64],
    rate: float,
    first_bin: int,
    stop_bin: int,
    grid: NDArray[np.float32],
) -> None:
    """grid[b] = Σ ±(1 − |b − rate·(place − first place)|) over the events in `cuts[:, b]`.

    A rate of 0 gives them their whole weight. As a bool, `on` would become a branch.
    """
    first = places[0]
    weights = np.empty(_BLOCK_EVENTS, np.float32)
    for b in range(first_bin, stop_bin):
        plane, middle = grid[b], b if rate else 0
        plane.fill(0)
        for start in range(cuts[0, b], cuts[1, b], _BLOCK_EVENTS):
            block = slice(start, min(start + _BLOCK_EVENTS, cuts[1, b]))
            at, ons, rows, columns = places[block], on[block], y[block], x[block]
            for i in range(len(at)):
                weight = np.float32(1 - abs(middle - rate * (at[i] - first)))
                weights[i] = weight * np.float32(np.int32(2 * ons[i] - 1))
            for i in range(len(at)):
                plane[rows[i], columns[i]] += weights[i]
