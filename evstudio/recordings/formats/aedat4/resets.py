"""A clock that restarts between two packets, and packets whose times are stray."""

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.aedat4.index import OFFSET, SHIFT, T_FIRST, T_LAST, Entries
from evstudio.recordings.formats.reader import MAX_STEP_BACK_US

_NEARBY = np.array(sorted(range(-8, 9), key=abs))
"""The packets of events, around its own place in the file, whose time a packet may share."""


def steps_back(entries: Entries) -> NDArray[np.int64]:
    """How far time falls within each packet of one stream, and then on to the next, in turn."""
    times = entries[:, T_FIRST : T_LAST + 1].ravel()
    return times[:-1] - times[1:]


def without_strays(events: Entries) -> Entries:
    """Drop each packet whose times are out of line while its two neighbours agree."""
    before, packet, after = events[:-2], events[1:-1], events[2:]
    floor = before[:, T_LAST] - MAX_STEP_BACK_US
    early = packet[:, T_LAST] < floor
    late = packet[:, T_FIRST] > after[:, T_FIRST] + MAX_STEP_BACK_US
    strays = (early | late) & (after[:, T_FIRST] >= floor)
    return np.delete(events, 1 + np.flatnonzero(strays), axis=0)


def follow_on(events: Entries, others: Entries) -> int:
    """Shift all times after each reset to follow on, in place. Returns the number of resets."""
    falls = steps_back(events)[1::2]
    resets = falls > MAX_STEP_BACK_US
    if not resets.any():
        return 0
    events[1:, SHIFT] = np.cumsum(falls * resets)

    # Streams reach the file a little out of step, so its order alone does not tell.
    own = events[:, OFFSET].searchsorted(others[:, OFFSET]) - 1
    nearby, t = (own[:, None] + _NEARBY).clip(0, len(events) - 1), others[:, T_FIRST, None]
    apart = np.maximum(events[nearby, T_FIRST] - t, t - events[nearby, T_LAST])
    nearest = apart.clip(MAX_STEP_BACK_US).argmin(axis=1)
    others[:, SHIFT] = events[nearby[np.arange(len(others)), nearest], SHIFT]

    for entries in (events, others):
        entries[:, T_FIRST : T_LAST + 1] += entries[:, SHIFT, None]
    return int(resets.sum())
