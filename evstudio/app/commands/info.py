"""`evstudio info`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json, spread_parameters
from evstudio.app.terminal import opened, print_json, print_rows, progress_bar
from evstudio.jobs.errors import InputError
from evstudio.recordings.reading import Reading


@spread_parameters
def command(
    file: Annotated[Path, typer.Argument(help="A recording.")], reading: Reading, json: Json = False
) -> None:
    """Say what a recording holds. It is read through, so damaged events are noticed."""
    from evstudio.recordings.summary import summarise

    if file.is_dir():
        raise InputError(f"{file} is a folder. `evstudio labels table {file}` lists what it holds.")
    with opened(file, reading) as recording, progress_bar("Reading") as progress:
        summary = summarise(recording, progress)
    if json:
        print_json(asdict(summary))
    else:
        print_rows(summary.rows())
