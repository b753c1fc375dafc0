"""Reading parts of a file from several threads."""

import hashlib
import os
import threading
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path

from evstudio.jobs.errors import InputError

_SAMPLE_BYTES = 2**16


class FileBytes:
    """A file as it was when opened: `size` does not follow one that grows.

    It is read, not mapped: a mapped file that shrinks, or whose disk is unplugged, kills the
    process.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self._file = path.open("rb", buffering=0)
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, self._file.close)
        status = os.fstat(self._file.fileno())
        self.size, self.modified_ns = status.st_size, status.st_mtime_ns

    def read(self, offset: int, size: int) -> bytes:
        """`size` bytes from `offset`, or fewer where the file ends."""
        return self.read_all([(offset, max(0, min(size, self.size - offset)))])[0]

    def read_exactly(self, offset: int, size: int) -> bytes:
        """Bytes that were there when the file was opened."""
        data = self.read(offset, size)
        if len(data) < size:
            raise InputError(f"{self.name} has been cut short since it was opened.")
        return data

    def read_all(self, stretches: Iterable[Sequence[int]]) -> list[bytes]:
        """The bytes of each (offset, size), with no other thread's reads in between."""
        with self._lock:
            if self._file.closed:
                raise InputError(f"{self.name} has been closed.")
            parts = []
            for offset, size in stretches:
                self._file.seek(offset)
                parts.append(self._file.read(size))
            return parts

    def records_end(self, start: int, record_bytes: int, time_bits: int = 0) -> int:
        """Where the whole records from `start` end, less the zeros that a crash can leave.

        If records end in a big-endian time of `time_bits`, one that the zeros begin in is known by
        its step back, and is left out too.
        """
        end = self.size
        while end > start:
            first = max(start, end - _SAMPLE_BYTES)
            end = first + len(self.read(first, end - first).rstrip(b"\0"))
            if end > first:
                break
        used = -(-max(end - start, 0) // record_bytes)
        stop = start + record_bytes * min(used, max(self.size - start, 0) // record_bytes)
        if time_bits and used > 1 and end < stop < self.size:
            before, last = (
                int.from_bytes(self.read(stop - back * record_bytes, record_bytes)) % 2**time_bits
                for back in (2, 1)
            )
            stop -= record_bytes * (last < before)
        return stop

    def fingerprint(self) -> str:
        """A digest of the size and of both ends."""
        digest = hashlib.blake2b(str(self.size).encode(), digest_size=8)
        digest.update(self.read(0, _SAMPLE_BYTES))
        digest.update(self.read(max(0, self.size - _SAMPLE_BYTES), _SAMPLE_BYTES))
        return digest.hexdigest()

    def close(self) -> None:
        with self._lock:
            self._close()
