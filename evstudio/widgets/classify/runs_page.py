"""Every run so far, in a table that compares them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from evstudio.analysis.classification.runs import Run, compared, list_runs
from evstudio.widgets.classify.trainer import Scored, Trainer
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.parts import Button, Table, column, hint, row

ADVICE = "Every training is kept here with its model, those from the command line too."


class RunsPage(QFrame):
    def __init__(self, bench: Bench, trainer: Trainer) -> None:
        super().__init__()
        self.setObjectName("ground")
        self._bench, self._trainer, actions = bench, trainer, bench.actions
        self.runs: list[Run] = []
        self.table = Table((), rows=None)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        buttons = row(Button(actions["use_run"]), Button(actions["delete_run"]), hint(ADVICE))
        buttons.setStretch(2, 1)
        self.setLayout(layout := column(self.table, buttons))
        layout.setContentsMargins(14, 12, 14, 12)
        self._listing = Latest(self)
        self._listing.done.connect(self._show)
        self._listing.failed.connect(bench.warn)
        self.table.itemSelectionChanged.connect(self._enable)
        self.table.activated.connect(actions["use_run"].trigger)
        trainer.trained.connect(self._list)
        bench.jobs.changed.connect(self._enable)
        bench.on_each({"use_run": self._use, "delete_run": self._delete})
        self._enable()

    @property
    def busy(self) -> bool:
        return self._listing.busy

    def shutdown(self) -> None:
        self._listing.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._list()

    def _list(self) -> None:
        self._listing.request(list_runs)

    def _show(self, runs: list[Run]) -> None:
        self.runs = runs
        headers, rows = compared(runs)
        self.table.fill(rows, headers)

    def _selected(self) -> Run | None:
        place = self.table.selected_row()
        return None if place is None else self.runs[place]

    def _enable(self) -> None:
        selected = self.table.selected_row() is not None
        self._bench.enable(selected and not self._trainer.busy, "use_run", "delete_run")

    def _use(self) -> None:
        if run := self._selected():
            self._trainer.load(run.model_path, run.name, Scored(run.evaluation, run.test))

    def _delete(self) -> None:
        warning = hint("Its model goes with it, unless you have saved a copy.")
        if (run := self._selected()) and dialogs.ask(self, "Delete the run", ["Delete"], warning):
            run.delete()
            self._list()
