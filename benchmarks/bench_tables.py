"""Reading text, HDF5 and NumPy files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import eventcv
import h5py
import numpy as np

import evstudio
from benchmarks.data import sample_events, sample_file
from benchmarks.timing import Row, race


def rows() -> Iterator[Row]:
    events = sample_events()
    with tempfile.TemporaryDirectory() as folder:
        text, hdf5, archive = (Path(folder, f"sample{end}") for end in (".txt", ".h5", ".npz"))
        part = events[:1_000_000]
        np.savetxt(text, np.c_[part.t / 1e6, part.x, part.y, part.p], "%.9f %d %d %d")
        for path in (hdf5, archive):
            evstudio.convert(sample_file(), path)

        def with_h5py() -> object:
            with h5py.File(hdf5) as file:
                return [file["events"][name][:] for name in "txyp"]

        for name, path, count, peers in (
            ("text", text, len(part), {"NumPy": lambda: np.loadtxt(text)}),
            ("HDF5", hdf5, len(events), {"h5py": with_h5py}),
            (".npz", archive, len(events), {"NumPy": lambda: dict(np.load(archive))}),
        ):
            if path != archive:
                assert len(eventcv.load(str(path))) == count
                peers["eventcv"] = lambda path=path: eventcv.load(str(path))
            work = f"Open and read {name}, simulated"
            yield race(work, count, lambda path=path: evstudio.open(path).events(), peers, 0.9)
