"""The circles that may be objects, followed from step to step while evidence on them gathers."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evstudio.analysis.classification.rings import outlines
from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.outlines import BANDS, DESCRIPTION, RAYS, SECTORS
from evstudio.analysis.classification.rings.tints import TINT, Tints, as_shares
from evstudio.analysis.classification.rings.votes import VOTER
from evstudio.jobs.kernels import float_kernel, kernel

NEW, KEPT = 70, 110
"""Candidates that a step may add, and that outlast their trial, in 90,000 cells."""
TRIAL_STEPS = 2
MEMORY_STEPS = 10
FORGETTING = 0.15
"""How much of its best evidence a ring loses in a step. It outlasts the passing of a leaf."""
TWIN = 0.3
"""Circles are one if centres and radii together differ by less than this share of the radius."""
STIFFNESS, DRIFT_GAIN = 2.0, 0.3
"""How many sectors' edges the flow weighs as, and the share of a correction kept as drift."""

CANDIDATE = np.dtype(
    [
        ("circle", "f8", 3),
        ("move", "f8", 2),
        ("drift", "f8", 2),
        ("age", "f4"),
        ("jitter", "f4"),
        ("evidence", "f4"),
        ("best", "f4"),
        ("lately", "f4", DESCRIPTION),
        ("usually", "f4", DESCRIPTION),
        ("profile", "f4", VOTER),
        ("tint", "f4", TINT),
    ],
    align=True,
)
"""`move` is per step, and `drift` the part of it that the scene's flow does not explain.

`evidence` is the log-odds of an object. `lately` and `usually` are means of views' descriptions.
"""


def judged_by(colour: bool) -> int:
    """How many features a candidate has."""
    return 4 * DESCRIPTION + VOTER + 5 + TINT * colour


class Candidates:
    """`all` are in cells, best first, each with a row of `features` and of the classes' `chances`.

    Each also has a mean polar view, in which the object stays sharp while all else goes by.
    Without a judge, as training begins, the vote stands in for evidence.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        radii: tuple[float, float],
        voter: Floats,
        judge: Network | None,
        tints: Tints | None = None,
    ) -> None:
        self._shape, self._radii, self._voter, self._judge = shape, radii, voter, judge
        self._tints = tints
        share = max(math.prod(shape) / 90_000, 0.5)
        self.most_new, self._most_kept = round(NEW * share), round(KEPT * share)
        self.all = np.zeros(0, CANDIDATE)
        self._views = np.zeros((0, outlines.KINDS, len(BANDS), SECTORS), np.float32)
        self.features = np.zeros((0, judged_by(bool(tints))), np.float32)
        self.chances = np.zeros((0, 1), np.float32)

    def follow(self, edges: Floats, flow: Floats) -> None:
        """Move each with the scene and by its own drift, and then onto its edges."""
        pool = self.all
        pool["move"] = flow + pool["drift"]
        pool["circle"][:, :2] += pool["move"]
        # A ring that has shown better before is hidden, and the edges there are another's.
        centre = STIFFNESS * (1 + np.clip(pool["best"] - pool["evidence"], 0, 4))
        change = self._fit(pool, edges, centre, 6 + 2 * np.minimum(pool["age"], 10))[:, :2]
        pool["drift"] = 0.9 * pool["drift"] + DRIFT_GAIN * change
        pool["move"] = flow + pool["drift"]
        pool["jitter"] += 0.25 * (np.hypot(*change.T) - pool["jitter"])

    def admit(self, edges: Floats, circles: NDArray[np.float64], flow: Floats) -> None:
        """Take on the first of these circles that are not known."""
        unknown = _distinct(np.concatenate([self.all["circle"], circles]), TWIN)[len(self.all) :]
        fresh = np.flatnonzero(unknown)[: self.most_new]
        new = np.zeros(len(fresh), CANDIDATE)
        new["circle"], new["move"] = circles[fresh], flow[fresh]
        new["jitter"], new["best"] = 0.4, -np.inf
        for _ in range(2):
            self._fit(new, edges, 1, 1)
        self.all = np.concatenate([self.all, new], dtype=CANDIDATE)

    def weigh(self, edges: Floats, effort: float) -> None:
        """Look at each, judge it by all that it has shown, and drop twins and the weakest.

        `effort` is the share of the usual number to keep.
        """
        pool = self.all
        circles = pool["circle"].copy()
        rims = circles[:, :2, None] + circles[:, 2:, None] * RAYS
        inside = (rims >= 0) & (rims < np.array(self._shape)[::-1, None])
        in_view = (inside[:, 0] & inside[:, 1]).astype(np.float32)
        features = self._observe(edges, in_view)
        if self._judge:
            scores = self._judge.scores(features)
            objects = np.logaddexp.reduce(scores[:, 1:], axis=1)
            pool["evidence"] = objects - scores[:, 0]
            chances = np.exp(scores[:, 1:] - objects[:, None])
        else:
            votes = (pool["profile"] * self._voter).sum(axis=1)
            pool["evidence"] += (votes - pool["evidence"]) / np.minimum(pool["age"], MEMORY_STEPS)
            chances = np.ones((len(pool), 1), np.float32)
        pool["best"] = np.maximum(pool["evidence"], pool["best"] - FORGETTING)
        order = np.argsort(-(pool["evidence"] + pool["best"]), kind="stable")
        order = order[in_view[order].mean(axis=1) > 0.1]
        order = order[_distinct(circles[order], TWIN)]
        order = order[
            (np.arange(len(order)) < effort * self._most_kept) | (pool["age"][order] <= TRIAL_STEPS)
        ]
        self.all, self._views = pool.take(order), self._views[order]
        self.features, self.chances = features[order], chances[order]

    def _observe(self, edges: Floats, in_view: Floats) -> Floats:
        pool = self.all
        courses = pool["circle"].copy(), pool["move"].copy()
        view = outlines.polar_views(edges, *courses, RAYS, BANDS)
        now, _ = outlines.described(view, in_view, outlines.RIM)
        pool["age"] += 1
        rate = 1 / np.minimum(pool["age"], MEMORY_STEPS)[:, None]
        _average(view, self._views, rate[:, 0])
        self._views = view
        pool["usually"] += rate * (now - pool["usually"])
        pool["lately"] += np.maximum(rate, 0.5) * (now - pool["lately"])
        gathered = outlines.described(view, in_view, outlines.RIM)
        history = (
            rate,
            np.log(np.minimum(pool["age"], 20)),
            pool["jitter"],
            np.hypot(*pool["drift"].T),
        )
        looks = np.hstack([pool["lately"], pool["usually"], *gathered])
        # Roots bring faint objects nearer to bold ones, so that a few of either teach both.
        roots = np.copysign(np.sqrt(abs(looks)), looks)
        columns = [roots, pool["profile"], in_view.mean(axis=1), *history]
        if self._tints:
            pool["tint"] += rate * (self._tints.around(*courses) - pool["tint"])
            columns.append(as_shares(pool["tint"]))
        return np.column_stack(columns).astype(np.float32)

    def _fit(
        self, some: NDArray[np.void], edges: Floats, centre: ArrayLike, radius: ArrayLike
    ) -> NDArray[np.float64]:
        """Against this stiffness of the centre and of the radius. Gives the change."""
        stiffness = np.empty((len(some), 3), np.float32)
        stiffness[:, 0], stiffness[:, 1], stiffness[:, 2] = centre, centre, radius
        change = outlines.corrections(edges, some["circle"].copy(), RAYS, stiffness)
        some["circle"] += change
        some["circle"][:, 2] = some["circle"][:, 2].clip(*self._radii)
        return change


@float_kernel
def _average(views: Floats, means: Floats, rates: Floats) -> None:
    """Turn the first views into running means. The others are those of new candidates."""
    for i in range(len(means)):
        view, mean, rate = views[i].reshape(-1), means[i].reshape(-1), rates[i]
        for k in range(len(view)):
            view[k] = mean[k] + rate * (view[k] - mean[k])


@kernel
def _distinct(circles: NDArray[np.float64], twin: float) -> NDArray[np.bool_]:
    """Which have no twin among the distinct ones before them."""
    distinct = np.ones(len(circles), np.bool_)
    for i in range(len(circles)):
        for j in range(i):
            dx, dy = circles[i, 0] - circles[j, 0], circles[i, 1] - circles[j, 1]
            off = math.sqrt(dx * dx + dy * dy) + abs(circles[i, 2] - circles[j, 2])
            if distinct[j] and off < twin * circles[j, 2]:
                distinct[i] = False
                break
    return distinct
