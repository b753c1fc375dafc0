"""`evstudio convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.analysis.filters.settings import Filters
from evstudio.app.options import Crop, Overwrite, Scheduler, Start, Stop, spread_parameters
from evstudio.app.terminal import opened, progress_bar, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.table import WRITABLE
from evstudio.recordings.reading import Reading

if TYPE_CHECKING:
    from evstudio.recordings.folder_export import ConvertedFolder


@spread_parameters
def command(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A recording, or a folder of them.")],
    out: Annotated[
        Path, typer.Argument(help=f"The new file: {', '.join(WRITABLE)}. For a folder, a folder.")
    ],
    filters: Filters,
    reading: Reading,
    to: Annotated[
        str | None, typer.Option(metavar=".EXT", help="The format for a folder's recordings.")
    ] = None,
    overwrite: Overwrite = False,
    start: Start = None,
    stop: Stop = None,
    crop: Crop = None,
    scheduler: Scheduler = None,
) -> None:
    """Copy a recording, or a stretch of it, into the format of OUT's extension, or a folder."""
    from evstudio.recordings.export import convert

    if source.is_dir():
        from evstudio.recordings.folder_export import convert_folder

        if not to:
            raise InputError(f"{source} is a folder: name the new format, as in --to .aedat4.")
        with progress_bar("Converting") as progress:
            batch = convert_folder(
                source, out, to, start, stop, overwrite, progress,
                crop=crop, filters=filters, reading=reading, scheduler=scheduler,
            )  # fmt: skip
        _report(batch, out)
        return
    if (to or scheduler) and source.exists():
        raise InputError(f"--to and --scheduler are for a folder, and {source} is one file.")
    with opened(source, reading) as recording, progress_bar("Converting") as progress:
        converted = convert(
            recording, out, start, stop, overwrite, progress, crop=crop, filters=filters
        )
    for warning in converted.warnings:
        if warning not in recording.warnings:
            warn(warning)
    print(f"Wrote {converted.events:,} events to {out}")


def _report(batch: ConvertedFolder, out: Path) -> None:
    for warning in batch.warnings:
        warn(warning)
    failures = batch.failures
    for failure in failures:
        print(f"Not converted: {failure}")
    noun = "file" if len(batch.written) == 1 else "files"
    print(f"Wrote {len(batch.written):,} {noun} with {batch.events:,} events to {out}")
    if failures:
        total = len(failures) + len(batch.written)
        raise InputError(f"{len(failures):,} of {total:,} could not be converted. {failures[0]}")
