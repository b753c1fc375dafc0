"""From events with predicted classes to the objects of each class, step by step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from evstudio.analysis.tracking.linking import Detection
from evstudio.analysis.tracking.snapping import TRAVEL_PX, Circle, distinct_circles
from evstudio.analysis.tracking.still_picture import Floats, Moment
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

MIN_STEP_US, MAX_STEP_US = 16_000, 512_000
STEP_PX = 8
MIN_EVENTS = 20
"""Of a class in a step, for it to be looked at."""
MIN_SHARE = 0.35
"""Of the events nearby that must have the class too."""
MIN_EVIDENCE, CLEAR = -2.5, -0.5
BLOB_WEIGHT = 0.65
"""Of the score of an object with no round outline."""
MIN_BLOB_PIXELS = 40

Step = tuple[int, list[Detection]]
Pixels = tuple[NDArray[np.int64], NDArray[np.int64]]


class ClassDetector:
    """Give it a stream's events with their classes. Any chunking gives the same steps.

    A step lasts while the objects move a few pixels. A detection's score, from 0 to 1, is the
    share of its pixels that have its class, lowered as far as its outline is in doubt.
    """

    def __init__(self, names: Sequence[str], sensor: Sensor) -> None:
        self._names, self._sensor = names, sensor
        self._waiting: list[Events] = []
        self._start: int | None = None
        self._step_us = MIN_STEP_US

    def add(self, events: Events) -> list[Step]:
        """The steps that these events complete: each one's middle, and what it shows."""
        if not events:
            return []
        if events.classes is None:
            raise InputError("Objects can only be found in events that have classes.")
        if self._start is None:
            self._start = int(events.t[0])
        self._waiting.append(events)
        steps = []
        while (stop := self._start + self._step_us) <= events.t[-1]:
            waiting = Events.join(self._waiting, self._sensor)
            steps.append(self._step(waiting.between(None, stop), self._start, stop))
            self._waiting = [waiting.between(stop)]
            self._start = max(stop, int(self._waiting[0].t[0]))
        return steps

    def finish(self) -> list[Step]:
        """The last step, of the events that are left."""
        waiting, self._waiting = Events.join(self._waiting, self._sensor), []
        return [self._step(waiting, int(waiting.t[0]), int(waiting.t[-1]) + 1)] if waiting else []

    def _step(self, events: Events, start: int, stop: int) -> Step:
        t, detections, wanted_us = (start + stop) // 2, [], float(MAX_STEP_US)
        for number, name in enumerate(self._names, start=1):
            chosen = np.asarray(events.classes == number)
            if chosen.sum() < MIN_EVENTS:
                continue
            moment = Moment.among(events[chosen], (stop - start) // 2, t)
            wanted_us = min(wanted_us, STEP_PX * moment.us_per_px)
            own, others = (
                each.picture(TRAVEL_PX)
                for each in (moment, replace(moment, events=events[~chosen]))
            )
            detections += [
                Detection(circle.keyframe(t, "model"), name, score)
                for circle, score in _objects(own, others)
            ]
        self._step_us = int(np.clip(wanted_us, MIN_STEP_US, 2 * self._step_us))
        return t, detections


def _objects(own: Floats, others: Floats) -> Iterator[tuple[Circle, float]]:
    """Circles and their scores: first by outline, which parts touching objects, and then blobs."""
    own_weights, other_weights = own.sum(0), others.sum(0)
    near_own, near_others = (
        scipy.ndimage.uniform_filter(each, 9) for each in (own_weights, other_weights)
    )
    agreed = near_own > MIN_SHARE * (near_own + near_others)
    left = own_weights * agreed

    def share(disc: Pixels) -> float:
        return float(own_weights[disc].sum() / (own_weights[disc] + other_weights[disc]).sum())

    # Edges of all classes, as a model's errors cut shapes of their own out of the picture.
    for circle in distinct_circles(
        (own + others) * scipy.ndimage.maximum_filter(agreed, 9), MIN_EVIDENCE
    ):
        disc, wide = _disc(circle, 2, left.shape), _disc(circle, 3 + circle.r / 2, left.shape)
        new, beside = left[disc].sum(), left[wide].sum() - left[disc].sum()
        if not own_weights[disc].any() or share(disc) < MIN_SHARE:
            continue
        # A doubtful outline must hold pixels of its own, and must not lie within a larger blob.
        if circle.evidence >= CLEAR or (new > own_weights[disc].sum() / 2 and beside < new / 2):
            left[_disc(circle, 3 + circle.r / 4, left.shape)] = 0
            yield circle, share(disc) * float(scipy.special.expit(circle.evidence / 2 + 1))
    for circle in _blobs(left):
        yield circle, BLOB_WEIGHT * share(_disc(circle, 2, left.shape))


def _disc(circle: Circle, margin: float, shape: tuple[int, ...]) -> Pixels:
    """The rows and columns of the pixels that are within the margin of the circle, or inside."""
    r = circle.r + margin
    rows, columns = (
        np.arange(max(int(centre - r), 0), min(int(centre + r) + 1, size))
        for centre, size in zip((circle.y, circle.x), shape, strict=True)
    )
    row, column = np.nonzero(np.hypot(rows[:, None] - circle.y, columns - circle.x) <= r)
    return rows[row], columns[column]


def _blobs(weights: Floats) -> Iterator[Circle]:
    """The circle that holds most of each patch of pixels, if the patch is no mere line."""
    patches, _ = scipy.ndimage.label(scipy.ndimage.uniform_filter(weights, 7) > 0.15)
    for number, (rows, columns) in enumerate(scipy.ndimage.find_objects(patches), start=1):
        weight = weights[rows, columns] * (patches[rows, columns] == number)
        places = np.argwhere(weight > 0.3) + np.array([rows.start, columns.start])
        if len(places) < MIN_BLOB_PIXELS:
            continue
        narrow, wide = np.linalg.eigvalsh(np.cov(places.T))
        if narrow > wide / 6:
            centre = np.quantile(places, [0.02, 0.98], axis=0).mean(axis=0)
            r = float(np.quantile(np.hypot(*(places - centre).T), 0.9))
            yield Circle(float(centre[1]), float(centre[0]), r, 0)
