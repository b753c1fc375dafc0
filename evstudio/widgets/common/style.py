"""Applying a theme to a window and its dialogs.

The style sheet takes its colours from the palette, and so is the same for every theme.
Replacing it would hold the window up for half a second.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import batched
from string import Template

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from evstudio import resources
from evstudio.widgets.common.theme import Theme

_Role = QPalette.ColorRole
ROLES = {
    "window": _Role.Window,
    "panel": _Role.AlternateBase,
    "field": _Role.Base,
    "border": _Role.Mid,
    "text": _Role.WindowText,
    "muted": _Role.PlaceholderText,
    "faint": _Role.Midlight,
    "ground": _Role.Shadow,
    "accent": _Role.Link,
    "on_accent": _Role.BrightText,
    "selected": _Role.Highlight,
    "warning": _Role.ToolTipBase,
    "danger": _Role.LinkVisited,
}
"""Where the palette carries each colour that the style sheet names."""
HIDDEN_AT_ONCE = 50
PAUSE_MS = 20


def translucent(colour: str | tuple[int, int, int], opacity: float) -> QColor:
    result = QColor(colour) if isinstance(colour, str) else QColor(*colour)
    result.setAlphaF(opacity)
    return result


def apply_theme(window: QWidget, theme: Theme) -> None:
    """With the sheet on the application, nesting a new widget would restyle all that it holds."""
    QApplication.setPalette(_palette(theme))
    if not window.styleSheet():
        window.setStyleSheet(_style_sheet())
        return
    shown: dict[QWidget, list[QWidget]] = {window: [window]}
    hidden: list[QWidget] = []
    for widget in window.findChildren(QWidget):
        (shown.setdefault(widget.window(), []) if widget.isVisible() else hidden).append(widget)
    for dialog in shown.keys() - {window}:
        dialog.setUpdatesEnabled(False)  # Until its own turn.
    _polish([*shown.values(), *batched(hidden, HIDDEN_AT_ONCE, strict=False)])


def _polish(batches: list[Sequence[QWidget]]) -> None:
    """One batch at a time, with a pause for painting and input."""
    for widget in filter(isValid, batches[0]):
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
        if widget.isWindow():
            widget.setUpdatesEnabled(True)
    if batches[1:]:
        QTimer.singleShot(PAUSE_MS, partial(_polish, batches[1:]))


def _palette(theme: Theme) -> QPalette:
    colours = vars(theme) | {
        "faint": _mix(theme.panel, theme.muted, 0.55),
        "ground": QColor(*theme.data.ground),
        "selected": _mix(theme.panel, theme.accent, 0.2),
    }
    palette = QPalette(QColor(theme.field), QColor(theme.window))
    for name, role in ROLES.items():
        palette.setColor(role, colours[name])
    palette.setColor(_Role.HighlightedText, theme.text)
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(role, theme.text)
        palette.setColor(QPalette.ColorGroup.Disabled, role, colours["faint"])
    return palette


def _style_sheet() -> str:
    sheet = Template((resources.FOLDER / "window.qss").read_text(encoding="utf-8"))
    words = {
        name: re.findall("[A-Z][a-z]+", role.name.replace("Tip", "tip"))
        for name, role in ROLES.items()
    }
    colours = {name: f"palette({'-'.join(each).lower()})" for name, each in words.items()}
    return sheet.substitute(colours, icons=(resources.FOLDER / "icons").as_posix())


def _mix(base: str, other: str, part: float) -> str:
    pairs = zip(bytes.fromhex(base[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(low + part * (high - low)) for low, high in pairs).hex()
