"""A figure, to point at, zoom into and click on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QShowEvent
from PySide6.QtWidgets import QGraphicsScene, QSizePolicy

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.characterization.looks import colours_of
from evstudio.widgets.common.plot_items import (
    add_image,
    add_scale,
    add_series,
    lay_out,
    placed,
    unrepeated,
)
from evstudio.widgets.common.plots import SparseAxis, quiet_plot
from evstudio.widgets.common.theme import Theme

REACH_PX = 9
LEGEND_COLUMNS = 8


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
        legend = pyqtgraph.LegendItem(labelTextColor=theme.muted, colCount=LEGEND_COLUMNS)
        for entry in range(LEGEND_COLUMNS):  # A name stands nearer to its own mark than the next.
            legend.layout.setColumnSpacing(2 * entry, 0)
            legend.layout.setColumnSpacing(2 * entry + 1, 16)
        named: set[str] = set()
        plots = self.addLayout(row=1, col=0)
        plots.setSpacing(10)
        for place, (plot, colours) in enumerate(
            zip(figure.plots, colours_of(figure, theme.data), strict=True)
        ):
            yield True
            item = quiet_plot(axisItems={side: SparseAxis(side) for side in ("left", "bottom")})
            item.setPreferredWidth(self.maximumWidth())  # The plots share the free width equally.
            plots.addItem(item, *divmod(place, figure.columns))
            yield True
            lay_out(item, unrepeated(figure, place), theme)
            if plot.image is not None:
                yield True
                image = add_image(item, plot)
                if plot.image.ndim == 2:
                    yield True
                    add_scale(item, image, plot.scale_label, theme)
            for series, colour in zip(plot.series, colours, strict=True):
                yield True
                sample = add_series(item, plot, series, colour)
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
            for other in self.drawn:  # Qt skips only what is fully transparent.
                other.item.setOpacity(other is each)
            each.item.vb.prepareForPaint()
            area = each.item.sceneBoundingRect()
            with QPainter(scrap) as painter:
                # pyqtgraph's own would prepare all the plots.
                QGraphicsScene.render(self.scene(), painter, area, area)
        for each in self.drawn:
            each.item.setOpacity(1)
        yield True

    def place_of(self, plot: int, x: float, y: float) -> QPointF:
        """Where a point of one plot's data lies in the view."""
        drawn = self.drawn[plot]
        across, down = placed(drawn.plot, [x], [y])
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
            x, y = placed(plot, series.x, series.y)
            distance = np.hypot((x - here.x()) / across, (y - here.y()) / down)
            if series.style != "guide" and (distance <= REACH_PX).any():
                index = int(np.nanargmin(distance))
                hits.append((distance[index], partial(_describe, plot, series, index)))
        if hits:
            return min(hits, key=lambda hit: hit[0])[1]()
        return _describe_pixel(plot, here), None if plot.handles else plot.take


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
