"""DiST, the discounted sorted timestamp image."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive
from evstudio.analysis.representations.counting import event_counts
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, side_by_side
from evstudio.recordings.events import Events


def dist(events: Events, discount: float = 3.0, radius_px: int = 2) -> NDArray[np.float32]:
    """The rank of T − α·(newest − oldest)/count at [polarity, y, x] (Cannici Eq. 2.6–8).

    T is the pixel's latest time; the others are of all events of that polarity within the radius.
    Ranks rise to 1 in each polarity, and equal values share one. A pixel without events is 0, and
    so is one whose only event has no neighbour, which the formula would leave undiscounted.
    """
    check_positive(radius_px=radius_px)
    if not 0 <= discount < math.inf:
        raise InputError(f"discount must be 0 or more, not {discount}.")
    counts = event_counts(events)
    spans = np.zeros((*counts.shape, 2), np.int64)
    _mark_spans(events.t, events.x, events.y, events.p, spans)
    ranked = np.zeros(counts.shape, np.float32)

    def rank(polarity: int) -> None:
        pixels = np.flatnonzero(counts[polarity])
        times = _discounted(pixels, counts[polarity], spans[polarity], float(discount), radius_px)
        kept = ~np.isnan(times)
        distinct, ranks = np.unique(times[kept], return_inverse=True)
        ranked[polarity].ravel()[pixels[kept]] = (ranks + 1) / len(distinct)

    side_by_side(rank, range(2))
    return ranked


@kernel
def _mark_spans(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    spans: NDArray[np.int64],
) -> None:
    """Each pixel's first and last time, counted from 1."""
    for i in range(len(t)):
        span, time = spans[np.uint8(p[i]), y[i], x[i]], t[i] - t[0] + 1
        span[0] = span[0] or time
        span[1] = time


@kernel
def _discounted(
    pixels: NDArray[np.intp],
    counts: NDArray[np.int32],
    spans: NDArray[np.int64],
    discount: float,
    radius: int,
) -> NDArray[np.float64]:
    """T − α·(newest − oldest)/count for each of the pixels, or NaN where the count is 1."""
    height, width = counts.shape
    times = np.empty(len(pixels))
    for place, pixel in enumerate(pixels):
        y, x = divmod(pixel, width)
        oldest, newest, count = spans[y, x, 0], spans[y, x, 1], 0
        for row in range(max(y - radius, 0), min(y + radius + 1, height)):
            for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                count += counts[row, column]
                oldest = min(oldest, spans[row, column, 0] or oldest)
                newest = max(newest, spans[row, column, 1])
        times[place] = (
            spans[y, x, 1] - discount * (newest - oldest) / count if count > 1 else np.nan
        )
    return times
