"""jAER's AEDAT 2 and 1: words of an address and a time, both big-endian.

A DAVIS's frames, IMU samples and triggers are words among the events.
"""

import re

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.aedat import chips, davis
from evstudio.recordings.formats.aedat.chips import DAVIS, DVS128, JAER_TO_UPRIGHT, Layout
from evstudio.recordings.formats.aedat.davis import Words
from evstudio.recordings.formats.aedat.header import read_header
from evstudio.recordings.formats.aedat.versions import version_of
from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame

_SHORT_WORD = np.dtype([("address", ">u2"), ("t", ">u4")])
_SAMPLE_WORDS = 1024


class JaerDecoder(Decoder):
    """A place is a word's number, and then the state of the frame that is being read out."""

    start = (0, *davis.NO_READOUT)
    wrap_us = 2**32  # Java's times turn negative at 2³¹. Unsigned, they go on.
    to_upright = JAER_TO_UPRIGHT

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        header = read_header(file)
        self._word_bytes = _SHORT_WORD.itemsize if version_of(file) == "1.0" else 8
        self._data_start = len(header)
        end = file.records_end(len(header), self._word_bytes, time_bits=32)
        self._count = (end - len(header)) // self._word_bytes
        if end < file.size:
            self.warn(
                "end", f"is cut off or padded: its last {file.size - end:,} bytes hold nothing."
            )

        named = re.search(rb"AEChip: *(?:[\w.]*\.)?(\w+)", header)
        name = named[1].decode() if named else ""
        if "cochlea" in name.lower():
            raise self.error(f"is from a silicon cochlea ({name}), and not from a camera.")
        if chip := chips.chip_named(name):
            self.sensor, self._layout = chip.sensor(name), chip.layout
            self.to_upright = chip.to_upright
        else:
            self._layout = self._guess_layout()
            if name:
                like = "DVS128" if self._layout == DVS128 else "DAVIS"
                self.warn("chip", f"names an unknown chip, {name}: it is read like a {like}.")
        self._imu_steps = davis.imu_steps(header, name)

    def _guess_layout(self) -> Layout:
        """A DVS128's addresses fit 16 bits, and only 16 of a DAVIS's pixels have ones that do."""
        samples = [self._words(first, _SAMPLE_WORDS) for first in (0, self._count // 2)]
        addresses = np.unique(np.concatenate(samples)[:, 0])
        return DVS128 if 2 * np.count_nonzero(addresses < 2**16) > len(addresses) else DAVIS

    def sensor_around(self, width: int, height: int) -> Sensor:
        sizes = [(128, 128)] if self._layout == DVS128 else chips.COMMON_DAVIS_SIZES
        fitting = (size for size in sizes if width <= size[0] and height <= size[1])
        return Sensor(*next(fitting, (width, height)), inferred=True)

    def read(self, place: Place, room: Room) -> Piece:
        first, stop = place[0], min(place[0] + BLOCK_EVENTS, self._count)
        last = stop == self._count
        # An IMU sample belongs to the piece in which it begins.
        words = self._words(first, stop - first + davis.IMU_WORDS - 1)
        own = words[: stop - first]
        events = room(_count_events(own, self._layout.other))
        others = np.empty(len(own) - len(events.t), np.intp)
        _unpack(own, *self._layout, *events, others)
        if self._layout == DVS128:
            following = None if last else (stop, *place[1:])
            return Piece(events, following, triggers=davis.triggers(own[others]))

        readout = np.array(place[1:], np.int64)
        frames, broken = davis.find_frames(own, others, first, last, readout)
        if broken:
            self.warn("frames", "has frames that lack pixels: they were left out.")
        imu_starts, inputs = davis.find_samples(words, others)
        return Piece(
            events,
            None if last else (stop, *readout.tolist()),
            davis.imu(words, imu_starts, *self._imu_steps),
            davis.triggers(own[inputs]),
            [(t, tuple(at)) for t, *at in frames.tolist()],
        )

    def frame(self, place: Place) -> Frame | None:
        first, stop, exposure_us = place
        if self.sensor is None or stop - first > davis.MAX_FRAME_WORDS:
            return None
        width = self.meta.applied_to(self.sensor).width
        return davis.frame(self._words(first, stop - first), exposure_us, width)

    def fraction(self, place: Place) -> float:
        return place[0] / max(self._count, 1)

    def _words(self, first: int, count: int) -> Words:
        size = self._word_bytes
        count = min(count, self._count - first)
        data = self.file.read_exactly(self._data_start + first * size, count * size)
        if size == _SHORT_WORD.itemsize:
            rows = np.frombuffer(data, _SHORT_WORD)
            return np.stack([rows["address"], rows["t"]], axis=1, dtype=np.uint32)
        return np.frombuffer(data, ">u4").astype(np.uint32).reshape(-1, 2)


@kernel
def _count_events(words: Words, other: int) -> int:
    flat, bits, count = words.ravel(), np.uint32(other), 0
    for i in range(len(words)):
        count += flat[2 * i] & bits == 0
    return count


@kernel
def _unpack(
    words: Words,
    other: int,
    x_shift: int,
    x_mask: int,
    y_shift: int,
    y_mask: int,
    p_mask: int,
    on: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    others: NDArray[np.intp],
) -> None:
    """Split the events into columns, as `Layout` says, and list the numbers of the other words."""
    skipped = 0
    for i in range(len(words)):
        address = np.int64(words[i, 0])
        if address & other:
            others[np.uint64(skipped)] = i
            skipped += 1
        else:
            at = np.uint64(i - skipped)
            t[at], p[at] = words[i, 1], address & p_mask == on
            x[at], y[at] = (address >> x_shift) & x_mask, (address >> y_shift) & y_mask
