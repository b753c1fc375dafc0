"""Stop: a button that is in view in every workspace, and a key that no dialog can hold back."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QPushButton


class StopButton(QPushButton):
    """It shows while its action is enabled."""

    def __init__(self, action: QAction) -> None:
        super().__init__("Stop  Esc")
        self._action = action
        self._keys = _Keys(action, self)
        self.setProperty("role", "stop")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolTip("Stop the rig and any protocol at once. The position is kept.")
        self.pressed.connect(action.trigger)  # Not `clicked`, which waits for the release.
        action.enabledChanged.connect(self.setVisible)
        self.hide()


class _Keys(QObject):
    """Sees Esc ahead of shortcuts, fields, menus and dialogs, and lets it go on to them.

    Keys arrive at a window before its widgets. A filter on the whole application would be called
    for every event of every widget, and hold the interface up.
    """

    def __init__(self, action: QAction, parent: QObject) -> None:
        super().__init__(parent)
        self._action = action
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusObjectChanged.connect(self._watch_windows)
        action.enabledChanged.connect(self._watch_windows)

    def _watch_windows(self) -> None:
        for window in QGuiApplication.topLevelWindows():
            window.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and event.type() != QEvent.Type.KeyRelease:
            self._action.trigger()
        return False
