"""What is asked of the renderer, and what it gives back."""

import math
from dataclasses import dataclass

from PySide6.QtGui import QImage

from evstudio.analysis.palette import Palette
from evstudio.recordings.labels import Labels
from evstudio.recordings.sensor import Sensor
from evstudio.widgets.common.spacetime.camera import Camera, Plot, Projection
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.spacetime.tubes import Tube


@dataclass(frozen=True, eq=False)
class Scene:
    """All that decides the picture, apart from the events. `size` is in the pane's pixels."""

    size: tuple[int, int]
    pixel_ratio: float
    plot: Plot
    camera: Camera
    settings: SpaceTimeSettings
    palette: Palette
    labels: Labels
    moving: bool

    @property
    def device_size(self) -> tuple[int, int]:
        width, height = self.size
        return math.ceil(width * self.pixel_ratio), math.ceil(height * self.pixel_ratio)


@dataclass(frozen=True, eq=False)
class Drawing:
    """Events and tubes on a clear ground. `final` says that at rest it would have no more."""

    image: QImage
    scene: Scene
    sensor: Sensor
    projection: Projection
    tubes: list[Tube]
    shown: int
    total: int
    final: bool
