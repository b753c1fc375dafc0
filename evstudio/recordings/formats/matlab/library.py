"""What scipy does to a `.mat` file up to version 7. It runs in a worker process."""

from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

from evstudio.recordings.formats.tabular.contents import joined


def load(path: str) -> dict[str, NDArray[Any]]:
    """The numeric arrays, with a struct's fields as `TD/x`."""
    found = {}
    waiting = list(scipy.io.loadmat(path, appendmat=False).items())
    for name, value in waiting:
        if not isinstance(value, np.ndarray):
            continue
        if value.dtype.names and value.size == 1:
            waiting += [(joined(name, field), value[field].item()) for field in value.dtype.names]
        elif value.dtype.kind in "biufU":
            found[name] = value
    return found
