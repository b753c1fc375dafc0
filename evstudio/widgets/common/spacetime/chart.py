"""Paints a drawing with its walls, axes, legend and count. Qt's text is sharp at any scale."""

import math
from dataclasses import replace

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QLinearGradient, QPainter, QPen, QPolygonF

from evstudio.analysis.palette import Rgb
from evstudio.widgets.common.spacetime.axes import Axis, axes_of, far_walls
from evstudio.widgets.common.spacetime.camera import Floats, Plot
from evstudio.widgets.common.spacetime.colours import age_ramp, legend
from evstudio.widgets.common.spacetime.scene import Drawing

PADDING_PX = 12
TICK_PX = 4
GAP_PX = 4
SWATCH_PX = 8
LONGEST_NAME_PX = 140


def plot_in(width: int, height: int, metrics: QFontMetricsF) -> Plot:
    """What is left for the box, within the legend, the axes' text and the count."""
    line = metrics.height()
    left = PADDING_PX + line + metrics.horizontalAdvance("0000") + TICK_PX + GAP_PX
    top = 2 * PADDING_PX + line
    bottom = PADDING_PX + 3 * line + TICK_PX + GAP_PX
    return Plot(left, top, max(width - left - 2 * PADDING_PX, 1), max(height - top - bottom, 1))


def count_text(shown: int, total: int) -> str:
    if not total:
        return "No events in this span"
    events = f"{total:,} event" + "s" * (total > 1)
    return events if shown == total else f"{shown:,} of {events}"


def charted(drawing: Drawing) -> Drawing:
    """From a drawing of only events and tubes, on a clear ground."""
    scene = drawing.scene
    image = QImage(*scene.device_size, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scene.pixel_ratio)
    image.fill(QColor(*scene.theme.data.ground))
    with QPainter(image) as painter:
        painter.setFont(scene.font)
        _Chart(painter, drawing).paint()
    return replace(drawing, image=image)


class _Chart:
    def __init__(self, painter: QPainter, drawing: Drawing) -> None:
        self._painter, self._drawing, self._theme = painter, drawing, drawing.scene.theme
        self._metrics = QFontMetricsF(painter.font())
        self._pane = QRectF(0, 0, *drawing.scene.size)
        self._written: list[QRectF] = []

    def paint(self) -> None:
        painter, projection = self._painter, self._drawing.projection
        axes = axes_of(projection)
        painter.save()
        if projection.camera.flat == 1:
            plot = projection.plot
            inside = QRectF(plot.left, plot.top, plot.width, plot.height)
            painter.setClipRect(inside.adjusted(-1, -1, 1, 1))
        self._walls(axes)
        painter.drawImage(0, 0, self._drawing.image)
        self._outlines()
        painter.restore()
        self._legend()
        self._count()
        # Time first: where numbers meet at a corner, the first one stays.
        for axis in reversed(axes):
            self._axis(axis)

    def _ink(self, strength: float) -> QColor:
        ink = QColor(*self._theme.data.ink)
        ink.setAlphaF(strength)
        return ink

    def _lines(self, lines: Floats, colour: QColor, width: float = 1) -> None:
        # Upright and level lines are sharper without smoothing.
        slanted = self._drawing.projection.camera.flat < 1
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, slanted)
        self._painter.setPen(QPen(colour, width))
        self._painter.drawLines([QLineF(*ends) for ends in lines[..., :2].reshape(-1, 4).tolist()])

    def _walls(self, axes: list[Axis]) -> None:
        walls, grid = far_walls(self._drawing.projection, axes)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(self._ink(0.03))
        for wall in walls:
            self._painter.drawPolygon(_polygon(wall))
        self._lines(grid, self._ink(0.08))
        for wall in walls:
            self._lines(np.stack([wall, np.roll(wall, 1, axis=0)], axis=1), self._ink(0.1))

    def _outlines(self) -> None:
        """The frame of the image at the playhead, and the two ends of each tube."""
        painter, projection = self._painter, self._drawing.projection
        edges = np.concatenate([projection.edges(0), projection.edges(1)])
        self._lines(projection(edges[edges[:, 0, 2] == 0]), self._ink(0.45))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for tube in self._drawing.tubes:
            colour = QColor(*self._theme.data.of_class(tube.class_number))
            style = Qt.PenStyle.DashLine if tube.proposed else Qt.PenStyle.SolidLine
            for ring, width in ((tube.rings[0], 1), (tube.rings[-1], 1.6)):
                painter.setPen(QPen(colour, width, style))
                painter.drawPolyline(_polygon(projection(ring)))

    def _axis(self, axis: Axis) -> None:
        marks = np.stack([axis.places, axis.places + axis.outward * TICK_PX], axis=1)
        self._lines(np.concatenate([axis.ends[None], marks]), QColor(self._theme.muted))
        self._painter.setPen(QColor(self._theme.muted))
        thickest = 0.0
        for value, place in zip(axis.values, axis.places, strict=True):
            text = f"{value:.10g}"
            size = np.array([self._metrics.horizontalAdvance(text), self._metrics.ascent()])
            thickness = float(np.abs(axis.outward) @ size)
            thickest = max(thickest, thickness)
            centre = place + axis.outward * (TICK_PX + GAP_PX + thickness / 2)
            box = QRectF(*(centre - size / 2), *size)
            if self._pane.contains(box) and not any(map(box.intersects, self._written)):
                self._written.append(box.adjusted(-GAP_PX, -1, GAP_PX, 1))
                self._write(box, text)
        self._title(axis, TICK_PX + 2 * GAP_PX + thickest + self._metrics.height() / 2)

    def _title(self, axis: Axis, distance: float) -> None:
        """Along the axis, never upside down."""
        right, down = axis.ends[1] - axis.ends[0]
        text = axis.title
        if self._metrics.horizontalAdvance(text) > math.hypot(right, down):
            text = axis.short_title
        self._painter.save()
        self._painter.translate(*(axis.ends.mean(axis=0) + axis.outward * distance))
        self._painter.rotate((math.degrees(math.atan2(down, right)) + 93) % 180 - 93)
        self._painter.setPen(QColor(self._theme.text))
        self._write(QRectF(-1, -1, 2, 2), text)
        self._painter.restore()

    def _write(self, box: QRectF, text: str) -> None:
        self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def _caption(self, left: float, top: float, width: float) -> QRectF:
        """Clear a place for one line, which a zoomed box may have covered."""
        box = QRectF(left, top, width, self._metrics.height())
        ground = QColor(*self._theme.data.ground)
        self._painter.fillRect(box.adjusted(-GAP_PX, -2, GAP_PX, 2), ground)
        self._written.append(box)
        return box

    def _count(self) -> None:
        text = count_text(self._drawing.shown, self._drawing.total)
        width = self._metrics.horizontalAdvance(text)
        top = self._pane.bottom() - PADDING_PX / 2 - self._metrics.height()
        box = self._caption(self._pane.right() - PADDING_PX - width, top, width)
        self._painter.setPen(QColor(self._theme.muted))
        self._write(box, text)

    def _legend(self) -> None:
        """A dot for each colour of events, and a ring for each class that has a tube in view."""
        drawing, palette = self._drawing, self._theme.data
        colour_by = drawing.scene.settings.colour_by
        dots = legend(colour_by, palette, drawing.sensor, drawing.scene.class_names)
        classes = sorted({(tube.class_number, tube.class_name) for tube in drawing.tubes})
        rings = [(name, palette.of_class(number)) for number, name in classes]
        entries = dots + [ring for ring in rings if ring not in dots]
        left = self._ramp() if colour_by == "time" else PADDING_PX
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, (name, colour) in enumerate(entries):
            name = " ".join(name.split())
            name = self._metrics.elidedText(name, Qt.TextElideMode.ElideRight, LONGEST_NAME_PX)
            rest = f"+{len(entries) - index} more"
            needed = self._metrics.horizontalAdvance(name + rest * (index < len(entries) - 1))
            if left + needed + 3 * PADDING_PX > self._pane.right():
                self._word(left, rest)
                break
            left = self._entry(left, name, colour, filled=index < len(dots))

    def _word(self, left: float, text: str) -> float:
        box = self._caption(left, PADDING_PX, self._metrics.horizontalAdvance(text))
        self._painter.setPen(QColor(self._theme.text))
        self._write(box, text)
        return box.right()

    def _entry(self, left: float, name: str, colour: Rgb, filled: bool) -> float:
        swatch = self._caption(left, PADDING_PX, SWATCH_PX)
        right = self._word(swatch.right() + GAP_PX + 2, name)
        self._painter.setPen(QPen(QColor(*colour), 1.5))
        self._painter.setBrush(QColor(*colour) if filled else Qt.BrushStyle.NoBrush)
        self._painter.drawEllipse(swatch.center(), SWATCH_PX / 2 - 0.5, SWATCH_PX / 2 - 0.5)
        return right + PADDING_PX + 2

    def _ramp(self) -> float:
        box = self._caption(self._word(PADDING_PX, "older") + 2 * GAP_PX, PADDING_PX, 72)
        right = self._word(box.right() + 2 * GAP_PX, "newer")
        gradient = QLinearGradient(box.topRight(), box.topLeft())
        ramp = age_ramp(self._theme.data)
        for index, colour in enumerate(ramp):
            gradient.setColorAt(index / (len(ramp) - 1), QColor(*colour))
        margin = (box.height() - SWATCH_PX) / 2
        self._painter.fillRect(box.adjusted(0, margin, 0, -margin), gradient)
        return right + PADDING_PX + 2


def _polygon(places: Floats) -> QPolygonF:
    polygon: QPolygonF = create_qpolygonf(len(places))
    ndarray_from_qpolygonf(polygon)[:] = places[:, :2]
    return polygon
