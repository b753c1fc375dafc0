"""Work for a view, off the interface thread, where only the newest request matters."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from evstudio.jobs.errors import EXPECTED, explain
from evstudio.widgets.common.priority import give_way


class Latest(QObject):
    """Runs one request at a time. A newer request takes the place of the one that waits."""

    done = Signal(object)
    failed = Signal(str)
    _finished = Signal(object)

    def __init__(self, parent: QObject, urgent: bool = False) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "view", None if urgent else give_way)
        self._running: Future[Any] | None = None
        self._waiting: Callable[[], object] | None = None
        self._wanted = True
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def request(self, work: Callable[[], object]) -> None:
        """Run `work` soon. `done` then gives its result, on the interface thread."""
        self._waiting = work
        if self._running is None:
            self._start()

    def cancel(self) -> None:
        """Drop the waiting request, and the result of the running one."""
        self._waiting = None
        self._wanted = False

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._thread.shutdown()

    def _start(self) -> None:
        work, self._waiting = self._waiting, None
        self._running = None if work is None or self._closed else self._thread.submit(work)
        if self._running:
            self._wanted = True
            self._running.add_done_callback(self._finished.emit)

    def _deliver(self, future: Future[Any]) -> None:
        wanted = self._wanted
        self._start()
        if not wanted:
            return
        try:
            result = future.result()
        except EXPECTED as error:
            self.failed.emit(explain(error))
        else:
            self.done.emit(result)
