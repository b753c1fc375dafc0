"""What the commands around a trained model share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evstudio.app.terminal import print_columns, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.dataset import find_recordings, holds_events

if TYPE_CHECKING:
    from evstudio.analysis.classification.evaluation import Evaluation
    from evstudio.analysis.classification.model import Model, ObjectModel
    from evstudio.analysis.classification.recipe import Recipe
    from evstudio.analysis.classification.runs import Run

ModelFile = Annotated[Path, typer.Argument(help="A model from `evstudio train`.")]
Dataset = Annotated[Path, typer.Argument(help="A labelled recording, or a folder of them.")]

MAX_WARNINGS = 20
MAX_CONFUSION_CLASSES = 20


def load_object_model(path: Path) -> ObjectModel[Any]:
    from evstudio.analysis.classification import ObjectModel, load_model

    model = load_model(path)
    if not isinstance(model, ObjectModel):
        raise InputError(
            f"{path.name} gives one class to a whole recording, and cannot find objects. Train on "
            "labelled tracks for that."
        )
    return model


def save_trained(model: Model[Any], run: Run, out: Path, overwrite: bool) -> None:
    try:
        model.save(out, overwrite)
    except OSError:
        if not run.not_kept:
            warn(f"The model is still among the runs: {run.model_path}")
        raise


def recordings_at(path: Path) -> tuple[dict[str, Path], list[str]]:
    """A file, or the recordings below a folder, by their paths from it. Then what was skipped."""
    if not path.is_dir():
        return {path.name: path}, []
    files = {file.relative_to(path).as_posix(): file for file in find_recordings(path)}
    usable = {name: file for name, file in files.items() if holds_events(file)}
    if not usable:
        raise InputError(f"{path} holds no recordings.")
    others = (name for name in files if name not in usable)
    return usable, [f"Skipped {name}: it cannot be read as a recording." for name in others]


def warn_of(notes: Sequence[str]) -> None:
    for note in notes[:MAX_WARNINGS]:
        warn(note)
    if len(notes) > MAX_WARNINGS:
        warn(f"There are {len(notes) - MAX_WARNINGS:,} more warnings.")


def warn_of_idle(recipe: Recipe, typed: Iterable[str]) -> None:
    if idle := sorted(recipe.unused() & set(typed)):
        warn(f"With these settings, it does nothing to set {', '.join(idle)}.")


def warn_if_simulated(model: Model[Any], path: Path, data_is_simulated: bool) -> None:
    if model.sensor.simulated and not data_is_simulated:
        warn(f"{path.name} was trained on simulated data, and may not suit a real camera.")


def print_scores(evaluation: Evaluation, title: str) -> None:
    simulated = " (simulated data)" if evaluation.simulated else ""
    rows = [(title + simulated, "Score", "Chance"), *evaluation.rows()]
    print_columns([row if evaluation.has_chance else row[:2] for row in rows], names=1)
    if evaluation.rules:
        print(f"\n{evaluation.rules}")


def print_classes(evaluation: Evaluation) -> None:
    """Each class's scores, and the confusion if it fits on a screen."""
    from evstudio.analysis.classification.evaluation import as_text, in_words

    per_class, classes = evaluation.per_class, evaluation.classes
    header = "Class", *map(in_words, per_class[classes[-1]])
    rows = [(name, *map(as_text, scores.values())) for name, scores in per_class.items()]
    print()
    print_columns([header, *rows], names=1)
    if len(classes) <= MAX_CONFUSION_CLASSES:
        counts = zip(classes, evaluation.confusion, strict=True)
        rows = [(name, *(f"{count:,}" for count in row)) for name, row in counts]
        print()
        print_columns([("True class, taken for", *classes), *rows], names=1)
