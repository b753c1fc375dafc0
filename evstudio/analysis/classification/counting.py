"""How many objects a model finds in a recording, beside how many are labelled."""

from collections import Counter
from collections.abc import Iterable, Mapping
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


def by_class(classes: Iterable[str], tracks: Iterable[Track]) -> dict[str, int]:
    counts = Counter(track.class_name for track in tracks)
    return {name: counts[name] for name in classes}


def count_in_words(counts: Mapping[str, int]) -> str:
    """A class's name is the user's, so it is given no plural."""
    total, used = sum(counts.values()), [name for name, count in counts.items() if count]
    objects = f"{total:,} object{'s' * (total != 1)}"
    if len(used) > 1:
        return f"{objects} ({', '.join(f'{name}: {counts[name]:,}' for name in used)})"
    return f"{objects} of the class “{used[0]}”" if used else objects


def count_objects(
    model: ObjectModel[Any], recording: Recording, progress: Progress = SILENT
) -> Count:
    labels = read_labels(recording)
    complete = Example.of(recording, labels).spans
    found = find_objects(model, recording, progress=progress)

    def where_complete(tracks: Iterable[Track]) -> dict[str, int]:
        within = (
            track
            for track in tracks
            if any(track.span[0] <= last and start <= track.span[1] for start, last in complete)
        )
        return by_class(model.classes, within)

    if not complete:
        return Count(by_class(model.classes, found))
    return Count(
        by_class(model.classes, found), where_complete(found), where_complete(labels.tracks)
    )
