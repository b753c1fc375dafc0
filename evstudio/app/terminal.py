"""What commands print. Results go to standard output; progress and warnings to standard error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from evstudio.jobs.progress import Progress


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_rows(rows: Mapping[str, object]) -> None:
    """Names and values, in two columns."""
    width = max(len(name) for name in rows)
    for name, value in rows.items():
        print(f"{name:<{width}}  {value}")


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
