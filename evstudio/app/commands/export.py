"""`evstudio export`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.representations.settings import Tensors
from evstudio.app.options import Overwrite, Start, Stop, spread_parameters
from evstudio.app.terminal import opened, progress_bar
from evstudio.recordings.reading import Reading


@spread_parameters
def command(
    file: Annotated[Path, typer.Argument(help="The recording.")],
    tensors: Tensors,
    filters: Filters,
    reading: Reading,
    out: Annotated[Path, typer.Option(help="The file to write: .npy, .npz or .h5.")],
    start: Start = None,
    stop: Stop = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a recording as tensors: one representation for each time window."""
    from evstudio.analysis.representations import export_tensors

    with opened(file, reading) as recording, progress_bar("Exporting") as progress:
        exported = export_tensors(
            recording, out, tensors, start, stop, filters, overwrite, progress
        )
    windows, *each = exported.shape
    beside = f", and their times to {exported.notes}" if exported.notes else ""
    print(f"Wrote {windows:,} windows of {'×'.join(map(str, each))} to {out}{beside}")
