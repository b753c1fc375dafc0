"""Starting the window."""

import ctypes
import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QElapsedTimer, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from evstudio import resources
from evstudio.app import warm_up
from evstudio.app.garbage import Collector
from evstudio.app.window import Window
from evstudio.jobs.errors import InputError
from evstudio.recordings.reading import Ambiguous
from evstudio.widgets.common.screen import has_display
from evstudio.widgets.common.spacetime.opengl import driver_problem
from evstudio.widgets.common.stage import save_image

PATIENCE_MS = 3000
SETTLING_MS = 20
"""For the panels to be laid out again."""


def create_application() -> QApplication:
    existing = QApplication.instance()
    if not (existing or has_display()):
        raise InputError("There is no display to open the window on. On a server, use xvfb-run.")
    if not existing and sys.platform == "linux":
        _share_heaps()
    # The interface takes the GIL many times in a turn, and each time waits so long for a job.
    sys.setswitchinterval(50e-6)
    application = existing if isinstance(existing, QApplication) else QApplication(sys.argv[:1])
    application.setApplicationName("evstudio")
    application.setDesktopFileName("evstudio")  # Wayland finds the icon by it.
    application.setWindowIcon(QIcon(str(resources.FOLDER / "icons" / "evstudio.svg")))
    application.setStyle("Fusion")
    font = application.font()
    font.setFamilies(["Inter", font.family()])
    application.setFont(font)
    return application


def launch(path: Path | None = None, demo: bool = False, screenshot: Path | None = None) -> None:
    """Run the window until it is closed or, with `screenshot`, until it is drawn and saved."""
    application = create_application()
    # The 3D view waits for this trial, which can run while the window is being built.
    threading.Thread(target=driver_problem, args=[application.platformName()], daemon=True).start()
    window = Window()
    collector = Collector()
    window.show()
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, lambda *_: QTimer.singleShot(0, window.close))
    if demo:
        window.open_demo()
    elif path:
        window.open_path(path)
    if screenshot:
        _photograph(application, window, screenshot)
    else:
        if warm_up.is_needed():
            window.bench.jobs.start("Compiling", warm_up.run, lambda _: None, needs_recording=False)
        application.exec()
    collector.timer.stop()


def _photograph(application: QApplication, window: Window, out: Path) -> None:
    def look() -> None:
        # A long recording is counted and indexed for a while after its first picture.
        if window.stage.flat.picture and not patience.isValid():
            patience.start()
        late = patience.isValid() and patience.hasExpired(PATIENCE_MS) and not window.stage.busy
        if window.errors.last or late or not window.busy:
            timer.stop()
            QTimer.singleShot(SETTLING_MS, application.exit)

    def refuse(path: Path, question: Ambiguous) -> None:
        window.errors.last = str(question)

    patience = QElapsedTimer()
    window.bench.opener.asked.disconnect()
    window.bench.opener.asked.connect(refuse)
    timer = QTimer(interval=20)
    timer.timeout.connect(look)
    timer.start()
    window.bench.playhead.direction.changed.connect(window.bench.playhead.pause)
    application.exec()
    timer.stop()
    image = window.grab().toImage()
    window.close()
    if window.errors.last:
        raise InputError(window.errors.last)
    save_image(image, out)


def _share_heaps() -> None:
    """glibc keeps a heap per thread, and their free room adds 150 MB on a dense recording."""
    trim_threshold, mmap_threshold, arena_max = -1, -3, -8
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(arena_max, 2)
        mallopt(mmap_threshold, 4 * 2**20)
        mallopt(trim_threshold, 16 * 2**20)
