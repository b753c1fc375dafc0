"""What a protocol is run with: a rig, a camera, and someone or something to set the scene."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Protocol, Self

from evstudio.devices.clock_link import Moment
from evstudio.devices.messages import CameraInfo
from evstudio.devices.protocols.plan import PlannedTake
from evstudio.devices.protocols.protocol import Display, Stimulus
from evstudio.devices.rigs.no_rig import NoRig
from evstudio.devices.rigs.rig import Rig
from evstudio.devices.takes import Take
from evstudio.recordings.biases import with_threshold
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.streams import EventSource


class Attendant(Protocol):
    """The window or the terminal. It is called from the thread that runs the protocol."""

    def ask(self, request: str) -> None:
        """Return once the operator has done it. Raises `Cancelled` if the run ends first."""

    def show(self, stimulus: Stimulus | None, display: Display) -> None:
        """Return once its picture fills the screen. None takes the picture down."""


class Lab(ABC):
    """One thread uses it. All waiting goes through `rig.wait`, so time may be simulated."""

    rig: Rig
    camera: CameraInfo
    simulated: bool
    owns_rig = False
    """Whether the rig is part of the lab, and not one that happens to be connected."""

    @property
    def has_rig(self) -> bool:
        return not isinstance(self.rig, NoRig)

    @property
    def live(self) -> tuple[EventSource, int] | None:
        """For any thread: what the camera saw lately and its time, if no other view shows it."""
        return None

    @abstractmethod
    def check(self, take: PlannedTake) -> None:
        """Refuse a take whose settings or stimulus this lab cannot give. Changes nothing."""

    @abstractmethod
    def prepare(self, take: PlannedTake) -> None:
        """Set the camera, the stimulus and the light. What is in force already is left alone."""

    @abstractmethod
    def start_take(self, path: Path) -> None:
        """Return once it is recording."""

    @abstractmethod
    def stop_take(self) -> Take:
        """Return once all up to now is in the file, and the file and its meta file are whole."""

    @abstractmethod
    def camera_time(self, rig_s: float) -> Moment:
        """A time on the rig's clock during the latest take, on that take's clock."""

    @abstractmethod
    def close(self) -> None:
        """Take the stimulus down, and let go of what the lab itself opened."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def settings_for(take: PlannedTake, camera: CameraInfo, own: CameraSettings) -> CameraSettings:
    """With every bias: those that the take does not name are the camera's `own`.

    Refuses what the camera cannot do.
    """
    asked = camera.abilities.fitted(take.settings, camera.name, camera.sensor)
    biases = own.biases | asked.biases
    if take.threshold is not None:
        biases = with_threshold(biases, take.threshold)
    return CameraSettings(
        **{name: getattr(asked, name) for name in CameraSettings.model_fields} | {"biases": biases}
    )


def lighting_of(take: PlannedTake) -> str:
    return "" if take.lux is None else f"{take.lux:g} lux"
