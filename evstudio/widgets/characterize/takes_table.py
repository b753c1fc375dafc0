"""A measure's takes, with their conditions to read and to type."""

import re

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidgetItem

from evstudio.analysis.characterization.repeats import varying
from evstudio.analysis.characterization.table import MEASURES
from evstudio.analysis.characterization.trials import Condition, Trial
from evstudio.analysis.characterization.typed_conditions import condition_value
from evstudio.jobs.errors import InputError
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.common.notation import read_number
from evstudio.widgets.common.parts import Table
from evstudio.widgets.common.value import follow


class TakesTable(Table):
    """What is typed goes to every selected row. An emptied cell goes back to the take's own."""

    def __init__(self, study: Study) -> None:
        super().__init__((), rows=None)
        self._study = study
        self._names: list[str] = []
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.header().setDefaultSectionSize(120)
        self.itemDoubleClicked.connect(self._edit)
        self.itemChanged.connect(self._store)
        follow(self._list, study.trials, study.measure)

    def selected(self) -> list[Trial]:
        trials = self._study.trials.get()
        return [trials[index.row()] for index in self.selectionModel().selectedRows()]

    def _list(self) -> None:
        trials, measure = self._study.trials.get(), MEASURES[self._study.measure.get()]
        self._names = list(dict.fromkeys((*measure.conditions, *varying(trials), "seconds")))
        selected = [index.row() for index in self.selectionModel().selectedRows()]
        with QSignalBlocker(self):
            items = self.fill(
                (
                    (_name(trial), *(_written(trial.conditions.get(name)) for name in self._names))
                    for trial in trials
                ),
                ["Take", *self._names],
            )
            for place, item in enumerate(items):
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setToolTip(0, str(trials[place].path))
                item.setSelected(place in selected)
        self.resizeColumnToContents(0)

    def _edit(self, item: QTreeWidgetItem, column: int) -> None:
        if column:
            self.editItem(item, column)

    def _store(self, item: QTreeWidgetItem, column: int) -> None:
        trial = self._study.trials.get()[self.indexOfTopLevelItem(item)]
        name = self._names[column - 1]
        try:
            conditions = {name: _read(name, item.text(column).strip())}
        except InputError:
            with QSignalBlocker(self):
                item.setText(column, _written(trial.conditions.get(name)))
            raise
        self._study.set_conditions([trial, *self.selected()], conditions)


def _name(trial: Trial) -> str:
    return trial.path.name + " (selected time)" * (trial.start is not None)


def _written(value: Condition | None) -> str:
    return value if isinstance(value, str) else "" if value is None else f"{value:.10g}"


def _read(name: str, typed: str) -> Condition | None:
    if re.fullmatch(r"[-+−]?\d*,\d+", typed):
        return read_number(typed)
    return condition_value(name, typed) if typed else None
