"""The connected rig, as values that the panels follow."""

import threading
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer

from evstudio.devices.rigs.opening import open_rig
from evstudio.devices.rigs.profile import RigProfile
from evstudio.devices.rigs.rig import Rig, RigError, RigState, Stopped
from evstudio.jobs.progress import Cancelled, Progress
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import Value

POLL_MS = 50


class RigSession(QObject):
    """It does one thing at a time and queues nothing, so that nothing is left to run after Stop."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.rig: Value[Rig | None] = Value(None, self)
        self.state: Value[RigState | None] = Value(None, self)
        self.limits: Value[RigProfile | None] = Value(None, self)
        self.log: Value[tuple[str, ...]] = Value((), self)
        self.busy = Value(False, self)
        self._bench = bench
        self._job: Job | None = None
        self._opened: Rig | None = None
        self._turn = threading.Lock()
        self._listening = Latest(self, urgent=True)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        bench.jobs.changed.connect(self._follow_job)

    def open(self, port: str, profile: RigProfile) -> None:
        def connect(_: Progress) -> None:
            with self._turn:
                self._opened = open_rig(port, profile)

        self._clear_error()
        self._start("Connecting to the rig", connect, lambda _: None)

    def do[Result](
        self,
        title: str,
        work: Callable[[Rig, Progress], Result],
        then: Callable[[Result], object] = lambda _: None,
    ) -> Job | None:
        """Give the rig to `work` in a job. Cancelling the job stops the rig."""
        rig = self.rig.get()

        def use(progress: Progress) -> Result:
            assert rig
            with self._turn:
                progress.check()
                try:
                    return work(rig, progress)
                except Stopped:
                    raise Cancelled from None

        if not rig or self.busy.get():
            return None
        self._clear_error()
        return self._start(title, use, then)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
        if self._opened:
            self._opened.stop()

    def close(self) -> None:
        self._drop()
        self._start("Disconnecting the rig", lambda _: self._let_go(), lambda _: None)

    def shutdown(self) -> None:
        self._drop()
        self._let_go()
        self._listening.close()

    def _drop(self) -> None:
        self.stop()
        self._timer.stop()
        self._listening.cancel()
        for value in (self.rig, self.limits, self.state):
            value.set(None)

    def _let_go(self) -> None:
        """It waits for the rig to come to rest."""
        with self._turn:
            rig, self._opened = self._opened, None
            if rig:
                rig.close()

    def _clear_error(self) -> None:
        """It would seem to be about a new try."""
        if (notice := self._bench.notice.get()) and notice.level == "error":
            self._bench.notice.set(None)

    def _start[Result](
        self, title: str, work: Callable[[Progress], Result], then: Callable[[Result], object]
    ) -> Job:
        self._job = self._bench.jobs.start(title, work, then, False, urgent=True)
        self._job.if_given_up = self.stop
        self.busy.set(True)
        return self._job

    def _follow_job(self) -> None:
        if self._job and not self._bench.jobs.is_running(self._job):
            self._job = None
            self.rig.set(self._opened)
            self.limits.set(self._opened.limits if self._opened else None)
            self._poll()
            self._timer.start()
            self.busy.set(self._job is not None)  # Polling closes a rig that is gone.

    def _poll(self) -> None:
        rig = self.rig.get()
        if rig is None:
            self._timer.stop()
            return
        before, state = self.state.get(), rig.state
        self.state.set(state)
        self.log.set(tuple(rig.log))
        # A job reports its own trouble.
        if self._job is None:
            if state.problem and before and state.problem != before.problem:
                self._bench.notice.set(Notice(state.problem, "error"))
            if state.activity == "gone":
                self.close()
            else:
                self._listening.request(self._listen)

    def _listen(self) -> None:
        # What goes wrong here shows in the rig's state.
        with self._turn, suppress(RigError):
            if self._opened and self._job is None:
                self._opened.wait(0.8 * POLL_MS / 1000)
