"""Another label file of ours, such as a colleague's or one that `evstudio track` wrote."""

from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels, Origin
from evstudio.recordings.recording import Recording


def read(path: Path, recording: Recording) -> Labels:
    labels, origin = Labels.read(path), Origin.of(recording)
    if labels.recording and labels.recording.contradicts(origin):
        raise InputError(
            'It was drawn on another recording. If it fits this one too, remove its "recording" '
            "field."
        )
    return labels.turned_to(origin)
