"""cAER's AEDAT 3: packets, each a head and then items of one type and size, little-endian.

Bit 0 of an item says that it is valid. Its time has 31 bits, and the head holds the higher ones.
"""

import re
import struct

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.aedat.chips import chip_named
from evstudio.recordings.formats.aedat.header import read_header
from evstudio.recordings.formats.aedat.versions import version_of
from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.meta import Meta
from evstudio.recordings.orientation import Orientation
from evstudio.recordings.sensor import MAX_SIDE_PX
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Frame

MAX_PACKET_BYTES = 256 * 2**20

Bytes = NDArray[np.uint8]
Packets = NDArray[np.int64]
"""A row for each: its type, its source, where its items begin, their size and number, and the
time to add to theirs."""

_SPECIAL, _POLARITY, _FRAME, _IMU = range(4)
_HEAD_BYTES = 28
_FRAME_HEAD = struct.Struct("<I8i")
"""Flags; when the readout and the exposure began and ended; width, height, x and y."""

_TRIGGER_KINDS = np.full(128, -1, np.int8)
_TRIGGER_KINDS[[2, 3, 4, *range(6, 18)]] = [1, 2, 3, 1, 2, 3, *range(1, 10)]
"""By a special item's type: the edges of three inputs, a generator's, and the marks of frames."""


class CaerDecoder(Decoder):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        header = read_header(file).decode("latin-1")
        self.start = (len(header),)
        self.to_upright = Orientation(flip_y=version_of(file) == "3.0")
        encoding = re.search(r"^#Format: *(\S+)", header, re.MULTILINE)
        if encoding and encoding[1] != "RAW":
            raise self.error(f"is compressed as {encoding[1]!r}: only RAW AEDAT 3 can be read.")

        sources = dict(re.findall(r"^#Source (\d{1,5}): *(\w*)", header, re.MULTILINE))
        chosen = self.choose_stream(list(sources) or ["0"])
        self._source = int(chosen) if len(sources) > 1 else None
        # A copy names a file or a network as its source, and keeps the camera's line with a minus.
        earlier = re.findall(r"^#-Source \d+: *(\w+)", header, re.MULTILINE)
        for name in [sources.get(chosen, ""), *(earlier if len(sources) < 2 else [])]:
            if chip := chip_named(name):
                self.sensor = self.sensor or chip.sensor(name)

    def read(self, place: Place, room: Room) -> Piece:
        offset, wanted = place[0], 8 * BLOCK_EVENTS
        while True:
            data = np.frombuffer(self.file.read(offset, wanted), np.uint8)
            last = len(data) < wanted
            packets, used, skipped, wanted = _walk(data, last)
            if used or last:
                break
        if skipped:
            self.warn("damage", "is damaged or padded: bytes that hold no packet were skipped.")
        if last and wanted > len(data):
            self.warn("end", "is cut off inside a packet: what remains of that was read.")
        if self._source is not None:
            packets = packets[packets[:, 1] == self._source]

        polarity = packets[packets[:, 0] == _POLARITY]
        events = room(int(polarity[:, 4].sum()))
        count = _unpack_events(data, polarity, *events)
        return Piece(
            events.part(0, count),
            None if last else (offset + used,),
            _imu(data, packets),
            _triggers(data, packets),
            _frames(data, packets, offset),
        )

    def frame(self, place: Place) -> Frame | None:
        data = self.file.read(*place)
        if len(data) < place[1]:
            return None
        flags, _, _, opened, closed, width, height, x, y = _FRAME_HEAD.unpack_from(data)
        channels = (flags >> 1) & 7
        fits = 0 <= x < x + width <= MAX_SIDE_PX and 0 <= y < y + height <= MAX_SIDE_PX
        end = _FRAME_HEAD.size + 2 * width * height * channels
        if not fits or channels not in (1, 3, 4) or end > len(data):
            self.warn("frames", "has damaged frames: they were left out.")
            return None
        high_bytes = np.frombuffer(data, np.uint8)[_FRAME_HEAD.size + 1 : end : 2]
        image = high_bytes.reshape(height, width, channels)
        pixels = np.ascontiguousarray(image[..., 0] if channels == 1 else image[..., :3])
        return Frame(0, pixels, (closed - opened) % 2**31, x, y)


def _imu(data: Bytes, packets: Packets) -> NDArray[np.void]:
    t, _, fields = _items(data, packets, _IMU, 9, 1)
    samples, values = np.zeros(len(t), IMU_DTYPE), fields.view(np.float32)
    samples["t"], samples["temperature_c"] = t, values[:, 8]
    samples["acceleration_g"], samples["rotation_deg_s"] = values[:, 2:5], values[:, 5:8]
    return samples


def _triggers(data: Bytes, packets: Packets) -> NDArray[np.void]:
    t, _, fields = _items(data, packets, _SPECIAL, 2, 1)
    marks = np.empty(len(t), TRIGGER_DTYPE)
    marks["t"], marks["kind"] = t, _TRIGGER_KINDS[(fields[:, 0] >> 1) & 0x7F]
    return marks[marks["kind"] >= 0]


def _frames(data: Bytes, packets: Packets, offset: int) -> list[tuple[int, Place]]:
    t, places, fields = _items(data, packets, _FRAME, 9, 3)
    # The head's higher bits are those of the readout's end.
    t -= 2**31 * (fields[:, 3].astype(np.int64) - fields[:, 2] > 2**30)
    rows = zip(t.tolist(), places.tolist(), strict=True)
    return [(time, (offset + at, size)) for time, (at, size) in rows]


@kernel
def _walk(data: Bytes, last: bool) -> tuple[Packets, int, bool, int]:
    """The packets, the bytes used, whether any were skipped, and the bytes that one more needs.

    After damage it goes on at the next likely head. The `last` data can end inside a packet.
    """
    packets = np.empty((len(data) // _HEAD_BYTES, 6), np.int64)
    count = at = 0
    skipped = False
    while at + _HEAD_BYTES <= len(data):
        head = data[at : at + _HEAD_BYTES].view(np.int32)
        kind, source, size = head[0] & 0xFFFF, head[0] >> 16, int(np.int64(head[1]))
        t_offset, overflow, capacity, number, valid = head[2:]
        if not (
            _likely(kind, size, t_offset)
            and min(source, overflow) >= 0
            and 0 <= valid <= number <= capacity <= MAX_PACKET_BYTES // size
        ):
            at, skipped = at + 1, True
            continue
        start = at + _HEAD_BYTES
        end = start + size * capacity
        if end > len(data) and not last:
            return packets[:count], at, skipped, end - at
        present = min(number, (len(data) - start) // size)
        packets[count] = kind, source, start, size, present, np.int64(overflow) << 31
        count, at = count + 1, end
    return packets[:count], at, skipped, at if at >= len(data) else at + _HEAD_BYTES


@kernel
def _likely(kind: int, size: int, t_offset: int) -> bool:
    """Whether items of this type can have this size, and their time at this offset."""
    if kind == _FRAME:
        return size > 36 and t_offset in (4, 8, 12, 16)
    if kind <= _IMU:
        return size == (36 if kind == _IMU else 8) and t_offset == 4
    return kind < 256 and 4 <= t_offset <= size - 4 and size <= 256 and t_offset % 4 == 0


@kernel
def _unpack_events(
    data: Bytes,
    packets: Packets,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> int:
    """An event is x << 17 | y << 2 | p << 1 | valid, then its time. Counts the valid ones."""
    count = 0
    for packet in range(len(packets)):
        _, _, start, _, number, since = packets[packet]
        words = data[start : start + 8 * number].view(np.uint32)
        for i in range(number):
            address, at = words[2 * i], np.uint64(count)
            t[at] = since + (words[2 * i + 1] & 0x7FFF_FFFF)
            x[at], y[at], p[at] = address >> 17, (address >> 2) & 0x7FFF, address & 2 != 0
            count += address & 1
    return count


def _items(
    data: Bytes, packets: Packets, kind: int, words: int, t_word: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint32]]:
    """The valid items of one type: their times, their offsets and sizes, and their first words."""
    packets = packets[packets[:, 0] == kind]
    counts = packets[:, 4]
    _, _, start, size, _, since = packets.repeat(counts, axis=0).T
    at = start + size * (np.arange(len(start)) - (counts.cumsum() - counts).repeat(counts))
    fields = data[at[:, None] + np.arange(4 * words)].view(np.uint32)
    t, valid = since + (fields[:, t_word] & 0x7FFF_FFFF), fields[:, 0] & 1 == 1
    return t[valid], np.stack([at, size], axis=1)[valid], fields[valid]
