"""MCAP, ROS 2's container. A record is its kind (1 byte), its size (8), and its content."""

import re
import struct
import zlib

from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.formats.ros.bag import Damaged, Message, RecordBag, expand, sized

SIGNATURE = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_HEAD = struct.Struct("<BQ")
_FOOT = struct.Struct("<BQQQI8s")
_CHUNK_HEAD = struct.Struct("<16xQI")
_NUMBER = struct.Struct("<H")
_MESSAGE_HEAD_BYTES = 22


class Mcap(RecordBag):
    start = len(SIGNATURE)
    _CHUNK_START = re.compile(
        rb"\x06.{4}\0{4}.{20}\0{4}.{4}(?:\x04\0\0\0zstd|\x03\0\0\0lz4|\0{4})(?!\0{4}).{4}\0{4}",
        re.S,
    )

    def __init__(self, opened: OpenFile) -> None:
        super().__init__(opened)
        self._schemas: dict[int, bytes] = {}
        foot = max(self._file.size - _FOOT.size, 0)
        kind, _, summary, _, _, signature = _FOOT.unpack(
            self._file.read(foot, _FOOT.size).ljust(_FOOT.size)
        )
        finished = kind == _FOOTER and signature == SIGNATURE
        self._find_topics((summary or foot) if finished else 0, foot + 1)

    def _ends_topics(self, offset: int) -> bool:
        return self._file.read(offset, 1) == bytes([_FOOTER])

    def _record(self, offset: int, messages: list[Message]) -> int:
        kind, size = _HEAD.unpack(self._file.read(offset, _HEAD.size))
        offset += _HEAD.size
        if kind == _CHUNK:
            self._walk(self._body(offset, size), messages)
        if not kind or offset + size > self._file.size:
            raise Damaged
        if kind in (_SCHEMA, _CHANNEL, _MESSAGE):
            self._note(kind, self._body(offset, size), messages)
        return offset + int(size)

    def _walk(self, chunk: memoryview, messages: list[Message]) -> None:
        whole, checksum = _CHUNK_HEAD.unpack_from(chunk)
        compression, at = sized(chunk, _CHUNK_HEAD.size)
        records = expand(chunk[at + 8 :], bytes(compression), whole)
        if checksum and len(records) == whole and zlib.crc32(records) != checksum:
            raise Damaged
        at = 0
        while at < whole:
            kind, size = _HEAD.unpack_from(records, at)
            start, at = at + _HEAD.size, at + _HEAD.size + size
            if not kind or at > len(records):
                raise Damaged
            self._note(kind, records[start:at], messages)

    def _note(self, kind: int, data: memoryview, messages: list[Message]) -> None:
        (number,) = _NUMBER.unpack_from(data)
        if kind == _MESSAGE:
            messages.append((number, data[_MESSAGE_HEAD_BYTES:]))
        elif kind == _SCHEMA:
            self._schemas[number] = bytes(sized(data, 2)[0])
        elif kind == _CHANNEL:
            schema = self._schemas.get(_NUMBER.unpack_from(data, 2)[0], b"")
            name, at = sized(data, 4)
            self.is_ros1 |= bytes(sized(data, at)[0]) == b"ros1"
            self._add_topic(number, bytes(name), schema)
