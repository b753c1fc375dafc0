"""`evstudio info`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn


def command(file: Annotated[Path, typer.Argument(help="A recording.")], json: Json = False) -> None:
    """Say what a recording holds. It is read through, so damaged events are noticed."""
    from evstudio.recordings.opening import open_recording
    from evstudio.recordings.summary import summarise

    with open_recording(file) as recording, progress_bar("Reading") as progress:
        summary = summarise(recording, progress)
    for warning in recording.warnings:
        warn(warning)
    if json:
        print_json(asdict(summary))
    else:
        print_rows(summary.rows())
