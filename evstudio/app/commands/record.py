"""`evstudio record`."""

import signal
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn
from evstudio.devices.single_take import record
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled


def command(
    camera: Annotated[str, typer.Option(metavar="SPEC", help="virtual, or replay:FILE.")],
    out: Annotated[Path, typer.Option(help="The take: a new .aedat4 file.")],
    seconds: Annotated[
        float | None, typer.Option(help="The take's length. Without it, until Ctrl-C.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Record a take from a camera. Ctrl-C ends it early, and keeps it."""
    with progress_bar("Recording") as progress:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: progress.cancel())
        try:
            take = record(camera, seconds, out, progress)
        except Cancelled:
            raise InputError("Stopped before the camera was open: nothing was recorded.") from None
    for warning in take.warnings:
        warn(warning)
    if take.note:
        warn(f"{take.note} The take is {take.seconds:.3f} s long.")
    if as_json:
        print_json(asdict(take) | {"path": str(take.path)})
    else:
        print_rows(
            {
                "Take": take.path,
                "Length": f"{take.seconds:.3f} s",
                "Events": f"{take.events:,}",
                "Size": f"{take.bytes / 1e6:.1f} MB",
            }
        )
