"""Fetches the events that enter the span as the playhead moves, and turns them into vertices."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common.spacetime.delta import Delta, period_us
from evstudio.widgets.common.spacetime.ring import Points
from evstudio.widgets.common.spacetime.thinning import SHARES, TIERS, level_for

MOST_HELD = 1_500_000
PIECE_US = 25_000
"""A span is fetched in pieces, so that its events are never all in memory."""
LONG_FETCH = 2_000_000
"""Shorter fetches finish even when outdated, so that the view keeps up with a dragged control."""

_TIER_OF_RANK = (np.searchsorted(-SHARES, -(np.arange(2**16) + 0.5) / 2**16) - 1).astype(np.uint8)


class Feed:
    """One source at one span. Each `Delta` builds on the one before."""

    def __init__(self, source: EventSource, span_us: int) -> None:
        self._source, self._span_us = source, span_us
        self._stop: int | None = None
        self._level = self._total = 0
        # The events in each microsecond, at `t % span`: those not held must be counted out too.
        self._tally = np.zeros(span_us, np.uint32)
        self.outdated = False

    def advance(self, stop: int) -> Delta | None:
        """Move the playhead. Gives None if it was marked `outdated` during a long fetch."""
        span, start = self._span_us, stop - self._span_us
        # Should this fail or stop half way, the next call starts afresh.
        before, self._stop = self._stop, None
        fresh = before is None or abs(stop - before) >= span
        if before is None or fresh:
            entering = (start, stop)
            self._level = 0
        else:
            entering = (before, stop) if stop >= before else (start, before - span)
        self._count_out(*entering)
        tiers: list[list[Points]] = [[] for _ in range(TIERS)]
        staying = self._total
        for first, last in pairwise([*range(*entering, PIECE_US), entering[1]]):
            if self.outdated and self._total - staying > LONG_FETCH:
                return None
            self._take(self._source.events(first, last), tiers)
        if self._level > level_for(self._total * SHARES, MOST_HELD / 2):
            # A burst has passed, and the events that were left out for its sake now fit.
            return self.advance(stop)
        self._stop = stop
        nothing: list[list[Points]] = [[] for _ in range(TIERS)]
        older, newer = (nothing, tiers) if entering[1] == stop else (tiers, nothing)
        return Delta(self._source.sensor, span, stop, self._total, self._level, fresh, older, newer)

    def _count_out(self, start: int, stop: int) -> None:
        """The times that enter take the tally's places of those that leave."""
        first = start % self._span_us
        last = first + stop - start
        for part in (self._tally[first:last], self._tally[: max(last - self._span_us, 0)]):
            if leaving := self._total and int(part.sum()):
                self._total -= leaving
                part[:] = 0

    def _take(self, events: Events, tiers: list[list[Points]]) -> None:
        if not len(events):
            return
        self._total += len(events)
        self._level = max(self._level, level_for(self._total * SHARES, MOST_HELD))
        _count_in(events.t, self._tally)
        for tier, points in enumerate(points_by_tier(events, self._span_us, self._level)):
            if tier < self._level:
                tiers[tier].clear()
            elif len(points):
                tiers[tier].append(points)


def points_by_tier(events: Events, span_us: int, level: int = 0) -> list[Points]:
    """Each tier's points, in time order. Tiers before `level` are left empty."""
    counts = np.zeros(TIERS, np.int64)
    tiers = _tiers(events.t, events.x, events.y, _TIER_OF_RANK, counts)
    counts[:level] = 0
    bounds = np.append(0, counts.cumsum())
    points = Points.blank(bounds[-1])
    classes = np.zeros(len(events), np.uint8) if events.classes is None else events.classes.view()
    classes.setflags(write=False)
    columns = (events.t, events.x, events.y, events.p, classes)
    tile, period = events.sensor.channel_tile(), period_us(span_us)
    _fill(*columns, tile, period, tiers, level, bounds.copy(), points.t, points.vertices)
    parts = [points[first:last] for first, last in pairwise(bounds.tolist())]
    # Copies, or a tier that is let go would stay in memory for its neighbours' sake.
    return [Points(part.t.copy(), part.vertices.copy()) for part in parts]


@kernel
def _count_in(t: NDArray[np.int64], tally: NDArray[np.uint32]) -> None:
    """tally[t mod span] += 1, for times that lie within one span."""
    origin = t[0] - t[0] % len(tally)
    for time in t:
        place = time - origin
        tally[place if place < len(tally) else place - len(tally)] += 1


@kernel
def _tiers(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    tier_of_rank: NDArray[np.uint8],
    counts: NDArray[np.int64],
) -> NDArray[np.uint8]:
    """Each event's tier, counted in `counts`. rank = the top 16 bits of SplitMix64(t, x, y)."""
    tiers = np.empty(len(t), np.uint8)
    for i in range(len(t)):
        pixel = np.uint64(y[i]) << np.uint64(16) | np.uint64(x[i])
        mixed = np.uint64(t[i]) * np.uint64(0x9E3779B97F4A7C15) + pixel
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        tiers[i] = tier_of_rank[mixed >> np.uint64(48)]
        counts[tiers[i]] += 1
    return tiers


@kernel
def _fill(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    classes: NDArray[np.uint8],
    tile: NDArray[np.uint8],
    period: int,
    tiers: NDArray[np.uint8],
    level: int,
    next_slot: NDArray[np.int64],
    times: NDArray[np.int64],
    vertices: NDArray[np.float32],
) -> None:
    """vertex = (x, y, (t mod period) / period, p + 2·channel + 8·class), grouped by tier."""
    for i in range(len(t)):
        if tiers[i] >= level:
            slot = next_slot[tiers[i]]
            next_slot[tiers[i]] += 1
            times[slot] = t[i]
            vertices[slot, 0] = x[i]
            vertices[slot, 1] = y[i]
            vertices[slot, 2] = (t[i] & (period - 1)) / period
            vertices[slot, 3] = p[i] + 2 * tile[y[i] & 1, x[i] & 1] + 8 * classes[i]
