"""The menu entry, the icon and the file types, for one user of a Linux desktop."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from evstudio import resources
from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import child

_ENTRY = "applications/evstudio.desktop"
_SOURCES = {
    _ENTRY: "desktop/evstudio.desktop",
    "icons/hicolor/scalable/apps/evstudio.svg": "icons/evstudio.svg",
    "mime/packages/evstudio.xml": "desktop/evstudio.xml",
}
_INDEXERS = {"update-desktop-database": "applications", "update-mime-database": "mime"}


def install() -> list[Path]:
    """The entry starts this very installation. Gives the files that were written."""
    folder = _data_folder()
    for name, source in _SOURCES.items():
        text = (resources.FOLDER / source).read_text(encoding="utf-8")
        if name == _ENTRY:
            text = text.format(command=" ".join(map(_quoted, child("evstudio")["args"])))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    _index(folder)
    return [folder / name for name in _SOURCES]


def uninstall() -> list[Path]:
    """Gives the files that were removed."""
    folder = _data_folder()
    found = [folder / name for name in _SOURCES if (folder / name).exists()]
    for path in found:
        path.unlink()
    if found:
        _index(folder)
    return found


def missing_indexers() -> list[str]:
    """Without these programs, the desktop does not learn of the file types."""
    return [program for program in _INDEXERS if not shutil.which(program)]


def _data_folder() -> Path:
    if sys.platform != "linux":
        raise InputError("Desktop files are for Linux. Here, make a shortcut to evstudio.")
    return platformdirs.user_data_path()


def _index(folder: Path) -> None:
    for program in _INDEXERS.keys() - missing_indexers():
        subprocess.run([program, folder / _INDEXERS[program]], check=False)


def _quoted(argument: str) -> str:
    """A desktop entry is unescaped twice: as a value, and then as a command line."""
    if re.fullmatch(r"[\w/.-]+", argument):
        return argument
    inner = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + inner.replace("\\", "\\\\").replace("%", "%%") + '"'
