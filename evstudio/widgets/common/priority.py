"""Letting the interface, the recorder and the rig go first when all cores are busy."""

import os
import sys
import threading
import time

from PySide6.QtCore import QObject, QTimer

NICENESS = 10
BEAT_MS = 10
LONG_TURN_S = 0.025
LONGEST_WAIT_S = 0.15


def give_way() -> None:
    """Lower the calling thread's priority, and that of all it starts.

    Only Linux takes this for one thread: elsewhere it would lower the whole program.
    """
    if sys.platform == "linux":
        os.nice(NICENESS)


class Pulse(QTimer):
    """While it runs, other threads can sit out a long turn of the interface.

    Priorities do not apply to the GIL, so a thread that runs Python doubles such a turn's length.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=BEAT_MS)
        self._beaten = threading.Condition()
        self._last = time.monotonic()
        self.timeout.connect(self._beat)

    def begin(self) -> None:
        """The present turn counts as long: what starts work mostly has the window painted too."""
        self._last = time.monotonic() - LONG_TURN_S
        self.start(0)

    def sit_out(self) -> None:
        """The wait has an end, since the interface may itself be waiting for this thread."""
        with self._beaten:
            if (late := time.monotonic() - self._last) >= LONG_TURN_S:
                self._beaten.wait(LONGEST_WAIT_S - late)

    def _beat(self) -> None:
        self.setInterval(BEAT_MS)
        with self._beaten:
            self._last = time.monotonic()
            self._beaten.notify_all()
