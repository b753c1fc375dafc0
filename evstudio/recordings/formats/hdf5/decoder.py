"""Reading HDF5. The library stays in worker processes, and plain arrays are read without it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from evstudio.recordings.formats.decoder import Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.mvsec import Companions
from evstudio.recordings.formats.hdf5.remote import RemoteFile, Unreadable
from evstudio.recordings.formats.hdf5.storage import Storage
from evstudio.recordings.formats.reader import Columns
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import Form, Table
from evstudio.recordings.formats.tabular.stored import Array, ChunkedArray, StoredArray
from evstudio.recordings.meta import Meta
from evstudio.recordings.streams import Frame

SIGNATURE = b"\x89HDF\r\n\x1a\n"

_SURVEY_BYTES_PER_SECOND = 10**8
_SALVAGE_ROWS = 1024


@dataclass(frozen=True)
class _LibraryArray:
    decoder: Hdf5Decoder
    path: str
    axis: int
    count: int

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
        self._library = RemoteFile(file)
        try:
            contents, damaged = self._library.call("survey")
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
        storages = self._library.call("storages", table.arrays, table.axes, seconds=seconds)
        return list(map(self._array, table.arrays, table.axes, storages, strict=True))

    def fetch(self, arrays: Sequence[Array], start: int, stop: int) -> list[NDArray[Any]]:
        packed = [array for array in arrays if isinstance(array, _LibraryArray)]
        if not packed:
            return super().fetch(arrays, start, stop)
        parts = tuple((array.path, array.axis) for array in packed)
        answers = iter(self._library.rows(parts, start, stop, min(a.count for a in packed)))
        return [next(answers) if array in packed else array.rows(start, stop) for array in arrays]

    def read(self, place: Place, room: Room) -> Piece:
        piece = super().read(place, room)
        frames, imu, following = self._companions.until(piece, place[1], place[2])
        return replace(piece, next=piece.next and (*piece.next, *following), frames=frames, imu=imu)

    def fill(self, into: Columns, start: int, stop: int) -> int:
        """Where a chunk is damaged, the rows around it are saved by halving."""
        try:
            return super().fill(into, start, stop)
        except Unreadable:
            self.warn("chunks", "has damaged chunks, whose events were left out.")
            if stop - start <= _SALVAGE_ROWS:
                return 0
        middle = start + max((stop - start) // (2 * _SALVAGE_ROWS), 1) * _SALVAGE_ROWS
        count = self.fill(into, start, middle)
        return count + self.fill(into.part(count, len(into.t)), middle, stop)

    def frame(self, place: Place) -> Frame | None:
        with suppress(Unreadable):
            return self._companions.frame(place[0])
        self.warn("frames", "has damaged frames, which were left out.")
        return None

    def close(self) -> None:
        self._library.close()
        super().close()

    def _array(self, path: str, axis: int, storage: Storage) -> Array:
        form, offsets = self.contents.arrays[path], storage.offsets
        if offsets is None or len(form.shape) > 2:
            return _LibraryArray(self, path, axis, min(storage.rows, form.shape[axis]))
        read = self.file.read_exactly
        if axis == 0:
            form = Form((storage.chunk_rows, *form.shape[1:]), form.dtype)

        def chunk(number: int) -> Array:
            offset = int(offsets[number])
            return StoredArray(read, offset, self.file.size - offset, form, axis)

        return chunk(0) if axis else ChunkedArray(chunk, storage.chunk_rows, storage.rows)
