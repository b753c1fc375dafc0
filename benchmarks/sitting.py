"""The real window with a scripted user, in a home folder of its own. It needs a display."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

STARTS_WITH = Qt.MatchFlag.MatchStartsWith


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Enter it before the widgets are imported, since they look up the user's folders then."""
    with tempfile.TemporaryDirectory(prefix="evstudio-") as folder, chdir(folder):
        for name in ("HOME", "USERPROFILE", "EVSTUDIO_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[name] = folder
        os.environ["XDG_DOCUMENTS_DIR"] = str(Path(folder, "Documents"))
        os.environ["HF_HUB_OFFLINE"] = "1"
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
    from evstudio.app.garbage import Collector
    from tests.user import User

    user = User(_Waiter())
    user.collector = Collector()
    user.viewer = _NoViewer()
    QDesktopServices.setUrlHandler("file", user.viewer, "drop")
    return user


def choose_camera(user, spec: str) -> None:
    cameras = user.window.record.camera
    cameras.setCurrentIndex(cameras.findData(spec))
    assert cameras.currentData() == spec, f"{spec} is not on offer"


def within_reach[Kind: QWidget](parent: QWidget, kind: type[Kind]) -> list[Kind]:
    return [each for each in parent.findChildren(kind) if each.isVisible() and each.isEnabled()]


def keep_to_simulations(user) -> None:
    """Call it before each act: whatever is attached, Connect then gives a simulated device."""
    record = user.window.record
    if not record.camera.currentData().startswith("virtual:"):
        record.camera.setCurrentIndex(record.camera.findData("virtual:", flags=STARTS_WITH))
    assert record.camera.currentData().startswith("virtual:")
    assert record.rig_panel.port.currentData() == "virtual"


def confirm(dialog: QDialog) -> None:
    """Press the default button, or leave if there is none."""
    buttons = [button for button in within_reach(dialog, QPushButton) if button.isDefault()]
    buttons[0].click() if buttons else dialog.reject()


class _NoViewer(QObject):
    """Takes the files that the window would hand to other programs."""

    @Slot(QUrl)
    def drop(self, _: QUrl) -> None:
        pass
