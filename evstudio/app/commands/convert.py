"""`evstudio convert`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.filters.settings import Filters
from evstudio.app.options import Crop, Overwrite, Start, Stop, spread_parameters
from evstudio.app.terminal import opened, progress_bar, warn
from evstudio.recordings.formats.table import WRITABLE
from evstudio.recordings.reading import Reading


@spread_parameters
def command(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A recording.")],
    out: Annotated[Path, typer.Argument(help=f"The new file: {', '.join(WRITABLE)}.")],
    filters: Filters,
    reading: Reading,
    overwrite: Overwrite = False,
    start: Start = None,
    stop: Stop = None,
    crop: Crop = None,
) -> None:
    """Copy a recording, or a stretch of it, into the format of OUT's extension."""
    from evstudio.recordings.export import convert

    with opened(source, reading) as recording, progress_bar("Converting") as progress:
        converted = convert(
            recording, out, start, stop, overwrite, progress, crop=crop, filters=filters
        )
    for warning in converted.warnings:
        if warning not in recording.warnings:
            warn(warning)
    print(f"Wrote {converted.events:,} events to {out}")
