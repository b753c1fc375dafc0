"""From pursuits to keyframes: joining two ways, ending, doubting, and reducing."""

import numpy as np
import scipy
from numpy.typing import NDArray

from evstudio.analysis.tracking.glimpse_kernels import Floats
from evstudio.analysis.tracking.pursuit import Course, Pursuit
from evstudio.analysis.tracking.starts import Start
from evstudio.jobs.progress import Progress
from evstudio.recordings.bends import bends
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.tracks import Keyframe

TOLERANCE = 0.05
"""How far straight lines between keyframes may stray from the fit, as a share of the radius."""
INEXACT = 0.35
"""A drawn circle is taken to be off by up to this share of its radius. Any more is meant."""
_LEAST_TOLERANCE_PX = 0.25
_SURE = 0.75


def beyond(start: Start, end: int, progress: Progress) -> Course:
    """From a keyframe towards `end`, as far as the object is found. In time order."""
    course = _pursued(start, end, progress)
    return course if end > start.keyframe.t else course[::-1]


def between(early: Start, late: Start, progress: Progress) -> Course:
    """The way from each keyframe towards the other, changing over where that fits best."""
    first, last = early.keyframe, late.keyframe
    ways = (
        _pursued(early, last.t, progress.part(0, 0.5)),
        _pursued(late, first.t, progress.part(0.5, 1)),
    )
    times = np.union1d(ways[0].times, ways[1].times)
    onward, back = _at(_ended(ways[0], last), times), _at(_ended(ways[1], first)[::-1], times)
    apart = abs(onward.centres - back.centres) / _radii(onward)
    lead = np.cumsum(onward.support.clip(max=1.5) - back.support.clip(max=1.5))
    changed = np.cumsum(scipy.special.softmax(0.3 * lead - 8 * np.log1p(apart**2)))
    changed[[0, -1]] = 0, 1
    centres, halves, support = (
        getattr(onward, name) * (1 - changed) + getattr(back, name) * changed
        for name in ("centres", "halves", "support")
    )
    torn = apart * np.minimum(changed, 1 - changed) > 0.2
    return Course(times, centres, halves, np.where(torn, 0, support))


def _pursued(start: Start, end: int, progress: Progress) -> Course:
    """A pursuit that begins exactly at the keyframe, and ends at `end` or where last sure."""
    keyframe, pursuit = start.keyframe, Pursuit(start, end, progress)
    steps = pursuit.course()
    steps = steps[(steps.times - keyframe.t) * np.sign(steps.times - end) < 0]
    drawn = _course_of(keyframe, support=1)
    if not len(steps.times):
        return _ended(drawn, keyframe.placed(end))
    support = scipy.ndimage.gaussian_filter1d(steps.support.clip(max=2), 2, mode="nearest")
    halves = scipy.ndimage.gaussian_filter1d(steps.halves, 3, mode="nearest")
    steps = Course(steps.times, steps.centres, halves, support)
    if pursuit.lost:
        steps = steps[: _last_sure(steps, start.recording.sensor) + 1]
    else:
        steps = _joined(steps, _carried_on(steps, end))
    return _joined(drawn, _pulled(steps, drawn))


def _last_sure(steps: Course, sensor: Sensor) -> int:
    """The last step to keep of a lost object: where it was last clear, or left soon after."""
    last = int(np.flatnonzero(steps.support >= 1).max(initial=0))
    gone = np.flatnonzero(_beyond_edge_px(steps[last : last + 20], sensor) > 0)
    return last + int(gone[0]) if len(gone) else last


def _carried_on(steps: Course, t: int) -> Course:
    """The last step, moved on to `t` at its speed, for no longer than one more step."""
    last, before = steps[-1:], steps[-2:][:1]
    gap_us = int(last.times[0] - before.times[0])
    part = min((t - int(last.times[0])) / gap_us, 1) if gap_us else 0
    centres = last.centres + part * (last.centres - before.centres)
    return Course(np.array([t]), centres, last.halves, last.support)


def _pulled(steps: Course, drawn: Course) -> Course:
    """The steps, moved by as much of their miss at the keyframe as a shaky hand cannot explain."""
    start = _carried_on(steps[::-1], int(drawn.times[0]))
    slack_px = INEXACT * float(_radii(drawn)[0])
    shift, growth = (
        miss * max(1 - slack_px / max(abs(miss), 1e-9), 0)
        for miss in (drawn.centres[0] - start.centres[0], drawn.halves[0] - start.halves[0])
    )
    fading = np.exp(-np.arange(len(steps.times)) / 10)
    centres, halves = steps.centres + shift * fading, steps.halves + growth * fading
    return Course(steps.times, centres, halves, steps.support)


def _course_of(keyframe: Keyframe, support: float) -> Course:
    values = keyframe.t, complex(keyframe.x, keyframe.y), complex(*keyframe.half_size), support
    return Course(*(np.array([value]) for value in values))


def _joined(*parts: Course) -> Course:
    return Course(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _ended(course: Course, keyframe: Keyframe) -> Course:
    """The course, which goes straight on to the keyframe if it was lost before that."""
    if course.times[-1] == keyframe.t:
        return course
    return _joined(course, _course_of(keyframe, support=-1))


def _at(course: Course, times: NDArray[np.int64]) -> Course:
    origin, *_ = known = course.times
    _, *columns = vars(course).values()
    return Course(times, *(np.interp(times - origin, known - origin, each) for each in columns))


def _radii(course: Course) -> Floats:
    return np.asarray(np.sqrt(course.halves.real * course.halves.imag))


def _beyond_edge_px(course: Course, sensor: Sensor) -> Floats:
    """How far the shape is from touching the sensor; negative while it does."""
    middle = complex(sensor.width - 1, sensor.height - 1) / 2
    away, reach = course.centres - middle, course.halves + middle + (0.5 + 0.5j)
    return np.asarray(np.maximum(abs(away.real) - reach.real, abs(away.imag) - reach.imag))


def _with_crossings(course: Course, sensor: Sensor) -> tuple[Course, NDArray[np.bool_]]:
    """With a point wherever the shape leaves or enters, and whether it is away from each on."""
    beyond_px = _beyond_edge_px(course, sensor)
    at = np.flatnonzero(np.diff(beyond_px > 0))
    parts = beyond_px[at] / (beyond_px[at] - beyond_px[at + 1])
    crossings = course.times[at] + (parts * np.diff(course.times)[at]).astype(np.int64)
    course = _at(course, np.union1d(course.times, crossings))
    beyond_px = _beyond_edge_px(course, sensor)
    return course, beyond_px + np.append(beyond_px[1:], beyond_px[-1]) > 0


def keyframes_of(
    course: Course, first: Keyframe | None, last: Keyframe | None, sensor: Sensor
) -> list[Keyframe]:
    """The few keyframes that hold a course, less the fixed ones at its ends."""
    course, away = _with_crossings(course, sensor)
    away[0] &= first is None
    doubt = (course.support < _SURE) & ~away
    was_away = np.append(True, away[:-1])
    turns = (away != was_away) | (doubt != np.append(False, doubt[:-1]))
    tolerance_px = np.maximum(TOLERANCE * _radii(course), _LEAST_TOLERANCE_PX)
    values = np.column_stack([course.centres, course.halves / np.sqrt(2)])
    kept = bends(course.times, values, tolerance_px, turns) & ~(away & was_away)
    kept[0] &= first is None
    kept[-1] &= last is None or course.times[-1] != last.t
    is_circle = any(given and given.r for given in (first, last))
    keyframes = []
    for index in np.flatnonzero(kept):
        centre, half = complex(course.centres[index]), complex(course.halves[index])
        sizes = {"r": half.real} if is_circle else {"w": 2 * half.real, "h": 2 * half.imag}
        fields = {name: max(round(size, 2), 0.01) for name, size in sizes.items()} | {
            "t": int(course.times[index]),
            "x": round(centre.real, 2),
            "y": round(centre.imag, 2),
            "outside": bool(away[index]) or None,
            "occluded": first and first.occluded,
            "doubt": bool(doubt[index]) or None,
        }
        keyframes.append(Keyframe.model_validate({"by": "tracker", **fields}))
    return keyframes
