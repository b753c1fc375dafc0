"""Each event's features: the ring that it lies in or beside, and the neurons that won around it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.banks import Layer
from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.flow import box_means
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.rings.steps import Rings, RingSearch
from evstudio.jobs.kernels import float_kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

_POOLS = 3, 7
"""The sides of the squares of tiles over which wins are pooled, beside an event's own tile."""
_FADE = 0.5
"""What is left of a count after a step."""
_FLOOR = -8.0
"""Weaker evidence for a ring is as good as none."""
_PLACES, _FACTS = 5, 4
_BLOCK = 4_096


def layer_of(recipe: RingsRecipe) -> Layer:
    sizes, colour = (recipe.neurons,), bool(recipe.colour)
    return Layer(sizes, recipe.scales[0], colour=colour, lessons=4_000, seed=recipe.seed)


def ring_columns(classes: int) -> int:
    """How many of the features, the first ones, come from rings."""
    return _PLACES + _FACTS + classes


def feature_count(neurons: int, classes: int) -> int:
    return ring_columns(classes) + neurons + len(_POOLS) * (neurons + 1)


def in_likely_ring(rows: Floats) -> NDArray[np.bool_]:
    """Which of these events lie in or beside a ring that is an object more likely than not."""
    return rows[:, _PLACES] > -_FLOOR


class EventFeatures:
    """The state of one stream. All but the own tile's counts date from the end of the last step."""

    def __init__(
        self, recipe: RingsRecipe, classes: int, sensor: Sensor, search: RingSearch
    ) -> None:
        _, smallest, largest = recipe.scales
        self._cell_px, self._cell_of = round(search.cell_px), search.cell_of
        tile_px = max(round(math.sqrt(smallest * largest) / 2), 4 * self._cell_px)
        self._tile_of = np.arange(max(sensor.shape)) // tile_px
        tiles = [math.ceil(side / tile_px) for side in sensor.shape]
        self._counts = np.zeros((*tiles, recipe.neurons), np.float32)
        self._pool()
        self._width = feature_count(recipe.neurons, classes)
        self._owners = np.zeros(search.shape, np.int32)
        self._courses = np.zeros((1, 5), np.float32)
        self._facts = np.zeros((1, _FACTS + classes), np.float32)
        self._then, self._pace_us = 0, math.inf

    def blocks(
        self,
        events: Events,
        winners: NDArray[np.uint16],
        chosen: NDArray[np.bool_],
        piece: slice,
        rings: Rings | None,
    ) -> Iterator[tuple[slice, Floats]]:
        """Take in one of `RingSearch.pieces`. Yields slices of it, with a row per chosen event."""
        if rings:
            self._pool()
            self._place(rings)
        for start in range(piece.start, piece.stop, _BLOCK):
            block = slice(start, min(start + _BLOCK, piece.stop))
            rows = np.empty((np.count_nonzero(chosen[block]), self._width), np.float32)
            t, x, y, own = events.t[block], events.x[block], events.y[block], chosen[block]
            known = self._cell_of, self._owners, self._courses, self._facts, self._cell_px
            _ring_features(t, x, y, own, *known, self._then, self._pace_us, rows)
            _win_features(
                winners[block], x, y, own, self._tile_of, self._counts, self._pooled, rows
            )
            yield block, rows

    def _pool(self) -> None:
        columns = []
        for side in _POOLS:
            pool = box_means(self._counts, side)
            totals = pool.sum(axis=2, keepdims=True)
            columns += [np.sqrt(pool / (totals + 1)), np.sqrt(totals / (totals.mean() + 1))]
        self._pooled = np.concatenate(columns, axis=2)
        self._counts *= _FADE
        self._counts[self._counts < 1e-3] = 0

    def _place(self, rings: Rings) -> None:
        """The first row of each table stands for no ring."""
        evidence, best = (
            np.clip(each, _FLOOR, -_FLOOR) - np.float32(_FLOOR)
            for each in (rings.evidence, rings.best)
        )
        courses = np.column_stack([rings.circles, rings.moves])
        sizes = np.log(rings.circles[:, 2] / self._cell_px)
        facts = np.column_stack([evidence, best, 1 / rings.ages, sizes, rings.chances])
        self._courses, self._facts = (
            np.vstack([np.zeros(table.shape[1]), table], dtype=np.float32)
            for table in (courses, facts)
        )
        self._then, self._pace_us = rings.t, rings.pace_us
        ahead = np.column_stack([rings.circles[:, :2] + rings.moves, rings.circles[:, 2]])
        _paint(ahead / self._cell_px, evidence + best, self._owners)


@float_kernel
def _paint(circles: NDArray[np.float64], strengths: Floats, owners: NDArray[np.int32]) -> None:
    """Give each cell the number, from 1, of the strongest ring. Strength fades 3 to 7 cells out."""
    best = np.zeros(owners.shape, np.float32)
    owners[:] = 0
    (height, width), columns = owners.shape, np.arange(owners.shape[1]).astype(np.float32)
    for i in np.flatnonzero(strengths):
        x, y, r = np.float32(circles[i, 0]), circles[i, 1], np.float32(circles[i, 2] + 7)
        left, right = np.uint64(max(int(x - r), 0)), np.uint64(min(max(int(x + r) + 1, 0), width))
        number, full = np.int32(i + 1), strengths[i]
        for row in range(max(int(y - r), 0), min(int(y + r) + 1, height)):
            rise = np.float32((row - y) ** 2)
            for column in range(left, right):
                depth = r - np.sqrt((columns[column] - x) ** 2 + rise)
                inner = min(np.float32(0.9) + depth / np.float32(40), np.float32(1.1))
                strength, before = full * min(depth / np.float32(4), inner), best[row, column]
                owners[row, column] = number if strength > before else owners[row, column]
                best[row, column] = max(strength, before)


@float_kernel
def _ring_features(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    chosen: NDArray[np.bool_],
    cell_of: NDArray[np.int64],
    owners: NDArray[np.int32],
    courses: Floats,
    facts: Floats,
    cell_px: int,
    then: int,
    pace_us: float,
    rows: Floats,
) -> None:
    """A row begins with how far the event lies outside its ring, and the facts of that ring.

    At the rim, it also tells whether that leads or trails, since events lag behind their edge.
    A course is x, y, r and the move per step, by which the ring goes on to the event's time.
    """
    row, first, per_us, per_px = np.uint64(0), np.uint64(_PLACES), 1 / pace_us, 1 / cell_px
    for i in range(len(t)):
        if not chosen[i]:
            continue
        k = np.uint64(owners[np.uint64(cell_of[y[i]]), np.uint64(cell_of[x[i]])])
        outside, ahead = 8.0, 0.0
        if k:
            steps = min((t[i] - then) * per_us, 2.0)
            dx = x[i] - courses[k, 0] - steps * courses[k, 3]
            dy = y[i] - courses[k, 1] - steps * courses[k, 4]
            distance = math.sqrt(dx * dx + dy * dy)
            outside = min((distance - courses[k, 2]) * per_px, 8.0)
            ahead = (dx * courses[k, 3] + dy * courses[k, 4]) / (distance + 1) * per_px
        rows[row, 0], rows[row, 1] = max(outside, -12.0), min(max(outside, -1.0), 4.0)
        rows[row, 2] = min(max(2.5 - outside, 0.0), 2.0) * facts[k, 1]
        rows[row, 3] = min(max(outside, -1.0), 1.0)
        rows[row, 4] = min(max(ahead, -3.0), 3.0) * min(max(2 - abs(outside) / 2, 0.0), 1.0)
        for fact in range(np.uint64(facts.shape[1])):
            rows[row, first + fact] = facts[k, fact]
        row += np.uint64(1)


@float_kernel
def _win_features(
    winners: NDArray[np.uint16],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    chosen: NDArray[np.bool_],
    tile_of: NDArray[np.int64],
    counts: Floats,
    pooled: Floats,
    rows: Floats,
) -> None:
    """Count each win. A row ends with √(each neuron's share of the tile), and the tile's pools."""
    # Unsigned indices need no check for negatives, so that the loops over them are vectorised.
    neurons, width = np.uint64(counts.shape[2]), np.uint64(pooled.shape[2])
    first = np.uint64(rows.shape[1]) - width - neurons
    row = np.uint64(0)
    for i in range(len(winners)):
        top, left = np.uint64(tile_of[y[i]]), np.uint64(tile_of[x[i]])
        counts[top, left, winners[i]] += 1
        if not chosen[i]:
            continue
        total = np.float32(1)
        for n in range(neurons):
            total += counts[top, left, n]
        for n in range(neurons):
            rows[row, first + n] = np.sqrt(counts[top, left, n] / total)
        for n in range(width):
            rows[row, first + neurons + n] = pooled[top, left, n]
        row += np.uint64(1)
