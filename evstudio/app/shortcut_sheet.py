"""The sheet that lists every key and mouse gesture."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QLineEdit, QScrollArea, QWidget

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
HEADING_LINES = 2


class ShortcutSheet(QDialog):
    """The groups run down the columns in the order of the menus."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        groups = {"Mouse": MOUSE} | {
            title.replace("&", ""): {
                action.text.removesuffix("…"): key_names(action) for action in menu if action.keys
            }
            for title, menu in MENUS.items()
        }
        groups = {title: entries for title, entries in groups.items() if entries}
        self._lines: dict[QWidget, dict[QWidget, str]] = {}
        stacks = [column(spacing=18) for _ in range(COLUMNS)]
        total, above = sum(len(entries) + HEADING_LINES for entries in groups.values()), 0
        for title, entries in groups.items():
            height = len(entries) + HEADING_LINES
            stacks[COLUMNS * (above + height // 2) // total].addWidget(self._group(title, entries))
            above += height
        content = framed(row(*(column(stack, None) for stack in stacks), spacing=30))
        content.setContentsMargins(20, 0, 20, 16)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(content)
        self.search = QLineEdit(placeholderText="Type to find a command or a key")
        self.search.textChanged.connect(self._narrow)
        top = framed(row(self.search), margins=(20, 14))
        self.setLayout(column(top, scroller, spacing=0))
        around = QSize(scroller.verticalScrollBar().sizeHint().width(), top.sizeHint().height())
        self.resize((content.sizeHint() + around).boundedTo(self.screen().availableSize() * 0.94))

    def _group(self, title: str, entries: dict[str, str]) -> QWidget:
        lines: dict[QWidget, str] = {
            framed(row(text(what, "muted"), None, text(keys))): f"{title} {what} {keys}".casefold()
            for what, keys in entries.items()
        }
        group = section(title, column(*lines, spacing=4))
        self._lines[group] = lines
        return group

    def _narrow(self, typed: str) -> None:
        words = typed.casefold().split()
        for group, lines in self._lines.items():
            for line, wording in lines.items():
                line.setVisible(all(word in wording for word in words))
            group.setHidden(all(line.isHidden() for line in lines))
