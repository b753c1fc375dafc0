"""What the decoder and the worker process tell each other about a file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_CHUNK_BYTES = 2**28


class Identity(NamedTuple):
    """A file as it was when it was opened."""

    path: str
    size: int
    modified_ns: int


class Storage(NamedTuple):
    """The first `rows` of a dataset are in the file. With `offsets`, each chunk lies there raw."""

    rows: int
    chunk_rows: int = 0
    offsets: NDArray[np.int64] | None = None
