"""What the main window needs to know of a workspace."""

from typing import ClassVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.flat.pointer import Tool
from evstudio.widgets.common.parts import Part, column, framed
from evstudio.widgets.common.value import Value

PANEL_PX = 290


class Workspace(QScrollArea):
    """The panel at the right.

    It may bring a `page` in place of the views, a `strip` above them, or a pointer `tool`.
    """

    NAME: ClassVar[str]
    tool_changed = Signal()

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.active = Value(False, self)
        self.uses_timeline = Value(True, self)
        self.shows_page = Value(True, self)
        self.page: QWidget | None = None
        self.strip: QWidget | None = None
        self.tool: Tool | None = None
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def lay_out(self, *sections: Part, filling: bool = False) -> None:
        """The free room is left below the sections, unless they are `filling` it themselves."""
        rest = () if filling else (None,)
        self.setWidget(framed(column(*sections, *rest, spacing=16), margins=(14, 12)))

    def minimumSizeHint(self) -> QSize:
        """Wide enough for its content beside a scroll bar, as it does not scroll sideways."""
        width = 0
        if (content := self.widget()) and (layout := content.layout()):
            layout.activate()  # While it is hidden, it would go by its buttons' first captions.
            width = content.minimumSizeHint().width()
        bar = self.verticalScrollBar().sizeHint().width()
        return QSize(max(PANEL_PX, width + bar), super().minimumSizeHint().height())

    def shutdown(self) -> None:
        """End whatever outlives a widget, before the window closes."""
