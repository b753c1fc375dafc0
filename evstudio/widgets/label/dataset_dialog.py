"""The dataset table: progress, class balance and splits."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QLineEdit, QProgressBar, QPushButton, QWidget

from evstudio.analysis.datasets.columns import columns, save_table
from evstudio.analysis.datasets.table import DatasetTable, Row, dataset_rows
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import Split
from evstudio.recordings.moving import Moves, check_moves, run_warning
from evstudio.recordings.splitting import Splitting, draw_splits, split_moves
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.parts import Table, column, hint, row, section, shrinkable, text
from evstudio.widgets.common.value import Value
from evstudio.widgets.label.balance_bars import MAX_BARS, BalanceBars
from evstudio.widgets.label.dataset_rows import RIGHT, RowList
from evstudio.widgets.label.take_mover import TakeMover

SIZE = QSize(1300, 680)
REFRESH_MS = 250


def show_dataset(parent: QWidget, bench: Bench, folder: Path) -> None:
    window, folder = parent.window(), folder.absolute()
    dialog = window.findChild(DatasetDialog) or DatasetDialog(window, bench)
    dialog.show_folder(folder)


class DatasetDialog(QDialog):
    """It stays open beside the window, and follows the labels that are saved there."""

    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent)
        self._bench = bench
        self.folder = Path()
        self.table = DatasetTable([])
        self._splitting = Value(Splitting(), self)
        self._job: Job | None = None
        self._counted: list[Row] = []
        self._whole = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._follow_count)

        self.list = RowList(bench.theme)
        self.totals = Table([], rows=MAX_BARS + 1)
        self.totals.setSelectionMode(Table.SelectionMode.NoSelection)
        self.totals.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.totals.header().setStretchLastSection(False)
        self.by_events = BalanceBars(bench.theme, "No range is marked complete yet.")
        self.by_recordings = BalanceBars(
            bench.theme, "No recording has a class, in its labels or from its folder."
        )
        self.status = shrinkable(text(role="muted"))
        self.problem = hint(role="worrying")
        self._simulated = text("Simulated", "badge")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(160)
        self._for_selection = [
            self._button("To train", partial(self._assign, "train")),
            self._button("To test", partial(self._assign, "test")),
            self._button("To no split", partial(self._assign, None)),
        ]
        self._rename_button = self._button("Rename or move…", self._rename)
        self._split_button = self._button("Split by share…", self._split)
        self._save_button = self._button("Save as CSV…", self._save)
        self._cancel_button = self._button("Cancel", self._stop_counting)
        self._again_button = self._button("Refresh", self._count)
        self._lay_out()
        self.list.doubleClicked.connect(self._open)
        self.list.selectionModel().selectionChanged.connect(self._enable)
        self.finished.connect(self._stop_counting)
        bench.document.saved.connect(self._follow_labels)

    def show_folder(self, folder: Path) -> None:
        self._bench.document.save()
        self.folder = folder
        self.setWindowTitle(f"Dataset: {folder.name or folder}")
        self._say("")
        self._show(DatasetTable([]))
        self._count()
        self.show()
        self.raise_()
        self.activateWindow()

    def _lay_out(self) -> None:
        badge = column(None, self._simulated, None)
        state = row(self.status, badge, self._bar, self._cancel_button, self._again_button)
        state.setStretch(0, 1)
        balance = row(
            section("Class balance by events, in complete ranges", self.by_events),
            section("Class balance by recordings", self.by_recordings),
            spacing=28,
        )
        for side in range(2):
            balance.setStretch(side, 1)
        buttons = row(*self._for_selection, self._split_button, self._rename_button, None)
        buttons.addLayout(row(self._save_button, self._button("Close", self.reject)))
        layout = column(state, self.list, self.totals, balance, self.problem, buttons, spacing=10)
        layout.setContentsMargins(18, 14, 18, 14)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)
        self.resize(SIZE.boundedTo(self.screen().availableSize()))

    def _button(self, caption: str, act: Callable[[], object]) -> QPushButton:
        def press() -> None:
            self._say("")
            try:
                act()
            except EXPECTED as error:  # The window's own notice would lie behind this one.
                self._say(explain(error))

        button = QPushButton(caption, autoDefault=False)
        button.clicked.connect(press)
        return button

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _count(self) -> None:
        def count(progress: Progress) -> str:
            try:
                for found in dataset_rows(folder, progress):
                    counted.append(found)
            except EXPECTED as error:
                return explain(error)
            return ""

        def arrive(problem: str) -> None:
            self._whole = not problem
            self._say(problem or self.problem.text())
            self._show(DatasetTable(counted))

        self._stop_counting()
        folder = self.folder
        counted = self._counted = []
        self._whole = False
        self._job = self._bench.jobs.start("Counting the dataset", count, arrive, False)
        self._follow_count()

    def _stop_counting(self) -> None:
        if self._job:
            self._job.cancel()

    def _follow_labels(self) -> None:
        recording = self._bench.recording.get()
        listed = recording and recording.path.is_relative_to(self.folder)
        if listed and self._whole and self.isVisible():
            self._count()

    def _follow_count(self) -> None:
        # While it is counted again, the old table stays until the new one has caught up.
        if len(self._counted) > len(self.table.rows):
            self._show(DatasetTable(self._counted.copy()))
        if self._job and self._bench.jobs.is_running(self._job):
            self._bar.setValue(round(1000 * self._job.fraction))
            self._timer.start(
                REFRESH_MS + len(self._counted) // 10
            )  # A long table is slow to show.
        self._enable()

    def _show(self, table: DatasetTable) -> None:
        self.table = table
        self.list.show_table(table)
        totals, shown, classes = table.totals, columns(table.event_classes), table.event_classes
        titles = ["Split", "Recordings", *(each.title for each in shown)]
        items = self.totals.fill(
            (
                [name, f"{total.recordings:,}", *(each.text(total.counts) for each in shown)]
                for name, total in totals.items()
            ),
            titles,
        )
        for item in (self.totals.headerItem(), *items):
            for number in range(1, len(titles)):
                item.setTextAlignment(number, RIGHT)
        events = {
            name: [total.counts.background, *(total.counts.class_events.get(c, 0) for c in classes)]
            for name, total in totals.items()
        }
        self.by_events.set(["background", *classes], events)
        classes = list(totals["all"].class_recordings)
        recordings = {
            name: [
                total.recordings - sum(total.class_recordings.values()),
                *(total.class_recordings.get(each, 0) for each in classes),
            ]
            for name, total in totals.items()
        }
        self.by_recordings.set(["no class", *classes], recordings if classes else {})
        self._simulated.setVisible(totals["all"].counts.simulated)
        self._enable()

    def _enable(self) -> None:
        counting, selected = self._bench.jobs.is_running(self._job), len(self.list.selected())
        self._bar.setVisible(counting)
        self._cancel_button.setVisible(counting)
        self._again_button.setHidden(counting)
        for button in self._for_selection:
            button.setEnabled(selected > 0)
        self._rename_button.setEnabled(selected == 1)
        for button in (self._split_button, self._save_button):
            button.setEnabled(self._whole and bool(self.table.rows))
        self.status.setText(self._state(counting))

    def _state(self, counting: bool) -> str:
        if not self._whole:
            state = "Counting" if counting else "Counting was stopped, so the table is not whole"
            return f"{state}: {len(self._counted):,} files so far."
        if not self.table.rows:
            return "This folder holds no recordings. Record some into it, or open another."
        troubled = sum(bool(each.problem) for each in self.table.rows)
        problems = f", {troubled:,} with a problem" if troubled else ""
        return f"Files: {len(self.table.rows):,}{problems}. Double-click one to open it."

    def _open(self, index: QModelIndex) -> None:
        self._bench.opener.open(self.list.rows[index.row()].path)
        self.accept()

    def _assign(self, split: Split | None) -> None:
        self._move(split_moves(self.folder, {each.path: split for each in self.list.selected()}))

    def _split(self) -> None:
        selected = [each.path for each in self.list.selected() if each.counts]
        takes = selected if len(selected) > 1 else [e.path for e in self.table.rows if e.counts]
        which = f"The {len(takes):,} selected" if takes is selected else f"All {len(takes):,}"
        advice = hint(f"{which} takes are drawn within each class, and moved to train/ or test/.")
        if dialogs.ask(self, "Split by share", ["Split"], advice, Form(self._splitting)):
            self._bench.document.save()
            self._bench.jobs.start(
                "Drawing the split",
                partial(self._draw, self.folder, takes),
                lambda moves: self._say(moves) if isinstance(moves, str) else self._move(moves),
                needs_recording=False,
            )

    def _draw(self, folder: Path, takes: list[Path], progress: Progress) -> Moves | str:
        try:
            return split_moves(folder, draw_splits(folder, self._splitting.get(), takes, progress))
        except EXPECTED as error:
            return explain(error)

    def _rename(self) -> None:
        def moves() -> Moves:
            if not name.text().strip():
                raise InputError("Give the take a name.")
            target = self.folder / name.text()
            return check_moves({take.path: target / take.path.name if target.is_dir() else target})

        (take,) = self.list.selected()
        name = QLineEdit(take.name)
        name.setAccessibleName("New path")
        name.setSelection(len(take.name) - len(take.path.name), len(take.path.stem))
        advice = hint("Its path from the dataset's folder. Its labels and meta file go with it.")
        if dialogs.ask(self, "Rename or move", ["Move"], name, advice, check=moves):
            self._move(moves())

    def _move(self, moves: Moves) -> None:
        warning = run_warning(moves)
        if moves and (not warning or dialogs.ask(self, "Move takes", ["Move"], hint(warning))):
            self._stop_counting()
            TakeMover(self, self._bench, self.folder, moves, self._moved)

    def _moved(self, problem: str) -> None:
        self._say(problem)
        self._count()

    def _save(self) -> None:
        # In the dataset, it would be listed as a recording.
        start = self.folder.parent / f"{self.folder.name}.csv"
        if out := dialogs.ask_to_save(self, "Save the table", start, {".csv": "Table"}):
            save_table(self.table, out, overwrite=True)
