"""`evstudio predict`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evstudio.analysis.asynchronous.layers import EngineName
from evstudio.app.model_commands import ModelFile, recordings_at, warn_if_simulated, warn_of
from evstudio.app.options import Json, Overwrite
from evstudio.app.outputs import check_result
from evstudio.app.terminal import opened, print_json, print_rows, progress_bar
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame

if TYPE_CHECKING:
    from evstudio.analysis.classification.model import BoxModel, EventModel, RecordingModel


def command(
    model: ModelFile,
    path: Annotated[
        Path, typer.Argument(help="A recording. A model of whole recordings takes a folder too.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="OUT.npy for one class number per event. OUT.csv for a detector's boxes, or for "
            "one class per file."
        ),
    ],
    engine: Annotated[
        EngineName | None,
        typer.Option(help="How a detector computes. Both give the same boxes. By default async."),
    ] = None,
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Classify each event of a recording (0 is background) or whole recordings, or find boxes."""
    from evstudio.analysis.classification import BoxModel, EventModel, RecordingModel, load_model

    check_result(out, overwrite, path, model)
    trained = load_model(model)
    if isinstance(trained, BoxModel):
        counts, simulated = _each_box(trained, path, out, overwrite, engine or "async")
        unit, names = "boxes", list(trained.classes)
    elif engine:
        raise InputError(f"--engine is for detectors, and {model.name} gives classes, not boxes.")
    elif isinstance(trained, EventModel):
        counts, simulated = _each_event(trained, path, out, overwrite)
        unit = "events"
        names = [f"{n}, {name}" for n, name in enumerate(("background", *trained.classes))]
    else:
        assert isinstance(trained, RecordingModel)
        counts, simulated = _each_recording(trained, path, out, overwrite)
        unit, names = "recordings", list(trained.classes)
    warn_if_simulated(trained, model, simulated)

    if json:
        print_json(
            {
                "classes": trained.classes,
                f"{unit}_per_class": counts,
                "simulated": simulated,
                "trained_on_simulated": trained.sensor.simulated,
            }
        )
        return
    rows = {f"Class {name}": f"{n:,} {unit}" for name, n in zip(names, counts, strict=True)}
    print_rows({"Data": f"{path}{' (simulated)' if simulated else ''}", **rows})


def _each_event(
    model: EventModel[Any], path: Path, out: Path, overwrite: bool
) -> tuple[list[int], bool]:
    """How many each class got, and whether the data is simulated."""
    from evstudio.analysis.classification.event_classes import write_event_classes

    if out.suffix.lower() != ".npy":
        raise InputError(f"{out.name} must end in .npy: this model gives a class to each event.")
    with opened(path) as recording, progress_bar("Classifying") as progress:
        chunks = (classes for _, classes in model.predict_chunks(recording, progress))
        counts = write_event_classes(out, chunks, len(model.classes), overwrite)
    return counts, recording.sensor.simulated


def _each_box(
    model: BoxModel[Any], path: Path, out: Path, overwrite: bool, engine: EngineName
) -> tuple[list[int], bool]:
    from evstudio.analysis.classification.box_table import write_boxes

    if out.suffix.lower() != ".csv":
        raise InputError(f"{out.name} must end in .csv: this model gives boxes.")
    with opened(path) as recording, progress_bar("Detecting") as progress:
        steps = model.predict_steps(recording, progress, engine)
        return write_boxes(out, steps, model.classes, overwrite), recording.sensor.simulated


def _each_recording(
    model: RecordingModel[Any], path: Path, out: Path, overwrite: bool
) -> tuple[list[int], bool]:
    from evstudio.analysis.classification.class_table import write_class_table
    from evstudio.recordings.opening import open_recording

    if out.suffix.lower() != ".csv":
        raise InputError(f"{out.name} must end in .csv: this model gives a class to each file.")
    files, notes = recordings_at(path)
    classes, simulated = {}, False
    with progress_bar("Classifying") as progress:
        for done, (name, file) in enumerate(files.items()):
            progress.report(done / len(files))
            with open_recording(file) as recording, blame(name):
                classes[name] = model.predict(recording) if recording.count else ""
            notes += recording.warnings if recording.count else [f"{name} holds no events."]
            simulated |= recording.sensor.simulated
    rows = [("file", "class"), *classes.items()]
    write_class_table(out, rows, (*classes, *classes.values()), overwrite)
    warn_of(notes)
    counts = Counter(classes.values())
    return [counts[name] for name in model.classes], simulated
