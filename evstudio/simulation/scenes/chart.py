"""The 24-patch colour chart (El Arja, figure 3.7), with the truth about each patch."""

from dataclasses import dataclass

import numpy as np

from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Region, Sensor
from evstudio.simulation.scenes.image import ImageScene
from evstudio.simulation.scenes.motion import Motion, still
from evstudio.simulation.scenes.scene import DARKEST, Light, linear_from_srgb

REFERENCE_SRGB = {
    "dark skin": (115, 82, 68),
    "light skin": (194, 150, 130),
    "blue sky": (98, 122, 157),
    "foliage": (87, 108, 67),
    "blue flower": (133, 128, 177),
    "bluish green": (103, 189, 170),
    "orange": (214, 126, 44),
    "purplish blue": (80, 91, 166),
    "moderate red": (193, 90, 99),
    "purple": (94, 60, 108),
    "yellow green": (157, 188, 64),
    "orange yellow": (224, 163, 46),
    "blue": (56, 61, 150),
    "green": (70, 148, 73),
    "red": (175, 54, 60),
    "yellow": (231, 199, 31),
    "magenta": (187, 86, 149),
    "cyan": (8, 133, 161),
    "white": (243, 243, 242),
    "neutral 8": (200, 200, 200),
    "neutral 6.5": (160, 160, 160),
    "neutral 5": (122, 122, 121),
    "neutral 3.5": (85, 85, 85),
    "black": (52, 52, 52),
}
"""The maker's sRGB values for the classic ColorChecker, in reading order."""

COLUMNS, ROWS = 6, 4
FRAME_LIGHT = 0.015
_LEAST_PITCH_PX = 4


@dataclass(frozen=True)
class Patch:
    """`region` is where it lies on the sensor while the camera is at rest."""

    name: str
    region: Region
    srgb: tuple[int, int, int]
    light: Light


class ColourChart(ImageScene):
    """The chart, as large as fits, under white light of this `brightness`."""

    def __init__(self, sensor: Sensor, motion: Motion = still, brightness: float = 1.0) -> None:
        pitch = min(sensor.width // (COLUMNS + 1), sensor.height // (ROWS + 1))
        if pitch < _LEAST_PITCH_PX:
            raise InputError(f"The chart does not fit {sensor.width}×{sensor.height} pixels.")
        side = pitch * 5 // 6
        left = (sensor.width - (COLUMNS - 1) * pitch - side) // 2
        top = (sensor.height - (ROWS - 1) * pitch - side) // 2
        picture = np.full((3, *sensor.shape), brightness * FRAME_LIGHT, np.float32)
        self.patches: list[Patch] = []
        for index, (name, srgb) in enumerate(REFERENCE_SRGB.items()):
            x, y = left + index % COLUMNS * pitch, top + index // COLUMNS * pitch
            light = np.maximum(brightness * linear_from_srgb(srgb), DARKEST)
            picture[:, y : y + side, x : x + side] = light[:, None, None]
            self.patches.append(Patch(name, Region(x, y, side, side), srgb, tuple(light.tolist())))
        super().__init__(picture, sensor, motion)
