"""`evstudio convert`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Overwrite, Start, Stop
from evstudio.app.terminal import progress_bar, warn
from evstudio.recordings.formats.table import WRITABLE


def command(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A recording.")],
    out: Annotated[Path, typer.Argument(help=f"The new file: {', '.join(WRITABLE)}.")],
    overwrite: Overwrite = False,
    start: Start = None,
    stop: Stop = None,
) -> None:
    """Copy a recording, or a stretch of it, into the format of OUT's extension."""
    from evstudio.recordings.export import convert

    with progress_bar("Converting") as progress:
        converted = convert(source, out, start, stop, overwrite, progress)
    for warning in converted.warnings:
        warn(warning)
    print(f"Wrote {converted.events:,} events to {out}")
