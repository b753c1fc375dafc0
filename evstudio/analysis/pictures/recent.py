"""How far back a picture may look, so that its time and memory stay bounded."""

from bisect import bisect_left

from evstudio.analysis.selection import Selection
from evstudio.recordings.recording import Recording
from evstudio.recordings.streams import EventSource

MAX_EVENTS = 5_000_000


def affordable_start(source: EventSource, start: int, stop: int) -> int:
    """`start`, or the first later time from which no more than `MAX_EVENTS` lie before `stop`.

    They are counted from the index, before any filter. A live view keeps few enough by itself.
    """
    while isinstance(source, Selection):
        source = source.source
    if not isinstance(source, Recording) or source.count <= MAX_EVENTS:
        return start
    too_early = source.index_of(stop) - MAX_EVENTS
    if source.index_of(start) >= too_early:
        return start
    return start + bisect_left(range(start, stop), too_early, key=source.index_of)
