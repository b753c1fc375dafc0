"""`evstudio record`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, ClassVar

import typer

from evstudio.app.attended import cancel_on_signals
from evstudio.app.options import Json, spread_parameters
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn
from evstudio.devices.presets import read_preset
from evstudio.devices.single_take import record
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.camera_settings import CameraSettings


class Camera(CameraSettings):
    """The settings that are one option each. Biases come from a preset instead."""

    biases: ClassVar[None] = None  # type: ignore[misc]


@spread_parameters
def command(
    camera: Annotated[
        str,
        typer.Option(
            metavar="SPEC",
            help="Such as virtual or replay:FILE. `evstudio doctor` lists those attached.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The take: a new .aedat4 file, or a folder.")],
    read_out: Camera,
    seconds: Annotated[
        float | None, typer.Option(help="The take's length. Without it, until Ctrl-C.")
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="The take's name in a folder, with {n}, {date}, {time} or {camera}."),
    ] = None,
    biases: Annotated[
        Path | None, typer.Option(metavar="PRESET", help="Biases: our JSON, or jAER's XML.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="A DAVIS's nominal contrast threshold, such as 0.2.")
    ] = None,
    lighting: Annotated[str, typer.Option(help="The lighting, for the meta file.")] = "",
    notes: Annotated[str, typer.Option(help="Anything else, for the meta file.")] = "",
    as_json: Json = False,
) -> None:
    """Record a take from a camera. Ctrl-C ends it early, and keeps it."""
    settings = CameraSettings(biases=read_preset(biases) if biases else {}, **dict(read_out))
    with progress_bar("Recording") as progress:
        cancel_on_signals(progress)
        try:
            take = record(
                camera,
                seconds,
                out,
                progress,
                settings=settings,
                threshold=threshold,
                lighting=lighting,
                notes=notes,
                pattern=pattern,
            )
        except Cancelled:
            raise InputError("Stopped before the camera was open: nothing was recorded.") from None
    for warning in take.warnings:
        warn(warning)
    if take.gaps:
        lost = sum(gap.events or 0 for gap in take.gaps)
        warn(f"Gaps in the take: {len(take.gaps)}. Events known to be lost: {lost:,}.")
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
