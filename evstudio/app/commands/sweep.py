"""`evstudio sweep`."""

from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.analysis.classification.holdout import Holdout
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.recipe_files import read_recipe, with_fields
from evstudio.analysis.classification.sweeps.plan import (
    MAX_FOLDS,
    Sweep,
    parse_values,
    presets,
    read_sweep,
)
from evstudio.analysis.classification.table import METHODS, best_recipe
from evstudio.app.options import Json, Scheduler, SetFields, assignments, spread_parameters
from evstudio.app.terminal import print_json, print_table, progress_bar, warn
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame

if TYPE_CHECKING:
    from evstudio.analysis.classification.sweeps.result import SweepResult

PRESETS = f"A sweep file, or one of: {', '.join(presets())}."
VARY = "A field's values, as neurons=8,16,32 or downsampling=1..28. Repeat it to cross fields."
FOLDS = "Cross-validate in so many folds. By default, one fifth is held out once."


@spread_parameters
def command(
    dataset: Annotated[Path, typer.Argument(help="A labelled recording, or a folder of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or a sweep's to resume.")],
    holdout: Holdout,
    preset: Annotated[str | None, typer.Option(metavar="NAME|FILE", help=PRESETS)] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The recipe to start from.")
    ] = None,
    fields: SetFields = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="FIELD=A,B,…", help=VARY)] = None,
    folds: Annotated[int | None, typer.Option(min=1, max=MAX_FOLDS, help=FOLDS)] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Score every combination of some recipe fields. The test split plays no part."""
    if not preset and not vary:
        raise InputError(f"Give --vary FIELD=A,B,… or a --preset: {', '.join(presets())}.")
    if dataset.is_dir() and out.resolve().is_relative_to(dataset.resolve()):
        raise InputError(f"{out} is in the dataset: choose a folder outside it.")
    chosen = read_recipe(recipe) if recipe else None
    start = read_sweep(preset, chosen) if preset else chosen
    plan = start and _plan(start, assignments(fields), assignments(vary), folds)

    from evstudio.analysis.classification.splits import read_training
    from evstudio.analysis.classification.sweeps.running import sweep

    with progress_bar("Reading the dataset") as progress:
        task = METHODS[plan.recipe.METHOD].task if plan else None
        split = read_training(dataset, task, holdout, progress)
    usual = best_recipe(split.train.task)
    plan = plan or _plan(usual, assignments(fields), assignments(vary), folds)
    with progress_bar("Sweeping") as progress:
        result = sweep(split.train, plan, out, scheduler, progress)
    for warning in (*split.notes, *result.problems):
        warn(warning)
    if json:
        print_json({"out": str(out), **result.to_json()})
    else:
        _print(result, out)


def _plan(
    start: Sweep | Recipe, fields: dict[str, str], vary: dict[str, str], folds: int | None
) -> Sweep:
    """A field that is set is no longer varied by the preset."""
    if both := [name for name in vary if name in fields]:
        raise InputError(f"{both[0]} is both set and varied.")
    plan = start if isinstance(start, Sweep) else Sweep(start, {})
    varied = {name: values for name, values in plan.vary.items() if name not in fields}
    for name, text in vary.items():
        with blame(name):
            varied[name] = parse_values(text)
    plan = Sweep(with_fields(plan.recipe, fields), varied, folds or plan.folds)
    plan.recipes()
    return plan


def _print(result: SweepResult, out: Path) -> None:
    """The columns that fit a terminal. The table's file has them all."""
    from evstudio.analysis.classification.sweeps.folder import BEST, PLOTS, TABLE

    table = result.table
    shown = [not name.startswith("volume_") and name != "problem" for name in table.headers]
    rows = [list(compress(row, shown)) for row in (table.headers, *table.texts)]
    print_table(rows, list(compress(table.numeric, shown)))
    print(f"\n{result.figure.caption}{' The data is simulated.' if result.simulated else ''}")
    if result.resumed:
        print(f"{result.resumed:,} of {result.total:,} points were kept from before.")
    print(f"Best: {result.named(result.best_place)}")
    print(f"Wrote {TABLE}, {BEST} and {PLOTS[0]} to {out}")
