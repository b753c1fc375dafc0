"""What every camera offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from evstudio.jobs.errors import InputError
from evstudio.recordings.biases import BiasSpec
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch

READ_INTERVAL_US = 10_000
"""About how long `Camera.read` waits, and so how often a take is written to."""


@dataclass(frozen=True)
class Abilities:
    """What a camera can do beside giving events. `max_rate_hz` is what its read-out can carry."""

    frames: bool = False
    imu: bool = False
    triggers: bool = False
    region: bool = False
    exposure: bool = False
    biases: tuple[BiasSpec, ...] = ()
    max_rate_hz: float | None = None


@dataclass(frozen=True)
class Gap:
    """A stretch of the camera's clock from which data is missing. `events` is None if unknown."""

    start: int
    stop: int
    events: int | None
    cause: str


class CameraEnded(Exception):
    """The camera has nothing more to give. The message tells the user why."""


class Camera(ABC):
    """An open camera. It lives in the capture process, and one thread uses it."""

    name: str
    sensor: Sensor
    abilities: Abilities
    now: int
    """The camera's clock in microseconds. Everything before it has been read."""

    serial: str = ""
    settings: CameraSettings = CameraSettings()
    """What is in force, with every bias, as read back from the camera."""

    backlog_us: int = 0
    """How far the last read was behind the camera, as far as is known."""

    gaps: tuple[Gap, ...] = ()
    """Every loss that the camera or its driver has shown so far."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is known to be wrong with the data so far."""
        return ()

    @abstractmethod
    def read(self) -> Batch:
        """All that is new, after a short wait. `now` moves on, even if that is nothing.

        Raises `CameraEnded` once everything has been given.
        """

    def apply(self, settings: CameraSettings) -> None:
        """Change the settings while running. What the camera cannot do is refused, whole."""
        can = self.abilities
        specs = {spec.name: spec for spec in can.biases}
        for name, levels in settings.biases.items():
            if name not in specs:
                raise InputError(f"{self.name} has no bias {name}.")
            specs[name].check(levels)
        if settings.region and not can.region:
            raise InputError(f"{self.name} cannot read out a region only.")
        if settings.region:
            settings.region.check(self.sensor)
        if settings.exposure_us and not can.exposure:
            raise InputError(f"{self.name} has no exposure to set.")
        self.settings = self._set(settings.changed(biases=self.settings.biases | settings.biases))

    def _set(self, settings: CameraSettings) -> CameraSettings:
        """Put checked settings into force, and give what the camera then reports."""
        return self.settings

    def close(self) -> None:  # noqa: B027 - not every camera holds something
        """Let go of the device or file."""
