"""A lane for each track and proposal, in which keyframes are dragged in time."""

from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from evstudio.analysis.palette import Rgb
from evstudio.recordings.track_edits import retimed
from evstudio.recordings.tracks import Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.icons import icon
from evstudio.widgets.common.parts import row
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.timeline.rate_plot import RatePlot
from evstudio.widgets.common.timeline.strip import Commit, Drag, Layer, Strip
from evstudio.widgets.common.timeline.time_axis import REACH_PX, TimeAxis
from evstudio.widgets.common.timeline.track_marks import (
    TrackMarks,
    describe,
    track_name,
)
from evstudio.widgets.common.value import follow

LANE_PX = 16
ICON_PX = 12


class TrackLanes(Strip):
    """Its height does not follow the number of tracks, or the picture would move under a drag."""

    def __init__(self, bench: Bench, plot: RatePlot) -> None:
        super().__init__(bench, plot)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setCursor(Qt.CursorShape.ArrowCursor)
        self.scroll_bar.setStyleSheet("QScrollBar::handle { min-height: 16px; }")
        self.scroll_bar.valueChanged.connect(lambda: self.update())
        self._layers: dict[int, Layer] = {}
        self._advice = Layer(self)
        self._followed: int | None = None
        self.setLayout(row(None, self.scroll_bar))
        follow(self._fit_scroll_bar, self._document.shown, self._document.selected)

    def _fit_scroll_bar(self) -> None:
        """A newly selected track comes into view; otherwise the lanes stay where they were put."""
        ids, bar = [track.id for track in self._document.shown.get().drawn], self.scroll_bar
        lanes = max(self.height() // LANE_PX, 1)
        bar.setRange(0, max(len(ids) - lanes, 0))
        bar.setPageStep(lanes)
        bar.setVisible(len(ids) > lanes)
        selected = self._document.selected.get()
        lane = ids.index(selected) if selected in ids else None
        if lane is not None and lane != self._followed:
            bar.setValue(min(max(bar.value(), lane - lanes + 1), lane))
        self._followed = lane

    def _track_at(self, at: QPointF) -> Track | None:
        lane = self.scroll_bar.value() + int(at.y() // LANE_PX)
        drawn = self._document.shown.get().drawn
        return drawn[lane] if 0 <= lane < len(drawn) else None

    def _paint(self, painter: QPainter, axis: TimeAxis) -> None:
        labels, theme = self._document.shown.get(), self._bench.theme.get()
        first, size = self.scroll_bar.value(), QSize(self.width(), LANE_PX)
        tracks = labels.drawn[first : first - (-self.height() // LANE_PX)]
        self._layers = {track.id: self._layers.get(track.id) or Layer(self) for track in tracks}
        for lane, track in enumerate(tracks):
            area = QRect(0, lane * LANE_PX, self.width(), LANE_PX)
            if track.id == self._document.selected.get():
                painter.fillRect(area, translucent(theme.accent, 0.16))
            elif (first + lane) % 2:
                painter.fillRect(area, translucent(theme.text, 0.03))
            colour = self._bench.class_colour(track.class_name)
            shows = track, colour, first + lane >= len(labels.tracks), axis
            paint = partial(self._paint_lane, *shows)
            painter.drawPixmap(
                area.topLeft(), self._layers[track.id].of((shows, theme), size, paint)
            )
        if not tracks:
            painter.drawPixmap(0, 0, self._advice.of(theme, self.size(), self._paint_advice))

    def _paint_advice(self, painter: QPainter) -> None:
        painter.setPen(QColor(self._bench.theme.get().muted))
        advice = "Draw on the picture, and each track gets a lane here."
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, advice)

    def _paint_lane(
        self, track: Track, colour: Rgb, proposed: bool, axis: TimeAxis, painter: QPainter
    ) -> None:
        theme = self._bench.theme.get()
        name = QRect(10, 0, int(axis.left) - REACH_PX - 12, LANE_PX)
        signs = {"lock": track.locked, "eye-off": track.hidden, "help-circle-outline": proposed}
        for sign in (sign for sign, holds in signs.items() if holds):
            place = QRect(name.right() - ICON_PX, (LANE_PX - ICON_PX) // 2, ICON_PX, ICON_PX)
            icon(sign, color=theme.text).paint(painter, place)
            name.setRight(place.left() - 2)
        painter.setOpacity(0.4 if track.hidden else 1)
        font = painter.font()
        font.setItalic(proposed)
        painter.setFont(font)
        painter.setPen(QColor(*colour))
        elide = Qt.TextElideMode.ElideMiddle
        caption = painter.fontMetrics().elidedText(track_name(track), elide, name.width())
        painter.drawText(QRectF(name), Qt.AlignmentFlag.AlignVCenter, caption)
        self._clip_to_times(painter, axis)
        TrackMarks(painter, axis, colour, theme).lane(track, LANE_PX / 2 + 0.5, proposed)

    def _press(self, at: QPointF, axis: TimeAxis) -> Drag | None:
        track, playhead = self._track_at(at), self._bench.playhead
        if track:
            self._document.selected.set(track.id)
        if _on_names(at, axis):
            if track and not track.at(playhead.time.get()):
                playhead.seek(track.nearest(playhead.time.get()).t)
            return None
        if track and (keyframe := axis.keyframe_near(track, at.x())):
            playhead.seek(keyframe.t)
            return partial(self._retime, track.id, keyframe.t, at.x() - axis.x_of(keyframe.t))
        self._scrub(at)
        return self._scrub

    def _retime(self, track_id: int, old_t: int, grip_px: float, at: QPointF) -> Commit | None:
        track = self._editable(track_id)
        if track is None or track.nearest(old_t).t != old_t:
            return None
        first, last = self._bench.playhead.bounds
        wanted = min(max(self._plot.time_axis().time_in_view(at.x() - grip_px), first), last)
        moved = retimed(track, old_t, wanted)
        place = [keyframe.t for keyframe in track.keyframes].index(old_t)
        t = moved.keyframes[place].t
        commit = self._preview("Move keyframe in time", moved if t != old_t else track, t)
        return commit if t != old_t else None

    def _hover(self, at: QPointF, axis: TimeAxis) -> tuple[str, Qt.CursorShape]:
        track = self._track_at(at)
        if track is None:
            return "", Qt.CursorShape.ArrowCursor
        keyframe = None if _on_names(at, axis) else axis.keyframe_near(track, at.x())
        movable = keyframe and not track.locked
        return (
            describe(self._document.shown.get(), track, keyframe, self._plot.origin),
            Qt.CursorShape.SizeHorCursor if movable else Qt.CursorShape.ArrowCursor,
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Over the times it zooms, as on the rate plot. Beside them it scrolls."""
        axis = self._plot.time_axis()
        if axis.left <= event.position().x() <= axis.right:
            super().wheelEvent(event)
        elif _on_names(event.position(), axis):
            self.scroll_bar.event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._followed = None
        self._fit_scroll_bar()


def _on_names(at: QPointF, axis: TimeAxis) -> bool:
    return at.x() < axis.left - REACH_PX
