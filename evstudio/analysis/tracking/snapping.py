"""The circles that show at one moment: the one around a click, or all of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from evstudio.analysis.tracking.circles import MAX_RADIUS_CELLS, circles_among
from evstudio.analysis.tracking.ridges import ridge_points
from evstudio.analysis.tracking.still_picture import Floats, Moment
from evstudio.recordings.streams import EventSource
from evstudio.recordings.tracks import Keyframe, Maker

TRAVEL_PX = 3.0
LONG_TRAVEL_PX = 9.0
"""A faint edge fires few pixels, and shows only over a longer way."""
SHORT_TRAVEL_PX = 0.3
"""As motion starts or turns, its speed is taken for far less than it is, and a picture smears."""
PLAUSIBLE, CERTAIN, FLAWLESS = -1.5, 2.5, 8.0
"""Levels of evidence. A click already says that an object is there, so it needs less."""
MARGIN_PX = 1.0
"""Added to the radius, so that the circle holds the events of its edge."""


class Circle(NamedTuple):
    x: float
    y: float
    r: float
    evidence: float

    def keyframe(self, t: int, by: Maker) -> Keyframe:
        x, y, r = (round(value, 2) for value in (self.x, self.y, self.r + MARGIN_PX))
        return Keyframe(t=t, x=x, y=y, r=r, by=by)

    def is_like(self, other: Circle) -> bool:
        """Whether the two are edges of one object."""
        small, large = sorted((self.r, other.r))
        return math.hypot(self.x - other.x, self.y - other.y) < large - small / 2


def snap(source: EventSource, t: int, x: float, y: float) -> Keyframe | None:
    """The circle whose edge surrounds (x, y) at `t`, or None if no circle is convincing."""
    moment, large_px = Moment.of(source, t), min(source.sensor.shape) / 4

    def within(travel_px: float) -> list[Circle]:
        return [
            circle
            for circle in circles_in(moment.picture(travel_px), (x, y))
            if math.hypot(circle.x - x, circle.y - y) <= circle.r + MARGIN_PX
            if circle.r < large_px or circle.evidence > 0  # A straight edge fits a large one.
        ]

    around = within(SHORT_TRAVEL_PX)
    if not any(circle.evidence >= FLAWLESS for circle in around):
        around = within(TRAVEL_PX)
    if not any(circle.evidence >= CERTAIN for circle in around):
        around += within(LONG_TRAVEL_PX)
    best = max(around, key=lambda circle: circle.evidence, default=None)
    if best is None or best.evidence < PLAUSIBLE:
        return None
    return _outermost(best, around).keyframe(t, "person")


def _outermost(circle: Circle, others: list[Circle]) -> Circle:
    """The outer edge of a ring, of which `circle` may be the inner one."""
    outer = [
        other
        for other in others
        if other.r > 1.15 * circle.r
        and math.hypot(other.x - circle.x, other.y - circle.y) < 0.1 * other.r + 0.5
        and other.evidence >= min(circle.evidence - 2, CERTAIN)
    ]
    return max(outer, key=lambda other: other.evidence, default=circle)


def distinct_circles(picture: Floats, min_evidence: float) -> list[Circle]:
    """One circle for each object, with the most convincing first."""
    circles = [circle for circle in circles_in(picture) if circle.evidence >= min_evidence]
    kept: list[Circle] = []
    for circle in sorted(circles, key=lambda circle: -circle.evidence):
        if not any(map(circle.is_like, kept)):
            kept.append(_outermost(circle, circles))
    return kept


def circles_in(picture: Floats, around: tuple[float, float] | None = None) -> Iterator[Circle]:
    """Likely circles of all sizes. Larger ones are sought in coarser cells."""
    cell_px, min_radius, largest_px = 1, 3, 0.4 * max(picture.shape)
    while cell_px * MAX_RADIUS_CELLS / 2 < largest_px or cell_px == 1:
        part, left, top = picture, 0, 0
        if around:
            reach = (2 * MAX_RADIUS_CELLS + 8) * cell_px
            left, top = (max(int(value) - reach, 0) for value in around)
            part = picture[:, top : int(around[1]) + reach, left : int(around[0]) + reach]
        left_px, top_px = left + (cell_px - 1) / 2, top + (cell_px - 1) / 2
        inner = around and ((around[0] - left_px) / cell_px, (around[1] - top_px) / cell_px)
        shape = part.shape[1] // cell_px, part.shape[2] // cell_px
        most = 24 if around else 24 + shape[0] * shape[1] // 300
        points = ridge_points(part, cell_px)
        for x, y, r, evidence in circles_among(points, shape, min_radius, most, inner).tolist():
            if r * cell_px <= largest_px:
                odds = evidence + 0.5 * (cell_px > 1)  # Fewer circles are tried in coarse cells.
                yield Circle(left_px + x * cell_px, top_px + y * cell_px, r * cell_px, odds)
        cell_px, min_radius = 2 * cell_px, 8
