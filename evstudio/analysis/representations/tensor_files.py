"""Files of tensors, written one window at a time."""

import json
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Contents:
    """`windows` gives each item of `shape` once. `times` and `notes` are stored by their names."""

    shape: tuple[int, ...]
    windows: Iterable[NDArray[np.float32]]
    times: dict[str, NDArray[np.int64]]
    notes: dict[str, Any]


def write_notes(path: Path, contents: Contents) -> None:
    """All but the tensors as JSON, for beside a file that holds only one array."""
    times = {name: values.tolist() for name, values in contents.times.items()}
    path.write_text(json.dumps({"version": 1, **contents.notes, **times}), encoding="utf-8")


def _stream(file: IO[bytes], contents: Contents) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": contents.shape}
    npy.write_array_header_1_0(file, header)
    for window in contents.windows:
        file.write(np.ascontiguousarray(window, "<f4").data)


def _write_npy(path: Path, contents: Contents) -> None:
    with path.open("xb") as file:
        _stream(file, contents)


def _write_npz(path: Path, contents: Contents) -> None:
    with path.open("xb") as small:
        np.savez(small, **{**contents.times, **contents.notes})
    with (
        zipfile.ZipFile(path, "a") as archive,
        archive.open("tensors.npy", "w", force_zip64=True) as file,
    ):
        _stream(file, contents)


def _write_h5(path: Path, contents: Contents) -> None:
    import h5py

    # Through a Python file, a full disk is an OSError, as for the other formats.
    with path.open("xb+") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(contents.notes)
        file.update(contents.times)
        tensors = file.create_dataset("tensors", contents.shape, np.float32)
        for number, window in enumerate(contents.windows):
            tensors[number] = window


WRITERS: dict[str, Callable[[Path, Contents], None]] = {
    ".npy": _write_npy,
    ".npz": _write_npz,
    ".h5": _write_h5,
}
