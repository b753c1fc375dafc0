"""What a simulated dataset is to hold."""

import re

from pydantic import Field, field_validator

from evstudio.jobs.parameters import ADVANCED, Parameters
from evstudio.recordings.sensor import Sensor
from evstudio.simulation.pixel_model import (
    MAX_SECONDS,
    MAX_THRESHOLD,
    MIN_THRESHOLD,
    USUAL_THRESHOLD,
    VIRTUAL_DAVIS346,
)

MIN_SIDE_PX, MAX_SIDE_PX = 16, 2048


class Simulation(Parameters):
    takes: int = Field(
        1, ge=1, le=10_000, title="Takes", description="How many, of each scene, video or image."
    )
    seconds: float | None = Field(
        None,
        ge=0.01,
        le=MAX_SECONDS,
        title="Seconds",
        description="Of each take. Unless given: 4 of a scene, 0.3 of an image, all of a video.",
    )
    seed: int = Field(
        0, ge=0, lt=2**31, title="Seed", description="The same seed gives the same dataset."
    )
    test: float = Field(
        0,
        ge=0,
        le=0.9,
        title="Test share",
        description="The share of takes, or of images, for test/. The rest go to train/.",
    )
    threshold: str = Field(
        str(USUAL_THRESHOLD),
        title="Threshold",
        description="In log intensity: 0.2, or a range like 0.1-0.5 to draw each take's from.",
    )
    size: str | None = Field(
        None,
        title="Size",
        description="The sensor's, like 128x128. Unless given: the source's, within 346x260.",
    )
    colour: bool | None = Field(
        None,
        title="Colour",
        description="Put a Bayer filter on the sensor. Unless given, only for a scene.",
    )
    saccade_px: float = Field(
        7,
        gt=0,
        le=200,
        title="Saccade size",
        description="The width and height of the triangle along which an image moves.",
        json_schema_extra=ADVANCED,
    )

    @field_validator("threshold", mode="before")
    @classmethod
    def _threshold_in_range(cls, value: object) -> str:
        _thresholds(str(value))
        return str(value)

    @field_validator("size")
    @classmethod
    def _size_in_range(cls, text: str | None) -> str | None:
        if text:
            parse_size(text)
        return text or None

    @property
    def thresholds(self) -> tuple[float, float]:
        """The least and the greatest."""
        return _thresholds(self.threshold)

    def sensor(self, width: int, height: int, usually_colour: bool = False) -> Sensor:
        """The sensor for a source of this size."""
        usual = VIRTUAL_DAVIS346
        scale = min(usual.width / width, usual.height / height, 1)
        fitted = max(round(width * scale), 1), max(round(height * scale), 1)
        width, height = parse_size(self.size) if self.size else fitted
        colour = usually_colour if self.colour is None else self.colour
        name = usual.name if (height, width) == usual.shape else "Virtual sensor"
        return Sensor(width, height, usual.colour if colour else None, name, simulated=True)


def _thresholds(text: str) -> tuple[float, float]:
    if match := re.fullmatch(r"(\d*\.?\d+)(?: *[-–,] *(\d*\.?\d+))?", text.strip()):
        low, high = float(match[1]), float(match[2] or match[1])
        if MIN_THRESHOLD <= low <= high <= MAX_THRESHOLD:
            return low, high
    raise ValueError(
        f"give a number or a rising range like 0.1-0.5, within {MIN_THRESHOLD} to {MAX_THRESHOLD:g}"
    )


def parse_size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d{1,9})(?: *[x×] *(\d{1,9}))?", text.strip()):
        sides = int(match[1]), int(match[2] or match[1])
        if all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in sides):
            return sides
    raise ValueError(f"give a size like 128x128, each side {MIN_SIDE_PX} to {MAX_SIDE_PX}")
