"""How many events to draw.

A hash of each event puts it in a tier, and a level shows its own tier and all later ones. So every
level is an even sample, and an event that is shown stays shown while the playhead moves.
"""

from collections import deque
from collections.abc import Sequence
from statistics import median

import numpy as np

TIERS = 24
SHARES = np.sqrt(0.5) ** np.arange(TIERS)
"""The share of all events that each level shows."""

DRAW_S = 0.026
"""What drawing may take of a thirtieth of a second. The rest is for putting it on the screen."""
SLACK = 1.2
"""How far the budget may be missed before the level changes, so that it does not hunt."""
LEAST_MOVING = 15_000
LEAST_AT_REST = 500_000
REST_FRAMES = 8
"""A view at rest may take as long to draw as this many moving frames."""


def level_for(counts: Sequence[float], budget: float) -> int:
    """The densest level within the budget, given the number of events at each level."""
    return next((level for level, count in enumerate(counts) if count <= budget), TIERS - 1)


class Pace:
    """Learns how many points can be drawn thirty times a second, and picks the level."""

    def __init__(self) -> None:
        self.budget = 100_000.0
        self._estimates: deque[float] = deque(maxlen=9)
        self._level = 0

    def moving(self, counts: Sequence[int]) -> int:
        densest = level_for(counts, self.budget * SLACK)
        thinnest = level_for(counts, self.budget / SLACK)
        self._level = min(max(self._level, densest), thinnest)
        return self._level

    def at_rest(self, counts: Sequence[int]) -> int:
        return level_for(counts, max(self.budget * REST_FRAMES, LEAST_AT_REST))

    def record(self, points: int, seconds: float) -> None:
        estimate = points * DRAW_S / seconds
        # A quick frame of few points is mostly overhead: it is no reason to draw fewer.
        self._estimates.append(max(estimate, self.budget) if seconds < DRAW_S else estimate)
        self.budget = max(median(self._estimates), LEAST_MOVING)
