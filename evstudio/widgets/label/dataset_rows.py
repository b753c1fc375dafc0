"""The dataset's rows, as a list that can be sorted."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QColor, QPaintEvent
from PySide6.QtWidgets import QTreeView

from evstudio.analysis.datasets.columns import NAMES, Column, columns
from evstudio.analysis.datasets.table import DatasetTable, Row
from evstudio.recordings.names import natural_key
from evstudio.widgets.common.theme import Theme
from evstudio.widgets.common.value import Value

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
MAX_COLUMN_PX = 300
SAMPLE = 60
"""So many rows decide the columns' widths."""

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROLES = {_Role.DisplayRole, _Role.TextAlignmentRole, _Role.ForegroundRole, _Role.ToolTipRole}
_ROOT = QModelIndex()


class RowList(QTreeView):
    """The selection and the order last through a new table."""

    def __init__(self, theme: Value[Theme]) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True)
        self.setProperty("role", "boxed")
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._table = DatasetTable([])
        self._model = _Rows(theme, self)
        self.setModel(self._model)
        header = self.header()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        # With ours, it would ask of every row whether it is selected, each time that it is drawn.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.sortIndicatorChanged.connect(lambda: self.show_table(self._table))

    @property
    def rows(self) -> Sequence[Row]:
        return self._model.rows

    def selected(self) -> list[Row]:
        ranges: Any = self.selectionModel().selection()
        numbers = {n for part in ranges for n in range(part.top(), part.bottom() + 1)}
        return [self.rows[number] for number in sorted(numbers)]

    def show_table(self, table: DatasetTable) -> None:
        chosen, scrolled = {row.path for row in self.selected()}, self.verticalScrollBar().value()
        header, model = self.header(), self._model
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        model.fill(table, header.sortIndicatorSection(), descending)
        selection, last = QItemSelection(), model.columnCount() - 1
        for is_chosen, run in groupby(range(len(self.rows)), lambda n: self.rows[n].path in chosen):
            numbers = list(run)
            if is_chosen:
                selection.select(model.index(numbers[0], 0), model.index(numbers[-1], last))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        for number, row in enumerate(self.rows):
            if not row.counts:
                self.setFirstColumnSpanned(number, _ROOT, True)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        if table is not self._table:
            self._fit_columns()
        self._table = table

    def paintEvent(self, event: QPaintEvent) -> None:
        # This takes Python's lock once. Otherwise each cell waits for it, behind the counting.
        super().paintEvent(event)

    def _fit_columns(self) -> None:
        sample = self.rows[:: len(self.rows) // SAMPLE + 1]
        for number, title in enumerate(self._model.titles[:-1]):
            texts = {title, *(self._model.text(row, number) for row in sample)}
            fitting = max(map(self.fontMetrics().horizontalAdvance, texts)) + 20
            self.setColumnWidth(number, min(fitting, MAX_COLUMN_PX))


class _Rows(QAbstractTableModel):
    """It sorts by itself: Qt's proxy would call into Python for every comparison."""

    def __init__(self, theme: Value[Theme], parent: QTreeView) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self._columns: list[Column] = []
        self.titles = [*NAMES, "Problem"]
        self._theme = theme

    def fill(self, table: DatasetTable, by: int, descending: bool) -> None:
        def order(row: Row) -> str | float:
            if column := self._column(by):
                value = column.value(row.counts) if row.counts else None
                return -1 if value is None else value
            return natural_key(self.text(row, by).casefold())

        self.beginResetModel()
        self._columns = columns(table.event_classes)
        self.titles = [*NAMES, *(column.title for column in self._columns), "Problem"]
        self.rows = sorted(table.rows, key=order, reverse=descending)
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == _Role.TextAlignmentRole and self._column(section):
            return RIGHT
        return self.titles[section] if role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> Any:
        if role not in _ROLES:
            return None
        row = self.rows[index.row()]
        if role == _Role.DisplayRole:
            return self.text(row, index.column())
        if role == _Role.TextAlignmentRole and self._column(index.column()):
            return RIGHT
        if role == _Role.ForegroundRole and row.problem:
            return QColor(self._theme.get().warning)
        if role == _Role.ToolTipRole:
            return f"<p>{escape(row.name)}</p>{escape(row.problem)}"
        return None

    def _column(self, number: int) -> Column | None:
        number -= len(NAMES)
        return self._columns[number] if 0 <= number < len(self._columns) else None

    def text(self, row: Row, number: int) -> str:
        if column := self._column(number):
            return column.text(row.counts)
        name = row.name if row.counts else f"{row.name}  –  {row.problem}"
        texts = name, row.split, row.class_name, row.problem
        return texts[min(number, len(NAMES))] or ""
