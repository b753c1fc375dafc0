"""The sheet that lists every key and mouse gesture."""

from PySide6.QtCore import QSize, Qt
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
        self._groups = [_Group(*each) for each in groups.items()]
        stacks = [column(spacing=18) for _ in range(COLUMNS)]
        total, above = sum(len(entries) + HEADING_LINES for entries in groups.values()), 0
        for group in self._groups:
            height = len(group.shown) + HEADING_LINES
            stacks[COLUMNS * (above + height // 2) // total].addWidget(group)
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

    def _narrow(self, typed: str) -> None:
        for group in self._groups:
            group.narrow(typed.casefold().split())


class _Group(QWidget):
    """One label holds all the commands and one their keys. A pair for each is slow to open."""

    def __init__(self, title: str, entries: dict[str, str]) -> None:
        super().__init__()
        self.shown = entries
        self._title, self._entries = title, entries
        self._names, self._keys = text(role="muted"), text()
        self._keys.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(section(title, row(self._names, None, self._keys))))
        self.narrow([])

    def narrow(self, words: list[str]) -> None:
        self.shown = {
            name: keys
            for name, keys in self._entries.items()
            if all(word in f"{self._title} {name} {keys}".casefold() for word in words)
        }
        self._names.setText("\n".join(self.shown))
        self._keys.setText("\n".join(self.shown.values()))
        if self.parent():
            self.setVisible(bool(self.shown))
