"""A figure's plots and series as pyqtgraph's items."""

from dataclasses import replace
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pyqtgraph
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.characterization.looks import bar_places, levels_of
from evstudio.analysis.palette import Rgb
from evstudio.widgets.common.plots import style_axis
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.theme import Theme

LETTERS_ACROSS, SHORTEST_LINE = 80, 9
"""The names of categories share so many letters, and go on in a second line."""
LINE_PX = 14
MOST_NAMED = 8


def placed(plot: Plot, x: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """In the view's own coordinates. What a logarithmic axis cannot show is NaN."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    return _log(x) if plot.log_x else x, _log(y) if plot.log_y else y


def _log(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log10(np.where(values > 0, values, np.nan))


def _has_lone_point(values: NDArray[np.float64]) -> bool:
    known = np.pad(np.isfinite(values), 1)
    return bool((known[1:-1] & ~known[:-2] & ~known[2:]).any())


def unrepeated(figure: Figure, place: int) -> Plot:
    """Without the axis labels that the plot below it, or the one to its left, has too."""
    plot, below = figure.plots[place], figure.plots[place + figure.columns :]
    if below and below[0].x_label == plot.x_label:
        plot = replace(plot, x_label="")
    if place % figure.columns and figure.plots[place - 1].y_label == plot.y_label:
        plot = replace(plot, y_label="")
    return plot


def lay_out(item: pyqtgraph.PlotItem, plot: Plot, theme: Theme) -> None:
    item.setTitle(escape(plot.title) or None, color=theme.text, size="9pt")
    item.titleLabel.setMinimumWidth(0)
    for side, label, log in (
        ("bottom", plot.x_label, plot.log_x),
        ("left", plot.y_label, plot.log_y),
    ):
        axis = item.getAxis(side)
        axis.setLogMode(log)
        axis.setLabel(escape(label), **{"font-size": "11px"})
        axis.setStyle(hideOverlappingLabels=False)  # Or a number at the very end is left out.
        style_axis(axis, theme)
    counted = (not np.any(np.mod(series.x, 1)) for series in plot.series)
    item.getAxis("bottom").whole = bool(plot.series) and all(counted) and not plot.log_x
    if plot.categories:
        letters = max(LETTERS_ACROSS // len(plot.categories), SHORTEST_LINE)
        names = [fill(name, letters, break_long_words=False) for name in plot.categories]
        lines = max(len(name.splitlines()) for name in names)
        item.getAxis("bottom").setTicks([list(enumerate(names))])
        item.getAxis("bottom").setHeight(LINE_PX * (lines + bool(plot.x_label)) + 12)
    item.setAspectLocked(plot.square)


def add_image(item: pyqtgraph.PlotItem, plot: Plot) -> pyqtgraph.ImageItem:
    left, right, first, last = plot.edges
    image = pyqtgraph.ImageItem(plot.image, axisOrder="row-major", levels=levels_of(plot))
    image.setRect(QRectF(left, first, right - left, last - first))
    item.addItem(image)
    item.invertY(first < last)
    item.getAxis("bottom").ends, item.getAxis("left").ends = (left, right), (first, last)
    return image


def add_scale(
    item: pyqtgraph.PlotItem, image: pyqtgraph.ImageItem, label: str, theme: Theme
) -> None:
    scale = pyqtgraph.ColorBarItem(tuple(image.levels), 10, interactive=False, colorMapMenu=False)
    scale.setColorMap(pyqtgraph.ColorMap(None, theme.data.scale))
    scale.setImageItem(image, insert_in=item)
    scale.axis.setLabel(escape(label), **{"font-size": "11px"})
    scale.axis.setWidth(58)
    style_axis(scale.axis, theme)


def add_series(item: pyqtgraph.PlotItem, plot: Plot, series: Series, colour: Rgb) -> Any:
    """Gives what stands for it in the legend."""
    x, y = placed(plot, series.x, series.y)
    dashes = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
    guide, crowded = series.style == "guide", len(plot.series) > 12
    pen = pyqtgraph.mkPen(
        colour,
        width=1 if guide or crowded or len(x) > 100 else 1.6,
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
        # Dots on many lines hide them, and take as long to paint as all the rest.
        dotted = series.style == "line" and (not crowded or _has_lone_point(x + y))
        marked, dense = dotted or series.style == "points", len(x) >= 300
        drawn = pyqtgraph.PlotDataItem(
            x,
            y,
            connect="finite",
            dynamicRangeLimit=None,
            antialias=len(x) < 2000,
            pen=None if series.style == "points" else pen,
            symbol="o" if marked else None,
            symbolSize=10 if series.fills or plot.image is not None else 2 if dense else 6,
            symbolPen=None if dense else colour,
            symbolBrush=list(series.fills)
            or (None if series.dashed or plot.image is not None else colour),
        )
        if series.style == "points" and plot.image is not None and not (dense or series.fills):
            # A ring of one colour is lost on a map of all colours.
            halo = pyqtgraph.mkPen("k", width=4)
            item.vb.addItem(pyqtgraph.ScatterPlotItem(x, y, size=10, pen=halo, brush=None))
    item.vb.addItem(drawn)  # The plot's own addItem would set the data several times over.
    if series.style == "points" and plot.image is None and len(x) <= MOST_NAMED:
        for name, *place in zip(series.names, x, y, strict=False):
            if np.isfinite(place).all():
                label = pyqtgraph.TextItem(name, colour, anchor=(0, 0))
                label.setPos(*place)
                item.vb.addItem(label, ignoreBounds=True)
    if series.low is not None and series.high is not None:
        low, high = (placed(plot, x, end)[1] for end in (series.low, series.high))
        known = np.isfinite(low + high + y)
        if series.style == "curve" and known.any():
            ends = [pyqtgraph.PlotCurveItem(x[known], end[known]) for end in (low, high)]
            item.addItem(pyqtgraph.FillBetweenItem(*ends, translucent(colour, 0.2)))
        elif known.any():
            whiskers = {"top": (high - y)[known], "bottom": (y - low)[known]}
            # In a bar's own colour, the lower whisker would not show.
            ink = QColor(*colour).darker(145 if series.style == "bars" else 100)
            item.addItem(pyqtgraph.ErrorBarItem(x=x[known], y=y[known], pen=ink, **whiskers))
    return drawn
