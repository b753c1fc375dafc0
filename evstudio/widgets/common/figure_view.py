"""A figure, to point at, zoom into and click on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QShowEvent
from PySide6.QtWidgets import QGraphicsScene, QSizePolicy

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.characterization.looks import bar_places, colours_of, levels_of
from evstudio.analysis.palette import Rgb
from evstudio.widgets.common.plots import SparseAxis, quiet_plot, style_axis
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.theme import Theme

REACH_PX = 9


@dataclass(frozen=True)
class _Drawn:
    plot: Plot
    item: pyqtgraph.PlotItem


class FigureView(pyqtgraph.GraphicsLayoutWidget):
    """The wheel zooms, and a double click shows all again.

    A figure is built once it is in view, a piece at each turn of the event loop. If it renews the
    last one, a picture of that covers it until it is whole.
    """

    pointed = Signal(str)
    chosen = Signal(object)
    """The take behind the point or the map that was clicked."""
    dragged = Signal(str, object)
    """A setting, and the points that its handles were moved to."""

    def __init__(self) -> None:
        super().__init__()
        self.drawn: list[_Drawn] = []
        self._shown: tuple[Figure | None, Theme] | None = None
        self._builds: list[Iterator[bool]] = []
        self._cover: QPixmap | None = None
        self._title = ""
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._build_on)
        self.ci.setContentsMargins(10, 4, 16, 4)
        self.scene().sigMouseMoved.connect(lambda at: self.pointed.emit(self._find(at)[0]))
        self.scene().sigMouseClicked.connect(self._click)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def show_figure(self, figure: Figure | None, theme: Theme) -> None:
        if (figure, theme) == self._shown:
            return
        # A figure that is renewed faster than it is built must still come out now and then.
        renewed = self._cover is not None and figure and figure.title == self._title
        self._shown = figure, theme
        self._builds = [*(self._builds[:1] if renewed else ()), self._build(figure, theme)]
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._cover is None:
            super().paintEvent(event)
            return
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.backgroundBrush())
            painter.drawPixmap(0, 0, self._cover)

    def _build_on(self) -> None:
        due = self.isVisible() and bool(self._builds)
        unfinished = due and next(self._builds[0], False)
        if not due:
            self._timer.stop()
        elif not unfinished:
            del self._builds[0]
            self._cover = None
            self.viewport().update()

    def _build(self, figure: Figure | None, theme: Theme) -> Iterator[bool]:
        title = figure.title if figure else ""
        self._cover = self.viewport().grab() if title == self._title else QPixmap()
        self._title = title
        yield True
        self.setBackground(theme.data.ground)
        while self.drawn:
            old = self.drawn.pop().item
            old.parentItem().removeItem(old)
            yield True
        self.clear()
        if figure is None:
            return
        legend = pyqtgraph.LegendItem(labelTextColor=theme.muted, colCount=8, horSpacing=14)
        named: set[str] = set()
        plots = self.addLayout(row=1, col=0)
        plots.setSpacing(10)
        for place, (plot, colours) in enumerate(
            zip(figure.plots, colours_of(figure, theme.data), strict=True)
        ):
            yield True
            item = quiet_plot(axisItems={side: SparseAxis(side) for side in ("left", "bottom")})
            plots.addItem(item, *divmod(place, figure.columns))
            _lay_out(item, _unrepeated(figure, place), theme)
            for series, colour in zip(plot.series, colours, strict=True):
                yield True
                sample = _add_series(item, plot, series, colour)
                if series.name and series.name not in named:
                    named.add(series.name)
                    legend.addItem(sample, escape(series.name))
            self._add_handles(item, plot, theme)
            self.drawn.append(_Drawn(plot, item))
        yield True
        if named:
            legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            self.addItem(legend, 0, 0)
            self.ci.layout.setAlignment(legend, Qt.AlignmentFlag.AlignHCenter)
        for layout in (self.ci.layout, plots.layout, *(each.item.layout for each in self.drawn)):
            yield True
            layout.activate()
        scrap = QPixmap(self.size())
        for each in self.drawn:  # A first painting finds ranges and ticks, and is the slow one.
            yield True
            each.item.vb.prepareForPaint()
            area = each.item.sceneBoundingRect()
            with QPainter(scrap) as painter:
                # pyqtgraph's own would prepare all the plots.
                QGraphicsScene.render(self.scene(), painter, area, area)
        yield True

    def place_of(self, plot: int, x: float, y: float) -> QPointF:
        """Where a point of one plot's data lies in the view."""
        drawn = self.drawn[plot]
        across, down = _placed(drawn.plot, [x], [y])
        return QPointF(drawn.item.vb.mapViewToScene(QPointF(across[0], down[0])))

    def _add_handles(self, item: pyqtgraph.PlotItem, plot: Plot, theme: Theme) -> None:
        if plot.handles is None:
            return
        name, points = plot.handles
        left, right, first, last = plot.edges
        handles = [
            pyqtgraph.TargetItem(
                point, 16, pen=theme.warning, label=str(number), labelOpts={"color": theme.warning}
            )
            for number, point in enumerate(points, start=1)
        ]

        def tell() -> None:
            # A handle that is dropped beside the image would be out of reach at the next drawing.
            places = [(handle.pos().x(), handle.pos().y()) for handle in handles]
            inside = np.clip(places, (left, min(first, last)), (right, max(first, last)))
            self.dragged.emit(name, [(x, y) for x, y in inside.round(1).tolist()])

        for handle in handles:
            item.addItem(handle)
            handle.sigPositionChangeFinished.connect(tell)

    def _click(self, event: Any) -> None:
        if event.double():
            for drawn in self.drawn:
                drawn.item.enableAutoRange()
        elif event.button() == Qt.MouseButton.LeftButton and (
            take := self._find(event.scenePos())[1]
        ):
            self.chosen.emit(take)

    def _find(self, at: QPointF) -> tuple[str, Path | None]:
        """What lies under the pointer in words, and its take."""
        drawn = next((d for d in self.drawn if d.item.vb.sceneBoundingRect().contains(at)), None)
        if drawn is None:
            return "", None
        plot, here = drawn.plot, drawn.item.vb.mapSceneToView(at)
        across, down = drawn.item.vb.viewPixelSize()
        hits = []
        for series in plot.series:
            x, y = _placed(plot, series.x, series.y)
            distance = np.hypot((x - here.x()) / across, (y - here.y()) / down)
            if series.style != "guide" and (distance <= REACH_PX).any():
                index = int(np.nanargmin(distance))
                hits.append((distance[index], partial(_describe, plot, series, index)))
        if hits:
            return min(hits, key=lambda hit: hit[0])[1]()
        return _describe_pixel(plot, here), None if plot.handles else plot.take


def _placed(plot: Plot, x: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """In the view's own coordinates. What a logarithmic axis cannot show is NaN."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    return _log(x) if plot.log_x else x, _log(y) if plot.log_y else y


def _log(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log10(np.where(values > 0, values, np.nan))


def _unrepeated(figure: Figure, place: int) -> Plot:
    """Without the axis labels that the plot below it, or the one to its left, has too."""
    plot, below = figure.plots[place], figure.plots[place + figure.columns :]
    if below and below[0].x_label == plot.x_label:
        plot = replace(plot, x_label="")
    if place % figure.columns and figure.plots[place - 1].y_label == plot.y_label:
        plot = replace(plot, y_label="")
    return plot


def _lay_out(item: pyqtgraph.PlotItem, plot: Plot, theme: Theme) -> None:
    item.setTitle(escape(plot.title) or None, color=theme.text, size="9pt")
    item.titleLabel.setMinimumWidth(0)
    for side, label, log in (
        ("bottom", plot.x_label, plot.log_x),
        ("left", plot.y_label, plot.log_y),
    ):
        axis = item.getAxis(side)
        axis.setLogMode(log)
        axis.setLabel(escape(label), **{"font-size": "11px"})
        style_axis(axis, theme)
    if plot.categories:
        item.getAxis("bottom").setTicks([list(enumerate(plot.categories))])
    item.setAspectLocked(plot.square)
    if plot.image is None:
        return
    left, right, first, last = plot.edges
    image = pyqtgraph.ImageItem(plot.image, axisOrder="row-major", levels=levels_of(plot))
    image.setRect(QRectF(left, first, right - left, last - first))
    item.addItem(image)
    item.invertY(first < last)
    item.getAxis("bottom").ends, item.getAxis("left").ends = (left, right), (first, last)
    if plot.image.ndim == 2:
        scale = pyqtgraph.ColorBarItem(levels_of(plot), 10, interactive=False, colorMapMenu=False)
        scale.setColorMap(pyqtgraph.ColorMap(None, theme.data.scale))
        scale.setImageItem(image, insert_in=item)
        scale.axis.setLabel(escape(plot.scale_label), **{"font-size": "11px"})
        scale.axis.setWidth(52)
        style_axis(scale.axis, theme)


def _add_series(item: pyqtgraph.PlotItem, plot: Plot, series: Series, colour: Rgb) -> Any:
    """Gives what stands for it in the legend."""
    x, y = _placed(plot, series.x, series.y)
    dashes = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
    guide = series.style == "guide"
    pen = pyqtgraph.mkPen(
        translucent(colour, 0.6 if guide else 1),
        width=1 if guide or len(x) > 100 or len(plot.series) > 12 else 1.6,
        style=dashes,
    )
    if series.style == "bars":
        x, width = bar_places(plot, series)
        drawn = pyqtgraph.BarGraphItem(
            x=x,
            height=np.nan_to_num(y),
            width=width,
            brush=translucent(colour, 0.45 if series.dashed else 1),
            pen=pyqtgraph.mkPen(None),
        )
    else:
        marked = series.style in ("line", "points")
        drawn = pyqtgraph.PlotDataItem(
            x,
            y,
            connect="finite",
            dynamicRangeLimit=None,
            antialias=len(x) < 2000,
            pen=None if series.style == "points" else pen,
            symbol="o" if marked else None,
            symbolSize=10 if series.fills or plot.image is not None else 6 if len(x) < 300 else 2,
            symbolPen=colour if len(x) < 300 else None,
            symbolBrush=list(series.fills)
            or (None if series.dashed or plot.image is not None else colour),
        )
    item.vb.addItem(drawn)  # The plot's own addItem would set the data several times over.
    if series.low is not None and series.high is not None:
        low, high = (_placed(plot, x, end)[1] for end in (series.low, series.high))
        known = np.isfinite(low + high + y)
        if series.style == "curve" and known.any():
            ends = [pyqtgraph.PlotCurveItem(x[known], end[known]) for end in (low, high)]
            item.addItem(pyqtgraph.FillBetweenItem(*ends, translucent(colour, 0.2)))
        elif known.any():
            whiskers = {"top": (high - y)[known], "bottom": (y - low)[known]}
            item.addItem(pyqtgraph.ErrorBarItem(x=x[known], y=y[known], pen=colour, **whiskers))
    return drawn


def _describe(plot: Plot, series: Series, index: int) -> tuple[str, Path | None]:
    x, y, low, high = (
        np.nan if values is None else float(np.asarray(values)[index])
        for values in (series.x, series.y, series.low, series.high)
    )
    take = series.takes[index] if series.takes else None
    parts = (
        series.names[index] if series.names else series.name,
        plot.categories[round(x)] if plot.categories else f"{plot.x_label}: {x:.4g}",
        f"{plot.y_label}: {y:.4g}" + (f" ({low:.4g} to {high:.4g})" if low == low else ""),
        take and f"click to open {take.name}",
    )
    return " · ".join(part for part in parts if part), take


def _describe_pixel(plot: Plot, at: QPointF) -> str:
    if plot.image is None or plot.image.ndim != 2:
        return ""
    (left, right, first, last), (height, width) = plot.edges, plot.image.shape
    row, column = (at.y() - first) / (last - first), (at.x() - left) / (right - left)
    if not (0 <= row < 1 and 0 <= column < 1):
        return ""
    value = plot.image[int(row * height), int(column * width)]
    return f"x {at.x():.0f}, y {at.y():.0f} · {plot.scale_label}: {value:.4g}"
