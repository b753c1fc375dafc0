"""Draws off the screen, on a thread of its own, into an image.

A QOpenGLWidget would make Qt rebuild the window and put all of it through OpenGL, and software
OpenGL would stall the interface at every frame. Reading the picture back costs far less.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QImage, QOffscreenSurface
from vispy import gloo
from vispy.gloo import gl
from vispy.gloo.context import FakeCanvas, set_current_canvas

from evstudio.jobs.errors import InputError
from evstudio.widgets.common.spacetime.camera import Projection
from evstudio.widgets.common.spacetime.chart import charted
from evstudio.widgets.common.spacetime.delta import Delta
from evstudio.widgets.common.spacetime.opengl import open_context, unusable
from evstudio.widgets.common.spacetime.scene import Drawing, Scene
from evstudio.widgets.common.spacetime.thinning import Pace
from evstudio.widgets.common.spacetime.tubes import tubes_of
from evstudio.widgets.common.spacetime.visuals import PointVisual, TubeVisual

# vispy has one current canvas for the whole process.
_vispy_lock = threading.Lock()


class Renderer:
    """Make it and use it on one thread. It raises InputError when OpenGL fails."""

    def __init__(self, surface: QOffscreenSurface) -> None:
        self.pace = Pace()
        self._surface = surface
        with _vispy_lock:
            self._context = open_context(surface)
            self._canvas = FakeCanvas()
        self._target = gloo.FrameBuffer(gloo.RenderBuffer((1, 1)), gloo.RenderBuffer((1, 1)))
        self._points = PointVisual(self._canvas.context)
        self._tubes = TubeVisual(self._canvas.context)
        self._delta: Delta

    def apply(self, delta: Delta) -> None:
        """Take on the points that have entered the span. This must precede the first `draw`."""
        with self._current():
            self._points.apply(delta)
        # The rings hold the points now.
        delta.older.clear()
        delta.newer.clear()
        self._delta = delta

    def draw(self, scene: Scene, level: int | None = None) -> Drawing:
        """Draw the points of a level; by default, as many as there is time for."""
        delta, counts = self._delta, self._points.counts()
        if level is None:
            level = self.pace.moving(counts) if scene.moving else self.pace.at_rest(counts)
        began = time.perf_counter()
        projection = Projection(scene.camera, delta.sensor, delta.span_us, scene.plot)
        tubes = tubes_of(scene.labels, delta.start, delta.stop)
        width, height = scene.device_size
        with self._current():
            if self._target.shape != (height, width):
                self._target.resize((height, width))
            with self._target:
                self._canvas.context.set_viewport(0, 0, width, height)
                self._canvas.context.clear(color=(0, 0, 0, 0), depth=True)
                self._points.draw(scene, delta, projection, level)
                self._tubes.draw(scene, tubes, projection)
                self._canvas.flush()
                pixels = gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        image = QImage(pixels, width, height, QImage.Format.Format_RGBA8888_Premultiplied)
        image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(scene.pixel_ratio)
        shown = counts[level]
        self.pace.record(shown, time.perf_counter() - began)
        final = shown >= counts[self.pace.at_rest(counts)]
        return charted(
            Drawing(image, scene, delta.sensor, projection, tubes, shown, delta.total, final)
        )

    @contextmanager
    def _current(self) -> Iterator[None]:
        with _vispy_lock:
            if not self._context.makeCurrent(self._surface):
                raise InputError(unusable("the graphics driver has stopped answering"))
            set_current_canvas(self._canvas)
            try:
                yield
            except RuntimeError as error:
                raise InputError(unusable(str(error).strip().splitlines()[0])) from error
            finally:
                self._context.doneCurrent()
