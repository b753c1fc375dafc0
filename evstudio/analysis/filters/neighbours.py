"""Filters that ask what fired shortly before: an event's neighbours, or its own pixel."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.filters.keeping import EVENTS_PER_THREAD, kept
from evstudio.analysis.filters.settings import Filters
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


def background_activity(events: Events, window_us: int = 10_000, radius_px: int = 1) -> Events:
    """The events for which another pixel within `radius_px` fired less than `window_us` before."""
    return BackgroundActivity(events.sensor, window_us, radius_px)(events)


def refractory(events: Events, period_us: int = 1_000) -> Events:
    """The events whose pixel had been silent for at least `period_us`."""
    return Refractory(events.sensor, period_us)(events)


class BackgroundActivity:
    """`background_activity` for a stream: call it with each chunk in turn."""

    def __init__(self, sensor: Sensor, window_us: int = 10_000, radius_px: int = 1) -> None:
        Filters(background_us=window_us, background_radius_px=radius_px)
        self.sensor = sensor
        self._activity = _Activity(sensor, int(window_us), int(radius_px))

    def __call__(self, events: Events) -> Events:
        return kept(events, self._activity.preceded(events))


class Refractory:
    """`refractory` for a stream. Dropped events restart the period too, so its memory is short."""

    def __init__(self, sensor: Sensor, period_us: int = 1_000) -> None:
        Filters(refractory_us=period_us)
        self.sensor = sensor
        self._activity = _Activity(sensor, int(period_us), 0)

    def __call__(self, events: Events) -> Events:
        return kept(events, ~self._activity.preceded(events))


class _Activity:
    """Until when each pixel has a recent event nearby; with a radius of 0, one of its own.

    The times are 32-bit, to keep them in the cache, and count from an origin that moves on.
    """

    def __init__(self, sensor: Sensor, window_us: int, radius_px: int) -> None:
        self._shape, self._window_us, self._radius = sensor.shape, window_us, radius_px
        self._state: tuple[NDArray[np.uint32], int] | None = None
        self._latest: int | None = None

    def preceded(self, events: Events) -> NDArray[np.bool_]:
        if events.sensor.shape != self._shape:
            raise InputError("One filter cannot take events of different sensor sizes.")
        found = np.empty(len(events), np.bool_)
        if not len(events):
            return found
        t = events.t
        if self._latest is not None and t[0] < self._latest:
            raise InputError("A filter takes its events in time order.")
        self._latest = int(t[-1])

        # Nothing older than the window matters, so other threads start afresh, with a run-up.
        parts = shares(len(events), EVENTS_PER_THREAD)
        run_ups = [int(t.searchsorted(t[part.start] - self._window_us)) for part in parts]
        if not all(run_ups[1:]):
            parts = [slice(0, len(events))]

        def mark(number: int) -> tuple[NDArray[np.uint32], int]:
            part, first = parts[number], run_ups[number]
            until, origin = (not number and self._state) or self._blank(int(t[first]))
            read = slice(first, part.stop)
            columns = t[read], events.x[read], events.y[read]
            return until, _mark(*columns, self._window_us, self._radius, until, origin, found[part])

        self._state = side_by_side(mark, range(len(parts)))[-1]
        return found

    def _blank(self, origin: int) -> tuple[NDArray[np.uint32], int]:
        return np.zeros([side + 2 * self._radius for side in self._shape], np.uint32), origin


@kernel
def _mark(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    window_us: int,
    radius: int,
    until: NDArray[np.uint32],
    origin: int,
    found: NDArray[np.bool_],
) -> int:
    """found = t < until[y, x], and then until = t + window at the pixels around (x, y).

    `found` is for the last events, and those before are the run-up. Gives the new origin.
    """
    run_up = len(t) - len(found)
    for i in range(len(t)):
        if t[i] - origin >= 2**31:
            until[:] = np.maximum(until - (t[i] - origin), 0)
            origin = t[i]
        now = t[i] - origin
        own = until[y[i] + radius, x[i] + radius]
        found[max(i - run_up, 0)] = now < own
        until[y[i] : y[i] + 2 * radius + 1, x[i] : x[i] + 2 * radius + 1] = now + window_us
        if radius:
            until[y[i] + radius, x[i] + radius] = own
    return origin
