"""Where the program keeps its own files. `EVSTUDIO_HOME` gathers them all in one folder."""

import os
from pathlib import Path
from typing import Literal

import platformdirs


def user_folder(kind: Literal["cache", "config", "data", "log"]) -> Path:
    """The user's folder of that kind, created if needed."""
    if home := os.environ.get("EVSTUDIO_HOME"):
        folder = Path(home, kind)
    else:
        folder = getattr(
            platformdirs.PlatformDirs("evstudio", appauthor=False), f"user_{kind}_path"
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder
