"""Representations that count events."""

import numpy as np
from numpy.typing import NDArray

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


@kernel
def _count(
    x: NDArray[np.uint16], y: NDArray[np.uint16], p: NDArray[np.bool_], counts: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        counts[np.uint8(p[i]), y[i], x[i]] += 1
