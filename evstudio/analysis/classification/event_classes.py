"""Each event's class as a NumPy file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.npy import write_header
from evstudio.recordings.safe_files import whole_file


def write_event_classes(
    path: Path, chunks: Iterable[NDArray[np.uint8]], classes: int, overwrite: bool = False
) -> list[int]:
    """Written as they come. Gives the events of the background, and of each of the `classes`."""
    counts = np.zeros(classes + 1, np.int64)
    with whole_file(path, overwrite) as draft, draft.open("wb") as file:
        write_header(file, np.dtype(np.uint8), 0)
        for chunk in chunks:
            file.write(chunk.data)
            counts += np.bincount(chunk, minlength=len(counts))
        file.seek(0)  # The count comes last, as damage shows only while the file is read.
        write_header(file, np.dtype(np.uint8), int(counts.sum()))
    return [int(count) for count in counts]
