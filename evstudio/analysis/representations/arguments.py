"""The checks and defaults that the representations' arguments share."""

import math

from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.streams import check_range


def check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be greater than 0, not {value}.")


def up_to(events: Events, t: int | None) -> tuple[Events, int]:
    """The events that have happened by `t`, which defaults to the last one's time."""
    if t is None:
        return events, int(events.t[-1]) if len(events) else 0
    return events.between(stop=t + 1), int(t)


def window_of(events: Events, start: int | None, stop: int | None) -> tuple[int, int]:
    """A window `start <= t < stop`, whose open ends close around the events."""
    check_range(start, stop)
    if start is None:
        start = int(events.t[0]) if len(events) else 0
    if stop is None:
        stop = int(events.t[-1]) + 1 if len(events) else 0
    return int(start), int(stop)
