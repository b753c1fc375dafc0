"""Size-prefixed flatbuffers, in the two shapes that AEDAT 4 uses: one table, or a list.

The flatbuffers library handles single tables. It takes tens of microseconds for each, and an hour
has millions of IMU samples, so lists are read by kernels and written as arrays.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from flatbuffers.table import Table
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel

Bytes = NDArray[np.uint8]

LIST_HEAD = struct.Struct("<II4s2x3HiII")
"""Size, root, identifier, the root's vtable, the root table, and the list's length."""


# The kernels check their own bounds. They index by uint64, which spares numba's test for negatives.


class Damaged(Exception):
    """Bytes that do not hold what they should."""


@contextmanager
def root_table(buffer: bytes, identifier: bytes) -> Iterator[Table]:
    """The buffer's root. Reading a field that points nowhere raises `Damaged`."""
    if buffer[8:12] != identifier:
        raise Damaged
    try:
        yield Table(buffer, 4 + int.from_bytes(buffer[4:8], "little"))
    except (struct.error, TypeError, ValueError) as error:
        raise Damaged from error


def slot(number: int) -> int:
    """Where a vtable gives the place of the schema's field of that number."""
    return 4 + 2 * number


def list_head(identifier: bytes, count: int, body_bytes: int) -> bytes:
    """What precedes a list's items, which then start on a multiple of 16 bytes."""
    return LIST_HEAD.pack(LIST_HEAD.size - 4 + body_bytes, 16, identifier, 6, 8, 4, 6, 4, count)


def pack_tables(identifier: bytes, rows: NDArray[np.void]) -> bytes:
    """A list with one table for each row. The fields of `rows` are the schema's, in its order."""
    fields = [(name, rows.dtype[name]) for name in rows.dtype.names or ()]
    tables = np.zeros(len(rows), np.dtype([("to_vtable", "<i4"), *fields], align=True))
    places = _layout(tables.dtype)[1:, 0]
    vtable = np.array([slot(len(places)), tables.itemsize, *places], "<u2").tobytes()
    vtable += bytes(-(4 * len(rows) + len(vtable)) % 8)

    numbers = np.arange(len(rows))
    for name, _ in fields:
        tables[name] = rows[name]
    tables["to_vtable"] = len(vtable) + tables.itemsize * numbers
    to_tables = (4 * (len(rows) - numbers) + tables["to_vtable"]).astype("<u4")
    body: bytes = to_tables.tobytes() + vtable + tables.tobytes()
    return list_head(identifier, len(rows), len(body)) + body


def unpack_tables(buffer: bytes, identifier: bytes, dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """The reverse of `pack_tables`, for any writer's layout. Absent fields are zero."""
    data = np.frombuffer(buffer, np.uint8)
    start, count = find_list(data, 4)
    if buffer[8:12] != identifier or count < 0:
        raise Damaged
    rows = np.zeros((count, dtype.itemsize), np.uint8)
    if not _gather(data, start, _layout(dtype), rows):
        raise Damaged
    return rows.view(dtype).reshape(count)


@cache
def _layout(dtype: np.dtype[np.void]) -> NDArray[np.int64]:
    """Each field's offset and size."""
    fields: Any = dtype.fields
    return np.array([(offset, kind.itemsize) for kind, offset in fields.values()], np.int64)


@kernel
def unsigned(data: Bytes, at: int, size: int) -> int:
    """The little-endian number of `size` bytes at `at`, or -1 if that lies outside the data."""
    if at < 0 or at + size > len(data):
        return -1
    value = 0
    for byte in range(size):
        value |= int(np.int64(data[np.uint64(at + byte)])) << (8 * byte)
    return value


@kernel
def _field(data: Bytes, table: int, number: int) -> int:
    """Where a table's field lies: 0 if it is absent, and -1 if the table is damaged."""
    vtable = table - int(np.int32(unsigned(data, table, 4)))
    length = unsigned(data, vtable, 2)
    if table + 4 > len(data) or length < 4 or vtable + length > len(data):
        return -1
    offset = unsigned(data, vtable + 4 + 2 * number, 2) if 6 + 2 * number <= length else 0
    return table + offset if offset else 0


@kernel
def find_list(data: Bytes, item_bytes: int) -> tuple[int, int]:
    """The start and length of the list in the root's first field. Damage gives the length -1."""
    at = _field(data, 4 + unsigned(data, 4, 4), 0) if len(data) >= 12 else -1
    if at <= 0:
        return 0, at
    offset = unsigned(data, at, 4)
    start, count = at + offset + 4, unsigned(data, at + offset, 4)
    return start, count if offset >= 0 and start + count * item_bytes <= len(data) else -1


@kernel
def _gather(data: Bytes, start: int, layout: NDArray[np.int64], rows: Bytes) -> bool:
    """Copy each field of each listed table to its place in a row. False on damage."""
    for row in range(len(rows)):
        table = start + 4 * row + unsigned(data, start + 4 * row, 4)
        for number in range(len(layout)):
            at, place, size = _field(data, table, number), layout[number, 0], layout[number, 1]
            if at < 0 or at + size > len(data):
                return False
            for byte in range(size if at else 0):
                rows[row, np.uint64(place + byte)] = data[np.uint64(at + byte)]
    return True
