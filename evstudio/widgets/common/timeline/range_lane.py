"""The lane of the complete ranges and the periods, whose ends are dragged."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from evstudio.recordings.labels import Labels, Period
from evstudio.recordings.tracks import Span
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.timeline.rate_plot import RatePlot
from evstudio.widgets.common.timeline.strip import Commit, Drag, Layer, Strip
from evstudio.widgets.common.timeline.time_axis import REACH_PX, TimeAxis

ROW_PX = 14


@dataclass(frozen=True)
class _Range:
    """A period, or else a complete range."""

    span: Span
    period: Period | None = None

    @property
    def kind(self) -> str:
        return "period" if self.period else "complete range"

    @property
    def title(self) -> str:
        return " ".join(self.period.class_name.split()) if self.period else "Complete"

    def removed(self, labels: Labels) -> Labels:
        period = self.period
        return labels.without_period(period) if period else labels.without_complete(self.span)

    def resized(self, labels: Labels, start: int, stop: int) -> Labels:
        if self.period is None:
            return self.removed(labels).with_complete(start, stop)
        period = self.period.model_copy(update={"start": start, "stop": stop})
        return self.removed(labels).with_period(period)


def _rows(labels: Labels) -> tuple[list[_Range], list[_Range]]:
    periods = [_Range((period.start, period.stop), period) for period in labels.periods]
    return [_Range(span) for span in labels.complete], periods


class RangeLane(Strip):
    def __init__(self, bench: Bench, plot: RatePlot) -> None:
        super().__init__(bench, plot)
        self._layer = Layer(self)
        self.setFixedHeight(2 * ROW_PX + 1)

    def _paint(self, painter: QPainter, axis: TimeAxis) -> None:
        labels, order = self._document.shown.get(), self._bench.class_order.get()
        shows = labels.complete, labels.periods, order, axis, self._bench.theme.get()
        paint = partial(self._paint_rows, labels, axis)
        painter.drawPixmap(0, 0, self._layer.of(shows, self.size(), paint))

    def _paint_rows(self, labels: Labels, axis: TimeAxis, painter: QPainter) -> None:
        theme, middle = self._bench.theme.get(), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.muted))
        for row, caption in enumerate(("Complete", "Periods")):
            painter.drawText(QRectF(10, 1 + row * ROW_PX, axis.left, ROW_PX), middle, caption)
        self._clip_to_times(painter, axis)
        for row, ranges in enumerate(_rows(labels)):
            for each in ranges:
                band = axis.band(each.span, 2 + row * ROW_PX, ROW_PX - 2)
                colour = theme.data.neutral
                if each.period:
                    colour = self._bench.class_colour(each.period.class_name)
                painter.fillRect(band, translucent(colour, 0.3))
                for x in (band.left(), band.right()):
                    painter.fillRect(QRectF(x - 1, band.top(), 2, band.height()), QColor(*colour))
                band.setLeft(max(band.left(), axis.left) + 6)
                elide, title = Qt.TextElideMode.ElideRight, each.title if each.period else "✓"
                title = painter.fontMetrics().elidedText(title, elide, int(band.width()) - 3)
                painter.setPen(QColor(theme.text))
                painter.drawText(band.adjusted(0, -1, 0, 1), middle, title)

    def _range_at(self, at: QPointF, axis: TimeAxis) -> tuple[_Range | None, int | None]:
        """The range under the pointer, and its end (0 or 1) if that is in reach."""
        if at.x() < axis.left - REACH_PX:
            return None, None
        ranges, t = _rows(self._document.labels.get())[at.y() > ROW_PX], axis.time_at(at.x())
        under = [each for each in ranges if each.span[0] <= t <= each.span[1]]
        # Where two ranges meet, the side that the pointer is on decides.
        for candidates in (under, ranges):
            ends = [(each, end) for each in candidates for end in (0, 1)]
            if ends := [(each, end) for each, end in ends if axis.reaches(at.x(), each.span[end])]:
                return min(ends, key=lambda grip: abs(grip[0].span[grip[1]] - t))
        return min(under, key=lambda each: each.span[1] - each.span[0], default=None), None

    def _press(self, at: QPointF, axis: TimeAxis) -> Drag | None:
        held, end = self._range_at(at, axis)
        if held and end is not None:
            self._bench.playhead.seek(held.span[end])
            return partial(self._resize, held, end)
        if at.x() < axis.left:
            return None
        self._scrub(at)
        return self._scrub

    def _resize(self, held: _Range, end: int, at: QPointF) -> Commit | None:
        labels, playhead = self._document.labels.get(), self._bench.playhead
        if held not in _rows(labels)[held.period is not None]:
            return None
        start, stop = held.span
        t = self._plot.time_axis().time_in_view(at.x())
        t = max(t, start + 1) if end else min(t, stop - 1)
        playhead.seek(t)
        labels = held.resized(labels, start, t) if end else held.resized(labels, t, stop)
        self._document.shown.set(labels)
        return partial(self._document.edit, f"Resize {held.kind}", labels)

    def _hover(self, at: QPointF, axis: TimeAxis) -> tuple[str, Qt.CursorShape]:
        found, end = self._range_at(at, axis)
        if found is None:
            return "", Qt.CursorShape.ArrowCursor
        times = wording.seconds_between(*found.span, self._plot.origin)
        return (
            f"{found.title} · {times} · drag an end, or right-click to remove",
            Qt.CursorShape.ArrowCursor if end is None else Qt.CursorShape.SizeHorCursor,
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found, _ = self._range_at(event.position(), self._plot.time_axis())
        if found and event.button() == Qt.MouseButton.RightButton and not self._drag:
            self._document.edit(f"Remove {found.kind}", found.removed(self._document.labels.get()))
        else:
            super().mousePressEvent(event)
