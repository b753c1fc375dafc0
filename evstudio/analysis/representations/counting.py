"""Representations that count events."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive, window_of
from evstudio.analysis.representations.settings import MAX_BITS
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events


def event_counts(events: Events) -> NDArray[np.int32]:
    """The number of events at [polarity, y, x], OFF first (Cannici Eq. 2.3)."""

    def count(share: slice) -> NDArray[np.int32]:
        counts = np.zeros((2, *events.sensor.shape), np.int32)
        _count(events.x[share], events.y[share], events.p[share], counts)
        return counts

    total, *others = side_by_side(count, shares(len(events), at_least=200_000))
    for other in others:
        total += other
    return total


def brightness_increment(events: Events, contrast: float = 0.2) -> NDArray[np.float32]:
    """The change of log intensity at [y, x]: Σ C·p, with p = ±1 (Cannici Eq. 2.5)."""
    check_positive(contrast=contrast)
    off, on = event_counts(events)
    return np.asarray(on - off, np.float32) * np.float32(contrast)


def temporal_binary(
    events: Events, bits: int = 8, start: int | None = None, stop: int | None = None
) -> NDArray[np.float32]:
    """TBR at [y, x]: Σ 2^b over the time bins b with an event, over 2^bits − 1 (Cannici Eq. 2.15).

    The bins divide `start <= t < stop` evenly, and the latest is the highest bit.
    """
    if not 1 <= bits <= MAX_BITS:
        raise InputError(f"bits must be 1 to {MAX_BITS}, not {bits}.")
    start, stop = window_of(events, start, stop)
    numbers = np.zeros(events.sensor.shape, np.int32)
    for bit, (first, last) in enumerate(pairwise(even_cuts(events.t, start, stop, bits))):
        _set_bit(events.x[first:last], events.y[first:last], 1 << bit, numbers)
    return numbers.astype(np.float32) / np.float32(2**bits - 1)


@kernel
def even_cuts(places: NDArray[np.int64], start: int, stop: int, parts: int) -> NDArray[np.int64]:
    """Where the ascending `places` reach start + k·(stop − start)/parts, for k = 0 … parts."""
    whole, rest = divmod(stop - start, parts)
    cuts = np.empty(parts + 1, np.int64)
    for k in range(parts + 1):
        cuts[k] = np.searchsorted(places, start + k * whole + (k * rest + parts - 1) // parts)
    return cuts


@kernel
def _count(
    x: NDArray[np.uint16], y: NDArray[np.uint16], p: NDArray[np.bool_], counts: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        counts[np.uint8(p[i]), y[i], x[i]] += 1


@kernel
def _set_bit(
    x: NDArray[np.uint16], y: NDArray[np.uint16], bit: int, numbers: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        numbers[y[i], x[i]] |= bit
