"""Reading events from named arrays, whichever container holds them."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.reader import BLOCK_EVENTS, MAX_TIME_US, Columns
from evstudio.recordings.formats.tabular.columns import Column
from evstudio.recordings.formats.tabular.contents import Contents, Table
from evstudio.recordings.formats.tabular.layout import GLANCE_ROWS, Layout
from evstudio.recordings.formats.tabular.stored import Array
from evstudio.recordings.formats.tabular.times import DECIMALS, in_microseconds
from evstudio.recordings.sensor import COLOUR_LAYOUTS, Sensor

MAX_EXPANSION = 500
"""Events never compress so well. Arrays that claim to, and pass `_ALWAYS_BYTES`, are refused."""

_ALWAYS_BYTES = 2**26


class ArraysDecoder(Decoder):
    """A subclass lists the file's contents, calls `lay_out`, and opens the arrays that it chose."""

    @abstractmethod
    def open_arrays(self, table: Table) -> Sequence[Array]: ...

    def fetch(self, arrays: Sequence[Array], start: int, stop: int) -> list[NDArray[Any]]:
        return [array.rows(start, stop) for array in arrays]

    def lay_out(self, contents: Contents, matlab: bool = False) -> None:
        self.contents = contents
        tables = contents.tables(any_names=self.meta.columns is not None)
        if not tables:
            raise self.error(f"does not hold events: {_lack(contents)}")
        paths = {path or "/": path for path in tables}
        self.path = paths[self.choose_stream(list(paths))]
        self._table = table = tables[self.path]
        self.arrays = self.open_arrays(table)
        self._count = min(array.count for array in self.arrays)
        everything = range(len(table.names))
        first_rows = cache(lambda rows: self._columns(everything, 0, min(rows, self._count)))
        if not self._count and (stated := self._stated(range(len(table.arrays)))):
            raise self.error(f"is cut off or damaged: none of its {stated:,} events is whole.")
        if self._count and not len(first_rows(GLANCE_ROWS)[0]):
            raise self.error("does not hold events: it begins with nothing but zeros.")
        self.layout = Layout(
            self,
            table.names,
            lambda rows, place: first_rows(rows)[place] if self._is_numeric(place) else None,
            lambda place: contents.unit(self._path_of(place)),
        )
        used = {self._array_of(place) for place in self.layout.places}
        self._count = min(self.arrays[number].count for number in used)
        if self._count < (stated := self._stated(used)):
            self.warn("end", f"is cut off: {self._count:,} of its {stated:,} events remain.")
        self.expected_events = self._count
        self._offset_us = self._offset()
        self.sensor = self._sensor()
        if matlab or self.path.rpartition("/")[2] == "TD":
            self._count_from_one()

    def read(self, place: Place, room: Room) -> Piece:
        start, stop = place[0], min(place[0] + BLOCK_EVENTS, self._count)
        into = room(stop - start)
        events = into.part(0, self.fill(into, start, stop))
        return Piece(events, (stop,) if stop < self._count else None)

    def fill(self, into: Columns, start: int, stop: int) -> int:
        """Put these rows' events at the front, and return their number."""
        columns = self._columns(self.layout.places, start, stop)
        count = len(columns[0])
        if count < stop - start:
            self.warn("padding", "ends in rows of zeros, which were left out.")
        events = into.part(0, count)
        self.layout.fill(events, columns, lambda row: f"row {start + row + 1:,}")
        if self._offset_us:
            events.t[:] += self._offset_us
        return count

    def fraction(self, place: Place) -> float:
        return place[0] / max(self._count, 1)

    def check_expansion(self, size: int) -> None:
        if size > max(_ALWAYS_BYTES, MAX_EXPANSION * self.file.size):
            raise self.error(
                f"claims to hold {size:,} bytes of events, more than {MAX_EXPANSION} times its "
                "own size."
            )

    def _columns(self, places: Sequence[int], start: int, stop: int) -> list[Column]:
        """Less the zeros at the end of arrays that were made too long, or padded by a crash."""
        if start == stop:
            return [np.empty(0, np.int64) for _ in places]
        if len(self.arrays) > 1:
            wanted = [self.arrays[place] for place in places]
            columns = [rows.ravel() for rows in self.fetch(wanted, start, stop)]
        else:
            (rows,) = self.fetch(self.arrays, start, stop)
            names = rows.dtype.names
            columns = [rows.ravel()[names[at]] if names else rows[:, at] for at in places]
        numbers = [
            column for at, column in zip(places, columns, strict=True) if self._is_numeric(at)
        ]
        if numbers and not any(column[-1] for column in numbers):
            used = np.flatnonzero(np.any([column != 0 for column in numbers], axis=0))
            if start or len(columns[0]) > 1:
                return [column[: used[-1] + 1 if len(used) else 0] for column in columns]
        return columns

    def _stated(self, numbers: Iterable[int]) -> int:
        """The rows that these arrays of the table claim to have."""
        table = self._table
        return max(self.contents.arrays[table.arrays[n]].shape[table.axes[n]] for n in numbers)

    def _array_of(self, place: int) -> int:
        return place if len(self.arrays) > 1 else 0

    def _path_of(self, place: int) -> str:
        return self._table.arrays[self._array_of(place)]

    def _is_numeric(self, place: int) -> bool:
        dtype = self.contents.arrays[self._path_of(place)].dtype
        return not dtype.names or dtype[place].kind in "biuf"

    def _offset(self) -> int:
        """DSEC's `t_offset`, which is in the unit of the times."""
        offset = self.contents.fact(self.path, "t_offset") or 0
        limit = MAX_TIME_US / 2 / 10 ** max(DECIMALS[self.layout.unit], 0)
        if type(offset) not in (int, float) or not abs(offset) < limit:
            raise self.error(f"has a t_offset that is not a time: {offset}.")
        return int(in_microseconds(np.array([offset]), self.layout.unit)[0])

    def _sensor(self) -> Sensor | None:
        def fact(name: str) -> Any:
            return self.contents.fact(self.path, name)

        size = self.contents.size(self.path)
        if size is None:
            return None
        colour = fact("colour") if fact("colour") in COLOUR_LAYOUTS else None
        flags = fact("size_inferred") is True, fact("simulated") is True
        with suppress(InputError):
            return Sensor(*size, colour, str(fact("camera") or ""), *flags)
        self.warn("size", f"states a sensor of {size[0]}×{size[1]}, which is not possible.")
        return None

    def _count_from_one(self) -> None:
        """As MATLAB does, unless the first events show otherwise."""
        places = self.layout.places.x, self.layout.places.y
        pixels = self._columns(places, 0, min(16 * BLOCK_EVENTS, self._count))
        from_one = all(column.all() for column in pixels)
        self.layout.first_pixel = int(from_one)
        if from_one != (self.path.rpartition("/")[2] == "TD"):
            seen = "no x or y of 0: its pixels were" if from_one else "an x or y of 0: they were"
            self.warn("origin", f"has {seen} taken to count from {int(from_one)}.")


def _lack(contents: Contents) -> str:
    forms = list(contents.arrays.items())
    listed = ", ".join(
        f"{path or 'an array'} ({form.dtype.name} of shape {form.shape})"
        for path, form in forms[:5]
    )
    return (
        "that takes arrays t, x, y and p, one with such fields, or one of N×4 numbers. It has "
        f"{listed or 'no arrays'}{', …' if len(forms) > 5 else ''}."
    )
