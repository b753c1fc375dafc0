"""What is asked of the renderer, and what it gives back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtGui import QFont, QImage

from evstudio.recordings.labels import Labels
from evstudio.recordings.sensor import Sensor
from evstudio.widgets.common.spacetime.camera import Camera, Plot, Projection
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.spacetime.tubes import Tube
from evstudio.widgets.common.theme import Theme


@dataclass(frozen=True, eq=False)
class Scene:
    """All that decides the picture, apart from the events. `size` is in the pane's pixels."""

    size: tuple[int, int]
    pixel_ratio: float
    plot: Plot
    camera: Camera
    settings: SpaceTimeSettings
    theme: Theme
    font: QFont
    class_names: Sequence[str]
    labels: Labels
    moving: bool

    @property
    def device_size(self) -> tuple[int, int]:
        width, height = self.size
        return math.ceil(width * self.pixel_ratio), math.ceil(height * self.pixel_ratio)


@dataclass(frozen=True, eq=False)
class Drawing:
    """A picture of a scene. `final` says that at rest it would have no more points."""

    image: QImage
    scene: Scene
    sensor: Sensor
    projection: Projection
    tubes: list[Tube]
    shown: int
    total: int
    final: bool
