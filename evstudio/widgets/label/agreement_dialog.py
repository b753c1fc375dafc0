"""How well the open recording's labels agree with another label file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidgetItem, QWidget

from evstudio.analysis.datasets.agreement import Agreement, compare_files
from evstudio.analysis.datasets.findings import HEADINGS, findings, summary
from evstudio.jobs.errors import InputError
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import Facts, Table, column, hint, row, text
from evstudio.widgets.common.wording import duration

_MOMENT = Qt.ItemDataRole.UserRole
_FIRST_NUMBER = 3
_INSET = QPoint(8, 32)


def compare_labels(parent: QWidget, bench: Bench) -> None:
    recording = bench.whole.get()
    if recording is None:
        raise InputError("Open a recording, and let it be indexed, to compare its labels.")
    if problem := bench.document.problem.get():
        raise InputError(problem)
    start, kinds = dialogs.beside_recording(bench), dialogs.name_filter("Labels", [".json"])
    if other := dialogs.ask_to_open(parent, "Compare with another label file", start, kinds):
        bench.jobs.start(
            f"Comparing with {other.name}",
            partial(compare_files, bench.document.labels.get(), other, recording),
            lambda agreement: AgreementDialog(parent, bench, other, agreement).show(),
        )


class AgreementDialog(QDialog):
    """It stays open beside the views, until another recording is opened."""

    def __init__(self, parent: QWidget, bench: Bench, other: Path, agreement: Agreement) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Agreement of labels")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench = bench
        self.facts = Facts()
        self.facts.set({"A": "This recording's labels", "B": other.name, **summary(agreement)})
        found, origin = findings(agreement), bench.playhead.bounds[0]
        self.table = Table([*HEADINGS, "Worst at"], rows=min(max(len(found) + 1, 3), 8))
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(2, self.table.header().ResizeMode.Stretch)
        items = self.table.fill([*cells, duration(max(t - origin, 0))] for cells, t in found)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for item in (self.table.headerItem(), *items):
            for number in range(_FIRST_NUMBER, self.table.columnCount()):
                item.setTextAlignment(number, right)
        for item, (_, t) in zip(items, found, strict=True):
            item.setData(0, _MOMENT, t)
        self.table.itemClicked.connect(self._seek)
        self.table.itemSelectionChanged.connect(self._seek)

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, self)
        buttons.rejected.connect(self.reject)
        advice = "Click a row to go to its worst moment." if found else "Neither has any tracks."
        warnings = (hint(warning, "worrying") for warning in agreement.warnings)
        layout = column(
            self.facts, *warnings, self.table, None, row(text(advice, "muted"), buttons), spacing=14
        )
        layout.setContentsMargins(18, 16, 18, 14)
        self.setLayout(layout)
        self.setMinimumWidth(660)
        self.adjustSize()
        # In the corner, so that the moment that a row leads to can be seen.
        self.move(parent.window().geometry().bottomRight() - self.rect().bottomRight() - _INSET)
        bench.opened.connect(self.close)

    def _seek(self, _: QTreeWidgetItem | None = None) -> None:
        for item in self.table.selectedItems():
            self._bench.playhead.pause()
            self._bench.playhead.seek(item.data(0, _MOMENT))
