"""The small building blocks of panels and bars."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from evstudio.analysis.palette import Rgb

LABEL_PX = 92

Part = QWidget | QLayout | None
"""None stands for stretchable space."""


def row(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing)


def _box(direction: QBoxLayout.Direction, parts: Iterable[Part], spacing: int) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if isinstance(part, QWidget):
            box.addWidget(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addStretch(1)
    return box


def framed(layout: QLayout, name: str = "", margins: tuple[int, int] = (0, 0)) -> QFrame:
    """A widget around a layout. Its name picks its style; margins are across and down."""
    frame = QFrame()
    frame.setObjectName(name)
    layout.setContentsMargins(*margins, *margins)
    frame.setLayout(layout)
    return frame


def text(content: str = "", role: str = "") -> QLabel:
    """A label that never reads its content as markup."""
    label = QLabel(content)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    return label


def hint(content: str = "", role: str = "muted") -> QLabel:
    label = text(content, role)
    label.setWordWrap(True)
    return label


def shrinkable(label: QLabel) -> QLabel:
    """A label that takes the free room, and is cut off rather than widening the window."""
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    label.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    return label


def section(title: str, *parts: Part) -> QFrame:
    frame = framed(column(text(title.upper(), "heading"), *parts))
    frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
    return frame


class Tabs(QFrame):
    """A row of switches, over the one page that is chosen."""

    def __init__(self, pages: Mapping[str, QLayout]) -> None:
        super().__init__()
        self._switches = {name: QToolButton(self) for name in pages}
        frames = [framed(page) for page in pages.values()]
        for (name, switch), frame in zip(self._switches.items(), frames, strict=True):
            switch.setCheckable(True)
            switch.setAutoExclusive(True)
            switch.setChecked(frame is frames[0])
            switch.setText(name)
            switch.setProperty("role", "tab")
            switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            switch.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            switch.toggled.connect(frame.setVisible)
            switch.clicked.connect(partial(self._take_focus, switch))
        for frame in frames[1:]:
            frame.hide()
        self.setLayout(column(row(*self._switches.values(), spacing=2), *frames, spacing=12))

    def turn_to(self, name: str) -> None:
        self._switches[name].setChecked(True)

    def _take_focus(self, chosen: QToolButton) -> None:
        """A focus ring left on another switch would look like a second choice."""
        if any(switch.hasFocus() for switch in self._switches.values()):
            chosen.setFocus()


def tool(action: QAction, role: str = "") -> QToolButton:
    """A flat button: the action's icon, or its short name if it has none."""
    button = QToolButton()
    button.setDefaultAction(action)
    button.setProperty("role", role)
    button.setIconSize(QSize(18, 18))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


class Button(QPushButton):
    """A labelled button that follows an action."""

    def __init__(self, action: QAction, primary: bool = False) -> None:
        super().__init__()
        self.action = action
        self.setProperty("role", "primary" if primary else "")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setText(self.action.iconText())
        self.setToolTip(self.action.toolTip())
        self.setEnabled(self.action.isEnabled())


def buttons(*actions: QAction, primary: QAction | None = None) -> QBoxLayout:
    """A row of equally wide buttons, so that such rows line up under each other."""
    line = row()
    for action in actions:
        button = tool(action, "wide") if action.isCheckable() else Button(action, action is primary)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        line.addWidget(button, 1)
    return line


def form_label(name: str, width: int = LABEL_PX) -> QLabel:
    label = text(name, "muted")
    label.setMinimumWidth(width)
    label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
    return label


def form_layout(rows: Mapping[str, QWidget | QLayout], label_width: int = LABEL_PX) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(12)
    layout.setVerticalSpacing(5)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, part in rows.items():
        layout.addRow(form_label(name, label_width), part)
    return layout


class Facts(QWidget):
    """Names and values, in two columns."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, QLabel] = {}
        self._layout = column()
        self._rows = QWidget()
        self.setLayout(self._layout)

    def set(self, facts: Mapping[str, str]) -> None:
        if list(facts) != list(self.values):
            self.values = {name: shrinkable(text()) for name in facts}
            for label in self.values.values():
                label.setWordWrap(True)
            self._rows.hide()
            self._rows.deleteLater()
            self._rows = framed(form_layout(self.values))
            self._layout.addWidget(self._rows)
        for name, value in facts.items():
            self.values[name].setText(value)


class Table(QTreeWidget):
    """A flat list with columns, so many rows high. With None it takes the room there is."""

    def __init__(self, headers: Sequence[str], rows: int | None) -> None:
        super().__init__()
        self.setProperty("role", "boxed")
        self.setHeaderLabels(list(headers))
        self.setRootIsDecorated(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformRowHeights(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        if rows is not None:
            self.setFixedHeight(self._height_of(rows))

    def stretch_from(self, rows: int) -> None:
        """Take the room there is, and make a panel scroll only for so many rows."""
        self.setMinimumHeight(self._height_of(rows))
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        policy.setVerticalStretch(1)
        self.setSizePolicy(policy)

    def _height_of(self, rows: int) -> int:
        return (rows + 1) * (self.fontMetrics().height() + 6) + 6

    def fill(
        self, rows: Iterable[Sequence[str]], headers: Sequence[str] | None = None
    ) -> list[QTreeWidgetItem]:
        items = [QTreeWidgetItem(list(cells)) for cells in rows]
        scrolled = self.verticalScrollBar().value()
        self.clear()
        if headers is not None:  # Now, as each would have all the rows measured.
            self.setColumnCount(len(headers))
            self.setHeaderLabels(list(headers))
        self.addTopLevelItems(items)
        self.verticalScrollBar().setValue(scrolled)
        return items

    def selected_row(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return rows[0].row() if rows else None


def swatch(colour: Rgb) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*colour))
        painter.drawEllipse(6, 6, 20, 20)
    return QIcon(pixmap)


def empty_state(title: QLabel, advice: QLabel, *buttons: QWidget) -> QFrame:
    """A page that says what to do next."""
    for label in (title, advice):
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    layout = column(None, title, advice, row(None, *buttons, None, spacing=10), None, spacing=14)
    return framed(layout, "ground", (40, 20))
