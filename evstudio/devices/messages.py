"""What passes between a `Capture` and its process, as pickles over the process's own pipes."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal

from evstudio.devices.cameras.camera import Abilities
from evstudio.devices.takes import Take, TakeOrder
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch


@dataclass(frozen=True)
class CameraInfo:
    name: str
    serial: str
    sensor: Sensor
    abilities: Abilities


@dataclass(frozen=True)
class Status:
    """A capture at one moment.

    `error` says why it ended, why the last take failed, or what was refused. `take` is the one in
    progress. `rate_hz` is events a second, and `saturation` its share of what the camera can carry.
    `backlog_s` is how far the file is behind the camera. `gaps` counts the losses since the camera
    was opened, and `dropped` the events known to be lost in them. The live view gets one
    event in `view_step`.
    """

    state: Literal["starting", "running", "ended"] = "starting"
    error: str | None = None
    rate_hz: float = 0.0
    take: Take | None = None
    finished: tuple[Take, ...] = ()
    settings: CameraSettings = field(default_factory=CameraSettings)
    saturation: float | None = None
    backlog_s: float = 0.0
    dropped: int = 0
    gaps: int = 0
    disk_s_left: float | None = None
    view_step: int = 1


@dataclass(frozen=True)
class Setup:
    """The first message to the process."""

    spec: str
    loop: bool
    only_take: TakeOrder | None
    settings: CameraSettings | None = None
    threshold: float | None = None


Order = (
    TakeOrder
    | CameraSettings
    | tuple[Literal["mark", "notes", "lighting"], str]
    | tuple[Literal["pre-roll"], int]
    | tuple[Literal["watch"], Path]
    | Literal["stop take", "quit"]
)


@dataclass(frozen=True)
class Report:
    """From the process. The status is whole, so a report that is skipped costs only its view."""

    status: Status
    info: CameraInfo | None = None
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
