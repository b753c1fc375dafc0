"""What happens to an error that nothing caught: it is logged and shown, and the window goes on."""

import logging
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from evstudio.jobs.errors import EXPECTED, explain
from evstudio.recordings.folders import folder_path
from evstudio.widgets.common.bench import Bench, Notice

log = logging.getLogger("evstudio")


class ErrorReports(QObject):
    """Takes over Python's exception hooks until `shutdown`. `last` is the latest message."""

    _raised = Signal(object)

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.last: str | None = None
        self.path = folder_path("log") / "evstudio.log"
        with suppress(OSError):  # With no log, errors still reach the window and the terminal.
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        self._bench = bench
        self._handler = RotatingFileHandler(
            self.path, maxBytes=2**20, backupCount=2, encoding="utf-8", delay=True
        )
        self._handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(self._handler)
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._hooks = sys.excepthook, threading.excepthook
        sys.excepthook = self._catch
        threading.excepthook = lambda caught: self._catch(*caught[:3])
        bench.on("log", self._open_log)

    def shutdown(self) -> None:
        sys.excepthook, threading.excepthook = self._hooks
        log.removeHandler(self._handler)
        self._handler.close()

    def _catch(
        self, kind: type[BaseException], error: BaseException | None, _: TracebackType | None
    ) -> None:
        error = error or kind()
        if isinstance(error, EXPECTED):
            notice = Notice(explain(error), "error")
        else:
            log.error("Unexpected error", exc_info=error)
            sys.__excepthook__(kind, error, error.__traceback__)
            gist = str(error).partition("\n")[0]  # The log has the rest, which can be pages.
            message = f"Something went wrong in evstudio ({kind.__name__}: {gist})."
            notice = Notice(f"{message} You can go on working.", "error", ("Log", self._open_log))
        self.last = notice.text
        self._raised.emit(notice)

    def _show(self, notice: Notice) -> None:
        if notice.button:  # A fault of ours: nothing may go on moving unwatched.
            self._bench.actions["stop_rig"].trigger()
        self._bench.notice.set(notice)

    def _open_log(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.path))
