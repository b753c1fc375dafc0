"""The encodings of `event_camera_msgs/EventPacket`. A packet's `time_base` is in nanoseconds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.decoder import Place, Room
from evstudio.recordings.formats.prophesee.words import EVT3, Decoded
from evstudio.recordings.formats.reader import Columns, OpenFile
from evstudio.recordings.streams import TRIGGER_DTYPE

Packets = list[Any]

ON_SENSOR_CLOCK = ("evt3", "mono")
"""Their times have nothing to do with the stamps of other messages."""

_NO_TRIGGERS = np.empty(0, TRIGGER_DTYPE)
_AS_EVT3_KIND = np.array([8, 6, 0, 2, 3, 5, *[9] * 10], np.uint16) << 12


def _whole(packet: Any, word_bytes: int) -> NDArray[np.uint8]:
    data: NDArray[np.uint8] = packet.events
    return data[: len(data) - len(data) % word_bytes]


def _evt3(packets: Packets, state: Place, room: Room, opened: OpenFile) -> Decoded:
    """The sensor's words, which run on from packet to packet."""
    return EVT3.decode(b"".join(_whole(packet, 2).data for packet in packets), state, room, opened)


def _libcaer_cmp(packets: Packets, state: Place, room: Room, opened: OpenFile) -> Decoded:
    """EVT3 with other numbers for its kinds, x and y swapped, and a clock for each packet."""
    parts = [Columns.empty(0)]
    for packet in packets:
        words = _whole(packet, 2).view("<u2")
        words = _AS_EVT3_KIND[words >> 12] | words & 0xFFF
        state = (0, 0, *state[2:])
        (t, y, x, p), _, state = EVT3.decode(words.tobytes(), state, Columns.empty, opened)
        parts.append(Columns(t + packet.time_base // 1000, x, y, p))
    events = room(sum(len(part.t) for part in parts))
    for name in Columns._fields:
        np.concatenate([getattr(part, name) for part in parts], out=getattr(events, name))
    return Decoded(events, _NO_TRIGGERS, state)


def _pairs(packets: Packets) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.uint32]]:
    """For 8-byte events: each one's time base, and its two halves."""
    payloads = [_whole(packet, 8).data for packet in packets]
    bases = np.array([packet.time_base for packet in packets], np.uint64).view(np.int64)
    halves = np.frombuffer(b"".join(payloads), "<u4")
    counts = np.array([len(data) // 8 for data in payloads], np.int64)
    return bases.repeat(counts), halves[::2], halves[1::2]


def _mono(packets: Packets, state: Place, room: Room, opened: OpenFile) -> Decoded:
    """From the lowest bit up: nanoseconds (32 bits), x (16), y (15) and polarity."""
    bases, t, address = _pairs(packets)
    events = room(len(t))
    events.t[:], events.p[:] = (bases + t) // 1000, address >> 31
    events.x[:], events.y[:] = address & 0xFFFF, address >> 16 & 0x7FFF
    return Decoded(events, _NO_TRIGGERS, state)


def _libcaer(packets: Packets, state: Place, room: Room, opened: OpenFile) -> Decoded:
    """From the lowest bit up: a valid mark, polarity, y (15 bits), x (15) and microseconds (31)."""
    bases, address, t = _pairs(packets)
    counts = np.array([len(packet.events) // 8 for packet in packets], np.int64)
    firsts = t[(counts.cumsum() - counts).repeat(counts)]
    wrapped = firsts.astype(np.int64) - t > 2**30  # The next packet's base takes the wrap in.
    events = room(len(t))
    events.t[:], events.p[:] = bases // 1000 + t + wrapped * 2**31, address & 2
    events.x[:], events.y[:] = address >> 17, address >> 2 & 0x7FFF
    return Decoded(events, _NO_TRIGGERS, state)


ENCODINGS: dict[str, Callable[[Packets, Place, Room, OpenFile], Decoded]] = {
    "evt3": _evt3,
    "libcaer_cmp": _libcaer_cmp,
    "libcaer": _libcaer,
    "mono": _mono,
}
