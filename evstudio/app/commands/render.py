"""`evstudio render`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis import palette
from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.pictures.display import Display
from evstudio.app.options import Overwrite, RegionOption, spread_parameters
from evstudio.app.terminal import warn
from evstudio.jobs.errors import InputError


@spread_parameters
def command(
    file: Annotated[Path, typer.Argument(help="The recording.")],
    display: Display,
    out: Annotated[Path, typer.Option(help="The PNG file to write.")],
    at: Annotated[
        int | None,
        typer.Option(help="The moment, in µs on the file's clock.", show_default="the middle"),
    ] = None,
    region: RegionOption = None,
    scale: Annotated[int, typer.Option(min=1, max=16, help="Dots per pixel, each way.")] = 2,
    light: Annotated[bool, typer.Option("--light", help="Draw on a white ground.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Draw one moment of a recording, as the 2D view does."""
    from evstudio.analysis.pictures import draw
    from evstudio.analysis.selection import Selection
    from evstudio.recordings.opening import open_recording

    with open_recording(file) as recording:
        first, last = recording.t_first, recording.t_last
        t = (first + last) // 2 if at is None else at
        if not first <= t <= last:
            raise InputError(
                f"--at {t} lies outside {file.name}, which spans {first} to {last} µs."
            )
        colours = palette.LIGHT if light else palette.DARK
        draw(Selection(recording, Filters(region=region)), t, display, colours).save(
            out, scale, overwrite
        )
        for message in recording.warnings:
            warn(message)
