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
from evstudio.widgets.common.value import Value, follow

TAKES, METHOD = "Takes", "Method"
LISTED_ROWS = 2000


class MeasurePage(QFrame):
    """Only the tab in view is drawn. It stays in view when the result is renewed.

    `step` is that of a session being recorded. The window puts the `strip` of tabs above the page.
    """

    def __init__(self, bench: Bench, study: Study, step: Value[str]) -> None:
        super().__init__()
        self.setObjectName("ground")
        self._bench, self._study, self._step = bench, study, step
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
        self._offers = Button(actions["record_session"], True), Button(actions["add_takes"])
        self._pages = {
            "figure": framed(
                column(self.view, framed(column(self.caption), margins=(14, 4)), spacing=0)
            ),
            "table": framed(column(self.table), margins=(12, 10)),
            TAKES: framed(column(self.takes, typing, row(*adding, None)), margins=(12, 10)),
            METHOD: framed(column(self._method), margins=(12, 10)),
            "nothing": empty_state(self._title, self._advice, *self._offers),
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
        self.strip = framed(row(self.tabs, None, *ends), "strip", (8, 4))
        self.strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(self._stack))
        self.view.pointed.connect(bench.read_out.set)
        self.tabs.tabBarClicked.connect(self._choose)
        study.measure.changed.connect(lambda: self._choose(-1))
        follow(self._show, study.result, study.problem, study.trials, bench.theme)
        follow(self._advise, study.measure, study.problem, step)
        for signal in (study.edited, bench.jobs.changed):
            signal.connect(self._advise)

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
        if isinstance(part, Figure):
            self.view.show_figure(part, self._bench.theme.get())
            self.caption.setText(part.caption)
            return self._pages["figure"]
        if part:
            self.table.fill(
                ([*map(_written, cells)] for cells in part.rows[:LISTED_ROWS]), part.headers
            )
            return self._pages["table"]
        if title == METHOD:
            self._method.setPlainText(MEASURES[self._study.measure.get()].method)
        return self._pages.get(title, self._pages["nothing"])

    def _advise(self) -> None:
        """What stands in place of a result."""
        study, measure = self._study, MEASURES[self._study.measure.get()]
        title, advice = measure.title, f"It needs {measure.needs[0].lower()}{measure.needs[1:]}"
        has_takes = not study.on_open_recording
        recording = has_takes and bool(self._step.get())
        measuring = bool(study.measuring and (has_takes or self._bench.whole.get()))
        if recording:
            advice = "Its figures appear as the takes arrive."
        elif measuring:
            advice = "Measuring…"
        elif study.problem.get():
            title, advice = "These takes cannot be measured yet", study.problem.get()
        self._title.setText(title)
        self._advice.setText(advice)
        for button in self._offers:
            button.setHidden(measuring or bool(self._step.get()))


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
