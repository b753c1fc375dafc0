"""`evstudio adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.networks.adaptation.settings import MethodName
from evstudio.app.model_commands import save_trained, warn_of, warn_of_idle
from evstudio.app.options import Json, Overwrite, SetFields, assignments
from evstudio.app.outputs import check_plot, check_result
from evstudio.app.terminal import print_columns, print_json, print_rows, progress_bar
from evstudio.jobs.errors import InputError


def command(
    source: Annotated[Path, typer.Argument(help="Labelled recordings, usually simulated.")],
    target: Annotated[
        Path, typer.Argument(help="Recordings to adapt to. Only a test folder's labels are read.")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The adapted model's file to write.")],
    method: Annotated[MethodName | None, typer.Option(help="By default the recipe's.")] = None,
    recipe: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="A network among `evstudio recipes`, or a file."),
    ] = "da4event",
    changes: SetFields = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.svg", help="Draw both networks' features.")
    ] = None,
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Adapt a network to unlabelled recordings, and compare it with one that is not."""
    from evstudio.analysis.characterization.figure_files import save_figure
    from evstudio.analysis.classification.recipe_files import read_recipe, with_fields
    from evstudio.analysis.classification.training import Training
    from evstudio.analysis.networks.adaptation.comparison import TITLES, compare
    from evstudio.analysis.networks.recipe import NetworkRecipe

    fields = assignments(changes)
    chosen = with_fields(read_recipe(recipe), fields)
    if not isinstance(chosen, NetworkRecipe):
        raise InputError(f"Only a network can adapt, and {recipe} is not one. Try da4event.")
    chosen = chosen.changed(adaptation=method or chosen.adaptation)
    inputs = source, target, Path(recipe)
    check_result(out, overwrite, *inputs)
    if plot:
        check_plot(plot, overwrite, *inputs)
        if plot.resolve() == out.resolve():
            raise InputError("The model and the plot need two different names.")

    with progress_bar("Adapting") as progress:
        comparison = compare(source, target, chosen, Training(progress), Path(recipe).stem)
    run, model = comparison.adapted
    save_trained(model, run, out, overwrite)
    if plot:
        save_figure(comparison.figure, plot, overwrite=overwrite)
    warn_of(comparison.notes)
    warn_of_idle(chosen, fields)
    if json:
        print_json({"model": str(out), **comparison.to_json()})
        return
    print_rows(
        {
            "Model": str(out),
            "Method": f"{chosen.adaptation}, with a weight of {chosen.weight_in_use:g}",
            "Source": f"{source}{' (simulated)' if model.sensor.simulated else ''}",
            "Test": comparison.test or "none",
        }
    )
    print()
    print_columns([("", *TITLES), *comparison.rows()], names=1)
