"""`evstudio labels compare`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json
from evstudio.app.terminal import opened, print_columns, print_json, print_rows, progress_bar, warn


def command(
    a: Annotated[Path, typer.Argument(help="A label file.")],
    b: Annotated[Path, typer.Argument(help="Another label file of the same recording.")],
    recording: Annotated[
        Path | None, typer.Option(help="To compare by event. Else the one beside A or B is used.")
    ] = None,
    json: Json = False,
) -> None:
    """Say how well two label files agree: by track, by period and by event."""
    from evstudio.analysis.datasets.agreement import compare_files
    from evstudio.analysis.datasets.findings import HEADINGS, findings, summary
    from evstudio.recordings.labels import Labels

    files = (str(file) for file in (a, b) if file.name.endswith(Labels.SUFFIX))
    beside = (Path(file.removesuffix(Labels.SUFFIX)) for file in files)
    path = recording or next(filter(Path.is_file, beside), None)
    with opened(path) if path else nullcontext() as source, progress_bar("Comparing") as progress:
        agreement = compare_files(a, b, source, progress)
    for warning in agreement.warnings:
        warn(warning)
    if json:
        print_json(agreement.to_json())
        return
    without = "none, so events are not compared (give --recording)"
    print_rows({"A": a, "B": b, "Recording": path or without, **summary(agreement)})
    if found := findings(agreement):
        print()
        print_columns([[*HEADINGS, "Worst at µs"], *([*cells, str(t)] for cells, t in found)], 3)
