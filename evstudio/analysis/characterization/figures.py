"""What a measure gives, as plain data. The window and the report each draw it in their own way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.sensor import Sensor

Extent = tuple[float, float, float, float]
"""The outer edges of an image: left, right, and those of its first row and its last."""


@dataclass(frozen=True, eq=False)
class Series:
    """`low` and `high` are the ends of each point's interval: a band on a line, else whiskers.

    `colour` is a channel's name, "all", "on", "off" or "#rrggbb"; without it, the next free one.
    A "curve" has no markers, and a "guide" is a faint reference or fit. A series with no name has
    no entry in the legend. `takes`, `names` and `fills` have one item for each point.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: Literal["line", "curve", "points", "bars", "guide"] = "line"
    colour: str | None = None
    dashed: bool = False
    takes: Sequence[Path] = ()
    names: Sequence[str] = ()
    fills: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Plot:
    """Labels carry their units. With `categories`, x counts them from 0.

    An `image` lies under the series. It is [rows, columns] of numbers, shown on a colour scale
    called `scale_label`, or RGB or RGBA bytes. Without an `extent` it is in the sensor's pixels,
    from the top left. Pixels are `square` unless the axes differ in kind. `handles` are points
    that the user can drag: the name of the setting that holds them, and where they are now.
    """

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series] = ()
    categories: Sequence[str] = ()
    log_x: bool = False
    log_y: bool = False
    image: NDArray[Any] | None = None
    extent: Extent | None = None
    scale_label: str = ""
    levels: tuple[float, float] | None = None
    square: bool = False
    take: Path | None = None
    handles: tuple[str, Sequence[tuple[float, float]]] | None = None

    @property
    def edges(self) -> Extent:
        height, width = (0, 0) if self.image is None else self.image.shape[:2]
        return self.extent or (-0.5, width - 0.5, -0.5, height - 0.5)


@dataclass(frozen=True, eq=False)
class Figure:
    """Plots that belong together, in so many `columns`. The `title` is short, and tells it from
    the measure's other figures. The `caption` is as in a paper."""

    title: str
    caption: str
    plots: Sequence[Plot]
    columns: int = 1


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]

    @property
    def texts(self) -> list[list[str]]:
        """The rows as they are printed."""
        return [list(map(worded, row)) for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold no text, and so are set to the right."""
        return [
            not any(isinstance(cell, str) for row in self.rows for cell in row[column : column + 1])
            for column in range(len(self.headers))
        ]


def by_conditions(
    title: str, headers: Sequence[str], rows: Sequence[Sequence[str | float | None]]
) -> Table:
    """Each row begins with its conditions. That column is left out if it is empty."""
    if any(row[0] for row in rows):
        return Table(title, ["Conditions", *headers], rows)
    return Table(title, headers, [row[1:] for row in rows])


def listed(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def worded(cell: str | float | None) -> str:
    """Four significant digits, or a whole number."""
    if isinstance(cell, str):
        return cell
    if cell is None or not math.isfinite(cell):
        return "–"
    return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e15 else f"{cell:.4g}"


@dataclass(frozen=True, eq=False)
class Result:
    """`values` are the JSON, with None for what is unknown. `headlines` are a few of them in words.

    `notes` say what the reader must know: bounds, takes that were left out, clipped patches.
    """

    values: dict[str, JsonValue]
    headlines: dict[str, str]
    figures: Sequence[Figure]
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """For Python only, such as each pixel's threshold."""
    trials: Sequence[Trial] = ()
    sensors: Sequence[Sensor] = ()
    scope: Scope = field(default_factory=Scope)
    settings: Parameters = field(default_factory=Parameters)
    """What was measured, and how. `characterize` fills these four in."""

    @property
    def simulated(self) -> bool:
        return any(sensor.simulated for sensor in self.sensors)
