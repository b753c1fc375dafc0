"""Every AEDAT file names its version in its first line, whatever its suffix."""

import re

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.formats.table import load
from evstudio.recordings.meta import Meta

_READERS = {
    "1.0": "aedat.jaer:JaerDecoder",
    "2.0": "aedat.jaer:JaerDecoder",
    "3.0": "aedat.caer:CaerDecoder",
    "3.1": "aedat.caer:CaerDecoder",
    "4.0": "aedat4.reader:Aedat4Reader",
}


def version_of(file: FileBytes) -> str:
    stated = re.match(rb"#!AER-DAT(\d\.\d)", file.read(0, 12))
    if not stated:
        raise InputError(f"{file.name} is not an AEDAT file: it does not start with #!AER-DAT.")
    return stated[1].decode()


def open_aedat(file: FileBytes, meta: Meta) -> OpenFile:
    version = version_of(file)
    if version not in _READERS:
        raise InputError(f"{file.name} is AEDAT {version}: evstudio reads {', '.join(_READERS)}.")
    opened: OpenFile = load(_READERS[version])(file, meta)
    return opened
