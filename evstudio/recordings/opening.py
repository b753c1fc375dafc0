"""Opening a recording, whatever its format."""

import stat
from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import Reader
from evstudio.recordings.formats.table import format_of, load
from evstudio.recordings.meta import read_meta
from evstudio.recordings.recording import Recording


def open_recording(path: Path | str) -> Recording:
    """The recording in a file, with the sensor that its meta file states, if it has one."""
    path = Path(path)
    _check_file(path)
    reader_class: type[Reader] = load(format_of(path).reader)
    meta = read_meta(path)
    file = FileBytes(path)
    try:
        reader = reader_class(file, meta)
    except BaseException:
        file.close()
        raise
    return Recording(reader, meta.applied_to(reader.sensor))


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist.") from None
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a folder: give one recording.")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not an ordinary file.")
    if not status.st_size:
        raise InputError(f"{path.name} is empty (0 bytes).")


open = open_recording
"""`evstudio.open`. The lazy loader cannot rename what it exports."""
