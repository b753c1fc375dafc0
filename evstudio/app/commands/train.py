"""`evstudio train`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.classification.recipe import Recipe
from evstudio.app.options import Json, Overwrite, spread_parameters
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.safe_files import check_output


@spread_parameters
def command(
    context: typer.Context,
    dataset: Annotated[Path, typer.Argument(help="A labelled recording, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    options: Recipe,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Settings, which options override.")
    ] = None,
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a per-event classifier on the ranges that are marked complete."""
    from evstudio.analysis.classification import train
    from evstudio.recordings.dataset import training_files
    from evstudio.recordings.label_file import read_labels
    from evstudio.recordings.opening import open_recording

    if recipe:
        given = {name: value for name, value in options if _given(context, name)}
        options = Recipe.read(recipe).changed(**given)
    check_output(out, overwrite)
    files = training_files(dataset)
    if out.resolve() in {path.resolve() for file in files for path in (file, Labels.beside(file))}:
        raise InputError(f"{out} is part of the dataset: choose another name for the model.")

    with ExitStack() as stack:
        examples, skipped = [], []
        for file in files:
            try:
                recording = stack.enter_context(open_recording(file))
            except InputError as error:
                if len(files) == 1 or Labels.beside(file).exists():
                    raise
                skipped.append(f"Skipped an unlabelled file: {error}")
                continue
            labels = read_labels(recording)
            examples.append((recording, labels))
            if not labels.complete:
                recording.close()
                reason = "no range is marked complete" if labels.tracks else "it has no labels"
                skipped.append(f"Skipped {file}: {reason}.")
        with progress_bar("Training") as progress:
            model = train(examples, options, progress)
        model.save(out, overwrite)
        for warning in (*skipped, *(text for used, _ in examples for text in used.warnings)):
            warn(warning)

    scores = model.training_scores
    used_files = [str(used.path) for used, labels in examples if labels.complete]
    if json:
        print_json(
            {
                "model": str(out),
                "recordings": used_files,
                "simulated": model.simulated,
                "classes": model.classes,
                "recipe": model.recipe.model_dump(),
                "training_scores": scores.to_json(),
            }
        )
        return
    print_rows(
        {
            "Model": out,
            "Recordings": f"{len(used_files)}{' (simulated data)' if model.simulated else ''}",
            "Events": f"{scores.events:,}",
            "Classes": ", ".join(f"{n} = {name}" for n, name in enumerate(model.classes, 1)),
            "Time constant": f"{model.recipe.tau_us:,} µs",
            "Cell size": f"{model.recipe.cell_px} px",
            "Scores on the training data": f"informedness {scores.informedness:.3f}, "
            f"sensitivity {scores.sensitivity:.3f}, specificity {scores.specificity:.3f}, "
            f"accuracy {scores.accuracy:.3f}",
        }
    )


def _given(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name != "DEFAULT"
