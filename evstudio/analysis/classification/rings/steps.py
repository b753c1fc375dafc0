"""A stream cut into steps in which the scene moves about two pixels, and the rings after each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.rings.candidates import Candidates
from evstudio.analysis.classification.rings.edges import EDGE_PLANES, Floats, find_edges
from evstudio.analysis.classification.rings.flow import TILE
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.scenery import Scenery
from evstudio.analysis.classification.rings.tints import Tints
from evstudio.analysis.classification.rings.votes import RingSums
from evstudio.analysis.feast.decay import Clock
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

STEP_CELLS = 2.0
MIN_STEP_US = 4_000

FIRST_SHARE, LEAST_SHARE, MOST_SHARE = 0.05, 0.005, 0.5
"""Of the cells, that must fire to end a step."""
BUSY, SEARCH = 0.2, 0.4
"""A step costs the same however few its events. With fewer per cell than the first, steps are up to
twice as long. New rings are sought after as many as the second, and in the first few steps."""

RADIUS_CELLS, MAX_CELLS = (4, 40), 2**20


@dataclass(frozen=True, eq=False)
class Rings:
    """What is known after a step whose mean time is `t`, best first, in pixels.

    `circles` are x, y and r. `moves` took `pace_us`. `evidence` is the log-odds of an object and
    `best` what it has been lately. `chances` are the classes', if it is one.
    """

    t: int
    pace_us: float
    circles: NDArray[np.float64]
    moves: NDArray[np.float64]
    ages: Floats
    evidence: Floats
    best: Floats
    chances: Floats


class RingSearch:
    """The state of one stream. Cells are pixels, or squares of them where the rings are large.

    A step ends once enough cells have fired, so a pause ages nothing and a hot pixel counts once.
    That number follows the motion that the step before has shown. With `shrink`, it sees the
    scene as if from so many times as far. With `colour`, the judge sees each ring's tint too.
    """

    def __init__(
        self,
        sensor: Sensor,
        radii_px: tuple[int, int],
        voter: Floats,
        judge: Network | None,
        shrink: float = 1,
        colour: bool = False,
    ) -> None:
        least, most = RADIUS_CELLS
        self.cell_px: float = shrink * math.ceil(
            max(radii_px[1] / most, (math.prod(sensor.shape) / MAX_CELLS) ** 0.5)
        )
        rows, columns = (math.ceil(side / self.cell_px) for side in sensor.shape)
        self.shape = rows + -rows % (2 * TILE), columns + -columns % (2 * TILE)
        self.cell_of = ((np.arange(max(sensor.shape)) + 0.5) / self.cell_px).astype(np.int64)
        smallest, largest = (max(radius / self.cell_px, least) for radius in radii_px)
        self._tints = Tints(sensor, self.shape, self.cell_of) if colour else None
        radii = smallest, largest
        self.candidates = Candidates((rows, columns), radii, voter, judge, self._tints)
        self.sums = RingSums((rows, columns), smallest, largest)
        self._scenery, self._voter = Scenery(self.shape), voter
        self._clock, self._cells = Clock(sensor), rows * columns
        self._picture = np.zeros(self.shape, np.float32)
        self._edges = np.empty((EDGE_PLANES, *self.shape), np.float32)
        self._fired = np.zeros(self.shape, np.bool_)
        self._tally = np.zeros(4, np.int64)
        self._share, self._unsearched = FIRST_SHARE, 0.0
        self._steps = self._t = self._events = 0
        self.settled_at = math.inf
        """The time of the third step, before which rings say little."""

    def pieces(self, events: Events) -> Iterator[tuple[slice, Rings | None]]:
        """The events by step, with the rings if a step ended just before. Read it to the end."""
        self._clock.admit(events)
        start, rings = 0, None
        while start < len(events):
            rest = events.t[start:], events.x[start:], events.y[start:], events.p[start:]
            state = self.cell_of, self._picture, self._fired, self._tally
            stop = start + _gather(*rest, *state, self._share * self._cells, MIN_STEP_US)
            self._events += stop - start
            if self._tints:
                self._tints.add(events[start:stop])
            if stop > start:
                yield slice(start, stop), rings
            start, rings = stop, self._end_step() if stop < len(events) else None

    @property
    def searched(self) -> bool:
        """Whether `sums` are those of the last step."""
        return not self._unsearched

    def in_cells(self, circles: NDArray[np.float64]) -> NDArray[np.float64]:
        corner = (self.cell_px - 1) / 2
        return np.asarray((circles - (corner, corner, 0)) / self.cell_px)

    def _end_step(self) -> Rings:
        fired, first, _, waits = self._tally.tolist()
        share, t = fired / self._cells, first + waits // fired
        pace_us = float(t - self._t) if self._steps else math.inf
        self._steps, self._t = self._steps + 1, t
        if self._steps == 3:
            self.settled_at = t
        busy, self._events = self._events / self._cells, 0
        self._picture /= self.cell_px
        find_edges(self._picture, self._edges)
        self._look(self._edges, busy)
        goal = STEP_CELLS * min(max(BUSY / busy, 1), 2)
        pool, corner = self.candidates.all, (self.cell_px - 1) / 2
        fastest = np.hypot(*pool["move"][pool["evidence"] > 0].T).max(initial=0)
        moved = max(self._scenery.moved, fastest)  # A small object may outrun the flow.
        growth = math.sqrt(min(max(goal / (moved + 1e-3), 0.5), 3))
        self._share = min(max(growth * share, LEAST_SHARE), MOST_SHARE)
        self._picture[:], self._fired[:], self._tally[:] = 0, False, 0
        if self._tints:
            self._tints.clear()
        places = pool["circle"] * self.cell_px + (corner, corner, 0), pool["move"] * self.cell_px
        age, evidence, best = (pool[name].copy() for name in ("age", "evidence", "best"))
        return Rings(t, pace_us, *places, age, evidence, best, self.candidates.chances)

    def _look(self, edges: Floats, busy: float) -> None:
        candidates, scenery = self.candidates, self._scenery
        scenery.add(edges)
        candidates.follow(edges, scenery.flow_at(candidates.all["circle"]))
        self._unsearched += busy
        if self._unsearched >= SEARCH or self._steps < 5:
            self._unsearched = 0
            self.sums.renew(scenery.planes)
            circles = self.sums.likely_circles(self._voter, 3 * candidates.most_new)
            candidates.admit(edges, circles, scenery.flow_at(circles))
            candidates.all["profile"] = self.sums.profiles(candidates.all["circle"])
        candidates.weigh(edges, min(max(busy / SEARCH, 0.4), 1))


@kernel
def _gather(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    cell_of: NDArray[np.int64],
    picture: Floats,
    fired: NDArray[np.bool_],
    tally: NDArray[np.int64],
    wanted: float,
    least_us: int,
) -> int:
    """Add events until the step is full, and say how many. Those of one time are never parted.

    `tally` holds the cells that fired, the first and last time, and the sum of each cell's wait.
    """
    count, first, last, waits = tally[0], tally[1] if tally[0] else t[0], tally[2], tally[3]
    i = 0
    while i < len(t) and (count < wanted or t[i] == last or t[i] - first < least_us):
        row, column, last = cell_of[y[i]], cell_of[x[i]], t[i]
        new = 1 - fired[row, column]
        count, waits = count + new, waits + new * (last - first)
        fired[row, column] = True
        picture[row, column] += 2 * p[i] - 1
        i += 1
    tally[0], tally[1], tally[2], tally[3] = count, first, last, waits
    return i
