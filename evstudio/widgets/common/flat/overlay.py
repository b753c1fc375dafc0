"""What is drawn over the 2D picture, in screen coordinates so that lines and text stay sharp."""

from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from evstudio.analysis.palette import Rgb
from evstudio.analysis.pictures import mosaic
from evstudio.analysis.pictures.picture import Picture
from evstudio.recordings.tracks import Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.style import translucent

MOST_NAMED = 24
"""With more tracks in view, their names would hide the picture."""
DOT_PX = 11
LEGEND_LINES = 3


class Overlay:
    """One painting pass. `to_screen` maps sensor coordinates to the pane's."""

    def __init__(self, painter: QPainter, to_screen: QTransform, bench: Bench) -> None:
        self._painter = painter
        self._to_screen = to_screen
        self._bench = bench
        self._theme = bench.theme.get()
        self._frame = QRectF()
        """The part of the pane that tracks may cover: all below the legend."""

    def paint(self, picture: Picture, pane: QRectF, editing: bool) -> None:
        height, width = picture.image.shape[:2]
        self._painter.setPen(QColor(self._theme.border))
        self._painter.drawRect(self._pixels(0, 0, width, height))
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if picture.split:
            self._tiles(picture)
        else:
            self._region()
            self._painter.save()
            self._frame = pane.adjusted(0, self._legend_height(), 0, 0)
            self._painter.setClipRect(self._frame)
            self._tracks(picture.t, editing)
            self._painter.restore()
        self._legend(picture, pane)

    def _pixels(self, x: int, y: int, width: int, height: int) -> QRectF:
        return self._to_screen.mapRect(QRectF(x - 0.5, y - 0.5, width, height))

    def _tiles(self, picture: Picture) -> None:
        sensor = picture.events.sensor
        for channel, name in enumerate(sensor.channels):
            tile = self._pixels(*mosaic.tile_corner(sensor, channel), *mosaic.tile_size(sensor))
            self._outline(QPen(QColor(self._theme.border), 2))
            self._painter.drawRect(tile)
            self._tag(name, tile.topLeft() + QPointF(5, 5), self._theme.data.channels[channel])

    def _region(self) -> None:
        if (region := self._bench.region.get()) and not self._bench.rescaled():
            self._outline(QPen(QColor(self._theme.accent), 1.5))
            self._painter.drawRect(self._pixels(region.x, region.y, region.width, region.height))

    def _tracks(self, t: int, editing: bool) -> None:
        labels = self._bench.labels.get()
        chosen = labels.track(self._bench.document.selected.get()) if editing else None
        proposed = {track.id for track in labels.proposals}
        now = [
            (track, outline)
            for track in (labels.drawn if editing else labels.tracks)
            if track is not chosen and not track.hidden and (outline := track.outline_at(t))
        ]
        crowded, painter, pens = len(now) > MOST_NAMED, self._painter, {}
        # Qt draws plain hairlines far more quickly.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not crowded)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for track, (keyframe, x, y, across, down) in now:
            look = track.class_name, track.id in proposed, keyframe.occluded
            if look not in pens:
                colour = self._bench.class_colour(track.class_name)
                pens[look] = colour, _pen(colour, 1 if crowded else 1.5, *look[1:])
            colour, pen = pens[look]
            painter.setPen(pen)
            bounds = self._shape(track, x, y, across, down)
            if not crowded:
                self._name(track, bounds, colour, "proposed" * look[1])
                painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if chosen and not chosen.hidden:
            self._selected(chosen, t, chosen.id in proposed)

    def _selected(self, track: Track, t: int, proposed: bool) -> None:
        """Where it is absent, its nearest keyframe stands in, to be dragged."""
        painter, present, nearest = self._painter, track.at(t), track.nearest(t)
        shape = present or nearest
        colour = self._bench.class_colour(track.class_name)
        if self._bench.look.get().neighbours:
            self._neighbours(track, t, colour)
        self._outline(_pen(colour, 2.2, proposed, shape.occluded))
        if not present:
            self._outline(QPen(translucent(colour, 0.7), 1.2, Qt.PenStyle.DashLine))
        bounds = self._shape(track, shape.x, shape.y, *shape.half_size)
        painter.setPen(QPen(QColor(*colour), 1.5))
        painter.setBrush(QColor(*(colour if nearest.t == t else self._theme.data.ground)))
        corners = bounds.topLeft(), bounds.topRight(), bounds.bottomLeft(), bounds.bottomRight()
        handles = (QPointF(bounds.right(), bounds.center().y()),) if shape.r else corners
        for handle in () if track.locked else handles:
            painter.drawEllipse(handle, 4, 4)
        states = {
            "proposed": proposed,
            "absent": not present,
            "occluded": present and present.occluded,
            "doubtful": present and nearest.doubt,
            "locked": track.locked,
        }
        self._name(track, bounds, colour, ", ".join(name for name, on in states.items() if on))

    def _neighbours(self, track: Track, t: int, colour: Rgb) -> None:
        near = track.around(t, t)
        self._outline(QPen(translucent(colour, 0.35), 1))
        for keyframe in near:
            if keyframe.t != t and not keyframe.outside:
                self._shape(track, keyframe.x, keyframe.y, *keyframe.half_size)
        centres = [self._to_screen.map(QPointF(keyframe.x, keyframe.y)) for keyframe in near]
        self._painter.drawPolyline(centres)

    def _shape(self, track: Track, x: float, y: float, across: float, down: float) -> QRectF:
        bounds = self._to_screen.mapRect(QRectF(x - across, y - down, 2 * across, 2 * down))
        (self._painter.drawEllipse if track.shape == "circle" else self._painter.drawRect)(bounds)
        return bounds

    def _name(self, track: Track, bounds: QRectF, colour: Rgb, state: str) -> None:
        name = f"{track.class_name} {track.id}" + (f" · {state}" if state else "")
        size, frame = self._tag_rect(name), self._frame
        if not bounds.intersects(frame):
            return
        above = bounds.top() - size.height() - 3
        top = above if above >= frame.top() else bounds.bottom() + 3
        left = max(bounds.center().x() - size.width() / 2, frame.left())
        limit = frame.bottomRight() - size.bottomRight()
        self._tag(name, QPointF(min(left, limit.x()), min(top, limit.y())), colour)

    def _legend_height(self) -> float:
        return 8 + self._tag_rect("").height()

    def _legend(self, picture: Picture, pane: QRectF) -> None:
        start = pane.topLeft() + QPointF(8, 8)
        corner, line = QPointF(start), 0
        for name, colour in picture.legend:
            size = self._tag_rect(name)
            if corner.x() + DOT_PX + size.width() > pane.right():
                line += 1
                corner = start + QPointF(0, line * size.height())
            if line == LEGEND_LINES:
                break
            corner.setX(self._tag(name, corner, colour, dot=True).right() + 2)
        marks = {
            "filtered": self._bench.filters.get(),
            "simulated": picture.events.sensor.simulated,
        }
        if note := " · ".join(name for name, applies in marks.items() if applies):
            size = self._tag_rect(note)
            corner = pane.bottomRight() - QPointF(size.width() + 8, size.height() + 8)
            self._tag(note, corner, self._theme.data.ink)

    def _outline(self, pen: QPen) -> None:
        self._painter.setPen(pen)
        self._painter.setBrush(Qt.BrushStyle.NoBrush)

    def _tag_rect(self, name: str) -> QRectF:
        metrics = self._painter.fontMetrics()
        return QRectF(0, 0, metrics.horizontalAdvance(name) + 10, metrics.height() + 2)

    def _tag(self, name: str, corner: QPointF, colour: Rgb, dot: bool = False) -> QRectF:
        painter = self._painter
        indent = QMarginsF(DOT_PX if dot else 0, 0, 0, 0)
        rect = self._tag_rect(name).marginsAdded(indent)
        rect.moveTopLeft(corner)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(self._theme.data.ground, 0.75))
        painter.drawRoundedRect(rect, 4, 4)
        if dot:
            painter.setBrush(QColor(*colour))
            painter.drawEllipse(QPointF(rect.left() + 8, rect.center().y()), 3.5, 3.5)
        painter.setPen(QColor(self._theme.muted) if dot else QColor(*colour))
        painter.drawText(rect.marginsRemoved(indent), Qt.AlignmentFlag.AlignCenter, name)
        return rect


def _pen(colour: Rgb, width: float, proposed: bool, occluded: bool | None) -> QPen:
    plain = Qt.PenStyle.DashDotLine if occluded else Qt.PenStyle.SolidLine
    return QPen(QColor(*colour), width, Qt.PenStyle.DotLine if proposed else plain)
