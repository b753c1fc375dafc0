"""How many objects a model finds in a recording, beside how many are labelled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from evstudio.analysis.classification.examples import Example
from evstudio.analysis.classification.model import ObjectModel
from evstudio.analysis.classification.objects import find_objects
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.label_file import read_labels
from evstudio.recordings.recording import Recording
from evstudio.recordings.tracks import Track


@dataclass(frozen=True)
class Count:
    """Objects by class. The last two are of those that reach into a complete range, if any is."""

    found: dict[str, int]
    found_where_complete: dict[str, int] | None = None
    labelled: dict[str, int] | None = None


def count_objects(
    model: ObjectModel[Any], recording: Recording, progress: Progress = SILENT
) -> Count:
    labels = read_labels(recording)
    complete = Example.of(recording, labels).spans
    found = find_objects(model, recording, progress=progress)

    def by_class(tracks: Iterable[Track]) -> dict[str, int]:
        counts = Counter(track.class_name for track in tracks)
        return {name: counts[name] for name in model.classes}

    def where_complete(tracks: Iterable[Track]) -> dict[str, int]:
        return by_class(
            track
            for track in tracks
            if any(track.span[0] <= last and start <= track.span[1] for start, last in complete)
        )

    if not complete:
        return Count(by_class(found))
    return Count(by_class(found), where_complete(found), where_complete(labels.tracks))
