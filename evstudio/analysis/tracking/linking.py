"""From detections at single moments to tracks, as the moments come."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
import scipy

from evstudio.recordings.bends import bends
from evstudio.recordings.tracks import Keyframe, Track

MAX_SIZE_RATIO = 1.5
UNMATCHED = 1e6
TOLERANCE = 0.1
"""How far a track may stray from its detections, as a share of the half size."""


@dataclass(frozen=True)
class Detection:
    """An object at one moment. `place` holds the time, and a circle or a box."""

    place: Keyframe
    class_name: str
    score: float = 1


@dataclass
class _Trail:
    id: int
    detections: list[Detection]
    missed: int = 0

    @property
    def score(self) -> float:
        return fmean(each.score for each in self.detections)

    def cost(self, detection: Detection, lost: bool) -> float:
        """The distance from where the object is expected, as a share of what is allowed."""
        last, new = self.detections[-1].place, detection.place
        size = [
            median(each.place.half_size[axis] for each in self.detections[-5:]) for axis in (0, 1)
        ]
        growth = max(
            abs(math.log(now / then)) for now, then in zip(new.half_size, size, strict=True)
        )
        if (
            detection.class_name != self.detections[-1].class_name
            or (new.r is None) != (last.r is None)
            or growth > math.log(MAX_SIZE_RATIO)
        ):
            return UNMATCHED
        dx, dy = (new.x - last.x) / size[0], (new.y - last.y) / size[1]
        cost = math.hypot(dx, dy) / (0.5 if lost else 1 if len(self.detections) > 1 else 2)
        if not lost and len(self.detections) > 1:
            earlier = self.detections[-3:][0].place
            part = (new.t - last.t) / (last.t - earlier.t)
            ahead_x = part * (last.x - earlier.x) / size[0]
            ahead_y = part * (last.y - earlier.y) / size[1]
            allowed = 1 + 0.25 * math.hypot(ahead_x, ahead_y)
            cost = min(cost + 0.2, math.hypot(dx - ahead_x, dy - ahead_y) / allowed)
        return cost + growth if cost <= 1 else UNMATCHED


class Linker:
    """Give it each step's detections in time order. It keeps only the tracks that may go on.

    An object counts once it is detected in `min_detections` steps with a mean of `min_score`. It
    is sought along its course for `max_missed` steps without a detection, and then only where it
    was last, until `max_pause_us` have passed: an object at rest gives no events.
    """

    def __init__(
        self,
        min_detections: int = 3,
        max_missed: int = 4,
        max_pause_us: int = 2_000_000,
        min_score: float = 0,
    ) -> None:
        self._min_detections, self._min_score = min_detections, min_score
        self._max_missed, self._max_pause_us = max_missed, max_pause_us
        self._trails: list[_Trail] = []
        self._next_id = 1
        self.scores: list[float] = []
        """The mean score of each object that has ended, whether it reached `min_score` or not."""

    @property
    def current(self) -> dict[int, Detection]:
        """The latest detection of each object that counts and is in sight, by its track's id."""
        return {
            trail.id: trail.detections[-1]
            for trail in self._trails
            if self._counts(trail) and trail.missed <= self._max_missed
        }

    def add(self, t: int, detections: Sequence[Detection]) -> list[Track]:
        """Take the detections of the step at `t`, and return the tracks that have ended."""
        ended = [trail for trail in self._trails if self._has_ended(trail, t)]
        self._trails = [trail for trail in self._trails if not self._has_ended(trail, t)]
        left = list(detections)
        # Objects that count choose first, so that a flicker cannot take over their detections.
        for group in (
            [trail for trail in self._trails if self._counts(trail)],
            [trail for trail in self._trails if not self._counts(trail)],
        ):
            left = self._extend(group, left)
        for detection in left:
            self._trails.append(_Trail(self._next_id, [detection]))
            self._next_id += 1
        return self._tracks(ended)

    def unfinished(self) -> list[Track]:
        """The tracks so far of the objects that count and may go on."""
        return [
            _track(trail)
            for trail in self._trails
            if self._counts(trail) and trail.score >= self._min_score
        ]

    def forget_before(self, t: int) -> None:
        """For a stream without end: tracks lose what lies before `t`, but still count."""
        for trail in self._trails:
            old = bisect_left(trail.detections, t, key=lambda each: each.place.t)
            del trail.detections[: min(old, max(len(trail.detections) - self._min_detections, 0))]

    def finish(self) -> list[Track]:
        """End the tracks that are still open, and return them."""
        ended, self._trails = self._trails, []
        return self._tracks(ended)

    def _extend(self, trails: list[_Trail], detections: list[Detection]) -> list[Detection]:
        """Share out the detections at the least cost, and return those that nobody takes."""
        costs = np.array(
            [
                [trail.cost(each, trail.missed > self._max_missed) for each in detections]
                for trail in trails
            ]
        ).reshape(len(trails), len(detections))
        for trail in trails:
            trail.missed += 1
        taken = set()
        for row, column in zip(*scipy.optimize.linear_sum_assignment(costs), strict=True):
            if costs[row, column] < UNMATCHED:
                trails[row].detections.append(detections[column])
                trails[row].missed = 0
                taken.add(column)
        return [each for column, each in enumerate(detections) if column not in taken]

    def _counts(self, trail: _Trail) -> bool:
        return len(trail.detections) >= self._min_detections

    def _has_ended(self, trail: _Trail, t: int) -> bool:
        if not self._counts(trail):
            return trail.missed > 1
        waited_us = t - trail.detections[-1].place.t
        return trail.missed > self._max_missed and waited_us > self._max_pause_us

    def _tracks(self, trails: Iterable[_Trail]) -> list[Track]:
        tracks = []
        for trail in filter(self._counts, trails):
            self.scores.append(trail.score)
            if self.scores[-1] >= self._min_score:
                tracks.append(_track(trail))
        return tracks


def _track(trail: _Trail) -> Track:
    """Through few of the detections, at sizes evened out: those jitter more than objects grow."""
    places = [each.place for each in trail.detections]
    halves = scipy.ndimage.median_filter(
        [place.half_size for place in places], (5, 1), mode="mirror"
    )
    centres = [complex(place.x, place.y) for place in places]
    tolerance_px = np.maximum(TOLERANCE * halves.min(axis=1), 0.5)
    kept = bends([place.t for place in places], np.column_stack([centres, halves]), tolerance_px)
    keyframes = tuple(
        place.model_copy(update={"r": across} if place.r else {"w": 2 * across, "h": 2 * down})
        for place, (across, down), keep in zip(places, halves.tolist(), kept, strict=True)
        if keep
    )
    return Track(
        id=trail.id,
        class_name=trail.detections[0].class_name,
        shape="circle" if places[0].r else "box",
        keyframes=keyframes,
    )
