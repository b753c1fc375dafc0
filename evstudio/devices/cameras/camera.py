"""What every camera offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch

READ_INTERVAL_US = 10_000
"""About how long `Camera.read` waits, and so how often a take is written to."""


@dataclass(frozen=True)
class Abilities:
    """What a camera can do beside giving events."""

    frames: bool = False
    imu: bool = False
    triggers: bool = False


class CameraEnded(Exception):
    """The camera has nothing more to give. The message tells the user why."""


class Camera(ABC):
    """An open camera. It lives in the capture process, and one thread uses it."""

    name: str
    sensor: Sensor
    abilities: Abilities
    now: int
    """The camera's clock in microseconds. Everything before it has been read."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is known to be wrong with the data so far."""
        return ()

    @abstractmethod
    def read(self) -> Batch:
        """All that is new, after a short wait. `now` moves on, even if that is nothing.

        Raises `CameraEnded` once everything has been given.
        """

    def close(self) -> None:  # noqa: B027 - not every camera holds something
        """Let go of the device or file."""
