"""`evstudio labels export`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.exchange.table import EventsOnly, LabelExport
from evstudio.app.label_commands import span_in
from evstudio.app.options import Overwrite, Start, Stop, spread_parameters
from evstudio.app.terminal import opened, progress_bar, warn
from evstudio.jobs.errors import InputError


@spread_parameters
def command(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="A recording, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(help="The new file, or the new folder.")],
    settings: LabelExport,
    display: EventsOnly,
    overwrite: Overwrite = False,
    start: Start = None,
    stop: Stop = None,
) -> None:
    """Write labels for other tools: with the events, as trajectories, or as boxes on frames."""
    from evstudio.analysis.exchange import export_dataset, export_labels
    from evstudio.recordings.label_file import read_labels

    entry = settings.entry(out)
    if settings.step_us and "step_us" not in entry.options:
        raise InputError(f'--step-us does not apply to "{entry.title}".')
    if source.is_dir():
        if start is not None or stop is not None:
            raise InputError("--start and --stop apply to one recording, not to a folder.")
        with progress_bar("Exporting") as progress:
            exported = export_dataset(source, out, settings, display, overwrite, progress)
    else:
        with opened(source) as recording, progress_bar("Exporting") as progress:
            span_in(recording, start, stop)
            labels = read_labels(recording)
            exported = export_labels(
                recording, labels, out, settings, start, stop, display, overwrite, progress
            )
    for warning in exported.warnings:
        warn(warning)
    print(f"Wrote {exported} to {out}")
