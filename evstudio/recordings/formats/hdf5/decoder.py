"""Reading HDF5. The library stays in worker processes, and plain arrays are read without it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import side_by_side
from evstudio.recordings.formats.decoder import Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.mvsec import Companions
from evstudio.recordings.formats.hdf5.storage import Identity, Storage
from evstudio.recordings.formats.reader import Columns
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import Form, Table
from evstudio.recordings.formats.tabular.stored import (
    Array,
    ChunkedArray,
    StoredArray,
    exact_reader,
)
from evstudio.recordings.formats.worker import WORKERS, Died, Failed
from evstudio.recordings.meta import Meta
from evstudio.recordings.streams import Frame

SIGNATURE = b"\x89HDF\r\n\x1a\n"

_SURVEY_BYTES_PER_SECOND = 10**8
_SHARED_FROM_ROWS = 2**20
"""A second worker takes a third of a second to start, which only so many rows repay."""
_SALVAGE_ROWS = 128
"""Around damage, stretches shorter than this are not worth a call each."""


class _Unreadable(InputError):
    """The library could not read some rows, but it lives, and may read others."""


@dataclass(frozen=True)
class _LibraryArray:
    decoder: "Hdf5Decoder"
    path: str
    axis: int
    count: int
    chunk_rows: int

    def rows(self, start: int, stop: int) -> NDArray[Any]:
        return self.decoder.fetch([self], start, stop)[0]


class Hdf5Decoder(ArraysDecoder):
    """A place is a row, and the numbers of the next frame and IMU sample."""

    start = (0, 0, 0)

    def __init__(self, file: FileBytes, meta: Meta, matlab: bool = False) -> None:
        super().__init__(file, meta)
        # It may follow a block of other bytes, whose size is a power of two.
        starts = [0, *(2**power for power in range(9, file.size.bit_length()))]
        if all(file.read(start, len(SIGNATURE)) != SIGNATURE for start in starts):
            raise self.error("is not an HDF5 file, or its start is damaged.")
        self._identity = Identity(str(file.path.absolute()), file.size, file.modified_ns)
        self._workers: set[int] = set()
        try:
            contents, damaged = self._call(0, "survey")
            if damaged and not contents.tables(any_names=False):
                raise self.error("is cut off or damaged: its list of contents cannot be read.")
            if damaged:
                self.warn("contents", "is cut off or damaged: some of its arrays are lost.")
            self.lay_out(contents, matlab)
            self._companions = Companions(self)
        except BaseException:
            self.close()
            raise
        self.sensor = self.sensor or self._companions.sensor

    def open_arrays(self, table: Table) -> Sequence[Array]:
        self.check_expansion(sum(self.contents.arrays[path].nbytes for path in table.arrays))
        seconds = self.file.size / _SURVEY_BYTES_PER_SECOND
        storages = self._call(0, "storages", table.arrays, table.axes, seconds=seconds)
        return list(map(self._array, table.arrays, table.axes, storages))

    def fetch(self, arrays: Sequence[Array], start: int, stop: int) -> list[NDArray[Any]]:
        packed = [array for array in arrays if isinstance(array, _LibraryArray)]
        if not packed:
            return super().fetch(arrays, start, stop)
        # Time takes about as long as the other three, and each worker keeps its chunks cached.
        shared = len(packed) > 1 and packed[0].count >= _SHARED_FROM_ROWS
        shares = [packed[:1], packed[1:]] if shared else [packed]

        def ask(worker: int) -> Any:
            parts = [(array.path, array.axis) for array in shares[worker]]
            return self._call(worker, "rows", parts, start, stop)

        answers = (rows for share in side_by_side(ask, range(len(shares))) for rows in share)
        return [next(answers) if array in packed else array.rows(start, stop) for array in arrays]

    def read(self, place: Place, room: Room) -> Piece:
        piece = super().read(place, room)
        frames, imu, following = self._companions.until(piece, place[1], place[2])
        return replace(piece, next=piece.next and (*piece.next, *following), frames=frames, imu=imu)

    def fill(self, into: Columns, start: int, stop: int) -> int:
        """Where a chunk is damaged, the rows around it are saved by halving at chunks' edges."""
        try:
            return super().fill(into, start, stop)
        except _Unreadable:
            self.warn("chunks", "has damaged chunks, whose events were left out.")
        steps = [array.chunk_rows for array in self.arrays if isinstance(array, _LibraryArray)]
        edges = [
            row for step in steps if step for row in range(start + step - start % step, stop, step)
        ]
        if not edges or stop - start <= _SALVAGE_ROWS:
            return 0
        middle = min(edges, key=lambda row: abs(2 * row - start - stop))
        count = self.fill(into, start, middle)
        return count + self.fill(into.part(count, len(into.t)), middle, stop)

    def frame(self, place: Place) -> Frame | None:
        with suppress(_Unreadable):
            return self._companions.frame(place[0])
        self.warn("frames", "has damaged frames, which were left out.")
        return None

    def close(self) -> None:
        while self._workers:
            with suppress(Failed):
                WORKERS[self._workers.pop()].call("hdf5.library:forget")
        super().close()

    def _array(self, path: str, axis: int, storage: Storage) -> Array:
        form, offsets = self.contents.arrays[path], storage.offsets
        if offsets is None or len(form.shape) > 2:
            return _LibraryArray(self, path, axis, storage.rows, storage.chunk_rows)
        read = exact_reader(self.file)
        if axis == 0:
            form = Form((storage.chunk_rows, *form.shape[1:]), form.dtype)

        def chunk(number: int) -> Array:
            offset = int(offsets[number])
            return StoredArray(read, offset, self.file.size - offset, form, axis)

        return chunk(0) if axis else ChunkedArray(chunk, storage.chunk_rows, storage.rows)

    def _call(self, worker: int, function: str, *arguments: object, seconds: float = 0) -> Any:
        self._workers.add(worker)
        name = f"hdf5.library:{function}"
        try:
            return WORKERS[worker].call(name, self._identity, *arguments, seconds=seconds)
        except InputError as error:
            raise self.error(str(error)) from None
        except Died as error:
            self._workers.discard(worker)
            raise self.error(f"is damaged: {error}.") from None
        except Failed as error:
            raise _Unreadable(f"{self.file.name} is cut off or damaged: {error}.") from None
