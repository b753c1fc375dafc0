"""The events behind a picture, in bounded time and memory however far back it looks."""

from evstudio.recordings.events import Events
from evstudio.recordings.streams import EventSource

MAX_EVENTS = 5_000_000
STEP_US = 125_000
"""A source cannot say how many events a window holds, so none longer is asked for at once."""


def recent_events(source: EventSource, start: int, stop: int) -> tuple[Events, bool]:
    """The latest `MAX_EVENTS` with `start <= t < stop`, and whether that left any out."""
    parts: list[Events] = []
    room = MAX_EVENTS
    while stop > start and room >= 0:
        since = max(start, stop - STEP_US)
        part = source.events(since, stop)
        parts.append(part if len(part) <= room else part[len(part) - room :])
        room, stop = room - len(part), since
    return parts[0] if len(parts) == 1 else Events.join(parts[::-1], source.sensor), room < 0
