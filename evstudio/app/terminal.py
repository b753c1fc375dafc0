"""What commands print. Results go to standard output; progress and warnings to standard error."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evstudio.jobs.progress import Progress
from evstudio.recordings.reading import Reading

if TYPE_CHECKING:
    from evstudio.recordings.recording import Recording


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_rows(rows: Mapping[str, object]) -> None:
    """Names and values, in two columns."""
    print_table(list(rows.items()), (False, False))


def print_columns(rows: Sequence[Sequence[object]], names: int) -> None:
    """The first `names` columns stand left, and the numbers after them right."""
    print_table(rows, [number >= names for number in range(len(rows[0]))])


def print_table(rows: Sequence[Sequence[object]], to_the_right: Sequence[bool]) -> None:
    """With a line for each row, however narrow the terminal is."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(map(str, row), widths, to_the_right, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


@contextmanager
def opened(path: Path, reading: Reading | None = None) -> Iterator[Recording]:
    """A recording, with a bar while it is indexed, and its warnings once it has been used."""
    from evstudio.recordings.opening import open_recording

    fields: dict[str, Any] = reading.stated() if reading else {}
    with progress_bar(f"Indexing {path.name}") as progress:
        recording = open_recording(path, progress=progress, **fields)
    with recording:
        yield recording
    for warning in recording.warnings:
        warn(warning)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar that is drawn only on a terminal, and gone when the work ends."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    import rich.console
    import rich.markup
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(rich.markup.escape(title), total=1)

        def show(fraction: float, step: str) -> None:
            bar.update(task, completed=fraction, description=rich.markup.escape(step or title))

        yield Progress(show)
