"""Reading `.mat`. Version 7.3 is HDF5. Earlier ones are read in place, unless compressed."""

import zlib
from collections.abc import Sequence
from itertools import islice

from evstudio.recordings.formats.decoder import Decoder
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.decoder import SIGNATURE, Hdf5Decoder
from evstudio.recordings.formats.matlab.elements import (
    COMPRESSED,
    TAG_BYTES,
    Damaged,
    Element,
    variables,
)
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import MAX_ARRAYS, Contents, Table, is_fact
from evstudio.recordings.formats.tabular.stored import (
    MAX_INFLATED_BYTES,
    Array,
    column_major,
    memory_reader,
)
from evstudio.recordings.meta import Meta

USER_BLOCK_BYTES = 512
"""What comes before the HDF5 part of a version 7.3 file."""

_HEADER_BYTES = 128


def open_mat(file: FileBytes, meta: Meta) -> Decoder:
    if SIGNATURE in (file.read(start, len(SIGNATURE)) for start in (0, USER_BLOCK_BYTES)):
        return Hdf5Decoder(file, meta, matlab=True)
    return Mat5Decoder(file, meta)


class Mat5Decoder(ArraysDecoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        contents = Contents()
        try:
            self._variables = variables(self._matrices())
            for path, (form, values, is_text) in self._variables.items():
                if not is_text:
                    contents.arrays[path] = form
                if is_fact(path.rpartition("/")[2], () if is_text else form.shape):
                    contents.note(path, values.text() if is_text else values.first_items())
        except Damaged, EOFError, zlib.error:
            raise self.error("is damaged: one of its variables cannot be read.") from None
        self.lay_out(contents, matlab=True)
        self._variables.clear()  # It holds the other variables that were inflated.

    def open_arrays(self, table: Table) -> Sequence[Array]:
        chosen = zip(map(self._variables.__getitem__, table.arrays), table.axes, strict=True)
        return [
            column_major(values.read, values.start, values.size, form, axis)
            for (form, values, _), axis in chosen
        ]

    def _matrices(self) -> list[Element]:
        """One for each variable."""
        file = self.file
        order = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER_BYTES - 2, 2))
        if order is None:
            raise self.error("is not a MATLAB file of version 5 or later.")
        whole = Element(file.read_exactly, order, _HEADER_BYTES, file.size - _HEADER_BYTES)
        try:
            parts = list(islice(whole.parts(), MAX_ARRAYS + 1))
        except EOFError:
            raise self.error(
                "is cut off. It holds one column after another, so all is lost."
            ) from None
        if len(parts) > MAX_ARRAYS:
            raise self.error(f"is damaged, or holds more than {MAX_ARRAYS:,} variables.")
        size = sum(_inflated_size(part) for part in parts if part.kind == COMPRESSED)
        self.check_expansion(size)
        if size > MAX_INFLATED_BYTES:
            raise self.error(
                f"inflates to {size:,} bytes, and the limit is {MAX_INFLATED_BYTES:,}. "
                "Save it with -v7.3, which has no limit."
            )
        return [_inflated(part) if part.kind == COMPRESSED else part for part in parts]


def _inflated_size(packed: Element) -> int:
    """As the tag inside states it."""
    head = packed.read(packed.start, min(packed.size, 1024))
    tag = zlib.decompressobj().decompress(head, TAG_BYTES)
    return TAG_BYTES + int.from_bytes(tag[4:], "little" if packed.order == "<" else "big")


def _inflated(packed: Element) -> Element:
    size = _inflated_size(packed)
    # Room for one more byte takes zlib on to the checksum.
    data = zlib.decompressobj().decompress(packed.read(packed.start, packed.size), size + 1)
    if len(data) != size:
        raise Damaged
    return next(Element(memory_reader(data), packed.order, 0, len(data)).parts())
