"""Where a pursuit begins: guesses at the object that a keyframe was meant to hold."""

from collections.abc import Sequence

import numpy as np
import scipy

from evstudio.analysis.tracking.glimpse_kernels import Floats, Places
from evstudio.analysis.tracking.surroundings import Surroundings
from evstudio.analysis.tracking.swarm import FREE, GUESSES
from evstudio.jobs.progress import Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.tracks import Keyframe

_SPREADS = np.array([[0.12], [0.12], [0.12], [0.4]])
"""A guess is a column: its offset in x and in y, in radii, then its log scale and log parallax."""
_SHAKY_HAND = 0.22
_DEPTH_WEIGHT = 7.0
"""The scene's motion is measured round the object, so its depth is likely to be the object's."""
_SCENE_DRIFT, _TAILS = 0.015, 40
_FURTHEST_US = 15_000_000
"""Following the scene to a keyframe any further away would hold up each correction."""
_OUTLINE_WEIGHT, _RIM_WEIGHT, _DRAWING_WEIGHT = 1.5, 0.9, 5.0
"""Sightings repeat the same clutter, and so say less than their number: the drawing counts more."""


class Start:
    """What both ways from a keyframe share: the scene's motion, and the first guesses.

    `others` are the object's nearest other keyframes. They tell how it goes with the scene.
    """

    def __init__(
        self,
        recording: Recording,
        keyframe: Keyframe,
        others: Sequence[Keyframe],
        progress: Progress,
    ) -> None:
        self.recording, self.keyframe, self._progress = recording, keyframe, progress
        self.surroundings = Surroundings(recording, keyframe, progress)
        self.ties = np.arange(GUESSES) % 3
        self._rng = np.random.default_rng(0)
        guesses = self._scatter(GUESSES)
        if keyframe.r:
            tied = self.ties != FREE
            guesses[:, tied] = self._fitted_to_scene(int(tied.sum()), others)
        else:
            guesses[:3] = 0
        self.centres, self.scales, self.parallax = self._meaning(guesses)

    def carried(self, shifts: Places) -> tuple[Places, float]:
        """The mean guess's centre after each of the scene's shifts, and its scale."""
        tied = self.ties != FREE
        centres = self.centres[tied].mean() + self.parallax[tied].mean() * shifts
        return centres, float(self.scales[tied].mean())

    def _scatter(self, count: int) -> Floats:
        return self._rng.normal(0, _SPREADS, (len(_SPREADS), count))

    def _meaning(self, guesses: Floats) -> tuple[Places, Floats, Floats]:
        drawn, radius = complex(self.keyframe.x, self.keyframe.y), self.keyframe.half_size[0]
        return drawn + radius * (guesses[0] + 1j * guesses[1]), *np.exp(guesses[2:])

    def _fitted_to_scene(self, count: int, others: Sequence[Keyframe]) -> Floats:
        """Likely guesses at a circle that goes with the scene, from a search that narrows.

        Each collects the outline's evidence along its whole path, before and after the keyframe.
        A circle that is faint or mostly hidden stands out only in that sum.
        """
        sightings, guesses = self.surroundings.sightings(), self._scatter(2000)
        others = [other for other in others if abs(other.t - self.keyframe.t) <= _FURTHEST_US]
        shifts = [self.surroundings.shift_to(other) for other in others]
        # The greeds add up to 1, so that the guesses stay as far apart as the evidence allows.
        for stride, greed, draws, jitter in (
            (3, 0.4, 500, 0.2),
            (2, 0.3, 300, 0.08),
            (1, 0.3, count, 0.02),
        ):
            centres, scales, parallax = self._meaning(guesses)
            radii, merit = self.keyframe.half_size[0] * scales, _log_prior(guesses)
            for other, shift in zip(others, shifts, strict=True):
                merit += _agreement(other, centres + parallax * shift, radii, abs(shift))
            for ridges, shift in sightings[::stride]:
                self._progress.check()
                moved = centres + parallax * shift
                merit += stride * _OUTLINE_WEIGHT * ridges.outline(moved, radii)
                merit += stride * _RIM_WEIGHT * ridges.rim(moved, radii)
            odds = scipy.special.softmax(greed * merit)
            guesses = guesses[:, self._rng.choice(len(merit), draws, p=odds)]
            guesses += jitter * self._scatter(draws) * [[1], [1], [1], [0.4]]
        return guesses


def _agreement(other: Keyframe, centres: Places, radii: Floats, travel_px: float) -> Floats:
    """The log-likelihood of another drawing. Its tails are heavy, as objects may move or grow."""
    radius = other.half_size[0]
    spread_px = np.hypot(_SPREADS[0] * radius, _SCENE_DRIFT * travel_px)
    misses = abs(centres - complex(other.x, other.y)), radii - radius
    squares = (np.array(misses) / spread_px) ** 2
    return np.asarray(-_TAILS * np.log1p(_DRAWING_WEIGHT * squares / (2 * _TAILS)).sum(axis=0))


def _log_prior(guesses: Floats) -> Floats:
    squares = (guesses / _SPREADS) ** 2
    misses = np.array([np.hypot(guesses[0], guesses[1]), abs(guesses[2])])
    too_far = (np.maximum(misses - _SHAKY_HAND, 0) ** 2).sum(axis=0)
    return np.asarray(
        -(_DRAWING_WEIGHT * squares[:3].sum(axis=0) + _DEPTH_WEIGHT * squares[3]) / 2
        - 1000 * too_far
    )
