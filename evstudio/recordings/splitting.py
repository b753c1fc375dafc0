"""Putting a dataset's takes into train/ and test/."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import (
    SPLITS,
    Split,
    below_split,
    class_of,
    find_recordings,
    held_out,
    holds_events,
    split_folder,
    split_of,
)
from evstudio.recordings.labels import Labels
from evstudio.recordings.moving import Moves, move_takes
from evstudio.recordings.names import digest

Splits = Mapping[Path, Split | None]


class Splitting(Parameters):
    test_share: float = Field(
        0.2, gt=0, lt=1, title="Test share", description="The part of each class that is tested."
    )
    seed: int = Field(0, ge=0, title="Seed", description="The same seed draws the same takes.")


def draw_splits(
    dataset: Path | str,
    settings: Splitting,
    takes: Iterable[Path | str] | None = None,
    progress: Progress = SILENT,
) -> dict[Path, Split]:
    """A split for each of these takes, or of all, drawn within each class. Nothing is moved.

    A class with two takes or more is on both sides. The draw ignores where the takes are now.
    """
    dataset = Path(dataset)
    files = list(find_recordings(dataset, progress) if takes is None else map(Path, takes))
    classes = defaultdict(list)
    for done, file in enumerate(files):
        progress.report(done / len(files), file.name)
        _check_inside(file, dataset)
        if takes is not None or holds_events(file):
            labels = Labels.read(path) if (path := Labels.find(file)).exists() else Labels()
            classes[class_of(file, dataset, labels.recording_class)].append(file)
    if not classes:
        raise InputError(f"{dataset} holds no recordings to split.")
    splits: dict[Path, Split] = {}
    for members in classes.values():
        members.sort(key=lambda file: digest(settings.seed, below_split(file, dataset).as_posix()))
        tested = held_out(len(members), settings.test_share)
        splits |= {file: "test" if rank < tested else "train" for rank, file in enumerate(members)}
    return splits


def split_moves(dataset: Path | str, splits: Splits) -> dict[Path, Path]:
    """Where each take must go to be in its split. It keeps the folders below the split."""
    dataset = Path(dataset)
    if dataset.resolve().name.lower() in SPLITS:
        raise InputError(f"{dataset} is a split itself: use the folder that holds it.")
    folders = {split: split_folder(dataset, split) for split in SPLITS}
    moves = {}
    for take, split in splits.items():
        _check_inside(take, dataset)
        if split != split_of(take, dataset):
            moves[take] = (folders[split] if split else dataset) / below_split(take, dataset)
            if split_of(moves[take], dataset) != split:
                raise InputError(f"The class folder of {take} would be taken for a split.")
    return moves


def assign_splits(dataset: Path | str, splits: Splits, progress: Progress = SILENT) -> Moves:
    """Move the takes into their splits, or with None out of them. Returns the moves made."""
    moves = split_moves(dataset, splits)
    move_within(Path(dataset), moves, progress)
    return moves


def move_within(dataset: Path, moves: Moves, progress: Progress = SILENT) -> None:
    """Move takes, and remove the folders that this empties, which would pass for splits."""
    move_takes(moves, progress)
    emptied = {folder for take in moves for folder in take.relative_to(dataset).parents[:-1]}
    for folder in sorted(emptied, reverse=True):
        with suppress(OSError):
            (dataset / folder).rmdir()


def _check_inside(take: Path, dataset: Path) -> None:
    if not take.is_relative_to(dataset) or ".." in take.relative_to(dataset).parts:
        raise InputError(f"{take} is not in the dataset {dataset}.")
