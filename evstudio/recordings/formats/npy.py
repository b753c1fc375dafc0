"""NumPy's `.npy`: a structured array, or one of N×4 numbers. Nothing is ever unpickled."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np
from numpy.lib import format as npy

from evstudio.recordings.events import EVENT_DTYPE
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import Contents, Form, Table
from evstudio.recordings.formats.tabular.stored import Array, ReadBytes, StoredArray, column_major
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch

HEADER_BYTES = 2**14


class Header(NamedTuple):
    form: Form
    fortran_order: bool
    size: int

    def array(self, read: ReadBytes, start: int, size: int, axis: int) -> Array:
        """The array of a `.npy` file whose `size` bytes lie from `start`."""
        stored = column_major if self.fortran_order else StoredArray
        return stored(read, start + self.size, size - self.size, self.form, axis)


def read_header(head: bytes) -> Header | None:
    """None if these first bytes are not a `.npy` file's."""
    stream = io.BytesIO(head)
    try:
        old = npy.read_magic(stream) == (1, 0)
        read = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(stream)
    except Exception:  # NumPy parses it as Python, which fails in many ways.
        return None
    if min(shape, default=0) < 0:
        return None
    form = Form(shape, np.dtype(object) if dtype.hasobject else dtype)
    return Header(form, fortran_order, stream.tell())


def write_header(file: IO[bytes], dtype: np.dtype[Any], count: int) -> None:
    # NumPy pads the header so that its length does not depend on the count.
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": (count,)}
    npy.write_array_header_1_0(file, header)


class NpyDecoder(ArraysDecoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        header = read_header(file.read(0, HEADER_BYTES))
        if header is None:
            raise self.error("is not a NumPy file, or its header is damaged.")
        self._header = header
        self.lay_out(Contents({"": header.form}))

    def open_arrays(self, table: Table) -> Sequence[Array]:
        return [self._header.array(self.file.read_exactly, 0, self.file.size, table.axes[0])]


class NpyWriter:
    """Appends events to a new file, and states their number when it is closed."""

    def __init__(self, path: Path, sensor: Sensor) -> None:
        self._file = path.open("xb")
        self._count = 0
        write_header(self._file, EVENT_DTYPE, 0)

    def write(self, batch: Batch) -> None:
        self._file.write(batch.events.to_array().data)
        self._count += len(batch.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._file:
            self._file.seek(0)
            write_header(self._file, EVENT_DTYPE, self._count)
