"""Someone who does anything that the window allows, but types no path, port or address."""

import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsView,
    QWidget,
)

from benchmarks.sitting import confirm, keep_to_simulations, within_reach
from evstudio.widgets.common.timeline.strip import Strip
from tests.user import LEFT, PLAIN, SHIFT, type_path

LEFT_ALONE = ("quit", "doctor")
"""Closing comes at the end, and the doctor looks at the real devices."""
PAUSES_MS = (0, 5, 5, 20, 20, 100)


class RandomUser:
    """Acts follow each other on a timer, so that they go on inside a dialog's own event loop."""

    def __init__(self, user, chance: random.Random, home: Path, acts: int) -> None:
        self.user, self.window, self.bench = user, user.window, user.bench
        self.chance, self.home, self.acts_left = chance, home, acts
        self.diary: deque[str] = deque(maxlen=25)
        self.finished = False
        self._planned: list[partial] = []
        self._depth = 0
        QTimer.singleShot(0, self._step)

    @contextmanager
    def cancelling_dialogs(self) -> Iterator[None]:
        """A job that ends after the last act may still open one."""
        timer = QTimer(interval=50)
        timer.timeout.connect(lambda: (top := QApplication.activeModalWidget()) and top.close())
        timer.start()
        yield
        timer.stop()

    def _step(self) -> None:
        dialog = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if self.acts_left <= 0 and not (dialog or self._depth):
            self.finished = True
            return
        QTimer.singleShot(self.chance.choice(PAUSES_MS), self._step)
        self.acts_left -= 1
        keep_to_simulations(self.user)
        self._depth += 1
        try:
            if dialog:
                self._answer(dialog)
            elif self._depth == 1:
                (self._planned.pop(0) if self._planned else self._any_act())()
        finally:
            self._depth -= 1

    def _any_act(self):
        jobs = self.bench.jobs.running
        tracking = any(job.title.startswith("Tracking") for job in jobs)
        windows = [each for each in within_reach(self.window, QDialog) if each.isWindow()]
        weights = {
            self._any_action: 30,
            partial(self._use_a_control, self.chance.choice([self.window, *windows])): 20,
            partial(self._drag, self.window): 12,
            self._switch_file: 6 if jobs else 2,
            partial(self._trigger, "undo"): 40 if tracking else 2,
            self._plan_tracking: 4,
            self._plan_take: 2,
        }
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def _trigger(self, name: str) -> None:
        self.diary.append(name)
        self.bench.actions[name].trigger()  # A disabled one does nothing.

    def _any_action(self) -> None:
        enabled = [name for name, action in self.bench.actions.items() if action.isEnabled()]
        self._trigger(self.chance.choice([name for name in enabled if name not in LEFT_ALONE]))

    def _plan_tracking(self) -> None:
        self._planned = [partial(self._trigger, name) for name in ("go_label", "new_label")]
        self._planned.append(partial(self._trigger, "follow"))

    def _plan_take(self) -> None:
        names = ["take"] if self.window.record.session.capture else ["go_record", "connect"]
        self._planned = [partial(self._trigger, name) for name in names]

    def _switch_file(self) -> None:
        path = self._any_file("*.aedat4")
        self.diary.append(f"open {path.name}")
        self.window.open_path(path)

    def _any_file(self, pattern: str) -> Path:
        found = sorted(path for path in self.home.rglob(pattern) if path.is_file())
        return self.chance.choice(found) if found else self._any_file("*.aedat4")

    def _answer(self, dialog: QWidget) -> None:
        self.diary.append(f"in {dialog.windowTitle() or type(dialog).__name__}")
        if self.acts_left < 0 or not isinstance(dialog, QDialog) or self.chance.random() < 0.15:
            dialog.close()
        elif isinstance(dialog, QFileDialog):
            self.diary.append(str(path := self._path_for(dialog)))
            type_path(dialog, path)
        elif self.chance.random() < 0.6:
            self._use_a_control(dialog)
        else:
            confirm(dialog)

    def _path_for(self, dialog: QFileDialog) -> Path:
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return self.home / f"made-{self.chance.getrandbits(32):x}"
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            return self._any_file("*.aedat4").parent
        patterns = dialog.selectedNameFilter().rpartition("(")[2].rstrip(")").split()
        return self._any_file(self.chance.choice(patterns or ["*"]))

    def _use_a_control(self, parent: QWidget) -> None:
        record, chance = self.window.record, self.chance
        kinds = QAbstractButton, QComboBox, QAbstractSpinBox, QAbstractItemView
        controls = [
            control
            for kind in kinds
            for control in within_reach(parent, kind)
            if control not in (record.camera, record.rig_panel.port)
        ]
        if not controls:
            return
        control = chance.choice(controls)
        name = control.accessibleName() or control.property("text") or control.toolTip()
        self.diary.append(f"{type(control).__name__} {name}")
        if isinstance(control, QAbstractButton):
            control.click()
        elif isinstance(control, QAbstractSpinBox):
            control.stepBy(chance.choice((-10, -1, 1, 10)))
        elif isinstance(control, QComboBox):
            self._pick(control)
        else:
            place = self._place(control.viewport())
            place.setY(place.y() % 80)  # Where the rows are.
            QTest.mouseClick(control.viewport(), LEFT, pos=place)
            if chance.random() < 0.3:
                QTest.mouseDClick(control.viewport(), LEFT, pos=place)

    def _pick(self, combo: QComboBox) -> None:
        rows = [combo.model().index(row, 0) for row in range(combo.count())]
        enabled = [row.row() for row in rows if row.flags() & row.flags().ItemIsEnabled]
        if enabled:
            combo.setCurrentIndex(index := self.chance.choice(enabled))
            self.diary.append(combo.currentText())
            combo.activated.emit(index)

    def _drag(self, parent: QWidget) -> None:
        """Or with no move a click. An action may cut across it."""
        chance, stage = self.chance, self.window.stage
        surfaces = [view.viewport() for view in within_reach(parent, QGraphicsView)]
        surfaces += [*within_reach(parent, Strip), *[stage.flat.viewport()] * 3, stage.spacetime]
        surface = chance.choice(surfaces)
        if not surface.isVisible():
            return
        self.diary.append(f"drag on {type(surface.parent()).__name__}")
        modifier, at = chance.choice((PLAIN, PLAIN, SHIFT)), self._place(surface)
        QTest.mousePress(surface, LEFT, modifier, at)
        for _ in range(chance.randrange(3)):
            QTest.mouseMove(surface, at := self._place(surface))
        if chance.random() < 0.1:
            self._trigger(chance.choice(("undo", "step_forward", "go_view", "delete_track")))
        QTest.mouseRelease(surface, LEFT, modifier, at)

    def _place(self, widget: QWidget) -> QPoint:
        return QPoint(*(self.chance.randint(1, max(1, n - 1)) for n in widget.size().toTuple()))
