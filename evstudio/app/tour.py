"""The guided tour: a strip that says what to do next, and moves on when it is done."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from evstudio.app.demo import prepare_demo
from evstudio.app.tour_steps import COUNT, Step, steps
from evstudio.widgets.classify.workspace import ClassifyWorkspace
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.parts import column, hint, row, text
from evstudio.widgets.label.workspace import LabelWorkspace
from evstudio.widgets.record.workspace import RecordWorkspace

LOOK_MS = 200


class Tour(QFrame):
    """It is about the demo's recording, so it ends when another is opened."""

    def __init__(
        self,
        bench: Bench,
        record: RecordWorkspace,
        label: LabelWorkspace,
        classify: ClassifyWorkspace,
    ) -> None:
        super().__init__()
        self.setObjectName("tour")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._bench, self._workspaces = bench, (record, label, classify)
        self.step: Step | None = None
        self._steps: Iterator[tuple[int, Step]] = iter(())
        self._preparing: Job | None = None
        self._earlier: list[Job] = []
        """Jobs that ran before the step began, such as compiling, do not hold it up."""
        self.title, self.advice = text(role="strong"), hint(role="")
        self._show_me, self._next, self._end = buttons = [
            QPushButton(caption) for caption in ("Do it for me", "Skip", "End the tour")
        ]
        for button, act in zip(buttons, (self._do, self._go_on, self.end), strict=True):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(act)
        self.setLayout(layout := column(row(self.title, None, *buttons), self.advice, spacing=3))
        layout.setContentsMargins(14, 6, 8, 8)
        self._timer = QTimer(self, interval=LOOK_MS)
        self._timer.timeout.connect(self._look)
        bench.opened.connect(self.end)
        self.hide()

    def begin(self) -> None:
        def open_it(demo: Path) -> None:
            self._bench.opener.open(demo, lambda: self._lead(demo))

        jobs = self._bench.jobs
        if not jobs.is_running(self._preparing):
            self._preparing = jobs.start("Simulating the demo", prepare_demo, open_it)

    def end(self) -> None:
        self.step = None
        self._timer.stop()
        self.hide()

    def _lead(self, demo: Path) -> None:
        self._steps = enumerate(steps(demo, self._bench, *self._workspaces), start=1)
        self._timer.start()
        self._go_on()
        self.show()

    def _go_on(self) -> None:
        number, self.step = next(self._steps)
        self._earlier = list(self._bench.jobs.running)
        self.title.setText(f"{number} of {COUNT}: {self.step.title}")
        self.advice.setText(self.step.advice)
        self._show_me.setEnabled(True)
        self._show_me.setVisible(self.step.do is not None)
        self._next.setVisible(number < COUNT)

    def _look(self) -> None:
        self._show_me.setEnabled(all(job in self._earlier for job in self._bench.jobs.running))
        if self.step and self.step.is_done():
            self._go_on()

    def _do(self) -> None:
        if self.step and self.step.do:
            self._show_me.setEnabled(False)
            self.step.do()
