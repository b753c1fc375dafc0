"""Prophesee's `.dat`: after the header, the events' type and size, then time and address pairs."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.decoder import Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.prophesee.header import read_header
from evstudio.recordings.formats.records import RecordDecoder
from evstudio.recordings.meta import Meta

_EVENT_2D, _EVENT_CD = 0, 12
_RECORD_BYTES = 8
_OTHER_TYPES = {14: "triggers", 16: "boxes", 17: "event counts", 40: "optical flow"}


class DatDecoder(RecordDecoder):
    wrap_us = 2**32

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        header, self.sensor = read_header(self)
        if file.size < header.size + 2:
            raise self.error("is cut off in its header.")
        kind, size = file.read(header.size, 2)
        if kind not in (_EVENT_2D, _EVENT_CD) or size != _RECORD_BYTES:
            held = _OTHER_TYPES.get(kind, f"{size}-byte records of type {kind}")
            raise self.error(f"holds {held}, not change events.")
        # The first ATIS files state no version, and theirs is the narrow address.
        version = header.number("version") or (2 if kind == _EVENT_CD or self.sensor else 1)
        self._x_bits, self._y_bits = (9, 8) if version < 2 else (14, 14)
        self._t0 = header.t0
        self.find_records(header.size + 2, _RECORD_BYTES)

    def read(self, place: Place, room: Room) -> Piece:
        data = self.records(place)
        events = room(len(data) // _RECORD_BYTES)
        _unpack(np.frombuffer(data, "<i8"), self._x_bits, self._y_bits, self._t0, *events)
        return Piece(events, self.after(place, data))


@kernel
def _unpack(
    records: NDArray[np.int64],
    x_bits: int,
    y_bits: int,
    t0: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> None:
    """From the lowest bit up: t (32 bits), x, y and polarity."""
    for i in range(len(records)):
        address = records[i] >> 32
        t[i] = t0 + (records[i] & 0xFFFFFFFF)
        x[i] = address & ((1 << x_bits) - 1)
        y[i] = (address >> x_bits) & ((1 << y_bits) - 1)
        p[i] = (address >> (x_bits + y_bits)) & 1 == 1
