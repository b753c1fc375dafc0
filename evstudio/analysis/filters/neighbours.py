"""Filters that ask what fired shortly before: an event's neighbours, or its own pixel."""

import numpy as np

from evstudio.analysis.filters.deadlines import Deadlines
from evstudio.analysis.filters.keeping import EVENTS_PER_THREAD, kept
from evstudio.analysis.filters.settings import Filters
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import shares, side_by_side
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


def background_activity(events: Events, window_us: int = 10_000, radius_px: int = 1) -> Events:
    """The events for which another pixel within `radius_px` fired less than `window_us` before."""
    return BackgroundActivity(events.sensor, window_us, radius_px)(events)


def refractory(events: Events, period_us: int = 1_000) -> Events:
    """The events whose pixel had been silent for at least `period_us`."""
    return Refractory(events.sensor, period_us)(events)


class _Recency:
    """A filter whose verdicts depend on the last `window_us` alone. Call it with each chunk."""

    def __init__(self, sensor: Sensor, window_us: int, radius_px: int) -> None:
        self.sensor = sensor
        self._settings = int(window_us), int(radius_px)
        self._deadlines: Deadlines | None = None
        self._latest: int | None = None

    def __call__(self, events: Events) -> Events:
        if events.sensor.shape != self.sensor.shape:
            raise InputError("One filter cannot take events of different sensor sizes.")
        if not len(events):
            return events
        if self._latest is not None and events.t[0] < self._latest:
            raise InputError("A filter takes its events in time order.")
        self._latest = int(events.t[-1])
        keep = np.empty(len(events), np.bool_)

        so_far = self._deadlines or Deadlines(self.sensor, *self._settings)

        def run_up(part: slice) -> slice:
            since = events.t[part.start] - self._settings[0]
            return slice(int(events.t.searchsorted(since)), part.start)

        def judge(part: slice) -> Deadlines:
            deadlines = so_far
            if part.start:
                # Nothing older than the window matters, so other threads start afresh.
                deadlines, before = Deadlines(self.sensor, *self._settings), run_up(part)
                deadlines.judge(events[before], np.empty(before.stop - before.start, np.bool_))
            deadlines.judge(events, keep, part)
            return deadlines

        parts = shares(len(events), EVENTS_PER_THREAD)
        if len(parts) > 1 and not run_up(parts[1]).start:
            parts = [slice(0, len(events))]  # The run-up would reach into earlier chunks.
        self._deadlines = side_by_side(judge, parts)[-1]
        return kept(events, keep)


class BackgroundActivity(_Recency):
    """`background_activity` for a stream: call it with each chunk in turn."""

    def __init__(self, sensor: Sensor, window_us: int = 10_000, radius_px: int = 1) -> None:
        Filters(background_us=window_us, background_radius_px=radius_px)  # Checks the bounds.
        super().__init__(sensor, window_us, radius_px)


class Refractory(_Recency):
    """`refractory` for a stream. Dropped events restart the period too, so its memory is short."""

    def __init__(self, sensor: Sensor, period_us: int = 1_000) -> None:
        Filters(refractory_us=period_us)  # Checks the bounds.
        super().__init__(sensor, period_us, radius_px=0)
