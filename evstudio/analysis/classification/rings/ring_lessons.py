"""Learning which circles are objects, from where the labels say that objects are."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.rings.candidates import judged_by
from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.rings.steps import Rings, RingSearch
from evstudio.analysis.classification.rings.votes import VOTER, fit_voter, plain_voter
from evstudio.analysis.classification.training import Arrays
from evstudio.jobs.progress import Progress
from evstudio.recordings.sensor import Sensor

SHRINKS = 1, 1.5, 1
"""Each turn searches with what the last has learnt, and so learns from that one's mistakes.

One sees the objects smaller than they were, unless there are classes that size may tell apart.
"""
RIGHT, WRONG = 0.25, 0.4
"""A circle's error, as a share of the radius, below which it is the object and above which not."""
OBLONG = 1.2
"""The ratio of a box's sides beyond which it holds nothing round."""
ROUND_SHARE = 0.4
OBJECT_SHARE = 0.35
UPDATES, PENALTY, NOISE = 600, 0.01, 0.8
HARD_SHARE, HARD_REPEATS = 0.05, 5
"""The false circles that look most like objects are few, so they are shown more often."""
MAX_STEPS = 400
"""So many steps of a turn are kept at most, evenly through the examples."""

_LABEL_MARGIN = np.array([0, 0, 0.8])
"""Labels lie a little outside the edge, so as to hold its events."""


@dataclass(frozen=True)
class _Lesson:
    """Candidates' features and classes, and the profiles at objects and elsewhere."""

    features: Floats
    classes: NDArray[np.uint8]
    objects: Floats
    others: Floats
    sightings: NDArray[np.uint8]
    """The class of each labelled object in view."""
    oblong: NDArray[np.bool_]

    @classmethod
    def joined(cls, lessons: list[_Lesson]) -> _Lesson:
        columns = ([getattr(each, field.name) for each in lessons] for field in fields(cls))
        return cls(*map(np.concatenate, columns))


def learn_rings(examples: Examples, recipe: RingsRecipe, progress: Progress) -> Arrays:
    """The voter, the judge, and the share of each class's sightings that are round and found."""
    count = len(examples.classes)
    blank, nothing = np.zeros((0, VOTER), np.float32), np.zeros(1, np.uint8)
    features = np.zeros((1, judged_by(bool(recipe.colour))), np.float32)
    whole = last = start = _Lesson(features, nothing, blank, blank, nothing, nothing > 0)
    voter, judge = plain_voter(), None
    shrinks = SHRINKS if count == 1 else (1, 1)
    for turn, shrink in enumerate(shrinks):
        part = progress.part(turn / len(shrinks), (turn + 1) / len(shrinks))
        lessons = _lessons(examples, recipe, voter, judge, shrink, part.part(0, 0.9))
        last = _Lesson.joined([start, *_evenly(lessons)])
        whole = _Lesson.joined([whole, last])
        voter = fit_voter(whole.objects, whole.others)
        judge = _fit_judge(whole, count, recipe.seed, part.part(0.9, 1))
    assert judge
    found = last.classes[judge.scores(last.features).argmax(axis=1) == last.classes]
    hits, sightings, compact = (
        np.bincount(each, minlength=count + 1)[1:]
        for each in (found, last.sightings, last.sightings[~last.oblong])
    )
    share = np.minimum(hits, sightings) * compact / sightings.clip(1) ** 2
    return {"voter": voter, **judge.arrays("judge"), "found": share}


def all_round(arrays: Arrays) -> bool:
    """Whether the rings of `learn_rings` can stand for every class's objects."""
    return bool(arrays["found"].min() >= ROUND_SHARE)


def _fit_judge(lesson: _Lesson, count: int, seed: int, progress: Progress) -> Network:
    shares = np.array([1 - OBJECT_SHARE, *[OBJECT_SHARE / count] * count])
    rows, classes, settings = lesson.features, lesson.classes, (PENALTY, NOISE, seed)
    rough = Network.fit(rows, classes, shares, UPDATES // 2, *settings, progress.part(0, 0.3))
    false = np.flatnonzero(classes == 0)
    scores = rough.scores(rows[false])
    order = np.argsort(scores[:, 0] - scores[:, 1:].max(axis=1), kind="stable")
    hard = false[order[: int(HARD_SHARE * len(false))]]
    shown = np.concatenate([np.arange(len(rows)), hard.repeat(HARD_REPEATS)])
    return Network.fit(
        rows[shown], classes[shown], shares, UPDATES, *settings, progress.part(0.3, 1)
    )


def _evenly(lessons: Iterator[_Lesson]) -> list[_Lesson]:
    kept, stride = [], 1
    for number, lesson in enumerate(lessons):
        if number % stride == 0:
            kept.append(lesson)
        if len(kept) > MAX_STEPS:
            kept, stride = kept[::2], 2 * stride
    return kept


def _lessons(
    examples: Examples,
    recipe: RingsRecipe,
    voter: Floats,
    judge: Network | None,
    shrink: float,
    progress: Progress,
) -> Iterator[_Lesson]:
    rng, each, radii_px = np.random.default_rng(recipe.seed), iter(examples), recipe.scales[1:]

    def begin(sensor: Sensor) -> tuple[Example, RingSearch]:
        return next(each), RingSearch(sensor, radii_px, voter, judge, shrink, bool(recipe.colour))

    for (example, search), events, _, _ in examples.walk(begin, recipe.warm_up_us, progress):
        corner = example.sensor.width, example.sensor.height
        for _, rings in search.pieces(events):
            progress.check()
            if rings and any(start <= rings.t <= last for start, last in example.spans):
                anywhere = rng.uniform((0, 0, radii_px[0]), (*corner, radii_px[1]), (60, 3))
                yield _lesson(example, examples.classes, search, rings, anywhere)


def _lesson(
    example: Example,
    names: tuple[str, ...],
    search: RingSearch,
    rings: Rings,
    anywhere: NDArray[np.float64],
) -> _Lesson:
    """A box stands for the circle of its mean size: round things get boxes too."""
    shown = [(at, track) for track in example.labels.tracks if (at := track.outline_at(rings.t))]
    truth = np.array([(x, y, (across + down) / 2) for (_, x, y, across, down), _ in shown])
    truth = truth.reshape(-1, 3) - _LABEL_MARGIN
    numbers = np.array([0, *(names.index(track.class_name) + 1 for _, track in shown)], np.uint8)
    oblong = np.array([max(at[3:]) > OBLONG * min(at[3:]) for at, _ in shown], np.bool_)
    errors = _errors(rings.circles, truth)
    sure = (errors.min(axis=1) < RIGHT) | (errors.argmin(axis=1) == 0)
    classes = numbers[errors.argmin(axis=1)]
    inside = ((truth[:, :2] >= 0) & (truth[:, :2] < example.sensor.shape[::-1])).all(axis=1)
    others = np.concatenate([anywhere, rings.circles[rings.ages == 1]])
    others = others[_errors(others, truth).argmin(axis=1) == 0]
    objects, elsewhere = (
        search.sums.profiles(search.in_cells(circles if search.searched else circles[:0]))
        for circles in (truth[inside], others)
    )
    features = search.candidates.features
    return _Lesson(
        features[sure], classes[sure], objects, elsewhere, numbers[1:][inside], oblong[inside]
    )


def _errors(circles: NDArray[np.float64], truth: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of each circle from each object, after a column of `WRONG` that stands for none."""
    off = circles[:, None] - truth
    errors = (np.hypot(off[..., 0], off[..., 1]) + abs(off[..., 2])) / (truth[:, 2] + 3)
    return np.column_stack([np.full(len(circles), WRONG), errors])
