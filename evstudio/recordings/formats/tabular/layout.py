"""How a table's numbers become events."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.reader import (
    BLOCK_EVENTS,
    MAX_EXACT_US,
    MAX_TIME_US,
    Columns,
    OpenFile,
)
from evstudio.recordings.formats.tabular.columns import Column, find_columns
from evstudio.recordings.formats.tabular.names import unit_of
from evstudio.recordings.formats.tabular.times import (
    DECIMALS,
    in_microseconds,
    on_grid,
    unit_from_values,
    unit_question,
)
from evstudio.recordings.reading import Ambiguous, TimeUnit
from evstudio.recordings.sensor import MAX_SIDE_PX

GLANCE_ROWS = 1024
"""So many rows settle most tables. A block of them is looked at before the user is asked."""

Sample = Callable[[int, int], Column | None]
"""Given a number of rows and a column, its first values; None if they are not numbers."""


class Layout:
    """`places` are the columns of t, x, y and p. `first_pixel` is 1 where x and y count from 1."""

    unit: TimeUnit
    first_pixel = 0

    def __init__(
        self,
        source: OpenFile,
        names: Sequence[str],
        sample: Sample,
        stated_unit: Callable[[int], TimeUnit | None] = lambda place: None,
    ) -> None:
        """`stated_unit` is what the file says of a column's unit, other than in its name."""
        self._source, self._stated_unit = source, stated_unit
        sample = cache(sample)
        try:
            self._work_out(names, sample, GLANCE_ROWS)
        except Ambiguous:
            self._work_out(names, sample, BLOCK_EVENTS)
        p = self._numbers(sample(GLANCE_ROWS, self.places.p), "p")
        if len(p) == GLANCE_ROWS and (p == 1).all():
            p = self._numbers(sample(BLOCK_EVENTS, self.places.p), "p")
        self._polarities = (1, 2) if len(p) and (p.min(), p.max()) == (1, 2) else (-1, 1)

    def _work_out(self, names: Sequence[str], sample: Sample, rows: int) -> None:
        self.places = find_columns(self._source, names, partial(sample, rows))
        t = self._numbers(sample(rows, self.places.t), "t")
        in_file = unit_of(names[self.places.t]) or self._stated_unit(self.places.t)
        stated = self._source.meta.time_unit or in_file
        found = stated or unit_from_values(t, enough=rows == BLOCK_EVENTS)
        if found is None:
            raise unit_question(self._source.file.name, t)
        self.unit = found
        self._expects_whole = found == "us" and not stated and on_grid(t[np.isfinite(t)], 1)

    def _numbers(self, values: Column | None, role: str) -> Column:
        if values is None:
            raise self._source.error(f"does not hold events: its column for {role} is not numbers.")
        return values

    def fill(
        self,
        into: Columns,
        columns: Sequence[Column],
        where: Callable[[int], str],
        exact_t: NDArray[np.int64] | None = None,
    ) -> None:
        """Check and convert t, x, y and p. `where` says in words where a row is in the file.

        `exact_t` is in microseconds already, for times that have more digits than a float.
        """
        if not len(into.t):
            return
        # Checks are quick only on contiguous values, so those that fit go to their place first.
        rooms: list[Column] = [into.t, into.x, into.y, into.p]
        t, x, y, p = map(_contiguous, columns, rooms, strict=True)
        if not (self.unit == "us" and _copied(t, -MAX_EXACT_US, MAX_EXACT_US, 0, into.t)):
            limit = (MAX_TIME_US - 1) // 10 ** max(DECIMALS[self.unit], 0)
            self._check("t", t, -limit, limit, where, whole=False)
            if self._expects_whole and not on_grid(t, 1):
                raise unit_question(self._source.file.name, t)
            into.t[:] = in_microseconds(t, self.unit) if exact_t is None else exact_t
        elif exact_t is not None:
            into.t[:] = exact_t
        first, last = self.first_pixel, self.first_pixel + MAX_SIDE_PX - 1
        for role, values, pixels in (("x", x, into.x), ("y", y, into.y)):
            if not _copied(values, first, last, first, pixels):
                self._check(role, values, first, last, where)
                pixels[:] = values - first if first else values
        if p.dtype.kind == "b":
            p = p.view(np.uint8) != 0  # Damage can leave any byte in a bool.
        elif _copied(p, *self._polarities, 0, small := into.p.view(np.int8)):
            p = small
        else:
            self._check("p", p, *self._polarities, where)
        np.equal(p, p.dtype.type(self._polarities[1]), out=into.p)

    def _check(
        self,
        role: str,
        values: Column,
        low: int,
        high: int,
        where: Callable[[int], str],
        whole: bool = True,
    ) -> None:
        least = 0 if values.dtype.kind == "u" and low <= 0 else values.min().item()
        if not low <= least <= values.max().item() <= high:
            wide = values.astype(np.longdouble)
            row = int(np.argmin((low <= wide) & (wide <= high)))
            rule = "be 0 and 1, −1 and 1, or 1 and 2" if role == "p" else f"be {low} to {high}"
        elif whole and values.dtype.kind == "f" and (broken := values != np.rint(values)).any():
            row, rule = int(broken.argmax()), "hold whole numbers"
        else:
            return
        raise self._source.error(
            f"has {role} = {values[row].item():.16g} in {where(row)}: {role} must {rule}."
        )


def _contiguous(values: Column, room: Column) -> Column:
    if not np.can_cast(values.dtype, room.dtype):
        return np.ascontiguousarray(values)
    room[:] = values
    return room


def _copied(values: Column, low: int, high: int, origin: int, into: Column) -> bool:
    """A short cut for doubles, which NumPy would pass over five times. False if any is amiss."""
    return values.dtype == np.float64 and _copy_whole(values, low, high, origin, into)


@kernel
def _copy_whole(
    values: NDArray[np.float64], low: int, high: int, origin: int, into: Column
) -> bool:
    """into = values − origin. Returns whether all values are whole, and from `low` to `high`."""
    amiss = False
    for i in range(len(values)):
        whole = np.floor(min(max(values[i], low), high))
        amiss |= whole != values[i]
        into[i] = whole - origin
    return not amiss
