"""Long work in the background, with progress and a way to cancel it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from evstudio.jobs.progress import Cancelled, Progress
from evstudio.widgets.common.priority import Pulse, give_way


class Job:
    """`fraction` and `step` say how far the work has come.

    `if_given_up` is called when the user cancels it, as opposed to the program.
    """

    def __init__(self, title: str, needs_recording: bool, pause: Callable[[], object]) -> None:
        self.title = title
        self.needs_recording = needs_recording
        self.fraction = 0.0
        self.step = ""
        self._pause = pause
        self.progress = Progress(self._note)
        self.outcome: Future[Any] = Future()
        self.if_given_up: Callable[[], object] = lambda: None

    def cancel(self) -> None:
        self.progress.cancel()

    def give_up(self) -> None:
        if not self.progress.cancelled:
            self.cancel()
            self.if_given_up()

    def _note(self, fraction: float, step: str) -> None:
        self.fraction, self.step = fraction, step
        self._pause()


class Jobs(QObject):
    """The running jobs. An error in one is raised on the interface thread, which reports it."""

    changed = Signal()
    _ended = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._pulse = Pulse(self)
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start[Result](
        self,
        title: str,
        work: Callable[[Progress], Result],
        then: Callable[[Result], object],
        needs_recording: bool = True,
        urgent: bool = False,
    ) -> Job:
        """Run `work` in a thread, and give its result to `then` unless it was cancelled.

        A job that `needs_recording` is cancelled when another recording is opened. One that is
        `urgent`, as a device's is, does not give way to the interface.
        """
        job = Job(title, needs_recording, (lambda: None) if urgent else self._pulse.sit_out)

        def run() -> None:
            try:
                if not urgent:
                    give_way()
                    self._pulse.sit_out()
                result = work(job.progress)
            except Cancelled:  # Its traceback would hold all that the work had read.
                job.cancel()
                job.outcome.set_result(None)
            except BaseException as error:
                job.outcome.set_exception(error)
            else:
                job.outcome.set_result(result)

        job.outcome.add_done_callback(lambda _: self._ended.emit(job, then))
        self.running.append(job)
        self._pulse.begin()
        threading.Thread(target=run, name=title).start()
        self.changed.emit()
        return job

    def is_running(self, job: Job | None) -> bool:
        return job in self.running

    def cancel_for_recording(self) -> None:
        for job in self.running:
            if job.needs_recording:
                job.cancel()

    def shutdown(self) -> None:
        """Cancel all jobs, and wait until they have cleaned up."""
        for job in self.running:
            job.cancel()
        for job in self.running:
            job.outcome.exception()

    def _finish(self, job: Job, then: Callable[[Any], object]) -> None:
        self.running.remove(job)
        if not self.running:
            self._pulse.stop()
        self.changed.emit()  # `then` may open a dialog, or start the next job.
        # A job outlives its work, and must not keep a whole recording alive through these.
        job.if_given_up = lambda: None
        outcome, job.outcome = job.outcome, Future()
        try:
            result = outcome.result()
            if not job.progress.cancelled:
                then(result)
        finally:
            self.changed.emit()
