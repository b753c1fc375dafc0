"""What the commands that edit a recording's labels share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.app.terminal import opened, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.streams import check_range
from evstudio.recordings.tracks import Span, Track

if TYPE_CHECKING:
    from evstudio.recordings.label_file import LabelFile
    from evstudio.recordings.recording import Recording

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
TrackIds = Annotated[list[int], typer.Argument(metavar="ID…", help="From `evstudio labels list`.")]


def named_class(text: str) -> str:
    """For typer, as an option's `parser`. The window drops the spaces around a name too."""
    if not text.strip():
        raise typer.BadParameter("The class needs a name.")
    return text.strip()


def span_in(recording: Recording, start: int | None, stop: int | None) -> Span:
    """The part of a range that the recording covers. Times on another clock are refused."""
    check_range(start, stop)
    first, last = recording.t_first, recording.t_last
    span = first if start is None else max(start, first), last if stop is None else min(stop, last)
    if span[0] >= span[1] and (start, stop) != (None, None):
        name = recording.path.name
        raise InputError(f"The range lies outside {name}, which runs from {first} to {last} µs.")
    return span


def label_file(path: Path) -> LabelFile:
    from evstudio.recordings.label_file import LabelFile

    with opened(path) as recording:
        return LabelFile(recording)


def save(file: LabelFile, labels: Labels) -> None:
    if note := file.save(labels):
        warn(note)


def numbered(file: LabelFile, tracks: Sequence[Track], ids: list[int], kind: str) -> list[Track]:
    """The tracks with these ids, each once. All of them must exist, and none be locked."""
    known = {track.id: track for track in tracks}
    for number in ids:
        if number not in known:
            others = ", ".join(map(str, known)) or "none"
            raise InputError(f"{file.path.name} has no {kind} {number}. It has {others}.")
        if known[number].locked:
            raise InputError(f"{kind.capitalize()} {number} is locked. Unlock it in Label first.")
    return [known[number] for number in dict.fromkeys(ids)]


def track_facts(track: Track) -> dict[str, object]:
    start, stop = track.span
    return {"id": track.id, "class": track.class_name, "start": start, "stop": stop}


def track_in_words(track: Track) -> str:
    (start, stop), first = track.span, track.keyframes[0]
    return f"{track.class_name}, {start} to {stop} µs, from ({first.x:.0f}, {first.y:.0f})"
