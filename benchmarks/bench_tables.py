"""Reading text, HDF5, MATLAB and NumPy files."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import eventcv
import h5py
import hdf5plugin
import numpy as np
import scipy.io

import evstudio
from benchmarks.bench_files import REAL_FILES
from benchmarks.data import sample_events, sample_file
from benchmarks.timing import Row, race

STORAGES = {"Blosc": hdf5plugin.Blosc("zstd", 1), "uncompressed": {}}


def as_dsec(folder: Path, storage: str) -> Path:
    with h5py.File(path := folder / f"{storage}.h5", "w") as file:
        for column, kind in zip("txyp", ("u4", "u2", "u2", "u1"), strict=True):
            values = getattr(sample_events(), column).astype(kind)
            file.create_dataset(f"events/{column}", data=values, **STORAGES[storage])
    return path


def with_h5py(path: Path) -> list[np.ndarray]:
    with h5py.File(path) as file:
        return [file["events"][name][:] for name in "txyp"]


def rows() -> Iterator[Row]:
    events = sample_events()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, EVSTUDIO_HOME=folder):
        text, hdf5, archive = (Path(folder, f"sample{end}") for end in (".txt", ".h5", ".npz"))
        part = events[:1_000_000]
        np.savetxt(text, np.c_[part.t / 1e6, part.x, part.y, part.p], "%.9f %d %d %d")
        for path in (hdf5, archive):
            evstudio.convert(sample_file(), path)

        for name, path, count, peers in (
            ("text", text, len(part), {"NumPy": lambda: np.loadtxt(text)}),
            ("HDF5", hdf5, len(events), {"h5py": lambda: with_h5py(hdf5)}),
            (".npz", archive, len(events), {"NumPy": lambda: dict(np.load(archive))}),
        ):
            if path != archive:
                assert len(eventcv.load(str(path))) == count
                peers["eventcv"] = lambda path=path: eventcv.load(str(path))
            work = f"Open and read {name}, simulated"
            yield race(work, count, lambda path=path: evstudio.open(path).events(), peers, 0.9)
        yield from _other_layouts(Path(folder))


def _other_layouts(folder: Path) -> Iterator[Row]:
    """These peers give the columns as stored, and neither check nor convert them."""

    def with_numpy(path: Path) -> object:
        array = np.load(path)
        return [array[name].copy() for name in "txyp"]

    def row(name: str, path: Path, peer: str, read: Callable[[Path], object]) -> Row:
        def ours() -> int:
            os.utime(path)  # Or a large file's index would be kept from the round before.
            with evstudio.open(path) as recording:
                return len(recording.events())

        return race(f"Open and read {name}", ours(), ours, {peer: lambda: read(path)}, 0.9)

    for name in STORAGES:
        yield row(f"HDF5, {name}, simulated", as_dsec(folder, name), "h5py", with_h5py)
    for suffix, peer, read in ((".npy", "NumPy", with_numpy), (".mat", "scipy", scipy.io.loadmat)):
        evstudio.convert(sample_file(), path := folder / f"sample{suffix}")
        yield row(f"{suffix}, simulated", path, peer, read)
    if (path := REAL_FILES / "pipe.mat").exists():
        yield row(".mat, real pipe", path, "scipy", scipy.io.loadmat)
