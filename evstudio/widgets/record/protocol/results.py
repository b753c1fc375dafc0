"""How the takes of a run turned out, and which to take again."""

from collections.abc import Sequence
from pathlib import Path

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evstudio.devices.protocols.outcome import Outcome, Repeatability, RunState
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask
from evstudio.widgets.common.parts import Table, hint, section
from evstudio.widgets.common.plots import quiet_plot, style_axis
from evstudio.widgets.common.theme import Theme

LISTED = 1000
OPEN, RETAKE = "Open the dataset", "Take the ticked ones again"


def show_results(
    parent: QWidget, bench: Bench, folder: Path, state: RunState, rows: Sequence[Repeatability]
) -> tuple[str, ...]:
    """Gives the takes that the user wants made again."""
    doubtful = [outcome for outcome in state.done if outcome.doubt][:LISTED]
    headings = ("Condition", "Takes", "Events", "Spread", "Likeness", "Timing")
    table = Table(headings, rows=5 if doubtful else 10)  # It all fits a laptop's screen.
    table.setMinimumWidth(700)
    table.fill(map(_cells, rows[:LISTED]))
    about = hint(
        "Spread is the standard deviation of the event count, and timing that of the motion's "
        "length.\nLikeness is 1 if the takes have their events at the same places and times."
    )
    about.setWordWrap(False)
    parts = [
        section(
            "Events in each take, against its condition", _plot(state.done, rows, bench.theme.get())
        ),
        section("Repeatability", table, about),
    ]
    doubts = Table(("Take", "Doubt"), rows=3)
    items = doubts.fill((outcome.path, outcome.doubt or "") for outcome in doubtful)
    for item in items:
        item.setCheckState(0, Qt.CheckState.Checked)
    if doubtful:
        parts.append(section("In doubt", doubts))
    title = f"{len(state.done):,} takes in {folder.name}"
    verb = ask(parent, title, [RETAKE, OPEN] if doubtful else [OPEN], *parts)
    if verb == OPEN:
        open_dataset(bench, folder)
    ticked = (item.text(0) for item in items if item.checkState(0) == Qt.CheckState.Checked)
    return tuple(ticked) if verb == RETAKE else ()


def open_dataset(bench: Bench, folder: Path) -> None:
    bench.actions["go_view"].trigger()
    bench.asked_to_open.emit(folder)


def _cells(row: Repeatability) -> tuple[str, ...]:
    return (
        row.condition,
        f"{row.takes:,}",
        f"{row.events:,.0f}",
        "–" if row.spread is None else f"{row.spread:.2%}",
        "–" if row.likeness is None else f"{row.likeness:.4f}",
        "–" if row.jitter_us is None else f"± {wording.duration(row.jitter_us)}",
    )


def _plot(done: Sequence[Outcome], rows: Sequence[Repeatability], theme: Theme) -> QWidget:
    """In the order of recording, so that a drift shows."""
    plot = pyqtgraph.PlotWidget(
        plotItem=quiet_plot(labels={"left": "From the mean (%)", "bottom": "Take"})
    )
    plot.setBackground(None)
    plot.setFixedHeight(190)
    plot.setMouseEnabled(False, False)
    for side in ("left", "bottom"):
        style_axis(plot.getAxis(side), theme)
    plot.addLine(y=0, pen=theme.border)
    means = {row.condition: row.events for row in rows}
    for doubtful, colour, symbol in ((False, theme.accent, "o"), (True, theme.warning, "x")):
        points = [
            (number, 100 * (take.events / means[take.condition] - 1))
            for number, take in enumerate(done, start=1)
            if bool(take.doubt) == doubtful and means.get(take.condition)
        ]
        if points:
            size = 11 if doubtful else 5
            dots = pyqtgraph.ScatterPlotItem(pos=points, brush=colour, pen=None, size=size)
            dots.setSymbol(symbol)
            plot.addItem(dots)
    return plot  # type: ignore[no-any-return]
