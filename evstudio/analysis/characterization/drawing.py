"""Figures as a paper prints them. Importing this loads matplotlib, but never pyplot."""

import io
import math
import textwrap
import threading
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure as Sheet
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.characterization.looks import bar_places, colours_of, levels_of
from evstudio.analysis.palette import LIGHT, Rgb

WIDTH_IN = 6.7
"""The text width of an A4 page. A single plot is narrower, to suit one column of two."""
SINGLE_WIDTH_IN = 4.6
MAX_HEIGHT_IN = 8.0
DENSE_POINTS = 1000
MAX_MARKERS = 40
MAX_NAMED = 8


def _hex(colour: Rgb) -> str:
    return to_hex((colour[0] / 255, colour[1] / 255, colour[2] / 255))


INK, MUTED, RULE = _hex(LIGHT.ink), "#5f697a", "#e6e9ee"
_SCALE = LinearSegmentedColormap.from_list("scale", list(map(_hex, LIGHT.scale))).with_extremes(
    bad=RULE
)
_POINT_NAME: dict[str, Any] = {"textcoords": "offset points", "size": 6, "color": MUTED}
_STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.6,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "evstudio",
    "pdf.fonttype": 42,
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"color": MUTED, "labelsize": 7, "major.width": 0.6}.items()
    },
}
# matplotlib's style is global.
_drawing = threading.Lock()


def drawn(figure: Figure, kind: str, simulated: bool = False) -> bytes:
    """The content of an "svg", "png" or "pdf" file."""
    with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Data has no positive values")
        file = io.BytesIO()
        _sheet(figure, simulated).savefig(file, format=kind, dpi=300)
        return file.getvalue()


def _literal(text: str, width: int = 0) -> str:
    """Text that matplotlib will not take for a formula, in lines of at most `width` letters."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    lines = textwrap.fill(text, width, max_lines=3, placeholder="…") if width else text
    return lines.replace("$", r"\$")


def _sheet(figure: Figure, simulated: bool) -> Sheet:
    columns = max(min(figure.columns, len(figure.plots)), 1)
    rows = math.ceil(len(figure.plots) / columns)
    wide = len(figure.plots) > 1 or any(len(plot.categories) > 8 for plot in figure.plots)
    width = WIDTH_IN if wide else SINGLE_WIDTH_IN
    row_height = 3.0 if len(figure.plots) == 1 else {1: 2.4, 2: 1.95}.get(rows, 1.35)
    if any(len(name) > 4 for plot in figure.plots for name in plot.categories) and rows > 1:
        row_height += 0.3  # For names that slant.
    sheet = Sheet((width, rows * row_height), layout="constrained")
    entries: dict[str, Any] = {}
    for place, (plot, colours) in enumerate(
        zip(figure.plots, colours_of(figure, LIGHT), strict=True), 1
    ):
        axes = sheet.add_subplot(rows, columns, place)
        if plot.image is not None:
            _draw_image(axes, plot)
        for series, colour in zip(plot.series, colours, strict=True):
            handle = _draw_series(axes, plot, series, _hex(colour))
            if series.name:
                entries.setdefault(_literal(series.name, 60), handle)
        _label(axes, plot, letters=int(width / columns * 14))
    _spare_labels(sheet, columns)
    legend_rows = _add_legend(sheet, entries)
    sheet.set_figheight(min(rows * row_height + 0.17 * legend_rows + 0.2, MAX_HEIGHT_IN))
    if simulated:
        sheet.suptitle("simulated", x=0.995, ha="right", size=7, style="italic", color=MUTED)
    return sheet


def _spare_labels(sheet: Sheet, columns: int) -> None:
    """In a grid of like plots, only the outer ones name their axes."""
    grid = sheet.axes
    if len(grid) > 4 and len({(axes.get_xlabel(), axes.get_ylabel()) for axes in grid}) == 1:
        for place, axes in enumerate(grid):
            axes.xaxis.label.set_visible(place + columns >= len(grid))
            axes.yaxis.label.set_visible(place % columns == 0)


def _add_legend(sheet: Sheet, entries: dict[str, Any]) -> int:
    """Gives the number of its rows."""
    if not entries:
        return 0
    entry_in = 0.5 + 0.06 * min(max(map(len, entries)), 60)
    rows = math.ceil(len(entries) / max(int(sheet.get_figwidth() / entry_in), 1))
    sheet.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=math.ceil(len(entries) / rows),
        columnspacing=1.4,
        handletextpad=0.5,
    )
    for handle in sheet.legends[0].legend_handles:
        if handle and hasattr(handle, "set_sizes"):
            handle.set_sizes([14])
    return rows


def _draw_image(axes: Axes, plot: Plot) -> None:
    image = np.asarray(plot.image)
    left, right, first, last = plot.edges
    low, high = levels_of(plot)
    scale: dict[str, Any] = {"cmap": _SCALE, "vmin": low, "vmax": high} if image.ndim == 2 else {}
    shown = axes.imshow(image, extent=(left, right, last, first), aspect="auto", **scale)
    if not plot.extent or (left % 1, first % 1) == (0.5, 0.5):  # In pixels
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if scale:
        bar = axes.figure.colorbar(shown, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
        bar.set_label(_literal(plot.scale_label, 28))
        bar.ax.spines[:].set_visible(False)


def _draw_series(axes: Axes, plot: Plot, series: Series, colour: str) -> Any:
    """Gives what stands for it in the legend."""
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    dense = len(x) > DENSE_POINTS
    fill: Any = "white" if series.dashed else list(series.fills) or colour
    handle: Any
    if series.style == "bars":
        x, width = bar_places(plot, series) if len(x) else (x, 1)
        edge = {"hatch": "/////", "edgecolor": colour, "linewidth": 0.6} if series.dashed else {}
        look: dict[str, Any] = {"color": fill, "rasterized": dense, **edge}
        handle = axes.bar(x, y, width, **look)
    elif series.style == "points":
        rim = list(series.fills) if series.dashed and series.fills else colour
        size, rim_width = (1.5, 0) if dense else (16, 0.7)
        if dense and series.dashed:
            fill = colour
        elif series.dashed or (plot.image is not None and not dense and not series.fills):
            fill, size = "none", 30  # A ring leaves what lies under it in sight.
        handle = axes.scatter(
            x, y, size, fill, edgecolors=rim, linewidths=rim_width, rasterized=dense, zorder=3
        )
        if plot.image is not None and not dense:
            handle.set_path_effects([withStroke(linewidth=1.7, foreground="white")])
        elif len(x) <= MAX_NAMED:
            for name, *place in zip(series.names, x, y, strict=False):
                axes.annotate(_literal(name, 24), (place[0], place[1]), (4, -7), **_POINT_NAME)
    else:
        guide = series.style == "guide"
        (handle,) = axes.plot(
            x,
            y,
            color=colour,
            linewidth=0.7 if guide else 1.1,
            linestyle=(0, (3.5, 1.8)) if series.dashed else "-",
            marker="o" if series.style == "line" and len(x) <= MAX_MARKERS else "",
            markersize=3,
            markeredgewidth=0.7,
            markerfacecolor="white" if series.dashed else colour,
            zorder=1.5 if guide else 2,
        )
    if series.low is not None and series.high is not None:
        low, high = np.asarray(series.low, float), np.asarray(series.high, float)
        if series.style in ("bars", "points") or len(x) == 1:
            ink = (
                colour if series.style != "bars" else INK if colour != INK else _hex(LIGHT.neutral)
            )
            axes.vlines(x, low, high, ink, linewidth=0.7)
        else:
            axes.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)
    return handle


def _label(axes: Axes, plot: Plot, letters: int) -> None:
    """`letters` is about how many fit across the plot."""
    axes.set_title(_literal(plot.title, letters))
    axes.set_xlabel(_literal(plot.x_label, letters + 2))  # Its type is smaller.
    axes.set_ylabel(_literal(plot.y_label, 26))
    axes.grid(plot.image is None, axis="y" if plot.categories else "both")
    for log, axis, set_scale in (
        (plot.log_x, axes.xaxis, axes.set_xscale),
        (plot.log_y, axes.yaxis, axes.set_yscale),
    ):
        if log and np.isfinite(axis.get_minpos()):  # With nothing above 0 it has no scale.
            set_scale("log")
            low, high = axis.get_view_interval()
            if 0 < high < 100 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            axis.set_minor_formatter(NullFormatter())
    if plot.categories:
        names = [_literal(name, 24) for name in plot.categories]
        crowded = (max(map(len, names)) + 1) * len(names) > letters
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(names)), names, **(slant if crowded else {}))
        axes.set_xlim(-0.6, len(names) - 0.4)
    if plot.square:
        axes.set_aspect("equal")
