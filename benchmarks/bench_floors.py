"""For reads and writes that miss their target: only a part of our work, beside the peer's whole."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import eventcv
import numpy as np

import evstudio
from benchmarks.bench_files import REAL_FILES, writing
from benchmarks.bench_tables import STORAGES, as_dsec, with_h5py
from benchmarks.data import sample_events
from benchmarks.timing import Row, race
from evstudio.jobs.kernels import shares, side_by_side
from evstudio.recordings.formats.aedat4.compression import pack
from evstudio.recordings.formats.aedat4.packets import pack_events
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.hdf5.remote import RemoteFile
from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.meta import read_meta
from evstudio.recordings.streams import Batch


def _compress_and_write(path: Path, batches: list[Batch]) -> None:
    with path.open("xb", buffering=0) as file:
        for batch in batches:
            file.write(pack(pack_events(batch.events)))


def _read_and_convert(path: Path) -> object:
    t, x, y, p = with_h5py(path)
    return t.astype(np.int64), x.max(), y.max(), p.max(), (t[1:] < t[:-1]).any()


def _read_in_workers(path: Path, count: int) -> None:
    remote = RemoteFile(FileBytes(path))
    columns = tuple((f"events/{name}", 0) for name in "txyp")

    def read(numbered: tuple[int, slice]) -> None:
        worker, share = numbered
        for start in range(share.start, share.stop, BLOCK_EVENTS):
            stop = min(start + BLOCK_EVENTS, share.stop)
            remote.call("rows", columns, start, stop, worker=worker)

    side_by_side(read, list(enumerate(shares(count, count // 2))))
    remote.close()


def _find_and_read(path: Path) -> object:
    return read_meta(path), path.read_bytes()


def _real() -> Iterator[Row]:
    for path in sorted(REAL_FILES.glob("*.aedat4")):
        with evstudio.open(path) as recording:
            work = f"AEDAT 4, real {path.stem}: decoding, once open"
            peer = {"eventcv": partial(eventcv.load, str(path))}
            yield race(work, recording.count, recording.events, peer, rounds=40)
    for path in REAL_FILES.glob("ncars.dat"):
        load = partial(eventcv.load, str(path), sensor_size=(120, 100))
        work = "ncars.dat: looking for a meta file, and reading the bytes"
        peer = {"eventcv, told the size": load}
        yield race(work, len(load()), partial(_find_and_read, path), peer, rounds=40)


def rows() -> Iterator[Row]:
    count = len(sample_events())  # First, so that the heap is as warm as in the full races.
    yield from _real()
    with tempfile.TemporaryDirectory() as folder:
        row = writing(Path(folder), 5_000, _compress_and_write)
        yield replace(row, work="5,000 events at a time: packing, LZ4 and `write`", target=None)
        for storage in STORAGES:
            path = as_dsec(Path(folder), storage)
            peer = {"h5py": partial(with_h5py, path)}
            work = f"HDF5, {storage}: h5py, and NumPy to convert and check"
            yield race(work, count, partial(_read_and_convert, path), peer)
            if STORAGES[storage]:
                work = f"HDF5, {storage}: h5py in two processes that can be killed"
                yield race(work, count, partial(_read_in_workers, path, count), peer)
