"""Icons from the Material Design font."""

from functools import cache

import qtawesome
from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap


@cache
def icon(name: str, when_on: str = "", **colours: object) -> QIcon:
    """`colours` are qtawesome's options."""
    return QIcon(_Kept(qtawesome.icon(f"mdi6.{name}", on=f"mdi6.{when_on or name}", **colours)))


class _Kept(QIconEngine):
    """qtawesome traces its glyph anew at each painting."""

    def __init__(self, traced: QIcon) -> None:
        super().__init__()
        self._pixmap = cache(traced.pixmap)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self._pixmap(QSize(size), 1.0, mode, state)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))
