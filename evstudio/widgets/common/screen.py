"""Whether there is anywhere to show a window. Qt aborts if there is not, so it is not asked."""

import os
import sys
from pathlib import Path


def has_display() -> bool:
    if sys.platform != "linux":
        return True
    platforms = (os.environ.get("QT_QPA_PLATFORM") or "wayland;xcb").split(";")
    return any(map(_is_there, platforms))


def _is_there(platform: str) -> bool:
    if platform.startswith("wayland"):
        # The variable outlives the compositor, as in an old tmux session.
        name = os.environ.get("WAYLAND_DISPLAY")
        return bool(name and Path(os.environ.get("XDG_RUNTIME_DIR", ""), name).is_socket())
    return not platform.startswith("xcb") or bool(os.environ.get("DISPLAY"))
