"""The voxel grid: polarities summed in a stack of bins."""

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
_THREADS_FROM_EVENTS, _THREADS_FROM_VOXELS = 200_000, 4_000_000


def voxel_grid(
    events: Events, bins: int = 9, bin_by: BinBy = "time", bilinear: bool = True
) -> NDArray[np.float32]:
    """Σ p·max(0, 1 − |b − t*|) at [bin b, y, x], with p = ±1 (Cannici Eq. 2.14).

    t* runs from 0 at the first event to `bins` − 1 at the last: with time, or with the count of
    events. Without `bilinear`, each event goes wholly into one of `bins` equal parts of that span.
    """
    check_positive(bins=bins)
    if bin_by not in ("time", "count"):
        raise InputError(f"Bins go by time or by count, not by {bin_by}.")
    if bins * events.sensor.width * events.sensor.height > MAX_VOXELS:
        raise InputError(f"{bins:,} bins make a grid of more than 4 GiB on this sensor.")
    shape = bins, *events.sensor.shape
    if not len(events):
        return np.zeros(shape, np.float32)
    places = events.t
    if bin_by == "count":
        places = np.arange(len(events))
        places.setflags(write=False)  # Like `t`, so that the kernel compiles once.
    first, last = places.item(0), places.item(-1)
    if bilinear and bins > 1 and last > first:
        rate, cuts = (bins - 1) / (last - first), even_cuts(places, first, last, bins - 1)
        cuts[-1] = len(places)
    else:
        rate, cuts = 0.0, even_cuts(places, first, last + 1, bins)
    grid = np.empty(shape, np.float32)
    arguments = places, events.x, events.y, events.p.view(np.int8), cuts, rate, grid
    if len(places) < _THREADS_FROM_EVENTS and grid.size < _THREADS_FROM_VOXELS:
        _fill(*arguments, 0, bins)
    else:
        # No two threads write to the same bin.
        side_by_side(lambda share: _fill(*arguments, share.start, share.stop), shares(bins, 1))
    return grid


@float_kernel
def _fill(
    places: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    on: NDArray[np.int8],
    cuts: NDArray[np.int64],
    rate: float,
    grid: NDArray[np.float32],
    first_bin: int,
    stop_bin: int,
) -> None:
    """grid[b] = Σ ±(1 − |b − rate·(place − first place)|) over the events on both sides of cut b.

    With a rate of 0, those after cut b count whole. Clearing a bin just before it is filled brings
    it into the processor's cache. As a bool, `on` would become a branch.
    """
    first = places[0]
    weights = np.empty(_BLOCK_EVENTS, np.float32)
    for b in range(first_bin, stop_bin):
        plane, middle = grid[b], b if rate else 0
        plane.fill(0)
        begin, end = cuts[max(b - 1, 0) if rate else b], cuts[min(b + 1, len(cuts) - 1)]
        for start in range(begin, end, _BLOCK_EVENTS):
            block = slice(start, min(start + _BLOCK_EVENTS, end))
            at, ons, rows, columns = places[block], on[block], y[block], x[block]
            for i in range(len(at)):
                weight = np.float32(1 - abs(middle - rate * (at[i] - first)))
                weights[i] = weight * np.float32(np.int32(2 * ons[i] - 1))
            for i in range(len(at)):
                plane[rows[i], columns[i]] += weights[i]
