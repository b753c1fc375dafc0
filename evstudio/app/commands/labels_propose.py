"""`evstudio labels propose`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.label_commands import (
    File,
    named_class,
    save,
    span_in,
    track_facts,
    track_in_words,
)
from evstudio.app.model_commands import load_object_model, warn_if_simulated
from evstudio.app.options import Json, Start, Stop
from evstudio.app.terminal import opened, print_json, print_rows, progress_bar
from evstudio.jobs.errors import InputError


def command(
    path: File,
    model: Annotated[
        Path | None, typer.Option(help="Propose what this model from `evstudio train` predicts.")
    ] = None,
    class_name: Annotated[
        str | None,
        typer.Option(
            "--class",
            parser=named_class,
            metavar="NAME",
            help="The circles' class: by default the first of the labels, or else 'circle'. "
            "With a model, only this one of its classes.",
        ),
    ] = None,
    start: Start = None,
    stop: Stop = None,
    json: Json = False,
) -> None:
    """Add tracks to accept or reject: of circular objects, or of a model's predictions."""
    from evstudio.analysis import tracking
    from evstudio.analysis.classification.objects import propose_objects
    from evstudio.recordings.label_file import LabelFile

    trained = load_object_model(model) if model else None
    if model and trained and class_name and class_name not in trained.classes:
        known = ", ".join(trained.classes)
        raise InputError(f'{model.name} has no class "{class_name}". It has: {known}.')
    with opened(path) as recording, progress_bar("Proposing") as progress:
        span_in(recording, start, stop)
        file = LabelFile(recording)
        before = file.read()
        if trained:
            tracks = propose_objects(trained, recording, start, stop, progress, before.drawn)
            tracks = [track for track in tracks if class_name in (None, track.class_name)]
        else:
            name = class_name or (*before.classes, "circle")[0]
            tracks = tracking.propose_circles(recording, start, stop, name, progress, before.drawn)
        before = file.read()  # Somebody may have gone on labelling meanwhile.
    after = before.with_proposals(tracks)
    if tracks:
        save(file, after)
    if model and trained:
        warn_if_simulated(trained, model, recording.sensor.simulated)

    added = after.proposals[len(before.proposals) :]
    if json:
        rows = list(map(track_facts, added))
        print_json(
            {"labels": str(file.path), "proposals": rows, "simulated": recording.sensor.simulated}
        )
    elif added:
        print_rows({f"Proposal {new.id}": track_in_words(new) for new in added})
        print(f"Added to {file.path}. Settle them in Label, or with `labels accept` and `reject`.")
    else:
        print(f"Found nothing new in {path.name}")
