"""`evstudio labels table`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Json, Overwrite
from evstudio.app.terminal import print_columns, print_json, progress_bar, warn
from evstudio.recordings.safe_files import check_output


def command(
    dataset: Annotated[Path, typer.Argument(help="A folder of recordings.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save the table.")] = None,
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """List a dataset's recordings with their progress, statistics and class balance."""
    from evstudio.analysis.datasets.columns import NAMES, columns, save_table
    from evstudio.analysis.datasets.table import dataset_table

    if out:
        check_output(out, overwrite)
    with progress_bar("Counting") as progress:
        table = dataset_table(dataset, progress)
    if out:
        save_table(table, out, overwrite)
    if json:
        print_json(table.to_json())
        return
    shown = columns(table.event_classes)
    # With no split, its one part would repeat the whole.
    is_split = any(row.split for row in table.rows)
    totals = [(name, total) for name, total in table.totals.items() if is_split or name == "all"]
    named = [
        *(([row.name, row.split or "", row.class_name or ""], row.counts) for row in table.rows),
        *(([f"Total of {total.recordings:,}", name, ""], total.counts) for name, total in totals),
    ]
    cells = [[*names, *(column.text(counts) for column in shown)] for names, counts in named]
    print_columns([[*NAMES, *(column.title for column in shown)], *cells], names=len(NAMES))
    for name, total in totals:
        if classes := total.class_recordings.items():
            print(f"Recordings in {name}: {', '.join(f'{n:,} {each}' for each, n in classes)}")
    if table.totals["all"].counts.simulated:
        print("The dataset holds simulated data.")
    for row in table.rows:
        if row.problem:
            warn(f"{row.name}: {row.problem}")
