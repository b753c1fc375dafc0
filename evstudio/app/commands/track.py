"""`evstudio track`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.app.label_commands import named_class, save, track_facts
from evstudio.app.options import Json, spread_parameters
from evstudio.app.terminal import opened, print_json, progress_bar
from evstudio.jobs.errors import InputError
from evstudio.recordings.reading import Reading

if TYPE_CHECKING:
    from evstudio.recordings.recording import Recording

_LEAST_HALF_PX = 1


@spread_parameters
def command(
    file: Annotated[Path, typer.Argument(help="The recording.")],
    at: Annotated[int, typer.Option(help="When the object is there, in µs on the file's clock.")],
    reading: Reading,
    circle: Annotated[
        str | None, typer.Option(metavar="X,Y,R", help="Its centre and radius, in pixels.")
    ] = None,
    box: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Or its centre, width and height.")
    ] = None,
    class_name: Annotated[
        str, typer.Option("--class", parser=named_class, metavar="NAME", help="The track's class.")
    ] = "object",
    out: Annotated[
        Path | None, typer.Option(help="The label file to add to, if not the recording's own.")
    ] = None,
    json: Json = False,
) -> None:
    """Follow one object forwards and backwards in time, and add its track to a label file."""
    from evstudio.analysis.tracking import follow
    from evstudio.recordings.label_file import LabelFile
    from evstudio.recordings.safe_files import check_output
    from evstudio.recordings.tracks import Keyframe, Track

    shape = _shape(circle, box)
    with opened(file, reading) as recording:
        _check_place(recording, at, shape)
        # A file that cannot take the track is refused before the work.
        if out:
            check_output(out, overwrite=True)
        label_file = LabelFile(recording, out)
        label_file.read().with_class(class_name)
        keyframe = Keyframe.model_validate({"t": at, "by": "person", **shape})
        drawn = Track(
            id=0, class_name=class_name, shape="box" if box else "circle", keyframes=(keyframe,)
        )
        with progress_bar("Tracking") as progress:
            track = follow(recording, drawn, progress)
        labels = label_file.read().with_class(class_name)
        track = track.model_copy(update={"id": labels.next_id()})
        save(label_file, labels.with_track(track))

    (start, stop), count, path = track.span, len(track.keyframes), label_file.path
    doubted = sum(after.t - before.t for before, after in track.stretches() if before.doubt)
    if json:
        facts = {**track_facts(track), "keyframes": count, "doubt_us": doubted}
        print_json({"out": str(path), **facts})
    else:
        doubt = f", {doubted / 1e6:.3f} s of it in doubt" if doubted else ""
        print(f"Added track {track.id} to {path}: {count:,} keyframes, {start} to {stop} µs{doubt}")


def _shape(circle: str | None, box: str | None) -> dict[str, float]:
    if (circle is None) == (box is None):
        raise InputError("Give either --circle X,Y,R or --box X,Y,W,H.")
    text, names = (circle, "xyr") if box is None else (box, "xywh")
    try:
        shape = dict(zip(names, map(float, str(text).split(",")), strict=True))
    except ValueError:
        shape = {}
    if not shape or not all(map(math.isfinite, shape.values())):
        raise InputError(f'"{text}" is not {len(names)} numbers {",".join(names.upper())}.')
    return shape


def _check_place(recording: Recording, t: int, shape: dict[str, float]) -> None:
    name, (height, width) = recording.path.name, recording.sensor.shape
    if not recording.count:
        raise InputError(f"{name} has no events.")
    # A simulated clock starts at 0, and the first event comes a moment later.
    slack_us = (recording.t_last - recording.t_first) // 20
    if not recording.t_first - slack_us <= t <= recording.t_last + slack_us:
        raise InputError(
            f"{t} µs is outside {name}, which runs from {recording.t_first} to "
            f"{recording.t_last} µs."
        )
    kind = "circle" if "r" in shape else "box"
    across, down = (shape["r"],) * 2 if "r" in shape else (shape["w"] / 2, shape["h"] / 2)
    if min(across, down) < _LEAST_HALF_PX or max(across, down) > max(width, height):
        sizes = f"{2 * _LEAST_HALF_PX} to {2 * max(width, height)}"
        raise InputError(f"The {kind} must be {sizes} pixels across.")
    if not (-across < shape["x"] < width - 1 + across and -down < shape["y"] < height - 1 + down):
        raise InputError(f"The {kind} lies off the {width}×{height} sensor of {name}.")
