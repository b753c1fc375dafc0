"""ROS 1's `.bag`, version 2.0. A record is a header of `name=value` fields, and then data."""

import re

from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.formats.ros.bag import (
    MAX_RECORD_BYTES,
    Damaged,
    Message,
    RecordBag,
    expand,
    sized,
)

SIGNATURE = b"#ROSBAG V2.0\n"

_MESSAGE, _INDEX, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\4", b"\5", b"\6", b"\7"
_MAX_HEADER_BYTES = 2**10
# The hot path: a message's three fields, in any order, and the size of its data.
_MESSAGE_HEAD = re.compile(
    rb"\x26\0\0\0(?:\x04\0\0\0op=\x02|\x09\0\0\0conn=(.{4})|\x0d\0\0\0time=.{8}){3}(.{4})", re.S
)


class Bag1(RecordBag):
    is_ros1 = True
    _CHUNK_START = re.compile(rb"[\x28\x29]\0\0\0.{0,33}?\x04\0\0\0op=\x05", re.S)

    def __init__(self, opened: OpenFile) -> None:
        super().__init__(opened)
        try:
            fields, offset, size = self._head(len(SIGNATURE))
        except Damaged:
            raise opened.error("is cut off or damaged in its header.") from None
        if fields.get(b"encryptor"):
            raise opened.error("is encrypted: `rosbag decrypt` makes a copy that can be read.")
        self.start = offset + size
        if self._file.size - self._file.records_end(self.start, 1) > _MAX_HEADER_BYTES:
            self._warn_of_damage()
        self._find_topics(_number(fields.get(b"index_pos", b"")), self._file.size)

    def _head(self, offset: int) -> tuple[dict[bytes, bytes], int, int]:
        """A record's fields, and the offset and size of its data."""
        head = memoryview(self._file.read(offset, _MAX_HEADER_BYTES))
        header, end = sized(head, 0)
        if end + 4 > len(head):
            raise Damaged
        return _fields(header), offset + end + 4, _number(head[end : end + 4])

    def _ends_topics(self, offset: int) -> bool:
        return self._head(offset)[0][b"op"] == _CHUNK_INFO

    def _record(self, offset: int, messages: list[Message]) -> int:
        fields, offset, size = self._head(offset)
        if fields[b"op"] == _CHUNK:
            # A chunk's sizes are filled in when it is finished.
            size = size or min(self._file.size - offset, MAX_RECORD_BYTES)
            whole = _number(fields[b"size"]) or MAX_RECORD_BYTES
            records = expand(self._body(offset, size), fields[b"compression"], whole)
            self._walk(records, messages)
            if len(records) < whole:
                raise Damaged
        elif offset + size > self._file.size:
            raise Damaged
        elif fields[b"op"] not in (_INDEX, _CHUNK_INFO):
            self._note(fields, self._body(offset, size), messages)
        return offset + size

    def _walk(self, records: memoryview, messages: list[Message]) -> None:
        at = 0
        while at < len(records):
            if (head := _MESSAGE_HEAD.match(records, at)) and head[1]:
                data, at = sized(records, head.start(2))
                messages.append((_number(head[1]), data))
            else:
                header, at = sized(records, at)
                data, at = sized(records, at)
                self._note(_fields(header), data, messages)

    def _note(self, fields: dict[bytes, bytes], data: memoryview, messages: list[Message]) -> None:
        if fields[b"op"] == _MESSAGE:
            messages.append((_number(fields[b"conn"]), data))
        elif fields[b"op"] == _CONNECTION:
            self._add_topic(_number(fields[b"conn"]), fields[b"topic"], _fields(data)[b"type"])
        else:
            raise Damaged


def _number(data: bytes | memoryview) -> int:
    return int.from_bytes(data, "little")


def _fields(header: memoryview) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(header):
        field, at = sized(header, at)
        name, equals, value = bytes(field).partition(b"=")
        if not equals:
            raise Damaged
        fields[name] = value
    return fields
