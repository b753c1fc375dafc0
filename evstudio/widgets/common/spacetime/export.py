"""The 3D view for exports. It has a renderer of its own, so the pane goes on undisturbed."""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from PIL import Image
from PySide6.QtGui import (
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QOffscreenSurface,
)
from PySide6.QtWidgets import QApplication

from evstudio.analysis.palette import Palette
from evstudio.analysis.video.settings import Video, check_size
from evstudio.analysis.video.view import Painter, Panel
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common.screen import has_display
from evstudio.widgets.common.spacetime.camera import PRESETS, Camera
from evstudio.widgets.common.spacetime.chart import plot_in
from evstudio.widgets.common.spacetime.opengl import driver_problem, open_surface
from evstudio.widgets.common.spacetime.scene import Scene
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.theme import DARK, Theme

LEAST_SIDE_DOTS = 200
LEAST_HEIGHT_BESIDE_DOTS = 400


@dataclass(frozen=True, eq=False)
class SpaceTimeView:
    """Make it on the main thread; any thread may then export it.

    Beside the 2D view it takes that one's height, and keeps the proportions of `size`.
    """

    settings: SpaceTimeSettings = field(default_factory=SpaceTimeSettings)
    theme: Theme = DARK
    class_names: Sequence[str] = ()
    labels: Labels = field(default_factory=Labels)
    camera: Camera = PRESETS["dimetric"]
    size: tuple[int, int] = (960, 720)

    def __post_init__(self) -> None:
        if min(self.size) < LEAST_SIDE_DOTS:
            raise InputError(f"The 3D view needs at least {LEAST_SIDE_DOTS} dots each way.")
        check_size(*self.size)
        _surface()

    @property
    def palette(self) -> Palette:
        return self.theme.data

    def painter(self, source: EventSource, video: Video, height: int | None) -> Painter:
        if height is None:
            return _SpaceTimePainter(self, source, self.size)
        height = max(height, LEAST_HEIGHT_BESIDE_DOTS)
        return _SpaceTimePainter(self, source, (height * self.size[0] // self.size[1], height))


class _SpaceTimePainter:
    def __init__(self, view: SpaceTimeView, source: EventSource, size: tuple[int, int]) -> None:
        # These load numba and vispy, which the window does not wait for at its start.
        from evstudio.widgets.common.spacetime.feed import Feed
        from evstudio.widgets.common.spacetime.renderer import Renderer

        if problem := driver_problem(QGuiApplication.platformName()):
            raise InputError(problem)
        self.size = size
        self._feed = Feed(source, view.settings.span_us)
        self._renderer = Renderer(_surface())
        font = QGuiApplication.font()
        font.setPixelSize(max(min(size) // 50, 12))
        plot = plot_in(*size, QFontMetricsF(font))
        look = view.camera, view.settings, view.theme, font, view.class_names
        self._scene = Scene(size, 1, plot, *look, view.labels, moving=False)

    def __call__(self, t: int) -> Panel:
        if delta := self._feed.advance(t + 1):
            self._renderer.apply(delta)
        # Every event that is held, so that the picture does not depend on the machine's speed.
        drawing = self._renderer.draw(self._scene, level=0)
        image = drawing.image.convertToFormat(QImage.Format.Format_RGBX8888)
        return Panel(Image.frombytes("RGB", self.size, bytes(image.constBits()), "raw", "RGBX"))


@cache
def _surface() -> QOffscreenSurface:
    """One for all exports and never freed, since only the main thread may make or free one."""
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("The first SpaceTimeView must be made on the main thread.")
    if not QGuiApplication.instance():
        _start_qt()
    return open_surface()


def _start_qt() -> None:
    """Qt aborts the process on a display that it cannot open, so another process tries first."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not has_display():
        raise InputError(
            "The 3D view needs a display with OpenGL 2.1, and there is none. "
            "On a server, run this under xvfb-run."
        )
    if problem := driver_problem(platform):
        raise InputError(problem)
    QApplication(sys.argv[:1])
