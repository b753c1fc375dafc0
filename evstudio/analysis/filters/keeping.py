"""Building the events that a filter keeps, on all cores."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import inlined, kernel, shares, side_by_side
from evstudio.recordings.events import Events

EVENTS_PER_THREAD = 50_000
_BLOCK_EVENTS = 1024

Columns = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16], NDArray[np.bool_]]


def kept(events: Events, mask: NDArray[np.bool_]) -> Events:
    """`events[mask]`, several times as fast."""
    parts = shares(len(events), EVENTS_PER_THREAD)
    bounds = [0, *accumulate(int(np.count_nonzero(mask[part])) for part in parts)]
    if bounds[-1] == len(events):
        return events
    t, x, y, p = (np.empty(bounds[-1], getattr(events, name).dtype) for name in "txyp")

    def copy_part(number: int) -> None:
        part, room = parts[number], slice(bounds[number], bounds[number + 1])
        columns = events.t[part], events.x[part], events.y[part], events.p[part]
        _compress(columns, mask[part].view(np.uint8), (t[room], x[room], y[room], p[room]))

    side_by_side(copy_part, range(len(parts)))
    classes = None if events.classes is None else events.classes[mask]
    return Events.trusted(t, x, y, p, events.sensor, classes)


@kernel
def _compress(columns: Columns, mask: NDArray[np.uint8], out: Columns) -> None:
    """out = columns[mask], block by block: first the places that are kept, then each column.

    There is no branch to mispredict: the place of a dropped event is overwritten.
    """
    (t, x, y, p), (out_t, out_x, out_y, out_p) = columns, out
    places = np.empty(_BLOCK_EVENTS, np.uint64)
    filled = 0
    for first in range(0, len(mask), _BLOCK_EVENTS):
        count = np.uint64(0)
        for i in range(np.uint64(first), np.uint64(min(first + _BLOCK_EVENTS, len(mask)))):
            places[count] = i
            count += np.uint64(mask[i])
        chosen = places[:count]
        _take(t, chosen, out_t[filled:])
        _take(x, chosen, out_x[filled:])
        _take(y, chosen, out_y[filled:])
        _take(p, chosen, out_p[filled:])
        filled += len(chosen)


@inlined
def _take(column: NDArray[Any], places: NDArray[np.uint64], out: NDArray[Any]) -> None:
    for i in range(len(places)):
        out[i] = column[places[i]]
