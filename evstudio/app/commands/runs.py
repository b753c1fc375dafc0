"""`evstudio runs`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json, Overwrite
from evstudio.app.terminal import print_columns, print_json

_HELP = "A run's id, or the end of it."
_SHORT_ID = 6

command = typer.Typer()


@command.callback(invoke_without_command=True)
def table(context: typer.Context, json: Json = False) -> None:
    """Compare the trainings that were run, the newest first."""
    if context.invoked_subcommand:
        return
    from evstudio.analysis.classification.runs import compared, list_runs

    runs = list_runs()
    if json:
        facts = [run.model_dump(mode="json", exclude={"not_kept"}) for run in runs]
        for fact, run in zip(facts, runs, strict=True):
            fact.update(evaluation=run.evaluation.to_json(), model=str(run.model_path))
        print_json({"runs": facts})
    elif runs:
        headers, rows = compared(runs)
        named = [[run.id[-_SHORT_ID:], *row] for run, row in zip(runs, rows, strict=True)]
        print_columns([["Run", *headers], *named], names=5)
    else:
        print("There are no runs yet. `evstudio train` keeps each of its own.")


@command.command()
def model(
    run: Annotated[str, typer.Argument(help=_HELP)],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Save a run's model."""
    from evstudio.analysis.classification import load_model
    from evstudio.analysis.classification.runs import find_run

    load_model(find_run(run).model_path).save(out, overwrite)
    print(f"Wrote {out}")


@command.command()
def delete(runs: Annotated[list[str], typer.Argument(metavar="RUN…", help=_HELP)]) -> None:
    """Delete runs with their models. Models that were saved elsewhere stay."""
    from evstudio.analysis.classification.runs import find_run

    for run in [find_run(name) for name in runs]:
        run.delete()
        print(f"Deleted {run.id}")
