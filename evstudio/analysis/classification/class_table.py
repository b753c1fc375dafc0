"""CSV files of predictions, which both scripts and spreadsheets read."""

import csv
from collections.abc import Iterable
from pathlib import Path

from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.spreadsheets import Row, as_text


def write_class_table(
    path: Path, rows: Iterable[Row], names: Iterable[str], overwrite: bool
) -> None:
    """`names` are all the text that the rows may hold. On a failure, nothing is written."""
    # Excel needs the mark to read other letters, but to a script it is part of the first header.
    encoding = "ascii" if all(name.isascii() for name in names) else "utf-8-sig"
    with (
        whole_file(path, overwrite) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as table,
    ):
        csv.writer(table).writerows(map(as_text, row) for row in rows)
