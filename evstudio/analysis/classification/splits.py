"""A dataset's examples, parted into those that train and those that test."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evstudio.analysis.classification import parting
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.gathering import Gathering
from evstudio.analysis.classification.holdout import Holdout
from evstudio.analysis.classification.model import Model
from evstudio.analysis.classification.recipe import Task
from evstudio.analysis.classification.table import METHODS
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings import dataset

MIN_RECORDINGS = 5
"""With fewer, none is held out unless that is asked for."""
MAX_FOLDS = 100
TRAINING_DATA = "the training data"


@dataclass(frozen=True)
class Split:
    """`how` says in a few words what the test is. `notes` name the files that were left out."""

    train: Examples
    test: Examples | None
    how: str
    notes: Sequence[str] = ()
    source: Path | None = None

    @property
    def data(self) -> Path:
        """The file or folder that it was read from, or else the one that holds its examples."""
        return self.source or Path(os.path.commonpath([e.path.absolute() for e in self.train]))


def read_dataset(
    path: Path | str,
    task: Task | None = None,
    holdout: Holdout = Holdout(),
    progress: Progress = SILENT,
) -> Split:
    """A labelled recording, or a folder of them. Without a task, the labels decide."""
    path = Path(path).absolute()
    files = _files(path, progress)
    tested = files["test"] if holdout.test_on is None else []
    share = len(files["train"]) / max(len(files["train"]) + len(tested), 1)
    split = _training_side(path, files, task, holdout, progress.part(0, share))
    if not tested:
        return split
    found = Gathering(tested, path, split.train.task, progress.part(share, 1))
    found.leave_out(split.train)
    notes = [*split.notes, *found.notes]
    test = [each for each in found.examples if each.spans]
    if not test:
        notes.append("Nothing in the test folder can be scored.")
    return replace(_split(split.train.items, test, "the test folder", notes), source=path)


def read_training(
    path: Path | str,
    task: Task | None = None,
    holdout: Holdout = Holdout(),
    progress: Progress = SILENT,
) -> Split:
    """What `read_dataset` trains on, with no test. No file in the test folder is opened."""
    path = Path(path).absolute()
    split = _training_side(path, _files(path, progress), task, holdout, progress)
    return replace(split, test=None, how=TRAINING_DATA)


def read_test(
    path: Path | str, model: Model[Any], progress: Progress = SILENT
) -> tuple[Examples, list[str]]:
    """What to score a model on, and notes: the test folder, or with none, everything.

    What the model learnt from is left out, unless that is all.
    """
    path = Path(path).absolute()
    files = _files(path, progress)
    task = METHODS[model.recipe.METHOD].task
    found = Gathering(files["test"] or files["train"], path, task, progress)
    items = [each for each in found.examples if each.spans] or _examples(found, path).items
    unseen = parting.apart_from(items, model.seen, Holdout().gap_us)
    if unseen and unseen != list(items):
        found.notes.append("Left out what the model was trained on.")
    return _to_test(unseen or items), found.notes


def held_out(examples: Examples, holdout: Holdout) -> Split:
    items, recordings = examples.items, _recordings(examples.items)
    if holdout.test_on == "time":
        return _by_time(examples, 1 - holdout.test_share, 1, holdout.gap_us)
    if holdout.test_on == "recordings" or (not holdout.test_on and recordings >= MIN_RECORDINGS):
        train, test = parting.share_of_recordings(items, holdout.test_share)
        if test:
            return _by_recording(train, test)
        if holdout.test_on:
            raise InputError(
                f"No recording can be held out of {examples.name}, as each class must stay in "
                "training. Label more recordings, or test on time."
            )
    return Split(examples, None, TRAINING_DATA)


def for_tuning(train: Examples, folds: int = 1) -> list[Split]:
    """The training data parted again, by recording or else by time. Each split has a test."""
    if not 1 <= folds <= MAX_FOLDS:
        raise InputError(f"The number of folds must be from 1 to {MAX_FOLDS}.")
    usual = Holdout()
    if folds == 1:
        parts = [parting.share_of_recordings(train.items, usual.test_share)]
    else:
        parts = [parting.fold_of_recordings(train.items, fold, folds) for fold in range(folds)]
    if all(test for _, test in parts):
        return [_by_recording(*each) for each in parts]
    if train.task == "recording" and _recordings(train.items) > 1:
        raise InputError(f"There are too few recordings of each class for {max(folds, 2)} folds.")
    if folds == 1:
        return [_by_time(train, 1 - usual.test_share, 1, usual.gap_us)]
    return [_by_time(train, k / folds, (k + 1) / folds, usual.gap_us) for k in range(folds)]


def _files(path: Path, progress: Progress) -> dict[dataset.Split | None, list[Path]]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return {"train": [path], "test": [], None: []}
    return dataset.files_by_split(path, progress)


def _training_side(
    path: Path,
    files: dict[dataset.Split | None, list[Path]],
    task: Task | None,
    holdout: Holdout,
    progress: Progress,
) -> Split:
    if not files["train"]:
        raise InputError(f"{path} holds no recordings to train on.")
    found = Gathering(files["train"], path, task, progress)
    examples = _examples(found, path)
    if examples.task == "recording" and len(examples.classes) < 2:
        raise InputError(
            f'All recordings in {path.name} are of the class "{examples.classes[0]}": a '
            "classifier needs two. Give each class a folder, or label tracks."
        )
    has_folders = path.is_dir() and (
        files["test"]
        or dataset.split_folder(path, "train").is_dir()
        or path.resolve().name.lower() == "train"
    )
    if has_folders and holdout.test_on is None:
        holdout = holdout.changed(test_on="nothing")
    split = held_out(examples, holdout)
    loose = [f"Skipped {file.relative_to(path)}: it is in no split." for file in files[None]]
    return replace(split, notes=[*found.notes, *loose, *split.notes], source=path)


def _examples(found: Gathering, path: Path) -> Examples:
    if found.examples:
        return Examples.of(found.examples)
    if found.task == "event":
        raise InputError(
            f"No object is labelled in {path.name}: draw a track in the Label workspace. For "
            "class folders, choose a recipe for whole recordings."
        )
    raise InputError(
        f"No recording in {path.name} has a class: put each in a folder named after its class, "
        "or give it one in the Label workspace."
    )


def _recordings(items: Sequence[Example]) -> int:
    return len({each.fingerprint for each in items})


def _by_recording(train: Sequence[Example], test: Sequence[Example]) -> Split:
    total = _recordings(train) + _recordings(test)
    return _split(train, test, f"{_recordings(test):,} of {total:,} recordings, held out")


def _by_time(examples: Examples, begin: float, end: float, gap_us: int) -> Split:
    train, test = parting.stretch_of_time(examples.items, begin, end, gap_us)
    if not train or not test:
        raise InputError(
            f"Too little time is labelled in {examples.name} for training, a gap of "
            f"{gap_us / 1000:g} ms and a test."
        )
    part = f"the last {1 - begin:.0%}" if end == 1 else f"{begin:.0%} to {end:.0%}"
    return _split(train, test, f"{part} of the time, held out")


def _split(
    train: Sequence[Example], test: Sequence[Example], how: str, notes: Sequence[str] = ()
) -> Split:
    if not test:
        return Split(Examples.of(train), None, TRAINING_DATA, notes)
    learning, tested = Examples.of(_sized(train, test)), _to_test(test)
    unknown = [
        f'The class "{name}" is only in the test, where it counts as missed.'
        for name in tested.classes
        if name not in learning.classes
    ]
    return Split(learning, tested, how, [*notes, *unknown])


def _sized(train: Sequence[Example], test: Sequence[Example]) -> Sequence[Example]:
    """Sizes that were inferred from events grow to the whole dataset's."""
    own, whole = Examples(tuple(train), ()).sensor, Examples((*train, *test), ()).sensor
    if not own.inferred or own.shape == whole.shape:
        return train
    return [
        replace(each, sensor=replace(each.sensor, width=whole.width, height=whole.height))
        for each in train
    ]


def _to_test(items: Sequence[Example]) -> Examples:
    """Unlike training data, a test may be nothing but background."""
    if items[0].class_name is not None or any(e.labels.tracks or e.labels.periods for e in items):
        return Examples.of(items)
    return Examples(tuple(items), ())
