"""Where the axes, their ticks and the grid go, for any camera."""

import math
from dataclasses import dataclass

import numpy as np

from evstudio.widgets.common.spacetime.camera import Floats, Projection

TITLES = ("x (px)", "y (px)", "time before playhead (ms)")
SHORT_TITLES = ("x (px)", "y (px)", "ms ago")
FINEST_STEPS = (1, 1, 0.001)
TICK_SPACING_PX = 38
SHORTEST_PX = 30
"""An axis that is shorter on the screen points at the viewer, and is left out."""


@dataclass(frozen=True, eq=False)
class Axis:
    """An edge of the box's outline. `places` are those of `values`, in the pane's pixels."""

    index: int
    ends: Floats
    outward: Floats
    values: Floats
    places: Floats

    @property
    def title(self) -> str:
        return TITLES[self.index]

    @property
    def short_title(self) -> str:
        return SHORT_TITLES[self.index]


def round_ticks(low: float, high: float, least_step: float) -> Floats:
    """The multiples, from `low` to `high`, of the first step of 1, 2 or 5 that is wide enough."""
    decade = 10.0 ** math.floor(math.log10(least_step))
    step = next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= least_step)
    counts = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return np.round(counts * step, 6)


def axes_of(projection: Projection) -> list[Axis]:
    lengths = np.hypot(*projection.linear[:2]) * (projection.high - projection.low)
    return [_axis(projection, index) for index in range(3) if lengths[index] >= SHORTEST_PX]


def _axis(projection: Projection, index: int) -> Axis:
    per_unit = projection.linear[:2, index]
    px_per_unit = math.hypot(*per_unit)
    outward = np.array([-per_unit[1], per_unit[0]]) / px_per_unit
    # Numbers go below an edge, or to the left of a steep one, where the pane has room for them.
    if outward @ (-0.45, 1) < 0:
        outward = -outward
    edges = projection(projection.edges(index))
    middles = edges.mean(axis=1)
    # Of two edges that lie in one line, the nearer one has no other axis on it.
    ends = edges[np.argmax(middles[:, :2] @ outward - middles[:, 2]), :, :2]
    low, high = projection.low[index], projection.high[index]
    start = ends[0]
    if projection.camera.flat == 1:
        # Zoomed in, a flat view keeps its axes at the plot's border, as any chart does.
        half = projection.plot.size / 2
        ends = np.clip(ends, projection.plot.centre - half, projection.plot.centre + half)
        start = start + outward * ((ends[0] - start) @ outward)
    first, last = low + (ends - start) @ per_unit / px_per_unit**2
    # Numbers are wider than high, so they need more room side by side.
    spacing = TICK_SPACING_PX * (1 + 0.3 * outward[1] ** 4)
    # However short the axis, two ticks give it a scale.
    step = max(min(spacing / px_per_unit, (high - low) / 2.6), FINEST_STEPS[index])
    values = round_ticks(max(first, low), min(last, high), step)
    return Axis(index, ends, outward, values, start + np.outer(values - low, per_unit))


def far_walls(projection: Projection, axes: list[Axis]) -> tuple[list[Floats], Floats]:
    """The corners of each side that lies behind the events, and the grid lines on them."""
    walls, lines = [], [np.empty((0, 2, 3))]
    for normal in np.flatnonzero(projection.linear[2]):
        far = (projection.high if projection.linear[2, normal] > 0 else projection.low)[normal]
        for along in {0, 1, 2} - {normal}:
            edges = projection.edges(along)
            edges = edges[edges[:, 0, normal] == far]
            for axis in axes:
                if axis.index not in (normal, along):
                    grid = np.repeat(edges[:1], len(axis.values), axis=0)
                    grid[:, :, axis.index] = axis.values[:, None]
                    lines.append(grid)
        walls.append(projection([*edges[0], *edges[1, ::-1]])[:, :2])
    return walls, projection(np.concatenate(lines))[..., :2]
