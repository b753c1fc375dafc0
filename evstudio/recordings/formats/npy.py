"""NumPy's `.npy`: one structured array with the fields `t`, `x`, `y` and `p`."""

import io
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.events import EVENT_DTYPE
from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import (
    BLOCK_EVENTS,
    MAX_TIME_US,
)
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import MAX_SIDE_PX, Sensor
from evstudio.recordings.streams import Batch

_HEADER_BYTES = 2**14
_NAMES = {"t": ("t", "timestamp"), "x": ("x",), "y": ("y",), "p": ("p", "polarity", "on")}
"""Our field names, then dv-processing's and faery's."""


class NpyDecoder(Decoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        self._count, self._dtype, self._data_start = _read_header(file)
        self._fields = _find_fields(file, self._dtype)
        present = (file.size - self._data_start) // self._dtype.itemsize
        if present < self._count:
            self.warn("end", f"is cut off: {present:,} of its {self._count:,} events remain.")
            self._count = present

    def read(self, place: Place, room: Room) -> Piece:
        start, stop = place[0], min(place[0] + BLOCK_EVENTS, self._count)
        rows = np.frombuffer(self._read(start, stop - start), self._dtype)
        into = room(len(rows))
        into.t[:], into.x[:], into.y[:] = (self._column(rows, name) for name in "txy")
        np.greater(rows[self._fields["p"]], 0, out=into.p)
        return Piece(into, (stop,) if stop < self._count else None)

    def fraction(self, place: Place) -> float:
        return place[0] / max(self._count, 1)

    def _read(self, start: int, count: int) -> bytes:
        size = self._dtype.itemsize
        data = self.file.read(self._data_start + start * size, count * size)
        if len(data) < count * size:
            raise InputError(f"{self.file.name} has been cut short since it was opened.")
        return data

    def _column(self, rows: NDArray[np.void], name: str) -> NDArray[Any]:
        """A field whose values are known to fit our column."""
        column = np.ascontiguousarray(rows[self._fields[name]])
        if column.dtype.kind == "f" and not np.array_equal(column, np.rint(column)):
            raise InputError(
                f"{self.file.name}: {name} must hold whole numbers (t is in microseconds)."
            )
        low, high = (1 - MAX_TIME_US, MAX_TIME_US - 1) if name == "t" else (0, MAX_SIDE_PX - 1)
        for value in (column.min(initial=0).item(), column.max(initial=0).item()):
            if not low <= value <= high:
                raise InputError(f"{self.file.name}: {name} = {value} is not in {low} to {high}.")
        return column


def _read_header(file: FileBytes) -> tuple[int, np.dtype[Any], int]:
    """The number of rows, their type, and where they start. Nothing is ever unpickled."""
    head = io.BytesIO(file.read(0, _HEADER_BYTES))
    try:
        old = npy.read_magic(head) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(head)
    except Exception as error:  # NumPy parses it as Python, which fails in many ways.
        raise InputError(f"{file.name} is not a NumPy file, or its header is damaged.") from error
    if len(shape) != 1 or shape[0] < 0 or not dtype.names or dtype.hasobject:
        raise InputError(
            f"{file.name} does not hold events: that takes a structured array of numbers with "
            f"the fields t, x, y and p, and this is {dtype.name} of shape {shape}."
        )
    return shape[0], dtype, head.tell()


def _find_fields(file: FileBytes, dtype: np.dtype[Any]) -> dict[str, str]:
    numeric = {name.lower(): name for name in dtype.names or () if dtype[name].kind in "biuf"}
    fields = {}
    for ours, names in _NAMES.items():
        found = [numeric[name] for name in names if name in numeric]
        if not found:
            raise InputError(f"{file.name} does not hold events: it has no numeric field {ours}.")
        fields[ours] = found[0]
    return fields


class NpyWriter:
    """Appends events to a new file, and states their number when it is closed."""

    def __init__(self, path: Path, sensor: Sensor) -> None:
        self._file = path.open("xb")
        self._count = 0
        self._write_header()

    def write(self, batch: Batch) -> None:
        self._file.write(batch.events.to_array().data)
        self._count += len(batch.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()

    def _write_header(self) -> None:
        # NumPy pads the header so that its length does not depend on the count.
        header = {"descr": EVENT_DTYPE.descr, "fortran_order": False, "shape": (self._count,)}
        npy.write_array_header_1_0(self._file, header)
