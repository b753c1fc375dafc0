"""How a camera is set. Real and simulated ones obey the same settings, and takes keep them."""

from pydantic import Field

from evstudio.jobs.parameters import Parameters
from evstudio.recordings.biases import Levels
from evstudio.recordings.sensor import Region


class CameraSettings(Parameters):
    """A bias that is not named stays as it is. A camera ignores streams that it does not have."""

    biases: dict[str, Levels] = Field({}, title="Biases", description="Levels by name.")
    region: Region | None = Field(
        None, title="Region", description="The pixels that are read out. The sensor keeps its size."
    )
    frames: bool = Field(
        True, title="Frames", description="Read frames out too, which adds some event noise."
    )
    exposure_us: int | None = Field(
        None, ge=1, le=1_000_000, title="Exposure", description="The frames' exposure time."
    )
    imu: bool = Field(True, title="IMU", description="Read the accelerometer and the gyroscope.")
    triggers: bool = Field(
        True, title="Trigger input", description="Note the edges on the trigger input."
    )
