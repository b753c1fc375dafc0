"""Finding the events, and what is said about them, among a file's named arrays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

import numpy as np

from evstudio.recordings.formats.tabular.names import role_of, unit_of
from evstudio.recordings.reading import TimeUnit

MAX_ARRAYS = 100_000

_WIDTHS = ("width", "sensor_width", "sizex", "size_x")
_HEIGHTS = ("height", "sensor_height", "sizey", "size_y")
_SIZES = ("geometry", "sensor_size", "sensor_resolution", "resolution", "calib/resolution")
_UNITS = ("time_unit", "t_unit", "unit", "units")
_OTHERS = ("t_offset", "timestamp_scale_ms", "colour", "camera", "simulated", "size_inferred")
_MATRIX_WIDTHS = range(4, 9)
_MATRIX_NAMES = re.compile(r"event|^evs?$|^td$|^cd$|^dvs$|^data$", re.I)


class Form(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


class Table(NamedTuple):
    """Arrays that are columns side by side, or one that holds them all. Rows run along `axes`."""

    arrays: tuple[str, ...]
    axes: tuple[int, ...]
    names: tuple[str, ...]


@dataclass
class Contents:
    """Arrays by path, and as `facts` the attributes and small arrays that `is_fact` accepts."""

    arrays: dict[str, Form] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)

    def note(self, path: str, value: object) -> None:
        items = np.ravel(np.asarray(value)).tolist()
        items = [item.decode(errors="replace") if type(item) is bytes else item for item in items]
        self.facts[path.lower()] = items[0] if len(items) == 1 else items

    def fact(self, near: str, *names: str) -> Any:
        """The nearest fact of one of these names, going up from a path."""
        paths = (joined(parent, name) for parent in _upwards(near.lower()) for name in names)
        return next((self.facts[path] for path in paths if path in self.facts), None)

    def size(self, near: str) -> tuple[int, int] | None:
        """Width and height. The two numbers of a pair come in either order: the larger is first."""
        sides = [self.fact(near, *_WIDTHS), self.fact(near, *_HEIGHTS)]
        if None in sides:
            pair = self.fact(near, *_SIZES)
            pair = list(map(int, re.findall(r"\d{1,9}", pair))) if isinstance(pair, str) else pair
            numeric = isinstance(pair, list) and all(type(side) in (int, float) for side in pair)
            sides = sorted(pair[:2], reverse=True) if numeric else []
        if len(sides) == 2 and all(type(side) in (int, float) and side % 1 == 0 for side in sides):
            return int(sides[0]), int(sides[1])
        return None

    def unit(self, near: str) -> TimeUnit | None:
        scales: dict[str, TimeUnit] = {"1000.0": "s", "1.0": "ms", "0.001": "us", "1e-06": "ns"}
        by_eventcv = scales.get(str(self.fact(near, "timestamp_scale_ms")))
        return unit_of(str(self.fact(near, *_UNITS))) or by_eventcv

    def tables(self, any_names: bool) -> dict[str, Table]:
        """What may be events, by path. With `any_names`, the user will say which column is which.

        Arrays and groups that say nothing about themselves count only if there is nothing else.
        """
        named: dict[str, Table] = {}
        unnamed: dict[str, Table] = {}
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for path, (shape, dtype) in self.arrays.items():
            group, _, name = path.rpartition("/")
            axis = int(len(shape) == 2 and shape[0] == 1)
            is_vector = len(shape) == 1 or (len(shape) == 2 and (1 in shape or shape == (0, 0)))
            if dtype.names and is_vector:
                table = Table((path,), (axis,), dtype.names)
                (named if _has_pixels(dtype.names) else unnamed)[path] = table
            elif dtype.kind in "biuf":
                if is_vector:
                    groups[group][path] = axis
                if (matrix := _matrix(path, shape)) and role_of(name) is None:
                    (named if _MATRIX_NAMES.search(name) else unnamed)[path] = matrix
        for group, axes in groups.items():
            table = self._side_by_side(axes)
            roles = set(map(role_of, table.names))
            if roles >= {"x", "y"}:
                (named if roles >= {"t", "p"} else unnamed)[group] = table
            elif len(table.names) >= 4 and (any_names or len(groups) == 1):
                unnamed[group] = table
        return named or unnamed

    def _side_by_side(self, axes: Mapping[str, int]) -> Table:
        """A group's vectors, less those that are not about single events, such as an index."""
        lengths = {path: self.arrays[path].shape[axis] for path, axis in axes.items()}
        names = {path: path.rpartition("/")[2] for path in axes}
        length = max(lengths.values())
        length = next((lengths[path] for path in axes if role_of(names[path]) == "x"), length)
        paths = [path for path in axes if lengths[path] == length and not is_fact(names[path])]
        roles = {None, *(role_of(names[path]) for path in paths)}
        paths += [path for path in axes if role_of(names[path]) not in roles]
        return Table(
            tuple(paths), tuple(axes[path] for path in paths), tuple(names[path] for path in paths)
        )


def is_fact(name: str, shape: tuple[int, ...] = ()) -> bool:
    known = name.lower() in (*_WIDTHS, *_HEIGHTS, *_SIZES, *_UNITS, *_OTHERS)
    return known and max(shape, default=1) <= 3 and len(shape) <= 2


def joined(group: str, name: str) -> str:
    return f"{group}/{name}" if group else name


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


def _has_pixels(names: tuple[str, ...]) -> bool:
    return {"x", "y"} <= set(map(role_of, names))


def _matrix(path: str, shape: tuple[int, ...]) -> Table | None:
    """N×4, or 4×N. There may be a few more columns."""
    if len(shape) != 2:
        return None
    axis = int(shape[1] != 4 and (shape[0] == 4 or shape[1] > _MATRIX_WIDTHS[-1]))
    width = shape[1 - axis]
    return Table((path,), (axis,), ("",) * width) if width in _MATRIX_WIDTHS else None
