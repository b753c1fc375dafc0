"""The index at the file's end: where the packets lie, and what times they hold."""

import struct

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.aedat4.compression import MAX_PACKET_BYTES
from evstudio.recordings.formats.aedat4.flat import Damaged, pack_tables, unpack_tables
from evstudio.recordings.formats.aedat4.header import Header
from evstudio.recordings.formats.aedat4.packets import EVENT_BYTES
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import MAX_TIME_US

PACKET_HEAD = struct.Struct("<ii")
"""A packet's stream and size."""

OFFSET, STREAM, SIZE, COUNT, T_FIRST, T_LAST, SHIFT = range(7)
Entries = NDArray[np.int64]
"""One row for each packet, with the columns above. `OFFSET` lies just past the packet's head, and
`SHIFT` is what has been added to its times since the clock restarted."""

MAX_INDEX_BYTES = 2**30

_SCHEMA = np.dtype([(name, "<i8") for name in ("offset", "head", "count", "t_first", "t_last")])
_HEAD_BYTES = PACKET_HEAD.size
_MAX_ITEMS_PER_BYTE = 64


def pack_index(entries: Entries) -> bytes:
    """Takes the columns up to `T_LAST`."""
    rows = np.delete(entries, SIZE, axis=1)
    rows[:, STREAM] |= entries[:, SIZE] << 32
    return pack_tables(b"FTAB", np.ascontiguousarray(rows).view(_SCHEMA).ravel())


def read_index(file: FileBytes, header: Header) -> Entries:
    """Raises `Damaged` unless the index accounts for every byte between it and the header."""
    if not header.packets_start <= header.index_start < file.size:
        raise Damaged
    limit = min(MAX_INDEX_BYTES, 16 * file.size)
    buffer = header.compression.unpack(file.read(header.index_start, limit), limit)
    rows = unpack_tables(buffer, b"FTAB", _SCHEMA).view(np.int64).reshape(-1, 5)
    entries = np.zeros((len(rows), SHIFT + 1), np.int64)
    order = rows[:, OFFSET].argsort(kind="stable")
    if _place(rows, order, header.packets_start, entries) != header.index_start:
        raise Damaged
    return entries


@kernel
def _place(rows: NDArray[np.int64], order: NDArray[np.intp], at: int, entries: Entries) -> int:
    """Lay the packets end to end from `at`. Returns where they end, or -1 if one is absurd."""
    for place in range(len(order)):
        offset, head, count, t_first, t_last = rows[order[place]]
        size = head >> 32
        if not (
            offset in (at, at + _HEAD_BYTES)  # Writers differ in whether they count the head.
            and 0 < size <= MAX_PACKET_BYTES
            and 0 <= count <= min(MAX_PACKET_BYTES // EVENT_BYTES, _MAX_ITEMS_PER_BYTE * size)
            and -MAX_TIME_US < min(t_first, t_last) <= max(t_first, t_last) < MAX_TIME_US
        ):
            return -1
        at += _HEAD_BYTES
        entry = entries[place]
        entry[OFFSET], entry[STREAM], entry[SIZE] = at, head & 0xFFFFFFFF, size
        entry[COUNT], entry[T_FIRST], entry[T_LAST] = count, t_first, t_last
        at += size
    return at


@kernel
def group(entries: Entries, block_events: int) -> tuple[NDArray[np.int64], ...]:
    """Cut a stream into blocks of like size, an even number of them, so that cores finish together.

    Returns the blocks' bounds in packets and in events, and their earliest and latest times.
    """
    total = 0
    for packet in range(len(entries)):
        total += entries[packet, COUNT]
    wanted = 2 * (total // (2 * block_events) + 1)
    bounds, starts = np.zeros(wanted + 1, np.int64), np.zeros(wanted + 1, np.int64)
    t_first, t_last = np.full(wanted, MAX_TIME_US), np.full(wanted, -MAX_TIME_US)
    blocks = events = 0
    for packet in range(len(entries)):
        events += entries[packet, COUNT]
        t_first[blocks] = min(t_first[blocks], entries[packet, T_FIRST])
        t_last[blocks] = max(t_last[blocks], entries[packet, T_LAST])
        if events - entries[packet, COUNT] / 2 >= total / wanted * (blocks + 1) or events == total:
            blocks += 1
            bounds[blocks], starts[blocks] = packet + 1, events
    return bounds[: blocks + 1], starts[: blocks + 1], t_first[:blocks], t_last[:blocks]


@kernel
def runs(entries: Entries, max_gap: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Stretches of the file to read (offset, size), and each packet's (stretch, start, stop)."""
    stretches, places = np.empty((len(entries), 2), np.int64), np.empty((len(entries), 3), np.int64)
    run, start, stop = -1, 0, 0
    for packet in range(len(entries)):
        offset = entries[packet, OFFSET]
        if run < 0 or offset - stop > max_gap:
            run, start = run + 1, offset
        stop = offset + entries[packet, SIZE]
        stretches[run] = start, stop - start
        places[packet] = run, offset - start, stop - start
    return stretches[: run + 1], places
