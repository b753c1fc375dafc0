"""The strip in which messages, warnings and errors appear."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import row, text, tool
from evstudio.widgets.common.value import follow


class NoticeBar(QFrame):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._notice = bench.notice
        self.message = text()
        self.message.setWordWrap(True)
        self.message.setMinimumWidth(100)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = QPushButton()
        self.button.clicked.connect(self._act)
        layout = row(self.message, self.button, tool(bench.actions["dismiss"]))
        layout.setContentsMargins(14, 5, 8, 5)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        bench.on("dismiss", lambda: self._notice.set(None))
        follow(self._show, bench.notice)

    def _show(self) -> None:
        notice = self._notice.get()
        if notice:
            self.message.setText(notice.text)
            self.button.setText(notice.button[0] if notice.button else "")
            self.button.setHidden(notice.button is None)
            self.setProperty("level", notice.level)
            self.style().polish(self)
        self.setHidden(notice is None)

    def _act(self) -> None:
        notice = self._notice.get()
        self._notice.set(None)
        if notice and notice.button:
            notice.button[1]()
