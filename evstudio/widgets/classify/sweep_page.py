"""A sweep's figure and table, which fill in as it runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QStackedLayout

from evstudio.analysis.classification.evaluation import in_words
from evstudio.analysis.classification.holdout import Holdout
from evstudio.analysis.classification.splits import read_training
from evstudio.analysis.classification.sweeps.running import SweepResult, sweep
from evstudio.analysis.classification.table import METHODS
from evstudio.jobs.progress import Progress
from evstudio.widgets.classify.sweep_dialog import Order, ask_for_sweep
from evstudio.widgets.classify.train_panel import TrainPanel
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.parts import (
    Button,
    Table,
    column,
    empty_state,
    framed,
    hint,
    row,
    text,
)
from evstudio.widgets.common.value import follow

REFRESH_MS = 500
ADVICE = "A sweep trains a recipe with each combination of some values, and plots the scores."


class SweepPage(QFrame):
    began = Signal()

    def __init__(self, bench: Bench, trainer: Trainer, panel: TrainPanel) -> None:
        super().__init__()
        self._bench, self._trainer, self._panel = bench, trainer, panel
        self.result: SweepResult | None = None
        self._shown: object = None
        self._job: Job | None = None
        self.view, self.table, self._state = FigureView(), Table((), rows=None), hint()
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._title = text(role="title")
        self._launch: Callable[[], None] = lambda: None
        self._resume = QPushButton("Resume")
        self._resume.clicked.connect(lambda: self._launch())
        below = row(Button(bench.actions["adopt_best"]), self._resume, self._state)
        below.setStretch(2, 1)
        filled = column(self.view, self.table, below)
        filled.setStretch(0, 3)
        filled.setStretch(1, 2)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(
            empty_state(self._title, hint(ADVICE), Button(bench.actions["sweep"]))
        )
        self._stack.addWidget(framed(filled, "ground", (14, 10)))
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._show)
        self.view.pointed.connect(bench.read_out.set)
        bench.on_each({"sweep": self._start, "adopt_best": self._adopt_best})
        bench.jobs.changed.connect(self._show)
        follow(self._show, bench.theme, bench.whole, trainer.folder)

    def shutdown(self) -> None:
        self._timer.stop()

    def _start(self) -> None:
        bench, trainer = self._bench, self._trainer
        model, data, holdout = bench.model.get(), trainer.saved_data(), trainer.holdout.get()
        recipe = trainer.recipe.get() or (model.recipe if model else None)
        if data and (order := ask_for_sweep(self, recipe, data.parent)):
            self._launch = partial(self._run, order, data, holdout)
            self.result = None
            self._launch()

    def _run(self, order: Order, data: Path, holdout: Holdout) -> None:
        bench, out = self._bench, order.out

        def keep(result: SweepResult) -> None:
            self.result = result

        def work(progress: Progress) -> SweepResult:
            task = METHODS[order.plan.recipe.METHOD].task
            examples = read_training(data, task, holdout, progress.part(0, 0.02)).train
            return sweep(examples, order.plan, out, order.scheduler, progress.part(0.02, 1), keep)

        def arrive(result: SweepResult) -> None:
            keep(result)
            if failed := result.problems:
                bench.warn(
                    f"{len(failed)} of {result.total} failed. {failed[0]} The rest are in {out}."
                )
            else:
                bench.tell(f"The table, the plot and the best recipe are in {out}.")

        bench.notice.set(None)
        self._job = bench.jobs.start("Sweeping", work, arrive, needs_recording=False)
        self._timer.start()
        self._show()
        self.began.emit()

    def _adopt_best(self) -> None:
        if result := self.result:
            self._panel.take(result.best, result.best_in_words)

    def _show(self) -> None:
        bench, result = self._bench, self.result
        running = bench.jobs.is_running(self._job)
        bench.enable((self._trainer.folder.get() or bench.whole.get()) and not running, "sweep")
        bench.enable(result, "adopt_best")
        self._resume.setVisible(bool(result and result.done < result.total and not running))
        self._title.setText("Waiting for the first score" if running else "No sweep yet")
        self._stack.setCurrentIndex(result is not None)
        if not running:
            self._timer.stop()
        if result and self._shown != (result, bench.theme.get()):
            self._shown = result, bench.theme.get()
            self.view.show_figure(result.figure, bench.theme.get())
            plan = result.plan
            headers = [
                plan.recipe.heading(name) if name in plan.vary else in_words(name)
                for name in result.table.headers
            ]
            self.table.fill(result.table.texts, headers)
            self._state.setText(
                f"{result.done} of {result.total} done. Best: {result.best_in_words}. "
                f"Scored on {result.how}." + " The data is simulated." * result.simulated
            )
