"""Arrays that are read a stretch of rows at a time."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.tabular.contents import Form

MAX_INFLATED_BYTES = 2**31
"""A deflated array cannot be entered midway, so it is held in memory."""

ReadBytes = Callable[[int, int], bytes | memoryview]


class Array(Protocol):
    """An array with its rows along the first axis, of which damage has left `count`."""

    @property
    def count(self) -> int: ...

    def rows(self, start: int, stop: int) -> NDArray[Any]: ...


class StoredArray:
    """A vector or a matrix in C order, `size` bytes of which lie from `offset`."""

    def __init__(self, read: ReadBytes, offset: int, size: int, form: Form, axis: int) -> None:
        self._read, self._offset, self._dtype = read, offset, form.dtype
        self._length = form.shape[axis]
        self._width = prod(side for at, side in enumerate(form.shape) if at != axis)
        self._by_column = axis == 1 and self._width != 1
        items = max(size, 0) // max(form.dtype.itemsize, 1)
        in_last_column = items - (self._width - 1) * self._length
        whole = in_last_column if self._by_column else items // max(self._width, 1)
        self.count = max(min(whole, self._length), 0) if self._width else 0

    def rows(self, start: int, stop: int) -> NDArray[Any]:
        if not self._by_column:
            items = self._items(start * self._width, (stop - start) * self._width)
            return items.reshape(stop - start, self._width)
        firsts = range(start, self._width * max(self._length, 1), max(self._length, 1))
        return np.array([self._items(first, stop - start) for first in firsts]).T

    def _items(self, first: int, count: int) -> NDArray[Any]:
        size = self._dtype.itemsize
        return np.frombuffer(self._read(self._offset + first * size, count * size), self._dtype)


class ChunkedArray:
    """Arrays of equally many rows, one after another. Only the last may be shorter."""

    def __init__(self, chunk: Callable[[int], Array], chunk_rows: int, count: int) -> None:
        self._chunk, self._chunk_rows, self.count = chunk, chunk_rows, count

    def rows(self, start: int, stop: int) -> NDArray[Any]:
        step = self._chunk_rows
        parts: Sequence[NDArray[Any]] = [
            self._chunk(first // step).rows(max(start - first, 0), min(stop - first, step))
            for first in range(start - start % step, stop, step)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def column_major(read: ReadBytes, offset: int, size: int, form: Form, axis: int) -> Array:
    """A `StoredArray` in Fortran order, which is the C order of its transpose."""
    if len(form.shape) == 2:
        form, axis = Form(form.shape[::-1], form.dtype), 1 - axis
    return StoredArray(read, offset, size, form, axis)


def memory_reader(data: bytes | memoryview) -> ReadBytes:
    view = memoryview(data)
    return lambda offset, size: view[offset : offset + size]
