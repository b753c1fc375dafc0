"""An HDF5 file as the worker processes read it."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.storage import Identity
from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.formats.worker import WORKERS, Died, Failed

AHEAD_FROM_ROWS = 2**20
"""A second worker takes a third of a second to start, which only so many rows repay."""

_BLOCKS_AHEAD = 4

Parts = tuple[tuple[str, int], ...]
"""Datasets, each with the axis that its rows run along."""


class Unreadable(InputError):
    """The library could not read some rows, but it lives, and may read others."""


class RemoteFile:
    def __init__(self, file: FileBytes) -> None:
        self._name = file.name
        self._identity = Identity(str(file.path.absolute()), file.size, file.modified_ns)
        self._used: set[int] = set()
        self._threads = [ThreadPoolExecutor(1, "hdf5") for _ in WORKERS]
        self._lock = threading.Lock()
        self._ahead: dict[tuple[Parts, int, int], Future[Any]] = {}
        self._next_row = 0
        self._closed = False

    def call(self, function: str, *arguments: object, worker: int = 0, seconds: float = 0) -> Any:
        """A function of `library`, on this file."""
        self._used.add(worker)
        name = f"hdf5.library:{function}"
        try:
            return WORKERS[worker].call(name, self._identity, *arguments, seconds=seconds)
        except InputError as error:
            raise InputError(f"{self._name} {error}") from None
        except Died as error:
            self._used.discard(worker)
            raise InputError(f"{self._name} is damaged: {error}.") from None
        except Failed as error:
            raise Unreadable(f"{self._name} is cut off or damaged: {error}.") from None

    def rows(self, parts: Parts, start: int, stop: int, count: int) -> list[NDArray[Any]]:
        """While blocks are asked for in order, the workers take turns to read the next ones."""
        if count < AHEAD_FROM_ROWS:
            return list(self.call("rows", parts, start, stop))
        with self._lock:
            if self._closed:
                raise InputError(f"{self._name} has been closed.")
            asked = self._ahead.pop((parts, start, stop), None)
            if stop - start == BLOCK_EVENTS:
                if start == self._next_row:
                    self._read_ahead(parts, stop, count)
                self._next_row = stop
        return list(asked.result() if asked else self._rows(parts, start, stop))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for unwanted in self._ahead.values():
                unwanted.cancel()
        for thread in self._threads:
            thread.shutdown()
        while self._used:
            with suppress(Failed):
                WORKERS[self._used.pop()].call("hdf5.library:forget")

    def _read_ahead(self, parts: Parts, first: int, count: int) -> None:
        ahead = {}
        for start in range(first, count, BLOCK_EVENTS)[:_BLOCKS_AHEAD]:
            key = parts, start, min(start + BLOCK_EVENTS, count)
            thread = self._threads[_turn(start)]
            ahead[key] = self._ahead.get(key) or thread.submit(self._rows, *key)
        self._ahead = ahead

    def _rows(self, parts: Parts, start: int, stop: int) -> Any:
        return self.call("rows", parts, start, stop, worker=_turn(start))


def _turn(row: int) -> int:
    return row // BLOCK_EVENTS % len(WORKERS)
