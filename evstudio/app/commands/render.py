"""`evstudio render`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.pictures.display import Display
from evstudio.analysis.video.settings import SUFFIXES, Video
from evstudio.app.options import Overwrite, Start, Stop, spread_parameters
from evstudio.app.terminal import opened, progress_bar
from evstudio.jobs.errors import InputError
from evstudio.recordings.reading import Reading
from evstudio.recordings.safe_files import check_output
from evstudio.widgets.common import theme
from evstudio.widgets.common.spacetime.settings import Preset, SpaceTimeSettings

if TYPE_CHECKING:
    from evstudio.analysis.video.view import View
    from evstudio.recordings.recording import Recording

_PRESETS: dict[str, Preset] = {"dimetric": "dimetric", "x-t": "x–t", "y-t": "y–t"}


@spread_parameters
def command(
    file: Annotated[Path, typer.Argument(help="The recording.")],
    video: Video,
    display: Display,
    spacetime: SpaceTimeSettings,
    filters: Filters,
    reading: Reading,
    out: Annotated[Path, typer.Option(help="The file to write: .mp4, .gif or .png.")],
    view: Annotated[Literal["2d", "3d", "both"], typer.Option(help="What to show.")] = "2d",
    at: Annotated[
        int | None,
        typer.Option(help="A PNG's moment, in µs on the file's clock.", show_default="the middle"),
    ] = None,
    start: Start = None,
    stop: Stop = None,
    preset: Annotated[
        Literal["dimetric", "x-t", "y-t"], typer.Option(help="From where the 3D view looks.")
    ] = "dimetric",
    size_3d: Annotated[
        tuple[int, int], typer.Option(metavar="W H", help="The 3D view's size in dots.")
    ] = (960, 720),
    labels: Annotated[bool, typer.Option(help="Draw the recording's label tracks.")] = True,
    model: Annotated[
        Path | None,
        typer.Option(
            help="From `evstudio train`. Its objects are drawn in place of the labels, and the "
            "modes learned and recomputed look into it."
        ),
    ] = None,
    light: Annotated[bool, typer.Option("--light", help="Draw on a white ground.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Draw a recording as the window does: a stretch as a video, or one moment as a picture."""
    from evstudio.analysis import classification
    from evstudio.analysis.classification.objects import objects_to_draw
    from evstudio.analysis.filters import shrunk_labels
    from evstudio.analysis.pictures.modes import MODES
    from evstudio.analysis.selection import Classes, Selection
    from evstudio.analysis.video import FlatView, export_picture, export_video
    from evstudio.recordings.label_file import read_labels
    from evstudio.recordings.labels import Labels

    still = _is_still(out, video, at, start, stop)
    if MODES[display.mode].needs_model and not model:
        raise InputError(f"--mode {display.mode} needs --model.")
    trained = classification.load_model(model) if model else None
    finds = isinstance(trained, classification.ObjectModel)
    if trained and not (finds or MODES[display.mode].needs_model):
        raise InputError("This model finds no objects to draw. A network has --mode learned.")
    look = theme.LIGHT if light else theme.DARK
    with opened(file, reading) as recording:
        # Whatever can be refused comes before the search for hot pixels, which reads the file.
        t = _moment(recording, at) if still else video.moments(recording, start, stop)[0]
        check_output(out, overwrite)
        tracks = read_labels(recording) if labels else Labels()
        if labels and isinstance(trained, classification.ObjectModel):
            first, end = (t - spacetime.span_us, t + 1) if still else (start, stop)
            with progress_bar("Finding objects") as progress:
                tracks = objects_to_draw(trained, recording, first, end, progress)
        drawn = shrunk_labels(tracks, filters.downsample)
        flat = FlatView(display, look.data, (), drawn, trained)
        views: list[View] = [] if view == "3d" else [flat]
        if view != "2d":
            from evstudio.widgets.common.spacetime.camera import PRESETS

            try:
                from evstudio.widgets.common.spacetime.export import SpaceTimeView
            except ImportError as error:
                raise InputError(f"The 3D view needs Qt and OpenGL: {error}") from error
            camera = PRESETS[_PRESETS[preset]]
            views.append(SpaceTimeView(spacetime, look, tracks.classes, drawn, camera, size_3d))
        classes = Classes.labelled(tracks) if spacetime.colour_by == "class" else None
        with progress_bar("Rendering") as progress:
            source = Selection.of(recording, filters, classes, progress)
            if still:
                export_picture(source, out, t, views, video.scale, overwrite)
                return
            frames = export_video(source, out, views, video, start, stop, overwrite, progress)
    print(f"Wrote {frames:,} frames to {out}")


def _is_still(out: Path, video: Video, at: int | None, start: int | None, stop: int | None) -> bool:
    if out.suffix.lower() == ".png":
        if start is not None or stop is not None:
            raise InputError("A PNG shows one moment: give --at, and no --start or --stop.")
        return True
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"{out.name} must end in {', '.join(SUFFIXES)} or .png.")
    if at is not None:
        raise InputError("A video shows a stretch of time: give --start and --stop, and no --at.")
    video.check_format(out)
    return False


def _moment(recording: Recording, at: int | None) -> int:
    first, last = recording.t_first, recording.t_last
    if at is not None and not first <= at <= last:
        raise InputError(
            f"--at {at} lies outside {recording.path.name}, which spans {first} to {last} µs."
        )
    return (first + last) // 2 if at is None else at
