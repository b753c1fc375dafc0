"""Packets' compression. No output can outgrow its limit, whatever the input claims."""

from collections.abc import Sequence
from enum import IntEnum

import lz4.frame
import zstandard

from evstudio.recordings.formats.aedat4.flat import Damaged

MAX_PACKET_BYTES = 256 * 2**20

Packed = bytes | memoryview

_LZ4_MAX_RATIO = 255
_LZ4_HEAD_BYTES = 7
_LZ4_END = bytes(4)
_LZ4_WHOLE_FRAME_FLAGS = 0b1101  # The content's size, its checksum, or a dictionary.


class Compression(IntEnum):
    NONE = 0
    LZ4 = 1
    LZ4_HIGH = 2
    ZSTD = 3
    ZSTD_HIGH = 4

    @property
    def magic(self) -> bytes:
        """The bytes with which every packet starts."""
        if self is Compression.NONE:
            return b""
        return b"\x04\x22\x4d\x18" if self < Compression.ZSTD else zstandard.FRAME_HEADER

    def unpack(self, packed: Packed, limit: int = MAX_PACKET_BYTES) -> bytes:
        """One packet's flatbuffer."""
        buffer = self._expand(packed, limit)
        if int.from_bytes(buffer[:4], "little") + 4 != len(buffer):
            raise Damaged
        return buffer

    def unpack_start(self, packed: bytes) -> bytes:
        """As much of a cut-off packet's flatbuffer as its whole blocks hold."""
        if self is Compression.NONE:
            return packed
        try:
            if self < Compression.ZSTD:
                return _expand_lz4(packed, MAX_PACKET_BYTES)[0]
            stream = zstandard.ZstdDecompressor().stream_reader(packed)
            return stream.read(min(MAX_PACKET_BYTES, _LZ4_MAX_RATIO * len(packed)))
        except (RuntimeError, zstandard.ZstdError) as error:
            raise Damaged from error

    def unpack_all(self, packets: Sequence[Packed], limit: int) -> bytes:
        """Several packets' flatbuffers, end to end."""
        if self >= Compression.ZSTD:
            # A buffer for each would be fresh memory, which costs as much as decompressing.
            stream = zstandard.ZstdDecompressor().stream_reader(
                b"".join(packets), read_across_frames=True
            )
            try:
                return stream.read(limit + 1)
            except zstandard.ZstdError as error:
                raise Damaged from error
        head = bytes(packets[0][:_LZ4_HEAD_BYTES])
        if (
            self is not Compression.NONE
            and len(head) == _LZ4_HEAD_BYTES
            and not head[4] & _LZ4_WHOLE_FRAME_FLAGS
        ):
            # Cameras write tiny packets, and threads that call the library for each spend their
            # time passing the GIL. The blocks of like LZ4 frames make one valid frame.
            blocks = [packet[_LZ4_HEAD_BYTES : -len(_LZ4_END)] for packet in packets]
            return self._expand(b"".join([head, *blocks, _LZ4_END]), limit)
        buffers = []
        for packet in packets:
            buffers.append(self._expand(packet, limit))
            limit -= len(buffers[-1])
        return b"".join(buffers)

    def _expand(self, packed: Packed, limit: int) -> bytes:
        if self is Compression.NONE:
            return bytes(packed)
        try:
            if self < Compression.ZSTD:
                buffer, whole = _expand_lz4(packed, limit)
                if whole:
                    return buffer
            elif limit > 0 and zstandard.frame_content_size(packed) <= limit:
                return zstandard.ZstdDecompressor().decompress(packed, max_output_size=limit)
        except (RuntimeError, zstandard.ZstdError) as error:
            raise Damaged from error
        raise Damaged


def _expand_lz4(packed: Packed, limit: int) -> tuple[bytes, bool]:
    """The content, and whether the frame has ended."""
    limit = min(limit, _LZ4_MAX_RATIO * len(packed))
    context = lz4.frame.create_decompression_context()
    buffer, _, whole = lz4.frame.decompress_chunk(context, packed, max_length=limit + 1)
    return buffer, whole


def pack(buffer: Packed) -> bytes:
    """As LZ4 with checksums, which DV omits: without them, damage can pass for events."""
    return bytes(
        lz4.frame.compress(buffer, store_size=False, block_linked=False, block_checksum=True)
    )
