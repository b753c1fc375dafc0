"""One projection's place on the screen, and the painting of events and tracks in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyqtgraph
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QTransform

from evstudio.analysis.palette import Rgb
from evstudio.analysis.projections import Course
from evstudio.recordings.tracks import Keyframe, Span, Track
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.theme import Theme
from evstudio.widgets.common.timeline.time_axis import TimeAxis

EVENT_STRENGTH = 0.7
WIDEST_IMAGE_PX = 30_000


@dataclass(frozen=True, eq=False)
class EventImage:
    """A projection's shades, with the times and the sensor's pixels that they cover."""

    shades: NDArray[np.uint8]
    span: Span
    pixels: range


class Look(NamedTuple):
    """A curve's style. Its `width` is in the screen's own pixels."""

    colour: Rgb
    proposed: bool
    width: float
    opacity: float
    band_opacity: float


class Curve:
    """A track's paths for x and for y, in µs since its start and pixels. They serve every zoom."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.course = Course.of(track)

    @classmethod
    def of(cls, track: Track, known: Curve | None) -> Curve:
        """The known one, if it is still this track's."""
        return known if known and known.track is track else cls(track)

    @cached_property
    def lines(self) -> list[QPainterPath]:
        """Each goes on for 1 µs at its end, since Qt draws nothing for a lone point."""
        course = self.course
        since = np.append(course.t, course.t[-1] + 1) - course.t[0]
        joined = np.append(~course.outside, False)
        return [
            pyqtgraph.arrayToQPath(since, np.append(centre, centre[-1]), joined)
            for centre in course.centre
        ]

    @cached_property
    def bands(self) -> list[QPainterPath]:
        paths = [QPainterPath(), QPainterPath()]
        for t in self.course.runs(*self.track.span):
            since = t - self.track.span[0]
            for coordinate, path in enumerate(paths):
                centre, reach = self.course.at(t, coordinate)
                outline = np.r_[since, since[::-1]], np.r_[centre - reach, (centre + reach)[::-1]]
                path.addPath(pyqtgraph.arrayToQPath(*outline))
        return paths


@dataclass(frozen=True)
class SideView:
    """`pixels` of x (`coordinate` 0) or y (1) run downwards, as y does in the picture."""

    coordinate: int
    pixels: range
    axis: TimeAxis
    top: float
    height: float

    @property
    def area(self) -> QRectF:
        return QRectF(self.axis.left, self.top, self.axis.right - self.axis.left, self.height)

    @property
    def zoom(self) -> float:
        return self.height / len(self.pixels)

    def y_of(self, value: float) -> float:
        return self.top + (value + 0.5 - self.pixels.start) * self.zoom

    def height_of(self, shape: Keyframe) -> float:
        return self.y_of((shape.x, shape.y)[self.coordinate])

    def value_at(self, y: float) -> float:
        return (y - self.top) / self.zoom + self.pixels.start - 0.5

    def paint_ground(self, painter: QPainter, image: EventImage | None, theme: Theme) -> None:
        """The axis and the events."""
        area, axis = self.area, self.axis
        beside = QRectF(10, self.top, axis.left - 18, self.height)
        painter.setClipping(False)
        painter.setPen(QColor(theme.text))
        painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, f"{'xy'[self.coordinate]}–t")
        painter.setPen(QColor(theme.muted))
        for value, side in (
            (self.pixels[0], Qt.AlignmentFlag.AlignTop),
            (self.pixels[-1], Qt.AlignmentFlag.AlignBottom),
        ):
            painter.drawText(beside, Qt.AlignmentFlag.AlignRight | side, f"{value} px")
        painter.fillRect(area.adjusted(-1, -1, 1, 1), QColor(theme.border))
        painter.fillRect(area, QColor(*theme.data.ground))
        if image is None:
            return
        rows, columns = image.shades.shape
        picture = QImage(image.shades.data, columns, rows, columns, QImage.Format.Format_Indexed8)
        strengths = np.linspace(0, EVENT_STRENGTH, 256)
        picture.setColorTable([translucent(theme.data.ink, part).rgba() for part in strengths])
        self.paint_image(painter, picture, image.span, image.pixels)

    def paint_image(self, painter: QPainter, image: QImage, span: Span, pixels: range) -> None:
        """An image of these times and pixels, stretched if it was made for another zoom."""
        axis = self.axis
        left, right = (axis.left + (t - axis.start) * axis.px_per_us for t in span)
        top, bottom = (self.y_of(end - 0.5) for end in (pixels.start, pixels.stop))
        if right - left > WIDEST_IMAGE_PX:
            return
        painter.setClipRect(self.area)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image)

    def paint_curve(self, painter: QPainter, curve: Curve, look: Look) -> None:
        """The centre as a line, and the extent as a band."""
        axis = self.axis
        left = axis.left + (curve.track.span[0] - axis.start) * axis.px_per_us
        painter.setClipRect(self.area)
        painter.setTransform(QTransform(axis.px_per_us, 0, 0, self.zoom, left, self.y_of(0)))
        if look.band_opacity:
            band = translucent(look.colour, look.band_opacity)
            painter.fillPath(curve.bands[self.coordinate], band)
        style = Qt.PenStyle.DashLine if look.proposed else Qt.PenStyle.SolidLine
        pen = QPen(translucent(look.colour, look.opacity), look.width, style)
        pen.setCosmetic(True)
        painter.strokePath(curve.lines[self.coordinate], pen)
        painter.resetTransform()
