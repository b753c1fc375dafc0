"""Reading `.mat`. Version 7.3 is HDF5, and is streamed. scipy loads the earlier ones whole."""

import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress

from evstudio.recordings.formats.decoder import Decoder
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.decoder import SIGNATURE, Hdf5Decoder
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import MAX_ARRAYS, Contents, Form, Table, is_fact
from evstudio.recordings.formats.tabular.stored import Array, MemoryArray
from evstudio.recordings.formats.worker import WORKERS, Failed
from evstudio.recordings.meta import Meta

MAX_LOADED_BYTES = 2**31
USER_BLOCK_BYTES = 512
"""What comes before the HDF5 part of a version 7.3 file."""

_HEADER_BYTES = 128
_COMPRESSED = 15
_LOADED_BYTES_PER_SECOND = 10**7


def open_mat(file: FileBytes, meta: Meta) -> Decoder:
    if SIGNATURE in (file.read(start, len(SIGNATURE)) for start in (0, USER_BLOCK_BYTES)):
        return Hdf5Decoder(file, meta, matlab=True)
    return Mat5Decoder(file, meta)


class Mat5Decoder(ArraysDecoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        size = self._stated_size()
        self.check_expansion(size)
        if size > MAX_LOADED_BYTES:
            raise self.error(
                f"holds {size:,} bytes, and the limit before version 7.3 is "
                f"{MAX_LOADED_BYTES:,}. Save it with -v7.3, which has no limit."
            )
        try:
            self._loaded = WORKERS[0].call(
                "matlab.library:load",
                str(file.path.absolute()),
                seconds=size / _LOADED_BYTES_PER_SECOND,
                memory_bytes=2 * size,
            )
        except Failed as error:
            raise self.error(f"is damaged: {error}.") from None
        contents = Contents()
        for path, values in self._loaded.items():
            contents.arrays[path] = Form(values.shape, values.dtype)
            if is_fact(path.rpartition("/")[2], values.shape):
                contents.note(path, values)
        self.lay_out(contents, matlab=True)
        self._loaded.clear()

    def open_arrays(self, table: Table) -> Sequence[Array]:
        arrays = zip(table.arrays, table.axes, strict=True)
        return [MemoryArray(self._loaded[path].swapaxes(0, axis)) for path, axis in arrays]

    def _stated_size(self) -> int:
        """What the variables take once inflated. Each begins with its type and its size."""
        order = {b"IM": "<", b"MI": ">"}.get(self.file.read(_HEADER_BYTES - 2, 2))
        if order is None:
            raise self.error("is not a MATLAB file of version 5 or later.")
        tag = struct.Struct(f"{order}II")
        offset, total = _HEADER_BYTES, 0
        for _ in range(MAX_ARRAYS):
            head = self.file.read(offset, 1024)
            if len(head) < tag.size:
                return total
            kind, size = tag.unpack_from(head)
            offset += tag.size + size
            if offset > self.file.size:
                raise self.error("is cut off. It holds one column after another, so all is lost.")
            if kind == _COMPRESSED:
                with suppress(zlib.error, struct.error):  # scipy will say what is wrong.
                    size = tag.unpack(zlib.decompressobj().decompress(head[tag.size :], tag.size))[
                        1
                    ]
            total += size
        raise self.error(f"is damaged, or holds more than {MAX_ARRAYS:,} variables.")
