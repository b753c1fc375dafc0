"""`evstudio set`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import spread_parameters
from evstudio.app.terminal import print_rows, progress_bar
from evstudio.recordings.reading import Reading


@spread_parameters
def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings.")],
    reading: Reading,
    reset: Annotated[bool, typer.Option("--reset", help="First forget what was set.")] = False,
) -> None:
    """Remember how recordings are to be read: their size, colour, orientation and so on."""
    from evstudio.recordings.opening import remember

    forgotten = dict.fromkeys(Reading.model_fields) if reset else {}
    for file in files:
        with progress_bar(f"Checking {file.name}") as progress:
            stated = remember(file, progress, **forgotten | reading.stated()).stated()
        print_rows({str(file): ", ".join(f"{k} = {v}" for k, v in stated.items()) or "as stored"})
