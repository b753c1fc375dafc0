"""The running jobs, in the status bar."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QToolButton, QWidget

from evstudio.widgets.common.jobs import Job, Jobs
from evstudio.widgets.common.parts import row, text


class JobsBar(QWidget):
    """A job appears at the next tick, so that quick ones do not flash by."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._shown: dict[Job, _JobView] = {}
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 8, 0)
        self._layout.setSpacing(18)
        self.setMinimumHeight(22)
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._update)
        jobs.changed.connect(self._timer.start)
        jobs.changed.connect(self._drop_ended)

    def _drop_ended(self) -> None:
        for job in [job for job in self._shown if job not in self._jobs.running]:
            self._shown.pop(job).deleteLater()

    def _update(self) -> None:
        for job in self._jobs.running:
            if job not in self._shown:
                self._shown[job] = _JobView(job)
                self._layout.addWidget(self._shown[job])
            self._shown[job].refresh()
        if not self._jobs.running:
            self._timer.stop()


class _JobView(QWidget):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._title = text()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(110)
        cancel = QToolButton()
        cancel.setText("Cancel")
        cancel.setStyleSheet("padding: 0 4px")
        cancel.clicked.connect(job.give_up)
        self.setLayout(row(None, self._title, self._bar, cancel, spacing=8))

    def refresh(self) -> None:
        job = self._job
        step = "cancelling" if job.progress.cancelled else job.step
        self._title.setText(f"{job.title}: {step}" if step else job.title)
        self._bar.setValue(round(1000 * job.fraction))
