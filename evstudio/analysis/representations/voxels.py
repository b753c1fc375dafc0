"""The voxel grid: polarities summed in a stack of bins."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive
from evstudio.analysis.representations.counting import even_parts
from evstudio.analysis.representations.settings import BinBy
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import float_kernel, shares, side_by_side
from evstudio.recordings.events import Events

MAX_VOXELS = 2**30
_WORK_PER_CORE = 300_000
"""In events. Clearing 16 voxels takes about as long as adding one event."""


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
    grid = np.zeros((bins, *events.sensor.shape), np.float32)
    if not len(events):
        return grid
    places = events.t if bin_by == "time" else np.arange(len(events))
    places.setflags(write=False)  # Like `t`, so that the kernel compiles once.
    first, last = int(places[0]), int(places[-1])
    if bilinear and bins > 1 and last > first:
        rate = (bins - 1) / (last - first)
        gaps = even_parts(places, first, last, bins - 1)
        starts = [0, *(gap.start for gap in gaps)]
        stops = [*(gap.stop for gap in gaps[:-1]), len(events), len(events)]
        parts = list(map(slice, starts, stops))
    else:
        rate, parts = 0.0, even_parts(places, first, last + 1, bins)
    cuts = np.array([(part.start, part.stop) for part in parts])

    # One bin at a time stays in the processor's cache, and no two threads write to the same bin.
    def fill(share: slice) -> None:
        columns = places, events.x, events.y, events.p
        _fill(*columns, cuts, rate, share.start, share.stop, grid)

    work = len(events) + grid.size // 16
    side_by_side(fill, shares(bins, at_least=max(1, bins * _WORK_PER_CORE // work)))
    return grid


@float_kernel
def _fill(
    places: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    cuts: NDArray[np.int64],
    rate: float,
    first_bin: int,
    stop_bin: int,
    grid: NDArray[np.float32],
) -> None:
    """grid[b] += ±(1 − |b − rate·(place − first place)|) for the events in `cuts[b]`.

    A rate of 0 gives them their whole weight.
    """
    first = places[0]
    for b in range(first_bin, stop_bin):
        plane, middle = grid[b], b if rate else 0
        for i in range(np.uint64(cuts[b, 0]), np.uint64(cuts[b, 1])):
            weight = 1 - abs(middle - rate * (places[i] - first))
            plane[y[i], x[i]] += np.float32(weight * (2 * p[i] - 1))
