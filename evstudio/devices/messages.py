"""What passes between a `Capture` and its process, as pickles over the process's own pipes."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Literal

from evstudio.devices.takes import Take, TakeOrder
from evstudio.recordings.streams import Batch


@dataclass(frozen=True)
class Status:
    """A capture at one moment.

    `error` says why it ended, or why the last take failed. `rate_hz` is events a second.
    `take` is the one in progress.
    """

    state: Literal["starting", "running", "ended"] = "starting"
    error: str | None = None
    rate_hz: float = 0.0
    take: Take | None = None
    finished: tuple[Take, ...] = ()


@dataclass(frozen=True)
class Setup:
    """The first message to the process."""

    spec: str
    loop: bool
    only_take: TakeOrder | None


Order = TakeOrder | Literal["stop take", "quit"]


@dataclass(frozen=True)
class Report:
    """From the process. The status is whole, so a report that is skipped costs only its view."""

    status: Status
    now: int = 0
    view: Batch | None = None


def send(pipe: IO[bytes], message: Setup | Order | Report) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    """Each message, until the other side closes the pipe or dies halfway through one."""
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while True:
            yield pickle.load(pipe)
