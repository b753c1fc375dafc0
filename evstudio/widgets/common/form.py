"""Forms made from `Parameters` models."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import QLocale, QSignalBlocker, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QToolButton,
    QWidget,
)

from evstudio.jobs.parameters import ADVANCED
from evstudio.widgets.common.parts import column, form_layout, framed
from evstudio.widgets.common.value import Value, follow

_UNITS = {"us": (" ms", 1000), "s": (" s", 1), "px": (" px", 1), "hz": (" Hz", 1)}
"""By a name's ending: the unit shown, and how many of the field's units make one."""


class Form(QWidget):
    """A row for each field, with the advanced ones folded away."""

    def __init__(self, value: Value[Any], names: Iterable[str] = ()) -> None:
        super().__init__()
        fields = type(value.get()).model_fields
        self.editors = {name: editor(value, name) for name in names or fields}
        plain: dict[str, QWidget] = {}
        advanced: dict[str, QWidget] = {}
        for name, widget in self.editors.items():
            rows = advanced if fields[name].json_schema_extra == ADVANCED else plain
            rows[fields[name].title] = widget
        layout = column(form_layout(plain), spacing=4)
        if advanced:
            for part in _folded(framed(form_layout(advanced))):
                layout.addWidget(part)
        self.setLayout(layout)


def editor(value: Value[Any], name: str) -> QWidget:
    """A widget that shows and changes one field."""
    field = type(value.get()).model_fields[name]

    def store(new: object) -> None:
        try:
            value.change(**{name: new})
        except ValidationError:
            refresh()
            raise

    def refresh() -> None:
        with QSignalBlocker(widget):
            show(getattr(value.get(), name))

    widget, show = _editor_for(name, field, store)
    widget.setToolTip(f"{field.title}. {field.description}")
    widget.setAccessibleName(field.title)
    follow(refresh, value)
    return widget


def finish_typing() -> None:
    """Take what is typed in the field that has the keys, and give them back to the window."""
    field = QApplication.focusWidget()
    if isinstance(field, QLineEdit | NumberBox):
        field.clearFocus()


def _editor_for(
    name: str, field: FieldInfo, store: Callable[[object], None]
) -> tuple[QWidget, Callable[[Any], object]]:
    if get_origin(field.annotation) is Literal:
        choices = get_args(field.annotation)
        combo = Choice(choice.replace("-", " ").capitalize() for choice in choices)
        combo.activated.connect(lambda index: store(choices[index]))
        return combo, lambda choice: combo.setCurrentIndex(choices.index(choice))
    if field.annotation is bool:
        box = QCheckBox()
        box.toggled.connect(store)
        return box, box.setChecked
    if field.annotation is str:
        line = QLineEdit()
        line.editingFinished.connect(lambda: store(line.text()))
        line.returnPressed.connect(line.clearFocus)
        return line, line.setText
    number = NumberBox(name, field)
    number.valueChanged.connect(lambda: store(number.number()))
    return number, number.set_number


class Choice(QComboBox):
    """A drop-down that leaves the keys to the window, and the wheel to the panel."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        super().__init__()
        self.addItems(list(names))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberBox(QDoubleSpinBox):
    """A number with its unit and bounds. Where None is allowed, 0 stands for it."""

    def __init__(self, name: str, field: FieldInfo) -> None:
        super().__init__()
        kinds = get_args(field.annotation) or (field.annotation,)
        self._whole, self._optional = int in kinds, type(None) in kinds
        suffix, self._scale = _UNITS.get(name.rpartition("_")[2], ("", 1))
        bounds = {
            kind: getattr(rule, kind) / self._scale
            for rule in field.metadata
            for kind in ("ge", "gt", "le", "lt")
            if hasattr(rule, kind)
        }
        self.setLocale(QLocale.c())
        self.setDecimals(0 if self._whole and self._scale == 1 else 6)
        self.setMinimum(0 if self._optional else bounds.get("ge", bounds.get("gt", 0)))
        self.setMaximum(bounds.get("le", bounds.get("lt", 1e9)))
        self.setSpecialValueText("Automatic" if self._optional else "")
        self.setSuffix(suffix)
        self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.editingFinished.connect(self.clearFocus)

    def number(self) -> float | None:
        number = self.value() * self._scale
        if self._optional and not number:
            return None
        return round(number) if self._whole else number

    def set_number(self, number: float | None) -> None:
        self.setValue((number or 0) / self._scale)

    def textFromValue(self, value: float) -> str:
        return f"{value:.6f}".rstrip("0").rstrip(".")

    def validate(self, typed: str, position: int) -> tuple[QValidator.State, str, int]:
        # Half of the world types a decimal comma; Qt would drop it and read 0,5 as 5.
        return super().validate(typed.replace(",", "."), position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


def _folded(content: QWidget) -> tuple[QWidget, QWidget]:
    switch = QToolButton()
    switch.setCheckable(True)
    switch.setProperty("role", "fold")
    switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def unfold(open_: bool) -> None:
        switch.setText("Advanced  ▾" if open_ else "Advanced  ▸")
        content.setHidden(not open_)

    switch.toggled.connect(unfold)
    unfold(False)
    return switch, content
