"""Finding the packets of a file that has no usable index, by decoding each of them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from evstudio.jobs.kernels import side_by_side
from evstudio.recordings.formats.aedat4 import packets
from evstudio.recordings.formats.aedat4.compression import MAX_PACKET_BYTES
from evstudio.recordings.formats.aedat4.flat import Damaged
from evstudio.recordings.formats.aedat4.header import Header
from evstudio.recordings.formats.aedat4.index import PACKET_HEAD
from evstudio.recordings.formats.aedat4.packets import EVENTS, KINDS
from evstudio.recordings.formats.file_bytes import FileBytes

_SEARCH_BYTES = 2**16
_AHEAD_BYTES = 2**22
_AHEAD_PACKETS = 256
_THREAD_BYTES = 2**13
"""Threads that share smaller packets spend their time passing the GIL."""

_Contents = tuple[int, int, int]
"""A packet's count, earliest time and latest time."""


class Walk:
    """Yields the entry of each intact packet. After damage, it finds the next one."""

    def __init__(self, file: FileBytes, header: Header) -> None:
        self._file, self._header = file, header
        self._kinds = {stream.number: stream.kind for stream in header.streams}
        self._written = file.records_end(header.packets_start, 1)
        # Without this, a file full of false starts would be read again for each of them.
        self._bytes_to_waste = 4 * file.size + 2**20

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        at, ahead = self._header.packets_start, dict[int, tuple[int, int, _Contents | None]]()
        while at + PACKET_HEAD.size < self._written and self._bytes_to_waste > 0:
            if at not in ahead:
                self._bytes_to_waste -= sum(size for _, size, _ in ahead.values())
                ahead = self._decode_from(at)
            stream, size, contents = ahead.pop(at, (0, 0, None))
            if contents:
                yield at + PACKET_HEAD.size, stream, size, *contents, 0
                at += PACKET_HEAD.size + size
            else:
                self._bytes_to_waste -= size + 1024
                at = self._next_packet(at + 1)

    def _decode_from(self, start: int) -> dict[int, tuple[int, int, _Contents | None]]:
        """The stream, size and contents of some packets that follow one another, by place."""
        heads: dict[int, tuple[int, int]] = {}
        at = start
        while at < min(start + _AHEAD_BYTES, self._written) and len(heads) < _AHEAD_PACKETS:
            head = self._file.read(at, PACKET_HEAD.size).ljust(PACKET_HEAD.size, b"\0")
            stream, size = PACKET_HEAD.unpack(head)
            if stream not in self._kinds or not 0 < size <= MAX_PACKET_BYTES:
                break
            heads[at] = stream, min(size, max(self._file.size - at - PACKET_HEAD.size, 0))
            at += PACKET_HEAD.size + size

        def decode(at: int) -> tuple[int, int, _Contents | None]:
            return self._decode(at + PACKET_HEAD.size, *heads[at])

        if at - start < _THREAD_BYTES * len(heads):
            return {at: decode(at) for at in heads}
        return dict(zip(heads, side_by_side(decode, list(heads)), strict=True))

    def _decode(self, offset: int, stream: int, size: int) -> tuple[int, int, _Contents | None]:
        kind, compression = self._kinds[stream], self._header.compression
        packed = self._file.read(offset, size)
        with suppress(Damaged):
            return stream, size, packets.contents(kind, compression.unpack(packed))
        if kind == EVENTS and offset < self._written <= offset + size:
            with suppress(Damaged):
                remains = packed[: self._written - offset]
                buffer = packets.whole_events(compression.unpack_start(remains))
                return stream, len(remains), packets.contents(kind, buffer)
        return stream, size, None

    def _next_packet(self, at: int) -> int:
        """The next place from `at` on that looks like a packet's head, or the file's end."""
        if magic := self._header.compression.magic:
            pattern, lead = re.escape(magic), PACKET_HEAD.size
        else:
            pattern, lead = b"|".join(KINDS), PACKET_HEAD.size + 8
        for start in range(at, self._written, _SEARCH_BYTES):
            if found := re.search(pattern, self._file.read(start + lead, _SEARCH_BYTES + 3)):
                return start + found.start()
        return self._file.size
