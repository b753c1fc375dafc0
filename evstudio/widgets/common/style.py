"""Applying a theme to the whole application."""

from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from evstudio import resources
from evstudio.widgets.common.theme import Theme


def translucent(colour: str | tuple[int, int, int], opacity: float) -> QColor:
    result = QColor(colour) if isinstance(colour, str) else QColor(*colour)
    result.setAlphaF(opacity)
    return result


def apply_theme(application: QApplication, theme: Theme) -> None:
    faint = _mix(theme.panel, theme.muted, 0.55)
    palette = QPalette(QColor(theme.field), QColor(theme.window))
    role = QPalette.ColorRole
    for text in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(text, theme.text)
        palette.setColor(QPalette.ColorGroup.Disabled, text, faint)
    palette.setColor(role.Base, theme.field)
    palette.setColor(role.PlaceholderText, theme.muted)
    palette.setColor(role.Highlight, _mix(theme.panel, theme.accent, 0.2))
    palette.setColor(role.HighlightedText, theme.text)
    palette.setColor(role.Link, theme.accent)
    application.setPalette(palette)

    sheet = Template((resources.FOLDER / "window.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(
        sheet.substitute(
            vars(theme),
            faint=faint,
            ground=QColor(*theme.data.ground).name(),
            hover=_mix(theme.panel, theme.text, 0.1),
            selected=palette.highlight().color().name(),
            warning_wash=_mix(theme.panel, theme.warning, 0.14),
            danger_wash=_mix(theme.panel, theme.danger, 0.14),
            icons=(resources.FOLDER / "icons").as_posix(),
        )
    )


def _mix(base: str, other: str, part: float) -> str:
    pairs = zip(bytes.fromhex(base[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(low + part * (high - low)) for low, high in pairs).hex()
