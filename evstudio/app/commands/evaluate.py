"""`evstudio evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.model_commands import (
    Dataset,
    ModelFile,
    print_classes,
    print_scores,
    warn_if_simulated,
    warn_of,
)
from evstudio.app.options import Json, Overwrite
from evstudio.app.outputs import check_plot
from evstudio.app.terminal import print_columns, print_json, progress_bar, warn

Latency = Annotated[
    bool, typer.Option("--latency", help="Also score on only the start of each recording.")
]
PlotFile = Annotated[
    Path | None,
    typer.Option(metavar="OUT.svg", help="Save accuracy by latency as .svg, .png, .pdf or .csv."),
]


def command(
    model: ModelFile,
    dataset: Dataset,
    latency: Latency = False,
    plot: PlotFile = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Score a model on a dataset's test folder, or without one, on all that it has not seen."""
    from evstudio.analysis.characterization.figure_files import save_figure
    from evstudio.analysis.classification import evaluate, load_model, read_test
    from evstudio.analysis.classification.evaluation import as_text
    from evstudio.analysis.classification.latency import accuracy_by_latency

    if plot:
        check_plot(plot, overwrite, dataset, model)
    trained = load_model(model)
    with progress_bar("Scoring") as progress:
        examples, notes = read_test(dataset, trained, progress.part(0, 0.2))
        curve = None
        if latency or plot:
            curve = accuracy_by_latency(trained, examples, progress.part(0.2, 0.85))
        result = evaluate(trained, examples, progress.part(0.85 if curve else 0.2, 1))
    if curve and plot:
        save_figure(curve.figure, plot, result.simulated, overwrite)
    warn_of(notes)
    if unknown := [name for name in examples.classes if name not in trained.classes]:
        warn(f"{model.name} lacks these classes, which count as missed: {', '.join(unknown)}.")
    if result.seen:
        warn(f"{model.name} was trained on this data. New data will score lower.")
    warn_if_simulated(trained, model, result.simulated)

    if json:
        by_latency = {"latency": curve.to_json()} if curve else {}
        print_json({**result.to_json(), **by_latency, "notes": notes})
        return
    amount = f"{result.recordings:,} recording{'s' * (result.recordings != 1)}"
    print_scores(result, f"On {amount}{' of the training data' * result.seen}")
    print_classes(result)
    if curve:
        points = zip(curve.latencies_ms, curve.accuracies, strict=True)
        rows = [(f"{ms:,.10g}", as_text(accuracy)) for ms, accuracy in points]
        print()
        print_columns([("Latency (ms)", "Accuracy"), *rows], names=0)
