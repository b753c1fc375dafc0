"""Building the events that a filter keeps, on all cores."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events

EVENTS_PER_THREAD = 50_000


def kept(events: Events, mask: NDArray[np.bool_]) -> Events:
    """`events[mask]`, several times as fast."""
    parts = shares(len(events), EVENTS_PER_THREAD)
    bounds = [0, *accumulate(int(np.count_nonzero(mask[part])) for part in parts)]
    if bounds[-1] == len(events):
        return events
    columns: list[NDArray[Any]] = [events.t, events.x, events.y, events.p]
    if events.classes is not None:
        columns.append(events.classes)
    copies = [np.empty(bounds[-1], column.dtype) for column in columns]

    def copy_part(number: int) -> None:
        part, room = parts[number], slice(bounds[number], bounds[number + 1])
        for column, copy in zip(columns, copies, strict=True):
            _compress(column[part], mask[part], copy[room])

    side_by_side(copy_part, range(len(parts)))
    t, x, y, p, *classes = copies
    return Events.trusted(t, x, y, p, events.sensor, *classes)


@kernel
def _compress(column: NDArray[Any], mask: NDArray[np.bool_], out: NDArray[Any]) -> None:
    """`out[:] = column[mask]`, without a branch to mispredict: a dropped value is overwritten."""
    read = written = np.uint64(0)
    while written < np.uint64(len(out)):
        out[written] = column[read]
        written += np.uint64(mask[read])
        read += np.uint64(1)
