"""`evstudio predict`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from evstudio.app.options import Json, Overwrite
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.safe_files import check_output, whole_file


def command(
    model: Annotated[Path, typer.Argument(help="A model from `evstudio train`.")],
    path: Annotated[Path, typer.Argument(help="A recording.")],
    out: Annotated[Path, typer.Option(metavar="OUT.npy", help="One class number per event.")],
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Classify each event of a recording. Class 0 is background."""
    from evstudio.analysis.classification import Model
    from evstudio.recordings.formats.npy import write_header
    from evstudio.recordings.opening import open_recording

    if out.suffix.lower() != ".npy":
        raise InputError(f"{out.name} must end in .npy: the classes are saved as a NumPy array.")
    if out.exists() and (out.samefile(path) or out.samefile(model)):
        raise InputError(f"{out} is an input: choose another name for the classes.")
    check_output(out, overwrite)
    trained = Model.load(model)
    counts = np.zeros(len(trained.classes) + 1, np.int64)
    with (
        open_recording(path) as recording,
        progress_bar("Classifying") as progress,
        whole_file(out, overwrite) as draft,
        draft.open("wb") as file,
    ):
        write_header(file, np.dtype(np.uint8), 0)
        for classes in trained.predict_chunks(recording, progress):
            file.write(classes.data)
            counts += np.bincount(classes, minlength=len(counts))
        file.seek(0)  # The count comes last, as damage shows only while the file is read.
        write_header(file, np.dtype(np.uint8), int(counts.sum()))
    for warning in recording.warnings:
        warn(warning)
    if trained.simulated and not recording.sensor.simulated:
        warn(f"{model.name} was trained on simulated data, and may not suit a real camera.")

    if json:
        print_json(
            {
                "classes": trained.classes,
                "events_per_class": counts.tolist(),
                "simulated": recording.sensor.simulated,
                "trained_on_simulated": trained.simulated,
            }
        )
        return
    rows = {"Recording": path.name + (" (simulated)" if recording.sensor.simulated else "")}
    for number, name in enumerate(("background", *trained.classes)):
        rows[f"Class {number}, {name}"] = f"{counts[number]:,} events"
    print_rows(rows)
