"""Which track of one labelling is which of another, and how closely they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from evstudio.analysis import rectangles
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.tracks import Track

MIN_IOU = 0.1
"""Tracks that overlap less than this on average, while both are in view, are different objects."""
SAMPLES = 256
"""Shapes are compared at so many even steps, and at every keyframe."""

Floats = NDArray[np.float64]
Times = NDArray[np.int64]


@dataclass(frozen=True)
class Pair:
    """Two tracks of one object. `time_overlap` is the time both are in view over that either is.

    `iou` and the errors are means over the time that both are in view.
    """

    id_a: int
    id_b: int
    class_a: str
    class_b: str
    time_overlap: float
    iou: float
    centre_error_px: float
    radius_error_px: float
    worst_t: int


class _Path:
    """A track as arrays. A shape is x, y, half the width and half the height."""

    def __init__(self, track: Track) -> None:
        keyframes = track.keyframes
        self.track = track
        # The last keyframe lasts an instant.
        self.t = np.array([*(keyframe.t for keyframe in keyframes), keyframes[-1].t + 1], np.int64)
        self._in_view = np.array([False, *(not keyframe.outside for keyframe in keyframes), False])
        self._shapes = np.array([(each.x, each.y, *each.half_size) for each in keyframes]).T
        centre, reach = self._shapes[:2], self._shapes[2:]
        self.low = (self.t[0], *(centre - reach).min(axis=1))
        self.high = (self.t[-1], *(centre + reach).max(axis=1))

    def in_view(self, t: Times) -> NDArray[np.bool_]:
        return self._in_view[self.t.searchsorted(t, "right")]

    def shapes(self, t: Times) -> Floats:
        since, keyframes = t - self.t[0], self.t[:-1] - self.t[0]
        return np.array([np.interp(since, keyframes, values) for values in self._shapes])


def match_tracks(a: Sequence[Track], b: Sequence[Track], progress: Progress = SILENT) -> list[Pair]:
    """One to one, whatever their classes, so that the sum of IoU × time overlap is greatest."""
    if not a or not b:
        return []
    others = [_Path(track) for track in b]
    low, high = np.array([path.low for path in others]), np.array([path.high for path in others])
    costs = scipy.sparse.dok_array((len(a), len(b) + len(a)))
    pairs = {}
    for i, path in enumerate(map(_Path, a)):
        costs[i, len(b) + i] = 2  # Staying unmatched.
        for j in np.flatnonzero(((low <= path.high) & (high >= path.low)).all(axis=1)).tolist():
            progress.report(i / len(a))
            if (pair := _compare(path, others[j])) and pair.iou >= MIN_IOU:
                pairs[i, j] = pair
                costs[i, j] = 2 - pair.iou * pair.time_overlap
    matching = scipy.sparse.csgraph.min_weight_full_bipartite_matching(costs.tocsr())
    chosen = zip(*matching, strict=True)
    return [pairs[match] for match in chosen if match in pairs]


def middle_of_longest(edges: Times, marked: NDArray[np.bool_]) -> int:
    """The middle of the longest run of marked steps. Step i lasts from edge i to edge i + 1."""
    changes = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    starts, stops = edges[changes].reshape(-1, 2).T
    longest = (stops - starts).argmax()
    return int(starts[longest] + (stops[longest] - starts[longest]) // 2)


def _compare(a: _Path, b: _Path) -> Pair | None:
    start, stop = max(a.t[0], b.t[0]), min(a.t[-1], b.t[-1])
    steps = start + np.linspace(0, stop - start, SAMPLES + 1).astype(np.int64)
    t = np.unique(np.concatenate([a.t, b.t, steps]))
    in_a, in_b = a.in_view(t[:-1]), b.in_view(t[:-1])
    both, alone, lengths = in_a & in_b, in_a ^ in_b, np.diff(t)
    if not both.any():
        return None

    def mean(values: Floats) -> float:
        return float(np.average((values[:-1] + values[1:]) / 2, weights=lengths * both))

    here, there = a.shapes(t), b.shapes(t)
    apart = np.hypot(*(here[:2] - there[:2]))
    if a.track.shape == b.track.shape == "circle":
        iou = _circle_iou(here[2], there[2], apart)
    else:
        iou = rectangles.iou(rectangles.corners_of(here.T), rectangles.corners_of(there.T))
    time_overlap = float(lengths[both].sum() / lengths[both | alone].sum())
    worst_t = int(t[:-1][both][np.lexsort((-apart[:-1][both], iou[:-1][both]))[0]])
    if alone.any() and time_overlap < mean(iou):
        worst_t = middle_of_longest(t, alone)
    return Pair(
        id_a=a.track.id,
        id_b=b.track.id,
        class_a=a.track.class_name,
        class_b=b.track.class_name,
        time_overlap=time_overlap,
        iou=mean(iou),
        centre_error_px=mean(apart),
        radius_error_px=mean(np.abs(here[2:] - there[2:]).mean(axis=0)),
        worst_t=worst_t,
    )


def _circle_iou(r: Floats, s: Floats, apart: Floats) -> Floats:
    """The lens is two segments, each r² (α − sin α cos α) with cos α = (d² + r² − s²) / 2dr."""
    d = np.maximum(apart, 1e-12)
    shared = np.zeros_like(d)
    for own, other in ((r, s), (s, r)):
        angle = np.arccos(np.clip((d**2 + (own**2 - other**2)) / (2 * d * own), -1, 1))
        shared += own**2 * (angle - np.sin(angle) * np.cos(angle))
    return np.asarray(shared / (np.pi * (r**2 + s**2) - shared))
