"""Exporting the labels of a recording, or of a folder of recordings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evstudio.analysis.exchange.table import EventsOnly, Export, LabelExport, load, suffix_of
from evstudio.analysis.exchange.take import Take
from evstudio.analysis.exchange.whole_folder import whole_folder
from evstudio.analysis.pictures.display import Display
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import find_recordings, is_part_of
from evstudio.recordings.label_file import read_labels
from evstudio.recordings.labels import Labels
from evstudio.recordings.names import safe_names
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.streams import check_range

MAX_TRACK_ID = 2**31 - 1

_BY_SUFFIX = LabelExport()


@dataclass(frozen=True)
class Exported:
    """How many `things` (events, rows, boxes or frames) were written, and what to know of them."""

    count: int
    things: str
    warnings: list[str]

    def __str__(self) -> str:
        return f"{self.count:,} {self.things}"


def export_labels(
    recording: Recording,
    labels: Labels,
    out: Path | str,
    settings: LabelExport = _BY_SUFFIX,
    start: int | None = None,
    stop: int | None = None,
    display: Display = EventsOnly(),
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Exported:
    """Write the labels of `start <= t < stop`, less the proposals. `display` is for frames.

    If this fails or is cancelled, nothing is left and nothing is replaced.
    """
    out, path = Path(out), recording.path
    entry = settings.entry(out)
    check_range(start, stop)
    if entry.suffix and suffix_of(out) != entry.suffix:
        raise InputError(f"{out.name} must end in {entry.suffix} for that format.")
    if is_part_of(out, path):
        raise InputError(f"{out} is the recording itself: choose another name for the export.")
    if not _says_something(labels, entry):
        hint = " Proposals count once they are accepted." if labels.proposals else ""
        raise InputError(f"{path.name} has no tracks to export.{hint}")
    name = safe_names([path.stem], folders=True)[path.stem]
    take = _numbered(
        Take(recording, labels, settings, display, progress, name, "train", start, stop)
    )
    if entry.suffix:
        count = load(entry.writer)(take, out, overwrite)
    else:
        with whole_folder(out, overwrite) as draft:
            count = load(entry.writer)([take], labels.classes, draft)
    return Exported(count, entry.things, take.notes)


def export_dataset(
    folder: Path | str,
    out: Path | str,
    settings: LabelExport,
    display: Display = EventsOnly(),
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Exported:
    """Write a folder's labelled recordings to the folder `out`, with their splits.

    A class has the same number in all of them. A format of one file gives one for each recording.
    """
    folder, out = Path(folder), Path(out)
    entry = settings.entry(out)
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"{out} would become part of the dataset: choose a place outside {folder}."
        )
    complete_only = settings.complete_only and "complete_only" in entry.options
    with whole_folder(out, overwrite) as draft:
        labelled, notes = _labelled(folder, entry, complete_only, progress)
        joined = Labels()
        for name in dict.fromkeys(name for labels in labelled.values() for name in labels.classes):
            joined = joined.with_class(name)
        places = _places(folder, list(labelled))

        def takes() -> Iterator[Take]:
            for number, (path, own) in enumerate(labelled.items()):
                labels = own.model_copy(update={"classes": joined.classes})
                part = progress.part(
                    number / len(labelled), (number + 1) / len(labelled), path.name
                )
                with open_recording(path) as recording:
                    take = Take(recording, labels, settings, display, part, *places[path])
                    yield _numbered(replace(take, notes=notes))
                    notes.extend(recording.warnings)

        if entry.suffix:
            count = 0
            for take in takes():
                file = draft / take.split / f"{take.name}{entry.suffix}"
                file.parent.mkdir(exist_ok=True)
                count += load(entry.writer)(take, file, False)
        else:
            count = load(entry.writer)(takes(), joined.classes, draft)
    return Exported(count, entry.things, list(dict.fromkeys(notes)))


def _says_something(labels: Labels, entry: Export) -> bool:
    """A complete range with no track is a true statement: nothing is there."""
    return bool(labels.tracks or labels.complete or (labels.periods and entry.things == "events"))


def _labelled(
    folder: Path, entry: Export, complete_only: bool, progress: Progress
) -> tuple[dict[Path, Labels], list[str]]:
    """The labels to export by recording, and notes on the files that are left out."""
    paths = list(find_recordings(folder, progress))
    found = {}
    for path in paths:
        if Labels.find(path).exists():
            with open_recording(path, progress=progress.part(0, 0, path.name)) as recording:
                if _says_something(labels := read_labels(recording), entry):
                    found[path] = labels
    if not found:
        raise InputError(f"No recording in {folder} has tracks to export.")
    notes = _left_out([path for path in paths if path not in found], "have no tracks")
    if complete_only and any(labels.complete for labels in found.values()):
        unfinished = [path for path, labels in found.items() if not labels.complete]
        found = {path: labels for path, labels in found.items() if labels.complete}
        notes += _left_out(unfinished, "have no complete range")
    return found, notes


def _left_out(paths: list[Path], reason: str) -> list[str]:
    names = ", ".join(path.name for path in paths[:5])
    more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
    return [f"Left out, as they {reason}: {names}{more}."] if paths else []


def _places(folder: Path, paths: list[Path]) -> dict[Path, tuple[str, str]]:
    """Each recording's name and split. Beside a `train` folder, nothing else is trained on."""
    has_train = any(entry.name.lower() == "train" and entry.is_dir() for entry in folder.iterdir())
    inner = {path: path.relative_to(folder) for path in paths}
    stems = {path: inner[path].with_suffix("").as_posix() for path in paths}
    if len(set(stems.values())) < len(paths):
        stems = {path: inner[path].as_posix() for path in paths}
    names = safe_names(stems.values(), folders=True)
    places = {}
    for path in paths:
        split = inner[path].parts[0].lower()
        if split not in ("train", "val", "test"):
            split = "other" if has_train else "train"
        places[path] = names[stems[path]], split
    return places


def _numbered(take: Take) -> Take:
    """With track ids that every format can hold, where 0 means no track."""
    tracks = take.labels.tracks
    if all(1 <= track.id <= MAX_TRACK_ID for track in tracks):
        return take
    take.notes.append(
        f"The tracks of {take.recording.path.name} are numbered anew, as ids must be from 1 to "
        f"{MAX_TRACK_ID:,}."
    )
    tracks = tuple(track.model_copy(update={"id": n}) for n, track in enumerate(tracks, start=1))
    return replace(take, labels=take.labels.model_copy(update={"tracks": tracks}))
