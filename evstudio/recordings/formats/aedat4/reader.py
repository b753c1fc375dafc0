"""Reading AEDAT 4. A block is a run of event packets, and a damaged packet is skipped whole."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.formats.aedat4 import index, packets
from evstudio.recordings.formats.aedat4.compression import MAX_PACKET_BYTES, Packed
from evstudio.recordings.formats.aedat4.flat import Damaged
from evstudio.recordings.formats.aedat4.header import NO_INDEX, Stream, read_header
from evstudio.recordings.formats.aedat4.index import (
    COUNT,
    OFFSET,
    PACKET_HEAD,
    SIZE,
    STREAM,
    T_FIRST,
    T_LAST,
    Entries,
)
from evstudio.recordings.formats.aedat4.packets import EVENTS, FRAMES, IMU, TRIGGERS
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import (
    BLOCK_EVENTS,
    MAX_STEP_BACK_US,
    BlockIndex,
    Columns,
    Reader,
)
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame

_FLATBUFFER_BYTES = 64
"""Room for what a packet holds beside its events."""
_READ_THROUGH_BYTES = 2**13
"""Reading a gap of this size costs less than a second call."""


class Aedat4Reader(Reader):
    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        self._header = read_header(file)
        self._streams = self._choose_streams()
        self.sensor = self._sensor()
        self._damaged: set[int] = set()

    def survey(self, progress: Progress, preview: bool) -> None:
        try:
            self._use_index()
        except Damaged:
            self._walk()

        self._bounds, starts, t_first, t_last = index.group(self._events, BLOCK_EVENTS)
        self.index = BlockIndex(starts, t_first, t_last)

    def _choose_streams(self) -> dict[bytes, Stream]:
        """The first stream of events, and the other streams of the same camera."""
        streams = self._header.streams
        cameras = [stream for kind in (EVENTS, FRAMES) for stream in streams if stream.kind == kind]
        if not cameras:
            raise InputError(f"{self.file.name} has no stream of events or frames.")
        source = cameras[0].info.get("source")
        chosen: dict[bytes, Stream] = {}
        alone = sum(stream.kind == EVENTS for stream in streams) < 2
        for stream in sorted(streams, key=lambda stream: stream.info.get("source") != source):
            if alone or stream.info.get("source") == source:
                chosen.setdefault(stream.kind, stream)
        if not alone:
            self.warn(
                "streams", f"has several streams of events: only the first ({source}) is read."
            )
        return chosen

    def _sensor(self) -> Sensor:
        try:
            return (self._streams.get(EVENTS) or self._streams[FRAMES]).sensor()
        except InputError as error:
            raise InputError(f"{self.file.name}: {error}") from error
        except (KeyError, ValueError) as error:
            raise InputError(f"{self.file.name} does not state its sensor's size.") from error

    def _use_index(self) -> None:
        self._entries = index.read_index(self.file, self._header)
        self._events = self._entries_of(EVENTS)
        if len(index.steps_back(self._events)):
            raise Damaged

    def _walk(self) -> None:
        header = self._header
        self._entries = np.fromiter(index.walk(self.file, header), np.dtype((np.int64, 6)))
        found = self._entries_of(EVENTS)
        self._events = index.without_strays(found)
        if len(resets := index.steps_back(self._events)):
            raise self.error(
                f"is not in time order after t = {self._events[resets[0], T_LAST]} µs."
            )

        if header.index_start == NO_INDEX:
            cause, end = "was never finalised", self.file.size
        elif header.index_start >= self.file.size:
            cause, end = "is cut off", self.file.size
        else:
            cause, end = "has a damaged index", header.index_start
        used = self._entries[:, SIZE].sum() + PACKET_HEAD.size * len(self._entries)
        used -= found[:, SIZE].sum() - self._events[:, SIZE].sum()
        lost = end - header.packets_start - used
        self.warn(
            "index",
            f"{cause}: {self._events[:, COUNT].sum():,} intact events were found"
            + (f", and {lost:,} bytes could not be read." if lost > 0 else "."),
        )

    def _entries_of(self, kind: bytes) -> Entries:
        """The packets of our stream of that kind that hold anything."""
        if kind not in self._streams:
            return self._entries[:0]
        ours = self._entries[:, STREAM] == self._streams[kind].number
        return self._entries.compress(ours & (self._entries[:, COUNT] > 0), axis=0)

    def decode(self, block: int, into: Columns) -> int:
        entries = self._events[self._bounds[block] : self._bounds[block + 1]]
        packed = self._read(entries)
        expected = entries[:, COUNT:].copy()
        compression = self._header.compression
        with suppress(Damaged):
            limit = packets.EVENT_BYTES * len(into.t) + _FLATBUFFER_BYTES * len(entries)
            data = np.frombuffer(compression.unpack_all(packed, limit), np.uint8)
            if packets.unpack_events(data, expected, *into):
                return len(into.t)

        filled = 0
        for place, count in enumerate(entries[:, COUNT].tolist()):
            try:
                limit = min(packets.EVENT_BYTES * count + 2**16, MAX_PACKET_BYTES)
                data = np.frombuffer(compression.unpack(packed[place], limit), np.uint8)
                room = into.part(filled, filled + count)
                if not packets.unpack_events(data, expected[place : place + 1], *room):
                    raise Damaged
                filled += count
            except Damaged:
                self._skip(entries[place, OFFSET])
        return filled

    def _read(self, entries: Entries) -> list[Packed]:
        """Each packet's bytes. Neighbours are read together, but not the frames between them."""
        runs, places = index.runs(entries, _READ_THROUGH_BYTES)
        data = [memoryview(part) for part in self.file.read_all(runs.tolist())]
        return [data[run][start:stop] for run, start, stop in places.tolist()]

    def _skip(self, offset: int) -> None:
        self._damaged.add(offset)
        count = len(self._damaged)
        skipped = "1 packet was" if count == 1 else f"{count:,} packets were"
        self.warn("damage", f"is damaged: {skipped} skipped.")

    @cached_property
    def _frames(self) -> Entries:
        entries = self._entries_of(FRAMES)
        return entries[entries[:, T_FIRST].argsort(kind="stable")]

    @cached_property
    def frame_times(self) -> NDArray[np.int64]:
        times = self._frames[:, T_FIRST].copy()
        times.setflags(write=False)
        return times

    def frame(self, number: int) -> Frame | None:
        offset, _, size, _, t, _ = self._frames[number].tolist()
        try:
            frame = packets.unpack_frame(self._unpack(offset, size))
        except Damaged:
            self._skip(offset)
            return None
        return Frame(t, frame.pixels, frame.exposure_us, frame.x, frame.y)

    @cached_property
    def _samples(self) -> dict[bytes, "_SamplePackets"]:
        return {kind: _SamplePackets(self._entries_of(kind)) for kind in (IMU, TRIGGERS)}

    def sample_counts(self) -> tuple[int, int]:
        return self._samples[IMU].count, self._samples[TRIGGERS].count

    def imu(self, start: int, stop: int) -> NDArray[np.void]:
        return self._read_samples(IMU, start, stop)

    def triggers(self, start: int, stop: int) -> NDArray[np.void]:
        return self._read_samples(TRIGGERS, start, stop)

    def _read_samples(self, kind: bytes, start: int, stop: int) -> NDArray[np.void]:
        found = bytearray()
        for offset, size in self._samples[kind].between(start, stop)[:, [OFFSET, SIZE]].tolist():
            try:
                found += packets.unpack_samples(kind, self._unpack(offset, size)).tobytes()
            except Damaged:
                self._skip(offset)
        samples = np.frombuffer(found, packets.SAMPLE_DTYPES[kind])
        samples = samples[(start <= samples["t"]) & (samples["t"] < stop)]
        return samples[samples["t"].argsort(kind="stable")]

    def _unpack(self, offset: int, size: int) -> bytes:
        return self._header.compression.unpack(self.file.read(offset, size))


class _SamplePackets:
    """Finds the IMU or trigger packets of a time range, even where they are out of order."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._latest = np.maximum.accumulate(entries[:, T_FIRST:].max(axis=1))
        self._earliest = np.minimum.accumulate(entries[::-1, T_FIRST:].min(axis=1))[::-1].copy()
        self.count = int(entries[:, COUNT].sum())

    def between(self, start: int, stop: int) -> Entries:
        # The index gives a packet's first and last times, which jitter keeps from being bounds.
        first = self._latest.searchsorted(start - MAX_STEP_BACK_US)
        return self._entries[first : self._earliest.searchsorted(stop + MAX_STEP_BACK_US)]
