"""Where the program keeps its own files. `EVSTUDIO_HOME` gathers them all in one folder."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

import platformdirs

Kind = Literal["cache", "config", "data", "log"]


def user_folder(kind: Kind) -> Path:
    """The user's folder of that kind, created if needed."""
    folder = folder_path(kind)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def folder_path(kind: Kind) -> Path:
    """Where that folder is or would be. Reading must work with no home to write in."""
    if home := os.environ.get("EVSTUDIO_HOME"):
        return Path(home, kind)
    return _system_folder(kind)


@cache
def _system_folder(kind: Kind) -> Path:
    return Path(getattr(platformdirs, f"user_{kind}_dir")("evstudio", appauthor=False))
