"""The real window with a scripted user, in a home folder of its own. It needs a display."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Enter it before the widgets are imported, since they look up the user's folders then."""
    with tempfile.TemporaryDirectory(prefix="evstudio-") as folder, chdir(folder):
        for name in ("HOME", "USERPROFILE", "EVSTUDIO_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[name] = folder
        os.environ["XDG_DOCUMENTS_DIR"] = str(Path(folder, "Documents"))
        yield Path(folder)


def idle(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


class _Waiter:
    """What a `User` needs of pytest-qt."""

    def waitUntil(self, condition: Callable[[], bool], timeout: int) -> None:
        end = time.monotonic() + timeout / 1000
        while not condition():
            if time.monotonic() > end:
                raise TimeoutError(f"Waited {timeout / 1000:g} s in vain.")
            idle(0.01)


def sit_down():
    """A user at a new window, whose garbage is collected as in the program."""
    from pyqtgraph.util.garbage_collector import GarbageCollector

    from tests.user import User

    user = User(_Waiter())
    user.collector = GarbageCollector()
    return user


def choose_camera(user, spec: str) -> None:
    cameras = user.window.record.camera
    cameras.setCurrentIndex(cameras.findData(spec))
    assert cameras.currentData() == spec, f"{spec} is not on offer"
