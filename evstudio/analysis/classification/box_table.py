"""A detector's boxes as a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from evstudio.analysis.classification.boxes import BOX, Boxes
from evstudio.analysis.classification.class_table import write_class_table
from evstudio.recordings.spreadsheets import Row


def write_boxes(
    path: Path, steps: Iterable[Boxes], classes: Sequence[str], overwrite: bool = False
) -> list[int]:
    """A row per box, with its class by name, written as they come. Gives the boxes per class."""
    counts = np.zeros(len(classes) + 1, np.int64)

    def rows() -> Iterator[Row]:
        yield BOX.names or ()
        for boxes in steps:
            counts[:] += np.bincount(boxes["class"], minlength=len(counts))
            for t, *place, number, score in boxes.tolist():
                yield t, *(round(px, 2) for px in place), classes[number - 1], round(score, 4)

    write_class_table(path, rows(), classes, overwrite)
    return [int(count) for count in counts[1:]]
