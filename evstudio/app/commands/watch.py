"""`evstudio watch`."""

from dataclasses import asdict
from typing import Annotated

import typer

from evstudio.app.model_commands import ModelFile
from evstudio.app.options import Json
from evstudio.app.terminal import print_json


def command(
    model: ModelFile,
    camera: Annotated[
        str, typer.Option(metavar="SPEC", help="Such as a serial number, virtual or replay:FILE.")
    ],
    seconds: Annotated[
        float | None, typer.Option(min=0, help="For so long. Without it, until Ctrl-C.")
    ] = None,
    json: Json = False,
) -> None:
    """Run a model on a camera, and say each second what it finds and how late."""
    from evstudio.analysis.classification import load_model
    from evstudio.devices import watch

    trained, reports = load_model(model), []
    try:
        for status, view_step in watch(trained, camera, seconds):
            if json:
                reports.append(asdict(status) | {"view_step": view_step})
            else:
                facts = status.facts(view_step)
                print(" · ".join(f"{name}: {fact}" for name, fact in facts.items()), flush=True)
    except KeyboardInterrupt:
        pass
    if json:
        print_json({"seconds": reports})
