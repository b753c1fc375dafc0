"""`evstudio train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.analysis.classification.holdout import Holdout
from evstudio.app.model_commands import Dataset, print_scores, save_trained, warn_of, warn_of_idle
from evstudio.app.options import Json, Overwrite, SetFields, assignments, spread_parameters
from evstudio.app.outputs import check_result
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn

if TYPE_CHECKING:
    from evstudio.analysis.classification.cross_validation import CrossValidation
    from evstudio.analysis.classification.runs import Run


@spread_parameters
def command(
    dataset: Dataset,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    holdout: Holdout,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="One of `evstudio recipes`, or a file. By default the best for these labels.",
        ),
    ] = None,
    changes: SetFields = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, metavar="K", help="Also cross-validate on the training data."),
    ] = None,
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a detector, or a classifier of events or of whole recordings, and score it."""
    from evstudio.analysis.classification import cross_validate, read_dataset, read_recipe, run
    from evstudio.analysis.classification.recipe_files import with_fields
    from evstudio.analysis.classification.table import METHODS, best_recipe
    from evstudio.analysis.classification.training import Training

    fields = assignments(changes)
    chosen = with_fields(read_recipe(recipe), fields) if recipe is not None else None
    check_result(out, overwrite, dataset, *([Path(recipe)] if recipe else []))

    with progress_bar("Reading the dataset") as progress:
        task = METHODS[chosen.METHOD].task if chosen else None
        split = read_dataset(dataset, task, holdout, progress)
    chosen = chosen or with_fields(best_recipe(split.train.task), fields)
    with progress_bar("Training") as progress:
        training, last = Training(progress, note=warn), (folds or 0) / ((folds or 0) + 1)
        checked = folds and cross_validate(split.train, chosen, folds, training.part(0, last))
        record, model = run(split, chosen, training.part(last, 1), Path(recipe or "").stem)
    save_trained(model, record, out, overwrite)
    warn_of(split.notes)
    warn_of_idle(chosen, fields)
    if record.not_kept:
        warn(record.not_kept)

    is_tested = bool(split.test) and record.test == split.how
    if split.test and not is_tested:
        warn(f"Scored on {record.test}")

    files = list(dict.fromkeys(str(example.path) for example in split.train))
    if json:
        print_json(
            {
                "model": str(out),
                "run": None if record.not_kept else record.id,
                "task": split.train.task,
                "recordings": files,
                "simulated": model.sensor.simulated,
                "classes": model.classes,
                "recipe": record.recipe,
                "test": split.how if is_tested else None,
                "test_scores" if is_tested else "training_scores": record.evaluation.to_json(),
                "cross_validation": checked.to_json() if checked else None,
                "notes": split.notes,
            }
        )
        return
    decided = (name for name, value in chosen if value is None and name in record.recipe)
    rows = {
        "Model": str(out),
        "Recipe": record.name,
        "From the data": ", ".join(f"{name} = {record.recipe[name]}" for name in decided),
        "Recordings": f"{len(files):,}{' (simulated)' if model.sensor.simulated else ''}",
        "Classes": ", ".join(model.classes),
        "Cross-validated": _summary(checked) if checked else "",
    }
    print_rows({name: text for name, text in rows.items() if text})
    _print_result(record, is_tested)


def _summary(checked: CrossValidation) -> str:
    from evstudio.analysis.classification.evaluation import as_text

    name = checked.headline
    mean, deviation = as_text(checked.mean(name)), as_text(checked.deviation(name))
    return f"{name} {mean} ± {deviation} over {len(checked.folds)} folds"


def _print_result(record: Run, is_tested: bool) -> None:
    print()
    print_scores(record.evaluation, f"On {record.test}")
    if not is_tested:
        print("\nNew data will score lower. To hold some out, use --test-on or --folds.")
