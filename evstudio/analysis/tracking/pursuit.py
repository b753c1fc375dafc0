"""Following an object one way in time, from one keyframe."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.tracking.cues import Look, Ridges
from evstudio.analysis.tracking.glimpse_kernels import Floats, Places
from evstudio.analysis.tracking.glimpses import Glimpse, Grid, sampled
from evstudio.analysis.tracking.starts import Start
from evstudio.analysis.tracking.stepping import Stepper
from evstudio.analysis.tracking.swarm import FREE, Swarm
from evstudio.jobs.progress import Progress

RIM_PX, RIM_SHARE = 0.6, 0.035
"""A label reaches past the middle of an edge to hold its events: this far, or this share of the
radius if that is more, as the error of the fit and of its keyframes grows with the radius."""
_TRAVEL_CELLS, _PERIOD_US = 3.0, 5000
_PATIENCE_STEPS = 40
_CIRCLE_MEMORY, _BOX_MEMORY = 14, 30
_SIZING = 0.008
_FAINT, _FIRST_STEPS, _CARRIED_STEPS = (0.5, 0.9), 60, 150

# Log-likelihoods: of a perfect outline, rim or likeness, of a sure sighting, and of each tie.
_OUTLINE, _RIM, _CIRCLE_LOOK, _BOX_LOOK = 10.0, 5.0, 3.0, 30.0
_SURE_CIRCLE, _SURE_BOX = 2.8, 6.0
_HANDICAPS = np.array([0, 0.85, 2.1])


@dataclass(frozen=True)
class Course:
    """An object at each of `times`. `halves` are half the width + i · half the height.

    `support` is how clearly it showed: 1 is just enough to be sure of it.
    """

    times: NDArray[np.int64]
    centres: Places
    halves: Places
    support: Floats

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Course:
        return Course(*(column[which] for column in vars(self).values()))


class Pursuit:
    """Steps from a keyframe towards the time `end`."""

    def __init__(self, start: Start, end: int, progress: Progress) -> None:
        keyframe = self._keyframe = start.keyframe
        self._start, self._surroundings, self._progress = start, start.surroundings, progress
        self._is_circle, self._half = keyframe.r is not None, complex(*keyframe.half_size)
        grid = self._first_grid = Grid.fitting(self._half)
        self._look = Look(grid, self._is_circle, _CIRCLE_MEMORY if self._is_circle else _BOX_MEMORY)
        centre = complex(keyframe.x, keyframe.y)
        self._stepper = Stepper(
            start.recording, grid, centre, keyframe.t, end, progress, _TRAVEL_CELLS, _PERIOD_US
        )
        self._swarm = Swarm(
            start.centres, start.scales, start.parallax, start.ties, self._stepper.velocity
        )
        self._box_scale, self._scene_px = 1.0, 0j
        self._tied = 1.0  # How much it has gone with the scene while it showed clearly.
        self._shown, self._slipped, self.lost = 0.0, False, False

    def course(self) -> Course:
        """In the order of the steps. It stops short of `end` where the object is lost."""
        stepper, origin = self._stepper, self._keyframe.t
        times, sightings, shifts, unsure = [], [], [], 0.0
        while not stepper.done and unsure < _PATIENCE_STEPS:
            self._progress.report((stepper.reached - origin) / (stepper.end - origin))
            shown = self._step()
            times.append(stepper.t)
            sightings.append(shown)
            shifts.append(self._scene_px)
            # Clutter hides things for longer, and carries them along meanwhile.
            missed = stepper.pace * (1 - 1.5 * shown) * (1 - 0.6 * self._surroundings.clutter)
            unsure = max(unsure + missed, 0) if shown < 1 else unsure / 2
        centres, scales = np.array(self._swarm.path()).reshape(-1, 2).T
        travels = abs(np.diff(centres, prepend=centres[:1])) / self._first_grid.cell_px
        support = [1.5]
        for shown, rest in zip(sightings, (1 - 2 * travels / _TRAVEL_CELLS).clip(0), strict=True):
            # At rest there is nothing to see, and no reason to be less sure than before.
            support.append(shown + rest * max(support[-1] - shown, 0))
        vanished = unsure > 2 and support[-1] < 0.5 and self._surroundings.clutter < 0.5
        self.lost = vanished or not stepper.done
        if self._is_circle and times:
            carried, scale = self._start.carried(np.array(shifts))
            share = self._faintness(support[1:])
            centres, scales = (
                centres + share * (carried - centres),
                scales + share * (scale - scales),
            )
        halves = self._half * scales.real
        halves += self._is_circle * np.maximum(RIM_PX, RIM_SHARE * halves.real) * (1 + 1j)
        return Course(np.array(times, np.int64), centres, halves, np.array(support[1:]))

    def _faintness(self, support: list[float]) -> Floats:
        """How much to trust the first fit, carried by the scene, over the pursuit at each step.

        Single glimpses of a mostly hidden circle mislead more than their sum does, until the
        scene's path has drifted.
        """
        faint = np.interp(np.mean(support[:_FIRST_STEPS]), _FAINT, (1, 0))
        fading = np.exp(-((np.arange(len(support)) / _CARRIED_STEPS) ** 2))
        return np.asarray(faint * self._surroundings.clutter * fading)

    def _step(self) -> float:
        """Returns how clearly the object showed."""
        swarm, stepper, cell_px = self._swarm, self._stepper, self._stepper.grid.cell_px
        glimpse = stepper.step()
        before = self._scene_px
        self._scene_px, known = self._surroundings.shift(stepper.t, stepper.centre)
        clutter = self._surroundings.clutter
        # Without the object's own events there is only noise, which must not lead it astray.
        awake = min(max(4 * stepper.activity - 0.6, clutter, 0), 1)
        leaving = glimpse.seen.mean() < 0.55
        jolted = stepper.surprised or (self._slipped and clutter < 0.5)
        moves = swarm.move(
            stepper.gap_us,
            self._scene_px - before if known else None,
            cell_px,
            unrest=awake * (0.25 if jolted else 0.06),
            halting=0.5 if stepper.hushed and clutter < 0.5 and not leaving else 0.003,
            retying=0.01 + 0.15 * (1 - clutter),
            sizing=_SIZING * self._is_circle,
        )
        if not self._is_circle:
            swarm.scales = np.full(len(moves), self._box_scale)
        evidence, doubtful = self._evidence(glimpse)
        sure, clarity = (_SURE_CIRCLE, 2 - clutter) if self._is_circle else (_SURE_BOX, 1)
        clarity *= 1 if evidence.max() > 1.3 * sure else max(awake, 0.2)
        swarm.weigh(clarity * evidence - self._handicaps(glimpse, moves, known))

        shown = swarm.mean(evidence - doubtful).real / sure
        self._slipped, self._shown = shown < self._shown / 2, max(shown, 0.8 * self._shown)
        if known and shown > 1.5:
            self._tied += 0.15 * stepper.pace * (swarm.mean(swarm.ties != FREE).real - self._tied)
        stepper.moved(swarm.mean(swarm.centres), swarm.mean(swarm.velocities), shown > 1)
        self._learn(glimpse, shown)
        return shown

    def _evidence(self, glimpse: Glimpse) -> tuple[Floats, float | Floats]:
        """Each guess's log-likelihood against there being no object, and the doubtful part of it.

        In clutter a circle's look proves little, as it learns whatever it is put on.
        """
        centres, radii = self._swarm.centres, self._half.real * self._swarm.scales
        likeness = self._look.likeness(glimpse, centres)
        if not self._is_circle:
            return _BOX_LOOK * likeness, 0
        ridges = Ridges(glimpse, self._stepper.heading)
        outline = _OUTLINE * ridges.outline(centres, radii) + _RIM * ridges.rim(centres, radii)
        look = _CIRCLE_LOOK * min(self._look.glimpses / 6, 1) * likeness
        return outline + look, self._surroundings.clutter * look

    def _handicaps(self, glimpse: Glimpse, moves: Places, scene_is_known: bool) -> Floats:
        """The evidence that each guess must find, just to stay as likely as the others.

        In clutter, a guess that is free to wander always finds some. In a plain scene, what moves
        in view makes events, so silence speaks for rest.
        """
        trust = scene_is_known * self._tied * max(self._surroundings.clutter, 0.1)
        paces = np.minimum(abs(moves) / (_TRAVEL_CELLS * glimpse.grid.cell_px), 1)
        silence = 0.3 * paces * sampled(glimpse.seen, glimpse.cells(self._swarm.centres))
        return np.asarray(trust * _HANDICAPS[self._swarm.ties] + (1 - trust) * silence)

    def _learn(self, glimpse: Glimpse, shown: float) -> None:
        stepper = self._stepper
        trust = stepper.pace * (1 if self._look.glimpses < 2 else min(max(shown, 0.1), 1))
        if not self._is_circle and self._look.glimpses >= 2:
            growth = self._look.growth(glimpse, stepper.centre, stepper.heading)
            self._box_scale *= growth ** (0.15 * trust)
        self._look.learn(glimpse, stepper.centre, stepper.heading, trust)
        scale = self._swarm.mean(self._swarm.scales).real
        stepper.grid = replace(stepper.grid, cell_px=self._first_grid.cell_px * scale)
