"""A dataset is a folder of recordings, split into `train` and `test` where it has those."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from evstudio.jobs.errors import EXPECTED, InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.table import READABLE
from evstudio.recordings.labels import Labels
from evstudio.recordings.meta import Meta
from evstudio.recordings.reading import Ambiguous

RUN_FOLDER, TAKES_TABLE, REPEATABILITY_TABLE = ".run", "takes.csv", "repeatability.csv"
"""What a protocol leaves beside its takes."""

Split = Literal["train", "test"]
SPLITS: tuple[Split, ...] = ("train", "test")


def split_of(path: Path, dataset: Path) -> Split | None:
    """The split whose folder, in any letter case, lies right in the dataset and holds the file."""
    folders = path.relative_to(dataset).parent.parts
    return next((split for split in SPLITS if folders and folders[0].lower() == split), None)


def below_split(path: Path, dataset: Path) -> Path:
    """The file's path from its split's folder, or from the dataset if it is in no split."""
    parts = path.relative_to(dataset).parts
    return Path(*parts[1:] if split_of(path, dataset) else parts)


def class_of(path: Path, dataset: Path, recording_class: str | None) -> str | None:
    """A whole recording's class: the one in its labels, else its first folder below the split."""
    return recording_class or next(iter(below_split(path, dataset).parent.parts), None)


def split_folder(dataset: Path, split: Split) -> Path:
    """In the letter case that it has, if it exists."""
    named = (entry for entry in sorted(dataset.iterdir()) if entry.name.lower() == split)
    return next(filter(Path.is_dir, named), dataset / split)


def held_out(count: int, share: float) -> int:
    """How many of `count` go to the test. Of two or more, each side gets at least one."""
    return min(max(round(share * count), 1), count - 1)


def find_recordings(folder: Path | str, progress: Progress = SILENT) -> Iterator[Path]:
    """Every file below the folder with a format's extension, by name. Hidden ones are left out."""
    progress.check()
    for entry in sorted(Path(folder).iterdir(), key=os.path.normcase):
        if entry.name.startswith("."):
            continue
        if not entry.info.is_dir():
            if may_be_recording(entry):
                yield entry
        elif not leads_in_a_circle(entry):
            yield from find_recordings(entry, progress)


def leads_in_a_circle(folder: Path) -> bool:
    """Whether it is a link to a folder on the way here, or to one above such a folder."""
    if not folder.is_symlink():
        return False
    real = folder.resolve()
    return any(way.resolve().is_relative_to(real) for way in folder.parents)


def may_be_recording(file: Path) -> bool:
    """Whether it has a format's extension, and is not one of the tables of a protocol's run."""
    if file.name in (TAKES_TABLE, REPEATABILITY_TABLE) and file.with_name(RUN_FOLDER).is_dir():
        return False
    return file.suffix.lower() in READABLE


def holds_events(path: Path) -> bool:
    """A README or a table can have a format's extension too."""
    from evstudio.recordings.opening import open_recording  # It loads numba, which --help must not.

    try:
        open_recording(path, preview=True).close()
    except EXPECTED as error:
        return isinstance(error, Ambiguous)
    return True


def is_part_of(file: Path, dataset: Path) -> bool:
    """Whether writing the file would replace a recording of the dataset, or a file beside one."""
    if not file.exists():
        return False
    owner = file.with_name(file.name.removesuffix(Labels.SUFFIX).removesuffix(Meta.SUFFIX))
    if not (owner.exists() and dataset.exists()):
        return False
    if not dataset.is_dir():
        return owner.samefile(dataset)
    return any(map(owner.samefile, find_recordings(dataset))) and holds_events(owner)


def first_recording(folder: Path, progress: Progress = SILENT) -> Path:
    """The first file that holds events."""
    for path in find_recordings(folder, progress):
        progress.check()
        if holds_events(path):
            return path
    raise InputError(f"{folder} holds no recordings ({', '.join(READABLE)}).")


def files_by_split(dataset: Path, progress: Progress = SILENT) -> dict[Split | None, list[Path]]:
    """Without a `train` folder, all that is not in `test` trains. None is for what is left over."""
    outside: Split | None = None if split_folder(dataset, "train").is_dir() else "train"
    files: dict[Split | None, list[Path]] = {"train": [], "test": [], None: []}
    for file in find_recordings(dataset, progress):
        progress.check()
        files[split_of(file, dataset) or outside].append(file)
    return files


def training_files(path: Path | str) -> list[Path]:
    """What may be trained on: a file itself, a folder's `train` split, or all but its `test`."""
    path = Path(path)
    chosen = [path] if path.is_file() else files_by_split(path)["train"]
    if not chosen:
        raise InputError(f"{path} holds no recordings to train on.")
    return chosen
