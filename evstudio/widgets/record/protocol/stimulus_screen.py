"""The stimulus, full-screen on a chosen display."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QScreen,
)
from PySide6.QtWidgets import QWidget

from evstudio.devices.protocols.pictures import dim_level, picture_of
from evstudio.devices.protocols.protocol import Display, Flash, Stimulus
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled

APPEARING_MS = 300
"""Window managers animate, and a display lags behind what was drawn."""
BLINK_MS = 120
MAX_FLASH_HZ = 15
"""Each level then lasts two refreshes of a 60 Hz screen."""
SIZE_STEP = 0.02


def screen_of(display: Display) -> QScreen:
    screens = QGuiApplication.screens()
    if display.screen and display.screen > len(screens):
        raise InputError(
            f"display.screen: there is no screen {display.screen}, only {len(screens)}."
        )
    return screens[(display.screen or 0) - 1]


class FullScreen(QWidget):
    """`escaped` tells that the user closed it, with Esc or otherwise."""

    escaped = Signal()

    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint)
        self.setWindowTitle("Stimulus – evstudio")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)

    def cover(self, display: Display) -> tuple[int, int]:
        """Gives the screen's width and height in its own pixels."""
        screen = screen_of(display)
        if not self.isVisible() or self.screen() is not screen:
            self.hide()  # Wayland is told of the screen only as a window appears.
            self.setScreen(screen)
            self.setGeometry(screen.geometry())
            self.showFullScreen()
        size = screen.size() * screen.devicePixelRatio()
        return size.width(), size.height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.escaped.emit()


class StimulusScreen(FullScreen):
    """`put_up` is for the thread that runs a protocol, and waits for the interface thread."""

    _called = Signal(object, object, int)

    def __init__(self) -> None:
        super().__init__()
        self._image = QImage()
        self._retired = False
        self._dim, self._is_dim = QColor(), False
        self._flasher = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._flasher.timeout.connect(self._step)
        self._called.connect(self._answer, Qt.ConnectionType.QueuedConnection)

    def put_up(self, stimulus: Stimulus | None, display: Display) -> None:
        picture = None
        if stimulus:
            if stimulus.flash and stimulus.flash.rate_hz > MAX_FLASH_HZ:
                raise InputError(
                    f"{stimulus.name}: A screen can flash at up to {MAX_FLASH_HZ} Hz. "
                    "For more, use an LED, by a plug-in or the operator."
                )
            width, height = self._call(partial(self.cover, display))
            picture = picture_of(stimulus, width, height, display.size)
        draw = partial(self._draw, picture, stimulus.flash if stimulus else None)
        with suppress(Cancelled):
            self._call(draw, 0 if picture is None else APPEARING_MS)

    def retire(self) -> None:
        """The interface thread will answer no more."""
        self._retired = True
        self._flasher.stop()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._dim if self._is_dim else Qt.GlobalColor.black)
            if not self._is_dim:
                painter.drawImage(self.rect(), self._image)

    def _step(self) -> None:
        self._is_dim = not self._is_dim
        self.repaint()

    def _draw(self, picture: NDArray[np.uint8] | None, flash: Flash | None) -> None:
        self._flasher.stop()
        self._is_dim = False
        if flash:
            level = dim_level(flash)
            self._dim = QColor(level, level, level)
            self._flasher.start(round(500 / flash.rate_hz))
        if picture is None:
            self._image = QImage()
            self.hide()
            return
        height, width, _ = picture.shape
        kind = QImage.Format.Format_RGB888
        self._image = QImage(picture.tobytes(), width, height, 3 * width, kind).copy()
        self.raise_()
        self.repaint()

    def _call[Result](self, work: Callable[[], Result], delay_ms: int = 0) -> Result:
        answer: Future[Result] = Future()
        self._called.emit(work, answer, delay_ms)
        while not self._retired:
            with suppress(TimeoutError):
                return answer.result(0.1)
        raise Cancelled

    def _answer(self, work: Callable[[], object], answer: Future[Any], delay_ms: int) -> None:
        if not self._retired:
            try:
                QTimer.singleShot(delay_ms, self, partial(answer.set_result, work()))
            except Exception as error:
                answer.set_exception(error)


class FitAid(FullScreen):
    """The outline of where pictures go. It blinks, as an event camera sees only change."""

    resized = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._share, self._lit = 1.0, True
        self._timer = QTimer(self, interval=BLINK_MS)
        self._timer.timeout.connect(self._blink)

    def begin(self, display: Display) -> None:
        self._share = display.size
        self.cover(display)
        self.activateWindow()
        self._timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {"+": SIZE_STEP, "=": SIZE_STEP, "-": -SIZE_STEP}.get(event.text()):
            self._share = round(min(max(self._share + step, SIZE_STEP), 1), 4)
            self.resized.emit(self._share)
        super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = QRectF(self.rect())
        area = QRectF(0, 0, self._share * whole.width(), self._share * whole.height())
        area.moveCenter(whole.center())
        middle, radius = area.center(), min(area.width(), area.height()) / 2
        with QPainter(self) as painter:
            painter.fillRect(whole, Qt.GlobalColor.darkGray)
            painter.setPen(Qt.GlobalColor.white)
            advice = f"Size {self._share:.0%}.  + and − change it.  Esc closes."
            below = whole.adjusted(0, whole.height() / 2, 0, 0)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, advice)
            # The lines are thin, so that the blinking area stays small for the eye.
            painter.setPen(QPen(Qt.GlobalColor.white if self._lit else Qt.GlobalColor.black, 4))
            painter.drawRect(area.adjusted(2, 2, -2, -2))
            painter.drawEllipse(middle, radius - 2, radius - 2)
            for dx, dy in ((radius / 4, 0), (0, radius / 4)):
                x, y = middle.x(), middle.y()
                painter.drawLine(round(x - dx), round(y - dy), round(x + dx), round(y + dy))

    def _blink(self) -> None:
        self._lit = not self._lit
        self.update()
        if not self.isVisible():
            self._timer.stop()
