"""For each pixel, until when an earlier event bears on it.

The kernels index with unsigned numbers, which spares numba its check for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

EPOCH_US = 2**31
"""Deadlines have 32 bits, to stay in the cache, so their origin moves on after this long."""


class Deadlines:
    """With a radius, events near an earlier one are kept. With 0, those on one are dropped."""

    def __init__(self, sensor: Sensor, window_us: int, radius_px: int) -> None:
        self._window_us, self._radius = window_us, radius_px
        self._until = np.zeros([side + 2 * radius_px for side in sensor.shape], np.uint32)
        self._origin: int | None = None

    def judge(self, events: Events, keep: NDArray[np.bool_], within: slice = slice(None)) -> None:
        """Take the stream's next events, those `within` these, and say in `keep` which stay."""
        first, stop, _ = within.indices(len(events))
        while first < stop:
            origin = self._origin_for(int(events.t[first]))
            part = slice(first, min(int(events.t.searchsorted(origin + EPOCH_US)), stop))
            columns = events.t[part], events.x[part], events.y[part]
            arguments = *columns, origin, self._window_us, self._until, keep[part]
            if self._radius == 0:
                _rested(*arguments)
            elif self._radius == 1:
                _supported_3x3(*arguments)
            else:
                _supported(*arguments, self._radius)
            first = part.stop

    def _origin_for(self, t: int) -> int:
        if self._origin is None:
            self._origin = t
        elif t - self._origin >= EPOCH_US:
            passed = min(t - self._origin, 2**32 - 1)
            self._until -= np.minimum(self._until, passed)
            self._origin = t
        return self._origin


@kernel
def _rested(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    origin: int,
    window_us: int,
    until: NDArray[np.uint32],
    keep: NDArray[np.bool_],
) -> None:
    """keep = t >= until[y, x], and then until[y, x] = t + window."""
    for i in range(len(t)):
        now, row, column = t[i] - origin, y[i], x[i]
        keep[i] = now >= until[row, column]
        until[row, column] = now + window_us


@kernel
def _supported(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    origin: int,
    window_us: int,
    until: NDArray[np.uint32],
    keep: NDArray[np.bool_],
    radius: int,
) -> None:
    """keep = t < until[y, x], and then until = t + window at the other pixels within the radius.

    `until` has a margin of that radius.
    """
    reach = np.uint64(radius)
    for i in range(len(t)):
        now, top, left = t[i] - origin, np.uint64(y[i]), np.uint64(x[i])
        own = until[top + reach, left + reach]
        for down in range(2 * radius + 1):
            for across in range(2 * radius + 1):
                until[top + np.uint64(down), left + np.uint64(across)] = now + window_us
        until[top + reach, left + reach] = own
        keep[i] = now < own


@kernel
def _supported_3x3(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    origin: int,
    window_us: int,
    until: NDArray[np.uint32],
    keep: NDArray[np.bool_],
) -> None:
    """`_supported` for the usual radius of 1, where the loops unroll into eight stores."""
    one = np.uint64(1)
    for i in range(len(t)):
        now, top, left = t[i] - origin, np.uint64(y[i]), np.uint64(x[i])
        keep[i] = now < until[top + one, left + one]
        for down in range(3):
            for across in range(3):
                if down != 1 or across != 1:
                    until[top + np.uint64(down), left + np.uint64(across)] = now + window_us
