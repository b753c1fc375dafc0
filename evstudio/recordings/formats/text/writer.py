"""Writing CSV: the header `t,x,y,p`, then microseconds, pixels, and 1 for ON or 0 for OFF."""

from pathlib import Path
from typing import Self

import numpy as np

from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.formats.text.numbers import MAX_LINE_BYTES, format_lines
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch


class CsvWriter:
    def __init__(self, path: Path, sensor: Sensor) -> None:
        self._file = path.open("xb")
        self._file.write(b"t,x,y,p\n")
        self._text = np.empty(BLOCK_EVENTS * MAX_LINE_BYTES, np.uint8)

    def write(self, batch: Batch) -> None:
        for first in range(0, len(batch.events), BLOCK_EVENTS):
            part = batch.events[first : first + BLOCK_EVENTS]
            start = format_lines(part.t, part.x, part.y, part.p, self._text)
            self._file.write(self._text[start:].data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()
