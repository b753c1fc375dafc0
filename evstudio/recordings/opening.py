"""Opening a recording, whatever its format."""

import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.decoder import Decoder
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import OpenFile, Reader
from evstudio.recordings.formats.scanned import ScannedReader
from evstudio.recordings.formats.table import format_of, load
from evstudio.recordings.meta import Meta, read_meta, write_meta
from evstudio.recordings.reading import OF_TABLES, Ambiguous, Reading
from evstudio.recordings.recording import Recording


def open_recording(
    path: Path | str, *, progress: Progress = SILENT, preview: bool = False, **reading: Any
) -> Recording:
    """The recording in a file, read as its meta file says, or as these fields of `Reading` do.

    A large file without an index is read through once, to make one. A `preview` never waits for
    that: it then holds only the beginning, and is marked `partial`.
    """
    path = Path(path)
    _check_file(path)
    meta = read_meta(path)
    stated = Reading(**reading).stated() if reading else {}
    return _open(path, meta.overridden(**stated) if stated else meta, stated, progress, preview)


def remember(path: Path | str, progress: Progress = SILENT, **reading: object) -> Meta:
    """Keep these fields of `Reading` in the meta file, if the recording opens with them.

    None forgets a field.
    """
    path = Path(path)
    _check_file(path)
    before = read_meta(path)
    meta = before.overridden(**reading)
    try:
        _open(path, meta, reading, progress, preview=True).close()
    except Ambiguous as question:
        if reading.get(question.field) is not None:
            raise  # Otherwise it is the next question, and this answer stands.
    if meta != before:
        write_meta(path, meta)
    return meta


def _open(
    path: Path, meta: Meta, stated: Mapping[str, object], progress: Progress, preview: bool
) -> Recording:
    open_format = load(format_of(path).reader)
    file = FileBytes(path)
    opened: Reader | Decoder | FileBytes = file
    try:
        opened = open_format(file, meta)
        _check_applies(cast(OpenFile, opened), stated)
        reader = ScannedReader(opened) if isinstance(opened, Decoder) else cast(Reader, opened)
        reader.survey(progress, preview)
        return Recording(reader)
    except BaseException:
        opened.close()
        raise


def _check_applies(opened: OpenFile, stated: Mapping[str, object]) -> None:
    if stated.get("stream") is not None and opened.stream is None:
        raise opened.error("has no streams to choose from: leave out --stream.")
    for name in OF_TABLES:
        if stated.get(name) is not None and not format_of(opened.file.path).tabular:
            option = f"--{name.replace('_', '-')}"
            raise opened.error(f"is not a table or an array: leave out {option}.")


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{path} does not exist.") from None
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a folder: give one recording.")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not an ordinary file.")
    if not status.st_size:
        raise InputError(f"{path.name} is empty (0 bytes).")


open = open_recording
"""`evstudio.open`. The lazy loader cannot rename what it exports."""
