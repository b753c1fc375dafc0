"""NumPy's `.npz`: `.npy` files in a zip archive. They are read in place, unless deflated."""

import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import side_by_side
from evstudio.recordings.events import EVENT_DTYPE, Events
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.npy import HEADER_BYTES, Header, read_header, write_header
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import MAX_ARRAYS, Contents, Table, is_fact
from evstudio.recordings.formats.tabular.spool import SpoolingWriter
from evstudio.recordings.formats.tabular.stored import MAX_INFLATED_BYTES, Array, memory_reader
from evstudio.recordings.meta import Meta

_LOCAL = struct.Struct("<4s4xH4xII4xHH")
"""What comes before each member: signature, method, checksum, size, and two lengths."""
_SIGNATURE = b"PK\x03\x04"
_STEP_BYTES = 2**18


class _Member(NamedTuple):
    start: int
    size: int
    method: int
    checksum: int


class NpzDecoder(ArraysDecoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        if file.read(0, 2) != b"PK":
            raise self.error("is not a NumPy archive.")
        self._members: dict[str, tuple[_Member, Header]] = {}
        contents = Contents()
        for name, member in self._list():
            if member.method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self.error("is compressed in a way that NumPy does not use.")
            head = self._head(member)
            if (header := read_header(head)) is None:
                continue
            name = name.removesuffix(".npy")
            self._members[name], contents.arrays[name] = (member, header), header.form
            if is_fact(name, header.form.shape):
                with suppress(ValueError):  # It is cut off, or a pickle.
                    count = int(np.prod(header.form.shape))
                    contents.note(name, np.frombuffer(head, header.form.dtype, count, header.size))
        self.lay_out(contents)

    def open_arrays(self, table: Table) -> Sequence[Array]:
        members = [self._members[name] for name in table.arrays]
        size = sum(header.form.nbytes for member, header in members if member.method)
        self.check_expansion(size)
        if size > MAX_INFLATED_BYTES:
            raise self.error(
                f"inflates to {size:,} bytes, and the limit is {MAX_INFLATED_BYTES:,}. Save it "
                "with numpy.savez, which has no limit."
            )
        return side_by_side(self._open, list(zip(table.arrays, table.axes, strict=True)))

    def _open(self, name_and_axis: tuple[str, int]) -> Array:
        name, axis = name_and_axis
        member, header = self._members[name]
        if not member.method:
            return header.array(self.file.read_exactly, member.start, member.size, axis)
        size = header.size + header.form.nbytes
        data = self._inflated(member, size)
        if len(data) == size and zlib.crc32(data) != member.checksum != 0:
            raise self.error(f"is damaged: the checksum of its array {name} is wrong.")
        return header.array(memory_reader(data), 0, len(data), axis)

    def _list(self) -> Iterator[tuple[str, _Member]]:
        try:
            with zipfile.ZipFile(self.file.path) as archive:
                entries = archive.infolist()
        except zipfile.BadZipFile, NotImplementedError, ValueError, OSError:
            self.warn("directory", "has lost its list of contents: it was cut off or damaged.")
            yield from self._walk()
            return
        if len(entries) > MAX_ARRAYS:
            raise self.error(f"holds more than {MAX_ARRAYS:,} arrays.")
        for entry in entries:
            if found := self._member_at(entry.header_offset):
                size = min(entry.compress_size, self.file.size - found[1].start)
                yield entry.filename, found[1]._replace(size=size, checksum=entry.CRC)

    def _walk(self) -> Iterator[tuple[str, _Member]]:
        """The members by their own headers. One that states no size was being written."""
        offset = 0
        for _ in range(MAX_ARRAYS):
            if not (found := self._member_at(offset)):
                return
            name, member = found
            left = self.file.size - member.start
            member = member._replace(size=min(member.size or left, left))
            yield name, member
            offset = member.start + member.size

    def _member_at(self, offset: int) -> tuple[str, _Member] | None:
        fixed = self.file.read(offset, _LOCAL.size) if 0 <= offset < self.file.size else b""
        if len(fixed) < _LOCAL.size or not fixed.startswith(_SIGNATURE):
            return None
        _, method, checksum, size, name_bytes, extra_bytes = _LOCAL.unpack(fixed)
        rest = self.file.read(offset + _LOCAL.size, name_bytes + extra_bytes)
        if size == 0xFFFF_FFFF:  # ZIP64: a tag, a length, the full size, and then this one.
            size = int.from_bytes(rest[name_bytes + 12 : name_bytes + 20], "little")
        member = _Member(offset + _LOCAL.size + len(rest), size, method, checksum)
        return rest[:name_bytes].decode(errors="replace"), member

    def _head(self, member: _Member) -> bytes:
        if member.method:
            return bytes(self._inflated(member, HEADER_BYTES))
        return self.file.read(member.start, min(member.size, HEADER_BYTES))

    def _inflated(self, member: _Member, size: int) -> memoryview:
        """The first `size` bytes, or those before a cut."""
        data, filled = np.empty(size, np.uint8).data, 0
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        step = min(size, _STEP_BYTES)
        for offset in range(0, member.size, step):
            if filled == size or inflater.eof:
                break
            packed = self.file.read(member.start + offset, min(step, member.size - offset))
            try:
                part = inflater.decompress(packed, size - filled)
            except zlib.error:
                raise self.error("is damaged: one of its arrays cannot be inflated.") from None
            data[filled : filled + len(part)] = part
            filled += len(part)
        return data[:filled]


class NpzWriter(SpoolingWriter):
    """The arrays `t`, `x`, `y` and `p`, stored as `numpy.savez` does, with `width` and `height`."""

    def columns(self, events: Events) -> dict[str, NDArray[Any]]:
        return {"t": events.t, "x": events.x, "y": events.y, "p": events.p}

    def finish(self, spools: dict[str, IO[bytes]]) -> None:
        with zipfile.ZipFile(self.path, "x") as archive:
            for name, side in (("width", self.sensor.width), ("height", self.sensor.height)):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, side)
            for name, spool in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    write_header(member, EVENT_DTYPE[name], self.count)
                    shutil.copyfileobj(spool, member, _STEP_BYTES)
