"""Writing a `TD` struct: rows of doubles `x` and `y` from 1, `p` as −1 or 1, and `ts` in µs."""

from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.formats.matlab.decoder import USER_BLOCK_BYTES
from evstudio.recordings.formats.reader import BLOCK_EVENTS, MAX_EXACT_US
from evstudio.recordings.formats.tabular.spool import SpoolingWriter

MAX_VERSION_5_EVENTS = 50_000_000
"""A variable must stay under 2 GiB. More events go in version 7.3, which scipy does not load."""


class MatWriter(SpoolingWriter):
    """Doubles, as MATLAB's arithmetic on integers rounds and saturates without a word."""

    def columns(self, events: Events) -> dict[str, NDArray[Any]]:
        if len(events) and max(-events.t[0], events.t[-1]) > MAX_EXACT_US:
            raise InputError(f"A .mat file cannot hold times beyond ±{MAX_EXACT_US:,} µs exactly.")
        return {
            "x": events.x + 1.0,
            "y": events.y + 1.0,
            "p": 2.0 * events.p - 1,
            "ts": events.t * 1.0,
        }

    def finish(self, spools: dict[str, IO[bytes]]) -> None:
        if self.count <= MAX_VERSION_5_EVENTS:
            self._write_version_5(spools)
        else:
            self._write_version_73(spools)

    def _write_version_5(self, spools: dict[str, IO[bytes]]) -> None:
        import scipy.io

        struct = {
            name: np.memmap(spool, np.float64, "r") if self.count else np.empty((1, 0))
            for name, spool in spools.items()
        }
        with self.path.open("xb") as file:
            scipy.io.savemat(file, {"TD": struct})

    def _write_version_73(self, spools: dict[str, IO[bytes]]) -> None:
        import h5py

        with self.path.open("xb+") as file:
            with h5py.File(file, "w", userblock_size=USER_BLOCK_BYTES) as root:
                struct = root.create_group("TD")
                struct.attrs["MATLAB_class"] = np.bytes_("struct")
                for name, spool in spools.items():
                    # HDF5 has MATLAB's dimensions in reverse, so this is a row.
                    field = struct.create_dataset(name, (self.count, 1), np.float64)
                    field.attrs["MATLAB_class"] = np.bytes_("double")
                    for start in range(0, self.count, BLOCK_EVENTS):
                        values = np.frombuffer(spool.read(8 * BLOCK_EVENTS))
                        field[start : start + len(values)] = values[:, None]
            file.seek(0)
            text = b"MATLAB 7.3 MAT-file, Platform: evstudio, HDF5 schema 1.00 ."
            file.write(text.ljust(116) + bytes(8) + b"\x00\x02IM")
