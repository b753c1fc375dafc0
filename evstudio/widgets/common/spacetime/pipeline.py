"""Fetching and drawing, each on its own thread, so that a slow file never holds up a drag."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QOffscreenSurface

from evstudio.jobs.errors import InputError
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.spacetime.delta import Delta
from evstudio.widgets.common.spacetime.opengl import driver_problem, open_surface
from evstudio.widgets.common.spacetime.scene import Drawing, Scene

if TYPE_CHECKING:
    from evstudio.widgets.common.spacetime.feed import Feed
    from evstudio.widgets.common.spacetime.renderer import Renderer


class Pipeline(QObject):
    """Keeps `drawing` up to date. `scene` gives what to draw, or None while nobody looks."""

    changed = Signal()

    def __init__(self, parent: QObject, scene: Callable[[], Scene | None]) -> None:
        super().__init__(parent)
        self.drawing: Drawing | None = None
        self.opengl_problem: str | None = None
        self.source_problem: str | None = None
        self._scene = scene
        self._source: EventSource | None = None
        self._span_us = 0
        self._t_us: int | None = None
        self._feed: Feed | None = None
        self._delta: Delta | None = None
        self._surface: QOffscreenSurface | None = None
        self._renderer: Renderer | None = None
        self._must_fetch = self._must_draw = self._has_points = self._delta_wanted = False
        # One act may change several things, and drawing meanwhile would slow the interface down.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._proceed)
        self._starter, self._fetcher, self._drawer = Latest(self), Latest(self), Latest(self)
        self._starter.done.connect(self._started)
        self._starter.failed.connect(self._opengl_failed)
        self._fetcher.done.connect(self._fetched)
        self._fetcher.failed.connect(self._fetch_failed)
        self._drawer.done.connect(self._drawn)
        self._drawer.failed.connect(self._opengl_failed)

    @property
    def busy(self) -> bool:
        workers = self._starter, self._fetcher, self._drawer
        return self._soon.isActive() or any(worker.busy for worker in workers)

    def set_source(self, source: EventSource | None, span_us: int) -> None:
        """The old drawing stays until the new one is ready."""
        if self._feed:
            self._feed.outdated = True
        self._source, self._span_us, self._feed = source, span_us, None
        if source is None:
            self.source_problem = None
            self._clear()
        self._must_fetch = True
        self._soon.start()

    def set_time(self, t_us: int) -> None:
        self._t_us, self._must_fetch = t_us, True
        self._soon.start()

    def redraw(self) -> None:
        self._must_draw = True
        self._soon.start()

    def close(self) -> None:
        self._scene = lambda: None
        self.set_source(None, 0)
        for worker in (self._starter, self._fetcher, self._drawer):
            worker.close()
        # The context must go before its surface.
        self._renderer = None
        self._surface = None

    def _proceed(self) -> None:
        scene = self._scene()
        if scene is None or self.opengl_problem:
            return
        if self._surface is None:
            if not self._starter.busy:
                self._starter.request(partial(_start, QGuiApplication.platformName()))
            return
        if self._must_draw and self._has_points and not self._drawer.busy:
            self._drawer.request(partial(self._draw, self._surface, self._delta, scene))
            self._delta, self._must_draw = None, False
        # No delta may be skipped, so the next is fetched only once this one is being drawn.
        if self._must_fetch and self._delta is None and not self._fetcher.busy:
            self._fetch()

    def _fetch(self) -> None:
        from evstudio.widgets.common.spacetime.feed import Feed

        if self._source is not None and self._t_us is not None:
            self._feed = self._feed or Feed(self._source, self._span_us)
            self._fetcher.request(partial(self._feed.advance, self._t_us))
            self._must_fetch, self._delta_wanted = False, True

    def _draw(self, surface: QOffscreenSurface, delta: Delta | None, scene: Scene) -> Drawing:
        """Runs on the drawing thread, which alone uses the renderer."""
        from evstudio.widgets.common.spacetime.renderer import Renderer

        self._renderer = self._renderer or Renderer(surface)
        if delta:
            self._renderer.apply(delta)
        return self._renderer.draw(scene)

    def _started(self) -> None:
        self._surface = open_surface()
        self._proceed()

    def _fetched(self, delta: Delta | None) -> None:
        if delta and self._delta_wanted:
            self._delta, self.source_problem = delta, None
            self._must_draw = self._has_points = True
        self._proceed()

    def _drawn(self, drawing: Drawing) -> None:
        if self._has_points:
            self.drawing = drawing
            self.changed.emit()
        self._proceed()

    def _fetch_failed(self, message: str) -> None:
        # A source that has been replaced may well be closed.
        if self._feed:
            self.source_problem = message
            self._clear()
        self._proceed()

    def _opengl_failed(self, message: str) -> None:
        self.opengl_problem = message
        self._clear()

    def _clear(self) -> None:
        """Show nothing, not even what is being fetched or drawn."""
        self.drawing = self._delta = None
        self._has_points = self._delta_wanted = False
        self.changed.emit()


def _start(platform: str) -> None:
    """Try the driver, and load vispy and numba here, where nobody waits for them."""
    if problem := driver_problem(platform):
        raise InputError(problem)
    for module in ("feed", "renderer"):
        import_module(f"{__package__}.{module}")
