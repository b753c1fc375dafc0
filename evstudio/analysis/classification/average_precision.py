"""How well boxes match the true ones, by COCO's rules and in memory that does not grow."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.metrics import confusion
from evstudio.analysis.rectangles import Floats, area, shared_area

OVERLAPS = np.linspace(0.5, 0.95, 10)
"""The intersections over union from which a box is a hit. The first is the usual one."""
RECALLS = np.linspace(0, 1, 101)
MAX_BOXES = 100
"""Of each class in one look. The best count."""
LEVELS_PER_LOGIT, MAX_LOGIT = 100, 14
"""Boxes are counted by level of score. Two whose odds differ by under 1% may rank as equals."""


class Truth(NamedTuple):
    """`corners` are left, top, right and bottom. An `ignored` object need not be found."""

    corners: Floats
    classes: NDArray[np.uint8]
    ignored: NDArray[np.bool_]


class BoxTally:
    """Looks, counted. `confusion` begins with background, and is of boxes from `min_score` up."""

    def __init__(self, classes: int, min_score: float) -> None:
        self.confusion = np.zeros((classes + 1,) * 2, np.int64)
        self._min_score = np.float32(min_score)
        levels = 2 * MAX_LOGIT * LEVELS_PER_LOGIT + 1
        self._hits, self._false = np.zeros((2, classes + 1, levels, len(OVERLAPS)), np.int64)

    def add(
        self, corners: Floats, classes: NDArray[np.uint8], scores: NDArray[np.float32], truth: Truth
    ) -> NDArray[np.int64]:
        """Count the boxes of one look, and give its own confusion."""
        best = _best(classes, scores)
        corners, classes, scores = corners[best], classes[best], scores[best]
        overlap, same = _overlap(corners, truth), classes[:, None] == truth.classes
        wanted, true = overlap[:, ~truth.ignored], truth.classes[~truth.ignored]
        matches = _match(wanted * same[:, ~truth.ignored], OVERLAPS)
        excused = (overlap * same)[:, truth.ignored].max(1, initial=0)[:, None] >= OVERLAPS
        places, false = (classes, _level(scores)), (matches < 0) & ~excused
        np.add.at(self._hits, places, matches >= 0)
        np.add.at(self._false, places, false)

        counting = (scores >= self._min_score) & ((matches[:, 0] >= 0) | false[:, 0])
        pairs = _pairs(wanted[counting], matches[counting, 0], classes[counting], true)
        counts = confusion(*pairs, len(self.confusion))
        self.confusion += counts
        return counts

    def of_class(self, number: int) -> dict[str, float]:
        """A score that no box decides is NaN."""
        average = self._average_precisions(number)
        return {
            "AP": float(average[0]),
            "AP_50_95": float(average.mean()),
            **self._at_min_score(slice(number, number + 1)),
        }

    def named(self) -> dict[str, float]:
        """Means over the classes that occur. Precision and recall are of all boxes together."""
        present = np.flatnonzero(self.confusion[1:].any(1)) + 1
        rows = [self._average_precisions(number) for number in present.tolist()]
        each = np.array(rows) if rows else np.full((1, 1), math.nan)
        return {
            "mAP": float(each[:, 0].mean()),
            "mAP_50_95": float(each.mean()),
            **self._at_min_score(slice(1, None)),
        }

    def _at_min_score(self, classes: slice) -> dict[str, float]:
        hits = int(self.confusion.diagonal()[classes].sum())
        wholes = {"precision": self.confusion[:, classes], "recall": self.confusion[classes]}
        return {name: hits / int(n.sum()) if n.any() else math.nan for name, n in wholes.items()}

    def _average_precisions(self, number: int) -> Floats:
        """At each overlap: the mean over `RECALLS` of the best precision at that recall or more."""
        if not (objects := self.confusion[number].sum()):
            return np.full(len(OVERLAPS), math.nan)
        hits, false = (each[number, ::-1].cumsum(0).T for each in (self._hits, self._false))
        precisions = np.pad(hits / np.maximum(hits + false, 1), ((0, 0), (0, 1)))
        best = np.maximum.accumulate(precisions[:, ::-1], axis=1)[:, ::-1]
        curves = zip(best, hits / objects, strict=True)
        return np.array([line[recall.searchsorted(RECALLS)].mean() for line, recall in curves])


def _best(classes: NDArray[np.uint8], scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """The places of the boxes that count, the best first."""
    order = np.lexsort((-scores, classes))
    kept = order[np.arange(len(order)) - classes[order].searchsorted(classes[order]) < MAX_BOXES]
    return kept[np.argsort(-scores[kept], kind="stable")]


def _level(scores: NDArray[np.float32]) -> NDArray[np.intp]:
    least = 1 / (1 + math.exp(MAX_LOGIT))
    inside = scores.astype(np.float64).clip(least, 1 - least)
    logits = np.log(inside / (1 - inside))
    return np.asarray(np.rint((logits + MAX_LOGIT) * LEVELS_PER_LOGIT), np.intp)


def _overlap(corners: Floats, truth: Truth) -> Floats:
    """Boxes × objects: intersection over union, or over the box's area if the object is ignored."""
    boxes = corners[:, None]
    shared = shared_area(boxes, truth.corners)
    whole = area(boxes) + np.where(truth.ignored, 0, area(truth.corners) - shared)
    return np.asarray(np.divide(shared, whole, out=np.zeros_like(shared), where=shared > 0))


def _match(overlap: Floats, needed: Floats) -> NDArray[np.intp]:
    """Boxes × `needed`: each in turn takes the free object that it overlaps most, or gets −1."""
    matches = np.full((len(overlap), len(needed)), -1)
    free = np.ones((len(needed), overlap.shape[1]), np.bool_)
    for box in np.flatnonzero((overlap >= needed[0]).any(1)):
        offers = overlap[box] * free
        taking = offers.max(1) >= needed
        matches[box, taking] = chosen = offers.argmax(1)[taking]
        free[taking, chosen] = False
    return matches


def _pairs(
    overlap: Floats, matches: NDArray[np.intp], classes: NDArray[np.uint8], true: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """True and predicted classes. A false box on a missed object is one mistake: a wrong class."""
    missed = np.ones(len(true) + 1, np.bool_)  # The last is background, where −1 points.
    missed[matches] = False
    others = _match(overlap * missed[:-1] * (matches < 0)[:, None], OVERLAPS[:1])[:, 0]
    missed[others] = False
    found = np.append(true, np.uint8(0))[np.maximum(matches, others)]
    left = true[missed[:-1]]
    return np.concatenate([found, left]), np.concatenate([classes, np.zeros_like(left)])
