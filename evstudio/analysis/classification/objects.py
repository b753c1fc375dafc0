"""From a model's predictions to the tracks of objects, which can be counted."""

from collections.abc import Sequence
from typing import Any

from evstudio.analysis import tracking
from evstudio.analysis.classification.examples import Shape
from evstudio.analysis.classification.model import ObjectModel
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.labels import Labels
from evstudio.recordings.recording import Recording
from evstudio.recordings.tracks import Track

MARGIN_US = 500_000


def find_objects(
    model: ObjectModel[Any],
    recording: Recording,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress = SILENT,
    known: Sequence[Track] = (),
) -> list[Track]:
    """One track for each object that no `known` track covers, in order of entry."""
    detector = model.detector(recording.sensor)
    return tracking.detected_tracks(recording, detector, start, stop, progress, known)


def objects_to_draw(
    model: ObjectModel[Any],
    recording: Recording,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress = SILENT,
) -> Labels:
    """Found with a margin, so that those at both ends have been seen for long enough to count."""
    start = None if start is None else start - model.warm_up_us - MARGIN_US
    stop = None if stop is None else stop + MARGIN_US
    tracks = find_objects(model, recording, start, stop, progress)
    return Labels(classes=model.classes, tracks=tuple(tracks))


def propose_objects(
    model: ObjectModel[Any],
    recording: Recording,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress = SILENT,
    known: Sequence[Track] = (),
) -> list[Track]:
    return as_labelled(model, find_objects(model, recording, start, stop, progress, known))


def as_labelled(model: ObjectModel[Any], tracks: Sequence[Track]) -> list[Track]:
    """In the shape that each class was labelled with. A circle stands for its square."""
    return [_reshaped(track, model.shapes.get(track.class_name, track.shape)) for track in tracks]


def _reshaped(track: Track, shape: Shape) -> Track:
    def sizes(side: float) -> dict[str, float | None]:
        if shape == "circle":
            return {"r": side / 2, "w": None, "h": None}
        return {"r": None, "w": side, "h": side}

    if shape == track.shape:
        return track
    keyframes = tuple(
        each.model_copy(update=sizes(sum(each.half_size))) for each in track.keyframes
    )
    return track.model_copy(update={"shape": shape, "keyframes": keyframes})
