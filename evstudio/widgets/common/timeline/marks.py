"""What is drawn over the rates: the selection, labels, a take's marks and the playhead."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from evstudio.recordings.meta import Meta
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.timeline.time_axis import TimeAxis
from evstudio.widgets.common.timeline.track_marks import TrackMarks

LANE_PX = 10


class Marks:
    """One painting pass over `area`."""

    def __init__(self, painter: QPainter, area: QRectF, axis: TimeAxis, bench: Bench) -> None:
        self._painter = painter
        self._area = area
        self._axis = axis
        self._bench = bench
        self._theme = bench.theme.get()

    def paint(self) -> None:
        painter, bench = self._painter, self._bench
        painter.save()
        painter.setClipRect(self._area.adjusted(-5, -4, 5, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selection := bench.playhead.selection.get():
            painter.setPen(QColor(self._theme.accent))
            painter.setBrush(translucent(self._theme.accent, 0.14))
            painter.drawRect(self._axis.band(selection, self._area.top(), self._area.height()))
        if recording := bench.recording.get():
            self._take(recording.meta)
        if not bench.labelling.get():
            self._labels()
        self._playhead(self._axis.x_of(bench.moment.get()))
        painter.restore()

    def _take(self, meta: Meta) -> None:
        """What was noted while it was recorded: gaps, and marks with their texts."""
        painter, area = self._painter, self._area
        for gap in meta.gaps:
            band = self._axis.band(gap, area.top(), area.height()).adjusted(-0.5, 0, 0.5, 0)
            painter.fillRect(band, translucent(self._theme.danger, 0.5))
        for t, text in meta.marks:
            line = self._axis.band((t, t), area.top(), area.height())
            painter.setPen(QPen(QColor(self._theme.text), 1, Qt.PenStyle.DotLine))
            painter.drawLine(line.topLeft(), line.bottomLeft())
            if area.left() <= line.left() <= area.right():
                flag = painter.boundingRect(line.translated(3, -3), 0, f"⚑ {text[:40]}")
                painter.fillRect(flag, translucent(self._theme.panel, 0.8))
                painter.drawText(flag, 0, f"⚑ {text[:40]}")

    def _labels(self) -> None:
        """The complete ranges and the selected track, where there are no lanes for them."""
        labels, top = self._bench.document.shown.get(), self._area.bottom() - LANE_PX
        for span in labels.complete:
            lane = self._axis.band(span, top, LANE_PX)
            self._painter.fillRect(lane, translucent(self._theme.text, 0.16))
        if track := self._bench.document.selected_track():
            colour = self._bench.class_colour(track.class_name)
            marks = TrackMarks(self._painter, self._axis, colour, self._theme)
            marks.lane(track, top + LANE_PX / 2, labels.is_proposal(track.id))

    def _playhead(self, x: float) -> None:
        top = self._area.top()
        self._painter.setPen(QPen(QColor(self._theme.text), 1.5))
        self._painter.setBrush(QColor(self._theme.text))
        self._painter.drawLine(QPointF(x, top), QPointF(x, self._area.bottom()))
        self._painter.drawPolygon(
            [QPointF(x - 4, top - 3), QPointF(x + 4, top - 3), QPointF(x, top + 2)]
        )
