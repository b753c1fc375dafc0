"""A dataset is a folder of recordings, split into `train` and `test` where it has those."""

from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.table import READABLE


def find_recordings(folder: Path | str, progress: Progress = SILENT) -> list[Path]:
    """Every file below the folder with a format's extension, by name. Hidden ones are left out."""
    progress.check()
    found: list[Path] = []
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            found += [entry] if entry.suffix.lower() in READABLE else []
        elif not entry.parent.resolve().is_relative_to(entry.resolve()):  # a link in a circle
            found += find_recordings(entry, progress)
    return found


def training_files(path: Path | str) -> list[Path]:
    """What may be trained on: a file itself, a folder's `train` split, or all but its `test`."""
    path = Path(path)
    if path.is_file():
        return [path]
    files = find_recordings(path)
    splits = {file: file.relative_to(path).parts[0].lower() for file in files}
    has_train = any(entry.name.lower() == "train" and entry.is_dir() for entry in path.iterdir())
    chosen = [
        file
        for file, split in splits.items()
        if (split == "train" if has_train else split != "test")
    ]
    if not chosen:
        raise InputError(f"{path} holds no recordings to train on.")
    return chosen
