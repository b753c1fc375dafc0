"""Building the events that a filter keeps, on all cores."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events

EVENTS_PER_THREAD = 50_000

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
    """out = columns[mask], without a branch to mispredict: a dropped event is overwritten."""
    (t, x, y, p), (out_t, out_x, out_y, out_p) = columns, out
    i = slot = np.uint64(0)
    while slot < np.uint64(len(out_t)):
        step = np.uint64(mask[i])
        out_t[slot], out_x[slot], out_y[slot], out_p[slot] = t[i], x[i], y[i], p[i]
        slot += step
        i += np.uint64(1)
