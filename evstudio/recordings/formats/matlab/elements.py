"""Finding the arrays in a `.mat` file of version 5 to 7: tagged elements, within one another.

scipy loads every variable whole, and a damaged one can crash it.
"""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.tabular.contents import MAX_ARRAYS, Form, joined
from evstudio.recordings.formats.tabular.stored import ReadBytes

TAG_BYTES = 8
MATRIX, COMPRESSED = 14, 15

_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_TYPES |= {12: "i8", 13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_STRUCT, _TEXT, _NUMBERS = 2, 4, range(6, 16)
_COMPLEX = 0x800
_MAX_DEPTH = 16
_MAX_ITEMS = 256
"""Of a name's characters, or of an array's dimensions."""


class Damaged(Exception):
    """An element is not what its place calls for."""


class Element(NamedTuple):
    """`size` bytes from `start`, in the byte order `<` or `>`."""

    read: ReadBytes
    order: str
    start: int
    size: int
    kind: int = MATRIX

    def parts(self) -> Iterator[Element]:
        at, end = self.start, self.start + self.size
        while at + TAG_BYTES <= end:
            kind, size = np.frombuffer(self.read(at, TAG_BYTES), f"{self.order}u4").tolist()
            if kind >> 16:  # Up to four bytes lie in the tag itself.
                yield Element(self.read, self.order, at + 4, min(kind >> 16, 4), kind & 0xFFFF)
                size = 0
            elif at + TAG_BYTES + size > end:
                raise EOFError
            else:
                yield Element(self.read, self.order, at + TAG_BYTES, size, kind)
            at += TAG_BYTES + size + (0 if kind == COMPRESSED else -size % 8)

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.kind not in _TYPES:
            raise Damaged
        return np.dtype(self.order + _TYPES[self.kind])

    def first_items(self) -> NDArray[Any]:
        count = min(self.size // self.dtype.itemsize, _MAX_ITEMS)
        return np.frombuffer(self.read(self.start, count * self.dtype.itemsize), self.dtype)

    def text(self) -> str:
        codes = self.first_items()
        if codes.itemsize == 1:
            return codes.tobytes().partition(b"\0")[0].decode(errors="replace")
        return codes.astype("<u4").tobytes().decode("utf-32-le", errors="replace")


class Variable(NamedTuple):
    """Its `values` lie column by column, in the smallest type that MATLAB found for them."""

    form: Form
    values: Element
    is_text: bool


def variables(matrices: list[Element]) -> dict[str, Variable]:
    """The real numbers and the texts, with a struct's fields as `TD/x`."""
    found = {}
    waiting = [("", matrix) for matrix in matrices]
    for path, matrix in waiting:
        if matrix.kind != MATRIX or len(waiting) > MAX_ARRAYS:
            raise Damaged
        if not matrix.size:
            continue
        parts = matrix.parts()
        flags = _integers(_next(parts))[0]
        kind = flags & 0xFF
        if flags & _COMPLEX or kind not in (_STRUCT, _TEXT, *_NUMBERS):
            continue
        shape, name = _integers(_next(parts)), _next(parts).text()
        if not (path := path or name):
            continue  # MATLAB's own workspace of objects.
        if kind != _STRUCT:
            values = _next(parts)
            form = Form(shape, values.dtype)
            if kind != _TEXT and form.nbytes != values.size:
                raise Damaged
            found[path] = Variable(form, values, kind == _TEXT)
        elif prod(shape) == 1 and path.count("/") < _MAX_DEPTH:
            waiting += [(joined(path, field), part) for field, part in _fields(parts)]
    return found


def _fields(parts: Iterator[Element]) -> Iterator[tuple[str, Element]]:
    """A struct gives the length of a name, the names, and then each field."""
    length, names = max(_integers(_next(parts))[0], 1), _next(parts)
    if names.size // length > MAX_ARRAYS:
        raise Damaged
    for start in range(names.start, names.start + names.size - length + 1, length):
        yield names._replace(start=start, size=length).text(), _next(parts)


def _next(parts: Iterator[Element]) -> Element:
    if (part := next(parts, None)) is None:
        raise Damaged
    return part


def _integers(element: Element) -> tuple[int, ...]:
    items = element.first_items()
    if items.dtype.kind == "f" or not len(items) or items.min() < 0:
        raise Damaged
    return tuple(items.tolist())
