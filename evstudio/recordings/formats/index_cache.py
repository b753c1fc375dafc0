"""Indexes that took a pass over a file to make, kept in the user's cache folder."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.folders import trim_cache_files, user_folder
from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.safe_files import whole_file

MAX_BYTES = 512 * 2**20
WORTH_KEEPING_EVENTS = 2**22
"""An index is kept for so many events, or for a file of 16 bytes for each of them."""

Arrays = Mapping[str, NDArray[Any]]


def load(source: OpenFile) -> Arrays | None:
    """The arrays kept for this file, if any. The warnings kept with them go to `source`."""
    if source.file.size < WORTH_KEEPING_EVENTS:
        return None  # Looking would take a good part of the time that reading does.
    try:
        path = _path(source)
        with np.load(path) as stored:
            arrays = dict(stored)
        source.warnings.update(json.loads(str(arrays.pop("warnings"))))
    except OSError, ValueError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile:
        return None
    with suppress(OSError):
        os.utime(path)
    return arrays


def store(source: OpenFile, arrays: Arrays, events: int) -> None:
    """Keep the arrays, and drop the least recently used ones beyond `MAX_BYTES`."""
    if max(events, source.file.size // 16) < WORTH_KEEPING_EVENTS:
        return
    with suppress(OSError):  # Without a cache, opening is only slower.
        path = _path(source)
        content: dict[str, Any] = {"warnings": json.dumps(source.warnings), **arrays}
        with whole_file(path, overwrite=True) as draft:
            np.savez(draft, **content)
        trim_cache_files("*.index.npz", MAX_BYTES)


def _path(source: OpenFile) -> Path:
    file, meta = source.file, source.meta
    how = meta.stream, meta.columns, meta.time_unit, meta.width, meta.height, meta.t0_us
    key = repr((file.fingerprint(), file.modified_ns, file.path.suffix, how, _code_version()))
    return user_folder("cache") / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.index.npz"


@cache
def _code_version() -> int:
    """An index holds decoders' state, so it is good only for the code that made it."""
    return max(path.stat().st_mtime_ns for path in Path(__file__).parent.rglob("*.py"))
