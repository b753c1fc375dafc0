"""Writing AEDAT 4 so that a crash loses nothing that was handed over."""

import os
from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import side_by_side
from evstudio.recordings.events import Events
from evstudio.recordings.formats.aedat4 import packets
from evstudio.recordings.formats.aedat4.compression import Packed, pack
from evstudio.recordings.formats.aedat4.header import NO_INDEX, OUR_STREAMS, pack_header
from evstudio.recordings.formats.aedat4.index import PACKET_HEAD, pack_index
from evstudio.recordings.formats.aedat4.packets import EVENTS, FRAMES, IMU, TRIGGERS
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch, Frame

PACKET_ITEMS = 2**14
_PACKETS_AT_ONCE = 32
SYNC_BYTES = 2**22
"""After so many, the disk is told to store them: closing is quick, and a power cut loses little."""

_Content = tuple[bytes, Events | Frame | NDArray[np.void]]
_Packet = tuple[int, bytes, tuple[int, int, int]]
"""Its stream, its compressed bytes, and its count, first time and last time."""


class Aedat4Writer:
    """A new file, which never replaces another. The flags declare its streams beside events.

    When `write` returns, the operating system has the batch, and the file is readable as it
    stands. A write that fails raises `OSError` and leaves the whole packets before it.
    """

    def __init__(
        self,
        path: Path | str,
        sensor: Sensor,
        frames: bool = False,
        imu: bool = False,
        triggers: bool = False,
    ) -> None:
        self.path = Path(path)
        self._sensor = sensor
        wanted = {EVENTS: True, FRAMES: frames, IMU: imu, TRIGGERS: triggers}
        self._kinds = [kind for kind in wanted if wanted[kind]]
        self._entries = array("q")
        self._t_last: int | None = None
        self._size = self._synced = 0
        self._syncer = ThreadPoolExecutor(1, thread_name_prefix="sync")
        self._sync: Future[None] | None = None
        header = pack_header(sensor, self._kinds, NO_INDEX)
        self._file = self.path.open("xb", buffering=0)
        try:
            self._append(header)
        except OSError:
            self._file.close()
            self.path.unlink()
            raise

    def write(self, batch: Batch) -> None:
        """Append a batch. One that is refused with `InputError` leaves the writer usable."""
        contents = self._cut(batch)
        for first in range(0, len(contents), _PACKETS_AT_ONCE):
            group = contents[first : first + _PACKETS_AT_ONCE]
            for stream, packed, summary in side_by_side(_encode, group):
                self._append(PACKET_HEAD.pack(stream, len(packed)) + packed)
                self._entries.extend((self._size - len(packed), stream, len(packed), *summary))
                if stream == OUR_STREAMS[EVENTS]:
                    self._t_last = summary[-1]
            if self._size > self._synced + SYNC_BYTES and (not self._sync or self._sync.done()):
                self._finish_sync()
                self._synced = self._size
                self._sync = self._syncer.submit(os.fsync, self._file.fileno())

    def close(self) -> None:
        """Add the index. If that fails, the file stays readable without one."""
        if self._file.closed:
            return
        with self._file, self._syncer:
            index_start = self._size
            self._append(pack(pack_index(np.array(self._entries, np.int64).reshape(-1, 6))))
            # The header must not point at an index that has yet to reach the disk.
            self._finish_sync()
            os.fsync(self._file.fileno())
            self._file.seek(0)
            self._file.write(pack_header(self._sensor, self._kinds, index_start))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # On a full disk the index fails too, and would hide the first error.
        with suppress(*([OSError] if kind else [])):
            self.close()

    def _finish_sync(self) -> None:
        """Raise its error, if any: the system reports a failed store only once."""
        sync, self._sync = self._sync, None
        if sync:
            sync.result()

    def _cut(self, batch: Batch) -> list[_Content]:
        """What each of the batch's packets will hold, once the batch is known to fit the file."""
        events = batch.events
        if events and events.sensor.shape != self._sensor.shape:
            raise InputError(f"{self.path.name} was started for a sensor of another size.")
        if events and self._t_last is not None and events.t[0] < self._t_last:
            raise InputError(
                f"{self.path.name} has reached t = {self._t_last} µs, "
                f"so it cannot take events from {events.t[0]} µs."
            )
        lists: dict[bytes, Events | NDArray[np.void]]
        lists = {EVENTS: events, IMU: batch.imu, TRIGGERS: batch.triggers}
        contents: list[_Content] = [
            (kind, items[first : first + PACKET_ITEMS])
            for kind, items in lists.items()
            for first in range(0, len(items), PACKET_ITEMS)
        ]
        contents += [(FRAMES, frame) for frame in batch.frames]
        for kind, _ in contents:
            if kind not in self._kinds:
                name = packets.NAMES[kind]
                raise InputError(f"{self.path.name} was started without a stream for {name}.")
        return contents

    def _append(self, data: bytes) -> None:
        """All of it or none: other programs stumble over half a packet."""
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException as error:
            with suppress(OSError):
                self._file.seek(self._size)
                self._file.truncate()
            if isinstance(error, OSError):
                error.filename = str(self.path)
            raise
        self._size += len(data)


def _encode(content: _Content) -> _Packet:
    kind, items = content
    buffer: Packed
    if isinstance(items, Events):
        buffer, summary = (
            packets.pack_events(items),
            (len(items), int(items.t[0]), int(items.t[-1])),
        )
    elif isinstance(items, Frame):
        buffer, summary = packets.pack_frame(items), (1, items.t, items.t)
    else:
        t = items["t"]
        buffer, summary = packets.pack_samples(kind, items), (len(t), int(t.min()), int(t.max()))
    return OUR_STREAMS[kind], pack(buffer), summary
