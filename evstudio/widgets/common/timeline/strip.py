"""What the label lanes and the projections share: the time axis, the playhead and the mouse."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from evstudio.recordings.tracks import Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.timeline.rate_plot import RatePlot
from evstudio.widgets.common.timeline.time_axis import REACH_PX, TimeAxis
from evstudio.widgets.common.value import follow

TREMBLE_PX = 2

Commit = Callable[[], object]
Drag = Callable[[QPointF], Commit | None]
"""Shows what a release at this place would do, and gives the edit that does it, if any."""


class Layer:
    """A picture that is painted again only when what it shows has changed."""

    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self._shows: object = None
        self._pixmap = QPixmap()

    def of(self, shows: object, size: QSize, paint: Callable[[QPainter], None]) -> QPixmap:
        """`shows` is best a tuple, which finds its tracks unchanged by their identity."""
        ratio = self._widget.devicePixelRatioF()
        before, self._shows = self._shows, (shows, size, ratio)
        if before != self._shows:
            self._pixmap = QPixmap(size * ratio)
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(Qt.GlobalColor.transparent)
            font = self._widget.font()
            font.setPixelSize(11)
            with QPainter(self._pixmap) as painter:
                painter.setFont(font)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint(painter)
        return self._pixmap


class Strip(QWidget):
    """A part of the timeline under the rate plot. It draws labels in the sensor's own pixels."""

    def __init__(self, bench: Bench, plot: RatePlot) -> None:
        super().__init__()
        self._bench = bench
        self._document = bench.document
        self._plot = plot
        self._drag: Drag | None = None
        self._pressed_at = QPointF()
        self._moved = False
        self._last_x = 0.0
        self.setMouseTracking(True)
        plot.box.sigXRangeChanged.connect(lambda: self.update())
        plot.box.sigResized.connect(lambda: self.update())
        bench.opened.connect(self._abandon_drag)
        follow(
            self.update,
            *(bench.moment, bench.theme, bench.class_order, bench.playhead.selection),
            *(self._document.shown, self._document.selected),
        )

    def _paint(self, painter: QPainter, axis: TimeAxis) -> None:
        raise NotImplementedError

    def _press(self, at: QPointF, axis: TimeAxis) -> Drag | None:
        """Do what a click does, and say what dragging on from there does."""
        raise NotImplementedError

    def _hover(self, at: QPointF, axis: TimeAxis) -> tuple[str, Qt.CursorShape]:
        """The read-out and the cursor."""
        raise NotImplementedError

    def _scrub(self, at: QPointF) -> None:
        self._bench.playhead.seek(self._plot.time_axis().time_in_view(at.x()))

    def _editable(self, track_id: int) -> Track | None:
        """The track as it is now: an undo or the tracker may change it during a drag."""
        track = self._document.labels.get().track(track_id)
        return track if track and not track.locked else None

    def _preview(self, name: str, track: Track, t: int) -> Commit:
        """Show a track with its keyframe at `t` dragged."""
        self._document.shown.set(self._document.labels.get().with_track(track))
        self._bench.playhead.seek(t)
        return partial(self._document.correct, name, track, t)

    def _abandon_drag(self) -> None:
        if self._drag:
            self._drag = None
            self._document.shown.set(self._document.labels.get())

    def _dragged_to(self, at: QPointF) -> Commit | None:
        # A hand that trembles during a click must not move anything.
        self._moved |= (at - self._pressed_at).manhattanLength() > TREMBLE_PX
        return self._drag(at) if self._drag and self._moved else None

    def _clip_to_times(self, painter: QPainter, axis: TimeAxis) -> None:
        """With room for a keyframe at either end."""
        times = QRectF(axis.left, 0, axis.right - axis.left, self.height())
        painter.setClipRect(times.adjusted(-REACH_PX, 0, REACH_PX, 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        bench, axis = self._bench, self._plot.time_axis()
        theme = bench.theme.get()
        with QPainter(self) as painter:
            self._paint(painter, axis)
            painter.fillRect(0, 0, self.width(), 1, QColor(theme.border))
            self._clip_to_times(painter, axis)
            if selection := bench.playhead.selection.get():
                band = axis.band(selection, 0, self.height())
                painter.fillRect(band, translucent(theme.accent, 0.08))
            painter.setPen(QColor(theme.text))
            x = axis.x_of(bench.moment.get())
            painter.drawLine(QLineF(x, 0, x, self.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_x = event.position().x()
        if event.button() == Qt.MouseButton.LeftButton:
            self._abandon_drag()
            self._bench.playhead.pause()
            self._pressed_at, self._moved = event.position(), False
            self._drag = self._press(event.position(), self._plot.time_axis())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, axis = event.position(), self._plot.time_axis()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._abandon_drag()  # A dialog that opened meanwhile took the release.
        if self._drag:
            self._dragged_to(at)
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            self._plot.box.translateBy(x=(self._last_x - at.x()) / axis.px_per_us / 1e6)
        else:
            read_out, cursor = self._hover(at, axis)
            self._bench.read_out.set(read_out)
            self.setCursor(cursor)
        self._last_x = at.x()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            commit = self._dragged_to(event.position())
            self._abandon_drag()
            if commit:
                commit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._drag:
            t = self._plot.time_axis().time_in_view(event.position().x())
            self._plot.turn_wheel(event.angleDelta().y(), t)

    def leaveEvent(self, event: QEvent) -> None:
        self._bench.read_out.set("")

    def hideEvent(self, event: QHideEvent) -> None:
        self._abandon_drag()
