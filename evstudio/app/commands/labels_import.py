"""`evstudio labels import`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis.exchange.table import IMPORTS
from evstudio.app.label_commands import File, save
from evstudio.app.terminal import opened

_KINDS = "; ".join(f"{entry.title} ({entry.suffixes[0]})" for entry in IMPORTS.values())


def command(
    path: File,
    source: Annotated[Path, typer.Argument(help=f"Its labels: {_KINDS}.")],
) -> None:
    """Add the labels in another tool's file to a recording's own."""
    from evstudio.analysis.exchange import import_labels
    from evstudio.recordings.label_file import LabelFile

    with opened(path) as recording:
        file = LabelFile(recording)
        before = file.read()
        after = import_labels(recording, source, before)
    if after == before:
        print(f"{file.path} holds all of these labels already")
        return
    save(file, after)
    added = {
        "track": len(after.tracks) - len(before.tracks),
        "period": len(after.periods) - len(before.periods),
    }
    parts = [f"{count:,} {name}{'s' * (count > 1)}" for name, count in added.items() if count > 0]
    print(f"Added {' and '.join(parts) or 'class names'} to {file.path}")
