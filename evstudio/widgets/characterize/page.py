"""The middle of Characterize: the measure's figures, its tables, its takes and its method."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QWidget,
)

from evstudio.analysis.characterization.figures import Figure
from evstudio.analysis.characterization.figures import Table as ResultTable
from evstudio.analysis.characterization.table import MEASURES
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.characterize.takes_table import TakesTable
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.parts import (
    Button,
    Table,
    column,
    empty_state,
    framed,
    hint,
    row,
    text,
    tool,
)
from evstudio.widgets.common.value import follow

TAKES, METHOD = "Takes", "Method"
LISTED_ROWS = 2000


class MeasurePage(QFrame):
    """Only the tab in view is drawn. It stays in view when the result is renewed."""

    def __init__(self, bench: Bench, study: Study) -> None:
        super().__init__()
        self.setObjectName("ground")
        self._bench, self._study = bench, study
        self._wanted = ""
        actions = bench.actions
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.view, self.takes, self.caption = FigureView(), TakesTable(study), hint()
        self.table = Table((), rows=None)
        self._method = QPlainTextEdit(readOnly=True)
        self._title, self._advice = text(role="title"), hint()
        self._simulated = text("Simulated", "badge")
        adding = [Button(actions[name]) for name in ("add_takes", "add_folder", "leave_out")]
        typing = hint("Double-click a condition to type it, for all the selected takes.")
        self._pages = {
            "figure": framed(
                column(self.view, framed(column(self.caption), margins=(14, 4)), spacing=0)
            ),
            "table": framed(column(self.table), margins=(12, 10)),
            TAKES: framed(column(self.takes, typing, row(*adding, None)), margins=(12, 10)),
            METHOD: framed(column(self._method), margins=(12, 10)),
            "nothing": empty_state(
                self._title,
                self._advice,
                Button(actions["record_session"], True),
                Button(actions["add_takes"]),
            ),
        }
        self._stack = QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)
        badge = column(None, self._simulated, None)
        self._all_tabs = QMenu(self)
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setText("All ▾")
        more.setToolTip("All figures and tables, the takes and the method")
        more.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        more.setMenu(self._all_tabs)
        ends = more, badge, tool(actions["save_figure"])
        strip = framed(row(self.tabs, None, *ends), "strip", (8, 4))
        strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(strip, self._stack, spacing=0))
        self.view.pointed.connect(bench.read_out.set)
        self.tabs.tabBarClicked.connect(self._choose)
        study.measure.changed.connect(lambda: self._choose(-1))
        follow(self._show, study.result, study.problem, study.trials, bench.theme)

    @property
    def figure(self) -> Figure | None:
        """The one in view."""
        result, place = self._study.result.get(), self.tabs.currentIndex()
        return result.figures[place] if result and 0 <= place < len(result.figures) else None

    def _choose(self, place: int) -> None:
        self._wanted = self.tabs.tabText(place)
        self._show()

    def _show(self) -> None:
        study, result = self._study, self._study.result.get()
        measure = MEASURES[study.measure.get()]
        parts: list[Figure | ResultTable] = [*result.figures, *result.tables] if result else []
        titles = [part.title.replace("&", "&&") for part in parts] or [measure.title]
        titles += [TAKES, METHOD]
        if titles != [self.tabs.tabText(place) for place in range(self.tabs.count())]:
            while self.tabs.count():
                self.tabs.removeTab(0)
            self._all_tabs.clear()
            for title in titles:
                self._all_tabs.addAction(title, partial(self._choose, self.tabs.addTab(title)))
        place = titles.index(self._wanted) if self._wanted in titles else 0
        self.tabs.setCurrentIndex(place)
        self._simulated.setVisible(bool(result and result.simulated))
        self._bench.enable(self.figure, "save_figure")
        self._stack.setCurrentWidget(
            self._fill(titles[place], parts[place] if parts[place:] else None)
        )

    def _fill(self, title: str, part: Figure | ResultTable | None) -> QWidget:
        study, measure = self._study, MEASURES[self._study.measure.get()]
        if isinstance(part, Figure):
            self.view.show_figure(part, self._bench.theme.get())
            self.caption.setText(part.caption)
            return self._pages["figure"]
        if part:
            self.table.setColumnCount(len(part.headers))
            self.table.setHeaderLabels(list(part.headers))
            self.table.fill([*map(_written, cells)] for cells in part.rows[:LISTED_ROWS])
            return self._pages["table"]
        if title == METHOD:
            self._method.setPlainText(measure.method)
        problem = study.problem.get()
        self._title.setText("These takes cannot be measured yet" if problem else measure.title)
        self._advice.setText(problem or f"It needs {measure.needs[0].lower()}{measure.needs[1:]}")
        return self._pages.get(title, self._pages["nothing"])


def _written(cell: str | float | None) -> str:
    if isinstance(cell, str):
        return cell
    return (
        "–"
        if cell is None or cell != cell
        else f"{cell:,}"
        if isinstance(cell, int)
        else f"{cell:.4g}"
    )
