"""Writing formats that hold each column in one piece, without holding the columns in memory."""

import tempfile
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

from numpy.typing import NDArray

from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch


class SpoolingWriter(ABC):
    """Gathers each column in a nameless file beside the output, and calls `finish` at the end."""

    def __init__(self, path: Path, sensor: Sensor) -> None:
        self.path, self.sensor, self.count = path, sensor, 0
        self._files = ExitStack()
        self._spools = {
            name: self._files.enter_context(tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115
            for name in self.columns(Events.empty(sensor))
        }

    @abstractmethod
    def columns(self, events: Events) -> dict[str, NDArray[Any]]:
        """The events as the format has them."""

    @abstractmethod
    def finish(self, spools: dict[str, IO[bytes]]) -> None:
        """Make the file from the columns' bytes."""

    def write(self, batch: Batch) -> None:
        for name, column in self.columns(batch.events).items():
            self._spools[name].write(column.data)
        self.count += len(batch.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        with self._files:
            if error is None:
                for spool in self._spools.values():
                    spool.seek(0)
                self.finish(dict(self._spools))
