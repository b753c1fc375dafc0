"""The widget: events as points in a box of x, y and time, turned by the mouse."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common.spacetime.camera import PRESETS, Camera, Plot
from evstudio.widgets.common.spacetime.chart import plot_in
from evstudio.widgets.common.spacetime.export import SpaceTimeView
from evstudio.widgets.common.spacetime.pipeline import Pipeline
from evstudio.widgets.common.spacetime.scene import Drawing, Scene
from evstudio.widgets.common.spacetime.settings import Preset, SpaceTimeSettings
from evstudio.widgets.common.theme import DARK, Theme

REST_MS = 250
ZOOM_PER_NOTCH = 1.2
_RESHAPING = (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange, QEvent.Type.FontChange)


class SpaceTimePane(QWidget):
    """Shows the events with `t − span <= t_event < t`. It does no work while it is hidden."""

    _looked_at = False

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._source: EventSource | None = None
        self._t_us: int | None = None
        self._settings = SpaceTimeSettings()
        self._labels = Labels()
        self._class_names: tuple[str, ...] = ()
        self._theme = DARK
        self._preset: Preset = "dimetric"
        self._camera = PRESETS[self._preset]
        self._pointer = QPointF()
        self._moving = False
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._come_to_rest)
        self._pipeline = Pipeline(self, self._scene)
        self._pipeline.changed.connect(self._show_drawing)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        # The right button pans.
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAccessibleName("3D space-time view")
        self.setStatusTip(
            "Drag to orbit, Shift-drag or right-drag to pan, scroll to zoom, double-click to reset"
        )

    @property
    def drawing(self) -> Drawing | None:
        return self._pipeline.drawing

    @property
    def shown(self) -> int:
        return self.drawing.shown if self.drawing else 0

    @property
    def total(self) -> int:
        return self.drawing.total if self.drawing else 0

    @property
    def busy(self) -> bool:
        """True until what was asked for is drawn in full. False while hidden."""
        unfinished = self.drawing is not None and not self.drawing.final
        return self._scene() is not None and (self._pipeline.busy or unfinished)

    @property
    def problem(self) -> str | None:
        """Why nothing is drawn: OpenGL is unusable, or the events cannot be read."""
        return self._pipeline.opengl_problem or self._pipeline.source_problem

    def set_source(self, source: EventSource | None) -> None:
        """Call this again whenever the source's content changes. The camera stays."""
        self._source = source
        self._stir()
        self._pipeline.set_source(source, self._settings.span_us)

    def set_time(self, t_us: int) -> None:
        """The source's events before this time must be final."""
        if t_us != self._t_us:
            self._t_us = int(t_us)
            self._stir()
            self._pipeline.set_time(self._t_us)

    def set_settings(self, settings: SpaceTimeSettings) -> None:
        before, self._settings = self._settings, settings
        if settings.span_us != before.span_us:
            self.set_source(self._source)
        elif settings != before:
            self._pipeline.redraw()

    def set_labels(self, labels: Labels) -> None:
        if labels is not self._labels:
            self._labels = labels
            self._stir()
            self._pipeline.redraw()

    def set_class_names(self, names: Sequence[str]) -> None:
        """The names of classes 1, 2 and so on, for the legend."""
        self._class_names = tuple(names)
        self._pipeline.redraw()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._pipeline.redraw()
        self.update()

    def look(self, preset: Preset) -> None:
        self._preset, self._camera = preset, PRESETS[preset]
        self._pipeline.redraw()

    def picture(self) -> QImage:
        """What is shown, with its axes and legend, at the screen's resolution."""
        if self.drawing is None:
            raise InputError(self.problem or "The 3D view has not drawn anything yet.")
        return self.grab().toImage()

    def view(self) -> SpaceTimeView:
        """How the pane looks now, for `export_video`."""
        size = self.size().expandedTo(self.minimumSizeHint()) * self.devicePixelRatioF()
        return SpaceTimeView(
            *(self._settings, self._theme, self._class_names, self._labels, self._camera),
            size=(size.width(), size.height()),
        )

    def shutdown(self) -> None:
        """Stop the threads and free the graphics memory."""
        self._looked_at = False
        self._rest.stop()
        self._pipeline.close()

    def sizeHint(self) -> QSize:
        return QSize(520, 520)

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 220)

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        # These also come when the window is minimised and restored, unlike `isVisible`.
        if kind in (QEvent.Type.Show, QEvent.Type.Hide):
            self._looked_at = kind == QEvent.Type.Show
        if self._looked_at and kind in (QEvent.Type.Show, *_RESHAPING):
            self._stir()
            self._pipeline.redraw()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self.look(self._preset)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._pointer = event.position() - self._pointer, event.position()
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.buttons() == Qt.MouseButton.LeftButton and not shift:
            self._move(self._camera.orbited(moved.x(), moved.y()))
        elif event.buttons():
            self._move(self._camera.panned(np.array([moved.x(), moved.y()]) / self._plot().size))

    def wheelEvent(self, event: QWheelEvent) -> None:
        plot, pointer = self._plot(), np.array([event.position().x(), event.position().y()])
        factor = ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120)
        self._move(self._camera.zoomed(factor, (pointer - plot.centre) / plot.size))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*self._theme.data.ground))
            if self.drawing:
                painter.drawImage(0, 0, self.drawing.image)
            elif self._pipeline.opengl_problem:
                self._say(painter, "No 3D view", f"{self.problem}\n\nEverything else works.")
            elif self.problem:
                self._say(painter, "These events cannot be shown", self.problem)
            elif self._source is None:
                self._say(
                    painter, "", "Open a recording or start a camera to see its events in 3D."
                )
            else:
                self._say(painter, "", "Preparing the 3D view…")

    def _say(self, painter: QPainter, heading: str, text: str) -> None:
        width = min(self.width() - 32, 400)
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        box = painter.boundingRect(QRectF(0, 0, width, self.height()), flags, text)
        box.moveCenter(QRectF(self.rect()).center())
        painter.setPen(QColor(self._theme.muted))
        painter.drawText(box, flags, text)
        bold = painter.font()
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(QColor(self._theme.text))
        line = painter.fontMetrics().height()
        painter.drawText(QRectF(0, box.top() - 1.8 * line, self.width(), line), flags, heading)

    def _small_font(self) -> QFont:
        font = self.font()
        font.setPixelSize(max(round(self.fontInfo().pixelSize() * 0.88), 11))
        return font

    def _plot(self) -> Plot:
        return plot_in(self.width(), self.height(), QFontMetricsF(self._small_font()))

    def _scene(self) -> Scene | None:
        if not self._looked_at or self.size().isEmpty():
            return None
        return Scene(
            size=(self.width(), self.height()),
            pixel_ratio=self.devicePixelRatioF(),
            plot=self._plot(),
            camera=self._camera,
            settings=self._settings,
            theme=self._theme,
            font=self._small_font(),
            class_names=self._class_names,
            labels=self._labels,
            moving=self._moving,
        )

    def _move(self, camera: Camera) -> None:
        self._camera, self._moving = camera, True
        self._rest.start()
        self._pipeline.redraw()

    def _stir(self) -> None:
        """A single change is drawn in full at once. A run of them is thinned until it ends."""
        self._moving = self._rest.isActive()
        self._rest.start()

    def _come_to_rest(self) -> None:
        self._moving = False
        self._show_drawing()

    def _show_drawing(self) -> None:
        self.update()
        if self.drawing and not self.drawing.final and not self._moving:
            self._pipeline.redraw()
