"""The connected camera, as values that the Record panels follow."""

from PySide6.QtCore import QObject, Qt, QTimer

from evstudio.analysis.classification.live import Running
from evstudio.devices.capture import CameraInfo, Capture, Status, Take
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.value import Value

POLL_MS = 25


class Session(QObject):
    """`settings` is what the user asks for; it follows what the camera reports to be in force."""

    def __init__(self, bench: Bench, in_front: Value[bool]) -> None:
        super().__init__(bench)
        self.capture: Capture | None = None
        self.status: Value[Status | None] = Value(None, self)
        self.info: Value[CameraInfo | None] = Value(None, self)
        self.settings = Value(CameraSettings(), self)
        self.takes: Value[tuple[Take, ...]] = Value((), self)
        self.stand_in: Running | None = None
        """What the views show of the camera while another workspace is in front."""
        self._bench = bench
        self._in_front = in_front
        self._earlier_takes: tuple[Take, ...] = ()
        self._in_force: CameraSettings | None = None
        self._error: str | None = None
        self._timer = QTimer(self, interval=POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        in_front.changed.connect(self._poll)
        self.settings.changed.connect(self._send_settings)

    @property
    def take(self) -> Take | None:
        """The one in progress."""
        status = self.status.get()
        return status.take if status else None

    def open(self, spec: str) -> None:
        self._bench.playhead.pause()
        self.capture = Capture(spec, loop=True)
        self._earlier_takes, self._in_force, self._error = self.takes.get(), None, None
        self._timer.start()
        self._poll()

    def close(self) -> None:
        if capture := self.capture:
            self.capture = None
            self._timer.stop()
            self._bench.live.set(None)
            if capture.status.orders_done < capture.orders_sent or capture.status.take:
                capture.close()  # A take may be open, and is listed once it is finished.
            else:
                work, then = lambda _: capture.close(), lambda _: None
                self._bench.jobs.start("Disconnecting", work, then, False, urgent=True)
            self._note_outcomes(capture.status)
            self.info.set(None)
            self.status.set(None)

    def _send_settings(self) -> None:
        if self.capture and self._in_force and self.settings.get() is not self._in_force:
            self.capture.apply(self.settings.get())

    def _poll(self) -> None:
        capture = self.capture
        if capture is None:
            return
        status = capture.status
        if status.state == "ended":
            self.close()
            return
        live = capture.live if self._in_front.get() else self.stand_in
        if live:
            self._bench.live_time.set(live.now - 1)
        if live != self._bench.live.get():
            self._bench.live.set(live)
            return  # The views have much to do now. The panels follow at the next poll.
        refused = self._note_outcomes(status)
        if capture.info and (refused or status.settings != self._in_force):
            self._in_force = status.settings
            self.settings.set(status.settings)
        self.info.set(capture.info)
        self.status.set(status)

    def _note_outcomes(self, status: Status) -> bool:
        """Take in the finished takes, and show a new error. Says whether there was one."""
        self.takes.set((*reversed(status.finished), *self._earlier_takes))
        new = bool(status.error) and status.error != self._error
        if status.error and new:
            self._bench.notice.set(Notice(status.error, "error"))
        self._error = status.error
        return new
