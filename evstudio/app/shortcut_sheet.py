"""The sheet that lists every key and mouse gesture."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QGridLayout, QScrollArea, QWidget

from evstudio.app.actions import MENUS, key_names
from evstudio.widgets.common.parts import column, framed, row, section, text

MOUSE = {
    "Zoom": "Wheel",
    "Pan": "Drag or middle-drag",
    "Orbit in 3D": "Drag",
    "Scrub the timeline": "Drag",
    "Select a time range": "Shift-drag",
    "Draw inside another label": "Shift-drag",
}
COLUMNS = 3


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        groups = {
            title.replace("&", ""): {
                action.text.removesuffix("…"): key_names(action) for action in menu if action.keys
            }
            for title, menu in MENUS.items()
        } | {"Mouse": MOUSE}
        columns: list[list[str]] = [[] for _ in range(COLUMNS)]
        for title in sorted(groups, key=lambda title: -len(groups[title])):
            min(columns, key=lambda titles: sum(len(groups[t]) + 2 for t in titles)).append(title)
        stacks = [
            column(*(section(title, _grid(groups[title])) for title in titles), None, spacing=18)
            for titles in columns
        ]
        content = framed(row(*stacks, spacing=26), margins=(20, 18))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(content)
        self.setLayout(column(scroller))
        wanted = content.sizeHint() + QSize(scroller.verticalScrollBar().sizeHint().width(), 0)
        self.resize(wanted.boundedTo(self.screen().availableSize() * 0.94))


def _grid(entries: dict[str, str]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(4)
    grid.setColumnMinimumWidth(1, 90)
    grid.setColumnStretch(0, 1)
    for line, (what, keys) in enumerate(entries.items()):
        grid.addWidget(text(what), line, 0)
        grid.addWidget(text(keys, "muted"), line, 1)
    return grid
