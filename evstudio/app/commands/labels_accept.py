"""`evstudio labels accept`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.label_commands import File, label_file, numbered, save
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels

Ids = Annotated[list[int] | None, typer.Argument(metavar="ID…", help="The proposals' numbers.")]
Every = Annotated[bool, typer.Option("--all", help="All of its proposals.")]


def command(path: File, ids: Ids = None, every: Every = False) -> None:
    """Make proposals tracks, so that they label their events."""
    settle(path, ids, every, Labels.accepted, "Accepted")


def settle(
    path: Path,
    ids: list[int] | None,
    every: bool,
    verdict: Callable[[Labels, *tuple[int, ...]], Labels],
    done: str,
) -> None:
    """Apply the verdict to the chosen proposals, or to none if one of them does not exist."""
    if bool(ids) == every:
        raise InputError("Give either the proposals' numbers or --all.")
    file = label_file(path)
    labels = file.read()
    waiting = labels.proposals
    chosen = numbered(file, waiting, ids, "proposal") if ids else waiting
    if chosen:
        save(file, verdict(labels, *(track.id for track in chosen)))
    print(f"{done} {len(chosen):,} of {len(waiting):,} proposals in {file.path}")
