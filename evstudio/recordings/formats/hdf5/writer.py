"""Writing HDF5 in DSEC's layout, with only the filters that every HDF5 library has."""

from pathlib import Path
from typing import Self

import h5py

from evstudio.recordings.formats.reader import BLOCK_EVENTS
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch

_TYPES = {"t": "<i8", "x": "<u2", "y": "<u2", "p": "u1"}


class Hdf5Writer:
    """`events/t` is the whole time, so it is right whether or not a reader adds `t_offset`."""

    def __init__(self, path: Path, sensor: Sensor) -> None:
        # Through a Python file, a full disk is an ordinary OSError.
        self._bytes = path.open("xb+")
        # Caching one chunk only stores them in time order, so a copy that is cut keeps its start.
        self._file = h5py.File(self._bytes, "w", rdcc_nslots=1)
        self._file.attrs.update(width=sensor.width, height=sensor.height)
        details = {
            "colour": sensor.colour,
            "camera": sensor.name,
            "simulated": sensor.simulated,
            "size_inferred": sensor.inferred,
        }
        self._file.attrs.update({name: value for name, value in details.items() if value})
        self._file["t_offset"] = 0
        self._columns = {
            name: self._file.create_dataset(
                f"events/{name}",
                (0,),
                kind,
                maxshape=(None,),
                chunks=(BLOCK_EVENTS,),
                shuffle=True,
                compression="gzip",
                compression_opts=1,
            )
            for name, kind in _TYPES.items()
        }
        self._columns["t"].attrs["unit"] = "us"
        self._file.flush()

    def write(self, batch: Batch) -> None:
        for name, dataset in self._columns.items():
            start = len(dataset)
            dataset.resize(start + len(batch.events), axis=0)
            dataset[start:] = getattr(batch.events, name).astype(_TYPES[name], copy=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._bytes:
            self._file.close()
