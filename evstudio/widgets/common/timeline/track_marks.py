"""How tracks and keyframes look on the timeline. Shapes tell them apart; colour is the class."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby, pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from evstudio.analysis.palette import Rgb
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Keyframe, Span, Track
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.theme import Theme
from evstudio.widgets.common.timeline.time_axis import TimeAxis

BAR_PX = 5
MAKERS = {None: "a person", "person": "a person", "tracker": "the tracker", "model": "a model"}
_DIAMOND = QPolygonF([QPointF(-5, 0), QPointF(0, -5), QPointF(5, 0), QPointF(0, 5)])
_TRIANGLE = QPolygonF([QPointF(-6, 5), QPointF(0, -6.5), QPointF(6, 5)])


def track_name(track: Track) -> str:
    return " ".join([*track.class_name.split(), str(track.id)])


def describe(labels: Labels, track: Track, keyframe: Keyframe | None, origin: int) -> str:
    """A track, and its keyframe under the pointer, for the status bar."""
    facts = {
        track_name(track): True,
        "proposal": labels.is_proposal(track.id),
        "locked": track.locked,
        "hidden": track.hidden,
    }
    if keyframe:
        facts |= {
            f"keyframe at {(keyframe.t - origin) / 1e6:.6f} s by {MAKERS[keyframe.by]}": True,
            "doubtful": keyframe.doubt,
            "occluded": keyframe.occluded,
            "leaves here": keyframe.outside,
        }
    return " · ".join(fact for fact, holds in facts.items() if holds)


class TrackMarks:
    """One painting pass in one class's colour."""

    def __init__(self, painter: QPainter, axis: TimeAxis, colour: Rgb, theme: Theme) -> None:
        self._painter, self._axis, self._colour, self._theme = painter, axis, colour, theme

    def lane(self, track: Track, y: float, proposed: bool) -> None:
        """A bar where it is in view, hollow where it is occluded, and dots across a gap."""
        keyframes = track.around(self._axis.start, self._axis.stop)
        states = groupby(pairwise(keyframes), lambda pair: (pair[0].outside, pair[0].occluded))
        for (outside, occluded), run in states:
            pairs = list(run)
            span = pairs[0][0].t, pairs[-1][1].t
            if outside:
                self._gap(span, y)
            else:
                self._bar(span, y, bool(occluded), proposed)
        self.keyframes((keyframe, y) for keyframe in keyframes)

    def keyframes(self, heights: Iterable[tuple[Keyframe, float]], tick_px: float = 7) -> None:
        """Of those that would cover each other, one of each kind. The weightier lie on top."""
        ticks, rings, diamonds, warnings = kinds = [dict[int, QPointF]() for _ in range(4)]
        for keyframe, y in heights:
            x = self._axis.x_of(keyframe.t)
            by_maker = diamonds if keyframe.fixed else rings if keyframe.by == "model" else ticks
            (warnings if keyframe.doubt else by_maker)[int(x // 3)] = QPointF(x, y)
        draws: list[Callable[[QPointF], None]] = [
            partial(self._tick, tick_px),
            self._ring,
            self._diamond,
            self._warning,
        ]
        for places, draw in zip(kinds, draws, strict=True):
            for place in places.values():
                draw(place)

    def _gap(self, span: Span, y: float) -> None:
        line = self._axis.band(span, y, 0)
        self._painter.setPen(QPen(QColor(self._theme.muted), 1, Qt.PenStyle.DotLine))
        self._painter.drawLine(line.topLeft(), line.topRight())

    def _bar(self, span: Span, y: float, occluded: bool, proposed: bool) -> None:
        """A proposal's is broken into dashes."""
        painter, colour = self._painter, translucent(self._colour, 0.9 if occluded else 0.5)
        line = QLineF(self._axis.x_of(span[0]), y, self._axis.x_of(span[1]), y)
        width, offsets = (1, (-3, 3)) if occluded else (BAR_PX, (0,))
        pen = QPen(colour, width, c=Qt.PenCapStyle.FlatCap)
        if proposed:
            pen.setDashPattern([6 / width, 4 / width])
        painter.setPen(pen)
        painter.drawLines([line.translated(0, offset) for offset in offsets])

    def _tick(self, height: float, at: QPointF) -> None:
        tick = QRectF(at.x() - 0.75, at.y() - height / 2, 1.5, height)
        self._painter.fillRect(tick, QColor(*self._colour))

    def _ring(self, at: QPointF) -> None:
        self._painter.setPen(QPen(QColor(*self._colour), 1.2))
        self._painter.setBrush(QColor(self._theme.panel))
        self._painter.drawEllipse(at, 2.6, 2.6)

    def _diamond(self, at: QPointF) -> None:
        self._painter.setPen(QColor(self._theme.panel))
        self._painter.setBrush(QColor(*self._colour))
        self._painter.drawPolygon(_DIAMOND.translated(at))

    def _warning(self, at: QPointF) -> None:
        painter, ground = self._painter, QColor(self._theme.panel)
        painter.setPen(ground)
        painter.setBrush(QColor(self._theme.warning))
        painter.drawPolygon(_TRIANGLE.translated(at))
        for top, height in ((-2.5, 3.6), (2, 1.4)):
            painter.fillRect(QRectF(at.x() - 0.7, at.y() + top, 1.4, height), ground)
