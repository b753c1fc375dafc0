"""Tracks for a person to accept or reject: of circular objects, or of a model's predictions."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evstudio.analysis.selection import Classes
from evstudio.analysis.tracking.class_detector import Step
from evstudio.analysis.tracking.detectors import Detector, PredictionDetector
from evstudio.analysis.tracking.following import follow
from evstudio.analysis.tracking.linking import Detection, Linker
from evstudio.analysis.tracking.snapping import TRAVEL_PX, distinct_circles
from evstudio.analysis.tracking.still_picture import Moment
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.streams import check_range
from evstudio.recordings.tracks import Track

STEP_PX = 8
MIN_STEP_US, MAX_STEP_US = 16_000, 250_000
MIN_STEPS = 6
WINDOW_US = 100_000
"""A detector gets so much at a time, so that a cancel is soon noticed."""
MIN_EVIDENCE, MIN_MEAN_EVIDENCE = -1.0, 1.4
SAMPLES = 32
"""The moments at which a track is compared with others."""


def propose_circles(
    recording: Recording,
    start: int | None,
    stop: int | None,
    class_name: str,
    progress: Progress = SILENT,
    known: Sequence[Track] = (),
) -> list[Track]:
    """A track for each circular object in the range that no `known` track covers."""
    start, stop = _range(recording, start, stop)
    steps = _circle_steps(recording, start, stop, class_name, progress.part(0, 0.5))
    seen = _linked(steps, Linker(max_pause_us=0, min_score=MIN_MEAN_EVIDENCE))
    seen.sort(key=lambda track: track.span[0] - track.span[1])
    tracks: list[Track] = []
    for done, part in enumerate(seen):
        if not _is_covered(part, [*known, *tracks]):
            share = progress.part(0.5 + done / len(seen) / 2, 0.5 + (done + 1) / len(seen) / 2)
            whole = _extended(recording, part, start, stop, share)
            tracks = [track for track in tracks if not _is_covered(track, [whole])] + [whole]
    return _new(tracks, known)


def tracks_from_classes(
    recording: Recording,
    classes: Classes,
    start: int | None,
    stop: int | None,
    progress: Progress = SILENT,
    known: Sequence[Track] = (),
) -> list[Track]:
    """A circle track for each object in the events' classes that no `known` track covers.

    `classes.of` gets each event of the range once and in order, so it may be a `Predictor`'s.
    """
    detector = PredictionDetector(classes, recording.sensor)
    return detected_tracks(recording, detector, start, stop, progress, known)


def detected_tracks(
    recording: Recording,
    detector: Detector,
    start: int | None,
    stop: int | None,
    progress: Progress = SILENT,
    known: Sequence[Track] = (),
) -> list[Track]:
    """A track for each object that a new detector finds and no `known` track covers."""
    steps = _detected_steps(recording, detector, *_range(recording, start, stop), progress)
    return _new(_linked(steps, detector.linker()), known)


def _range(recording: Recording, start: int | None, stop: int | None) -> tuple[int, int]:
    check_range(start, stop)
    first, end = recording.t_first, recording.t_last + 1
    return first if start is None else max(start, first), end if stop is None else min(stop, end)


def _circle_steps(
    recording: Recording, start: int, stop: int, class_name: str, progress: Progress
) -> Iterator[Step]:
    longest_us, t = min(MAX_STEP_US, max((stop - start) // MIN_STEPS, 1)), start
    while t < stop:
        progress.report((t - start) / (stop - start), "Looking for circles")
        moment = Moment.of(recording, t)
        circles = distinct_circles(moment.picture(TRAVEL_PX), MIN_EVIDENCE)
        yield (
            t,
            [Detection(one.keyframe(t, "tracker"), class_name, one.evidence) for one in circles],
        )
        t += min(max(int(STEP_PX * moment.us_per_px), MIN_STEP_US), longest_us)


def _detected_steps(
    recording: Recording, detector: Detector, start: int, stop: int, progress: Progress
) -> Iterator[Step]:
    for events in _windows(recording, start, stop):
        progress.report((int(events.t[0]) - start) / (stop - start), "Linking predictions")
        yield from detector.add(events)
    yield from detector.finish()


def _windows(recording: Recording, start: int, stop: int) -> Iterator[Events]:
    """Chunks that part no events of one time, as stored classes are looked up by time."""
    held = Events.empty(recording.sensor)
    for chunk in recording.chunks(start, stop):
        events, last = Events.join([held, chunk], recording.sensor), int(chunk.t[-1])
        while events.t[0] < last:
            cut = min(int(events.t[0]) + WINDOW_US, last)
            yield events.between(None, cut)
            events = events.between(cut)
        held = events
    if held:
        yield held


def _linked(steps: Iterable[Step], linker: Linker) -> list[Track]:
    return [track for step in steps for track in linker.add(*step)] + linker.finish()


def _extended(
    recording: Recording, part: Track, start: int, stop: int, progress: Progress
) -> Track:
    """The whole way of an object, of which `part` is the stretch where it showed clearly."""
    t = sum(part.span) // 2
    middle = (part.at(t) or part.nearest(t)).placed(t)
    whole = follow(recording, part.with_keyframes([middle]), progress, start, stop - 1)
    if not _is_covered(part, [whole], 0.8):
        return part
    whole = whole.with_keyframe(middle.model_copy(update={"by": "tracker"}))
    # Where the tracker ends in doubt it has probably lost the object, and that part is left off.
    sure = [*part.span, *(keyframe.t for keyframe in whole.keyframes if not keyframe.doubt)]
    return whole.with_keyframes(whole.around(min(sure), max(sure)))


def _is_covered(track: Track, others: Sequence[Track], share: float = 0.5) -> bool:
    """Whether one or another lies on it for more than this share of its time in view."""
    start, stop = track.span
    others = [other for other in others if other.span[0] <= stop and other.span[1] >= start]
    if not others:
        return False
    times = [start + (stop - start) * step // SAMPLES for step in range(SAMPLES + 1)]
    covered = [
        any(
            (there := other.at(t))
            and max(there.distance(here.x, here.y), here.distance(there.x, there.y)) < 0.6
            for other in others
        )
        for t in times
        if (here := track.at(t))
    ]
    return bool(np.sum(covered) > share * len(covered))


def _new(tracks: Iterable[Track], known: Sequence[Track]) -> list[Track]:
    """Those that are not known, numbered in order of entry."""
    new = sorted((each for each in tracks if not _is_covered(each, known)), key=lambda t: t.span)
    return [track.model_copy(update={"id": number}) for number, track in enumerate(new, start=1)]
