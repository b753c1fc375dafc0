"""Every file format, by suffix. A format's code is imported when a file needs it."""

import pkgutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from evstudio.jobs.errors import InputError


@dataclass(frozen=True)
class Format:
    """`reader` names what makes a `Reader` or a `Decoder` from a file and its meta, and `writer`
    a context manager with `write(batch)`.

    `streams` are what it holds beside events. The writer takes a path, a sensor, and a flag for
    each of them. Unless the format `holds_sensor`, the sensor is kept in the meta file.
    If its time can start only from 0 to `max_t0_us`, any other start is kept there too, and the
    writer takes it as `t0_us`.
    """

    name: str
    suffixes: tuple[str, ...]
    reader: str
    writer: str | None = None
    streams: tuple[str, ...] = ()
    holds_sensor: bool = False
    max_t0_us: int | None = None
    tabular: bool = False
    """Whether `Reading.columns` and `Reading.time_unit` apply."""


FORMATS = (
    Format(
        "AEDAT 4",
        (".aedat4",),
        "aedat.versions:open_aedat",
        "aedat4.writer:Aedat4Writer",
        streams=("frames", "imu", "triggers"),
        holds_sensor=True,
    ),
    Format("AEDAT 1 to 3", (".aedat", ".aedat2"), "aedat.versions:open_aedat"),
    Format("NumPy", (".npy",), "npy:NpyDecoder", "npy:NpyWriter", tabular=True),
    Format("NumPy archive", (".npz",), "npz:NpzDecoder", "npz:NpzWriter", tabular=True),
    Format(
        "HDF5",
        (".h5", ".hdf5"),
        "hdf5.decoder:Hdf5Decoder",
        "hdf5.writer:Hdf5Writer",
        holds_sensor=True,
        tabular=True,
    ),
    Format("MATLAB", (".mat",), "matlab.decoder:open_mat", "matlab.writer:MatWriter", tabular=True),
    Format("CSV", (".csv",), "text.decoder:TextDecoder", "text.writer:CsvWriter", tabular=True),
    Format("Text", (".txt", ".tsv"), "text.decoder:TextDecoder", tabular=True),
    Format(
        "Event Stream",
        (".es",),
        "event_stream:EsDecoder",
        "event_stream:EsWriter",
        max_t0_us=3600 * 10**6,
    ),
    Format("Prophesee RAW", (".raw",), "prophesee.raw:RawDecoder"),
    Format("Prophesee DAT", (".dat",), "prophesee.dat:DatDecoder"),
    Format("N-MNIST", (".bin",), "nmnist:NmnistDecoder"),
    Format("ROS bag", (".bag", ".active", ".mcap", ".db3"), "ros.decoder:RosDecoder"),
)

READABLE = tuple(suffix for entry in FORMATS for suffix in entry.suffixes)
WRITABLE = tuple(suffix for entry in FORMATS if entry.writer for suffix in entry.suffixes)


def format_of(path: Path, writing: bool = False) -> Format:
    verb, suffixes = ("writes", WRITABLE) if writing else ("reads", READABLE)
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        raise InputError(
            f"{path.name} is not of a kind that evstudio {verb}: {', '.join(suffixes)}."
        )
    return next(entry for entry in FORMATS if suffix in entry.suffixes)


@cache
def load(name: str | None) -> Any:
    """The class that a format's `reader` or `writer` names."""
    return pkgutil.resolve_name(f"{__package__}.{name}")
