"""The 2D pane: the picture at the playhead, with zoom, pan and the workspace's tool."""

from functools import partial

import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QShowEvent, QTransform, QWheelEvent

from evstudio.analysis.pictures.modes import MODES
from evstudio.analysis.pictures.picture import Picture, draw
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.flat.overlay import Overlay
from evstudio.widgets.common.flat.pointer import Pointer, Tool
from evstudio.widgets.common.flat.region_tool import RegionTool
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import follow

REACH_ON_SCREEN_PX = 7
LEGEND_PX = 24
SHARP_FROM_ZOOM = 4
"""Below this zoom the picture is smoothed, since uneven pixel sizes would make patterns."""


class FlatPane(pyqtgraph.GraphicsView):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.tool: Tool | None = None
        self._bench = bench
        self._region_tool = RegionTool(bench)
        self._dragging: Tool | None = None
        self._hover: QPointF | None = None
        self._image = QImage()
        self._problem: Notice | None = None
        self.box = pyqtgraph.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.box.sigTransformChanged.connect(lambda: self.viewport().update())
        self.box.sigResized.connect(self._keep_fitted)
        self.box.sigRangeChangedManually.connect(self._leave_fit)
        self._fitted = True
        self._drawing = Latest(self)
        self._drawing.done.connect(self._show)
        self._drawing.failed.connect(self._show_problem)
        bench.shown.changed.connect(self._drop_other_sensor)
        follow(self._request, bench.shown, bench.moment, bench.display, bench.theme)
        follow(self._request, bench.labelling, bench.look, bench.model)
        follow(self.viewport().update, bench.labels, bench.document.selected)
        follow(lambda: self.setBackground(bench.theme.get().data.ground), bench.theme)
        bench.opened.connect(self.fit)
        for interruption in (bench.opened, bench.document.rewound, bench.labelling.changed):
            interruption.connect(self._abandon_drag)

    @property
    def busy(self) -> bool:
        return self._drawing.busy

    def fit(self) -> None:
        self._fitted = True
        self._keep_fitted()

    def zoom(self, factor: float) -> None:
        self._leave_fit()
        self.box.scaleBy((1 / factor, 1 / factor))

    def to_screen(self) -> QTransform:
        """From sensor coordinates to the pane's."""
        self.box.updateMatrix()
        transform: QTransform = self.box.childGroup.sceneTransform() * self.viewportTransform()
        return transform

    def shutdown(self) -> None:
        self._drawing.close()

    def _request(self) -> None:
        bench = self._bench
        source, display = bench.shown.get(), bench.display.get()
        if source is None or not self.isVisible():
            return
        if bench.lacks(MODES[display.mode]):
            bench.display.change(mode="time-surface")
            return
        names = bench.class_names if bench.overlaid() else ()
        highlight = bench.labelling.get() and bench.look.get().highlight
        work = partial(draw, source, bench.moment.get(), display, bench.theme.get().data, names)
        self._drawing.request(partial(work, highlight=highlight, learned=bench.model.get()))

    def _drop_other_sensor(self) -> None:
        source = self._bench.shown.get()
        if self.picture and (source is None or source.sensor != self.picture.events.sensor):
            self._drawing.cancel()
            self.picture = None
            self._fitted = True

    def _show_problem(self, message: str) -> None:
        """The last picture goes, since it would pass for the one that was asked for."""
        self.picture, self._problem = None, Notice(message, "warning")
        self._bench.notice.set(self._problem)
        self.viewport().update()

    def _show(self, picture: Picture) -> None:
        if self._problem and self._bench.notice.get() == self._problem:
            self._bench.notice.set(None)
        self.picture = picture
        height, width = picture.image.shape[:2]
        self._image = QImage(picture.image.data, width, height, QImage.Format.Format_RGBX8888)
        self._keep_fitted()
        self._read_out()
        self.viewport().update()

    def _image_rect(self) -> QRectF:
        return QRectF(-0.5, -0.5, self._image.width(), self._image.height())

    def _keep_fitted(self) -> None:
        if self._fitted and self.picture:
            legend = self._image.height() * LEGEND_PX / max(self.height() - LEGEND_PX, LEGEND_PX)
            self.box.setRange(self._image_rect().adjusted(0, -legend, 0, 0), padding=0.015)

    def _leave_fit(self) -> None:
        self._fitted = False

    def _abandon_drag(self) -> None:
        if self._dragging:
            tool, self._dragging = self._dragging, None
            tool.abandon()

    def _read_out(self) -> None:
        if self.picture and self._hover:
            at = self._pointer(self._hover)
            self._bench.read_out.set(self.picture.describe(round(at.x), round(at.y)))

    def _pointer(self, position: QPointF, shift: bool = False) -> Pointer:
        to_screen = self.to_screen()
        at = to_screen.inverted()[0].map(position)
        return Pointer(at.x(), at.y(), REACH_ON_SCREEN_PX / to_screen.m11(), shift)

    def _pointer_of(self, event: QMouseEvent) -> Pointer:
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        return self._pointer(event.position(), shift)

    def _tool_in_hand(self) -> Tool | None:
        if self.picture is None or self.picture.split or self._bench.rescaled():
            return None
        return self._region_tool if self._bench.actions["region"].isChecked() else self.tool

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self.picture is None:
            return
        to_screen = self.to_screen()
        painter.save()
        painter.resetTransform()
        smooth = to_screen.m11() < SHARP_FROM_ZOOM
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(to_screen.mapRect(self._image_rect()), self._image)
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        overlay = Overlay(painter, to_screen, self._bench)
        overlay.paint(self.picture, QRectF(self.viewport().rect()), editing=self.tool is not None)
        painter.restore()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._request()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hover = None
        self._bench.read_out.set("")

    def wheelEvent(self, event: QWheelEvent) -> None:
        tool, notches = self._tool_in_hand(), event.angleDelta().y() / 120
        if not (tool and notches and tool.wheel(self._pointer(event.position()), notches)):
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        tool = self._tool_in_hand()
        if tool and event.button() == Qt.MouseButton.LeftButton:
            tool.press(self._pointer_of(event))
            self._dragging = tool
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._tool_in_hand():
            self.mousePressEvent(event)
        else:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = event.position()
        self._read_out()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._abandon_drag()  # A dialog that opened meanwhile took the release.
        if self._dragging:
            self._dragging.drag(self._pointer_of(event))
            return
        tool = self._tool_in_hand()
        shape = tool.cursor(self._pointer_of(event)) if tool else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragging and event.button() == Qt.MouseButton.LeftButton:
            tool, self._dragging = self._dragging, None
            tool.release(self._pointer_of(event))
        else:
            super().mouseReleaseEvent(event)
