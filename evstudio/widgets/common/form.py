"""Forms made from `Parameters` models."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import QLocale, QSignalBlocker, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QWidget,
)

from evstudio.jobs.errors import InputError, explain
from evstudio.jobs.parameters import ADVANCED, UNITS
from evstudio.widgets.common.notation import Notation
from evstudio.widgets.common.parts import column, form_label, form_layout, framed
from evstudio.widgets.common.value import Value, follow

_REFUSAL = "refusal"
_UNITS = {ending: (f" {unit}", 1) for ending, unit in UNITS.items()} | {
    "us": (" ms", 1000),
    "width": (" px", 1),
    "height": (" px", 1),
    "speed": ("×", 1),
    "downsample": ("×", 1),
    "lux": (" lux", 1),
    "seconds": (" s", 1),
    "fps": (" fps", 1),
    "deg": ("°", 1),
}
"""By a name's ending: the unit shown, and how many of the field's units make one."""
_CAPTIONS = {
    "on": "ON",
    "off": "OFF",
    "mono": "Monochrome",
    "s": "s",
    "ms": "ms",
    "us": "µs",
    "ns": "ns",
}


class Form(QWidget):
    """A row for each field, with the advanced ones folded away.

    A field that is no number, text, switch or choice needs one of `notations`.
    """

    def __init__(
        self,
        value: Value[Any],
        names: Iterable[str] | None = None,
        captions: Mapping[Any, str] | None = None,
        notations: Mapping[str, Notation] | None = None,
    ) -> None:
        super().__init__()
        fields = type(value.get()).model_fields
        self.editors = {
            name: editor(value, name, captions, (notations or {}).get(name))
            for name in (fields if names is None else names)
        }
        plain: dict[str, QWidget] = {}
        advanced: dict[str, QWidget] = {}
        for name, widget in self.editors.items():
            rows = advanced if fields[name].json_schema_extra == ADVANCED else plain
            rows[fields[name].title] = widget
        self._layouts = form_layout(plain), form_layout(advanced)
        self._advanced = framed(column(*folded(framed(self._layouts[1])), spacing=4))
        self.setLayout(column(self._layouts[0], self._advanced, spacing=4))
        self.show_only(self.editors)

    def add_row(self, title: str, widget: QWidget, place: int = -1) -> None:
        """A row that is none of the fields, in line with them."""
        widget.setAccessibleName(title)
        self._layouts[0].insertRow(place, form_label(title), widget)

    def show_only(self, names: Collection[str]) -> None:
        for layout in self._layouts:
            for name, widget in self.editors.items():
                if layout.indexOf(widget) >= 0 and layout.isRowVisible(widget) != (name in names):
                    layout.setRowVisible(widget, name in names)
        folded = (self._layouts[1].indexOf(self.editors[name]) >= 0 for name in names)
        self._advanced.setHidden(not any(folded))
        if self.parent():
            self.setHidden(not names)


def editor(
    value: Value[Any],
    name: str,
    captions: Mapping[Any, str] | None = None,
    notation: Notation | None = None,
) -> QWidget:
    """A widget that shows and changes one field. `captions` names its choices."""
    field = type(value.get()).model_fields[name]

    def store(new: object) -> None:
        held = getattr(value.get(), name)
        unchanged = new == (notation.write(held) if notation else held)
        if notation or not unchanged:
            widget.setProperty(_REFUSAL, None)
        try:
            if not unchanged:
                value.change(**{name: notation.read(str(new)) if notation else new})
        except (ValidationError, InputError) as error:
            widget.setProperty(_REFUSAL, explain(error))
            if not notation:  # A list is too long to type again for one slip.
                refresh()
                raise
        if notation:
            widget.setProperty("mistaken", bool(widget.property(_REFUSAL)))
            widget.style().polish(widget)

    def refresh() -> None:
        if notation and widget.property(_REFUSAL):
            return
        with QSignalBlocker(widget):
            show(getattr(value.get(), name))

    if notation:
        widget, show = _line(notation.example, store, notation.write)
    else:
        widget, show = _editor_for(name, field, store, captions or {})
    widget.setToolTip(f"{field.title}. {field.description}")
    widget.setAccessibleName(field.title)
    follow(refresh, value)
    return widget


def take_refusals(parent: QWidget) -> list[str]:
    """Why the last entries in its fields were refused. One that was put back is given once."""
    fields = [field for field in parent.findChildren(QWidget) if field.property(_REFUSAL)]
    refusals = [field.property(_REFUSAL) for field in fields]
    for field in fields:
        if not field.property("mistaken"):
            field.setProperty(_REFUSAL, None)
    return refusals


def finish_typing() -> None:
    """Take what is typed in the field that has the keys, and give them back to the window."""
    field = QApplication.focusWidget()
    if isinstance(field, QLineEdit | NumberBox) or (
        isinstance(field, Choice) and field.isEditable()
    ):
        field.clearFocus()


def _editor_for(
    name: str, field: FieldInfo, store: Callable[[object], None], captions: Mapping[Any, str]
) -> tuple[QWidget, Callable[[Any], object]]:
    kind, optional = _kind(field)
    if get_origin(kind) is Literal:
        choices = (None,) * optional + get_args(kind)
        combo = Choice(captions.get(choice) or _caption(choice) for choice in choices)
        combo.activated.connect(lambda index: store(choices[index]))
        return combo, lambda choice: combo.setCurrentIndex(choices.index(choice))
    if kind is bool:
        box = QCheckBox()
        box.toggled.connect(lambda on: store(on or (None if optional else False)))
        return box, lambda on: box.setChecked(bool(on))
    if kind is str:
        if optional:
            return _line(_caption(None), lambda typed: store(typed or None), lambda held: held)
        return _line("", store, str)
    number = NumberBox(name, field)
    number.valueChanged.connect(lambda: store(number.number()))
    return number, number.set_number


def _line(
    example: str, store: Callable[[str], None], write: Callable[[Any], str]
) -> tuple[QWidget, Callable[[Any], object]]:
    line = QLineEdit(placeholderText=example)
    line.editingFinished.connect(lambda: store(line.text()))
    line.returnPressed.connect(line.clearFocus)

    def show(held: object) -> None:
        if line.text() != (written := write(held) or ""):
            line.setText(written)
            line.setCursorPosition(0)

    return line, show


def _kind(field: FieldInfo) -> tuple[Any, bool]:
    """A field's type, and whether it may be None as well."""
    options = get_args(field.annotation)
    return (options[0], True) if type(None) in options else (field.annotation, False)


def _caption(choice: str | None) -> str:
    if choice is None:
        return "Automatic"
    return _CAPTIONS.get(choice) or choice[0].upper() + choice[1:].replace("-", " ")


class Choice(QComboBox):
    """A drop-down that leaves the keys to the window, and the wheel to the panel.

    A `narrow` one takes the room there is, and does not widen its panel for a long name.
    """

    def __init__(self, names: Iterable[str] = (), narrow: bool = False) -> None:
        super().__init__()
        if narrow:
            self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.addItems(list(names))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class WholeBox(QSpinBox):
    """Scrolling a panel does not change the one that passes under the pointer."""

    def __init__(self, least: int, most: int) -> None:
        super().__init__(minimum=least, maximum=most)
        _make_plain(self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        super().wheelEvent(event) if self.hasFocus() else event.ignore()


class NumberBox(QDoubleSpinBox):
    """A number with its unit and bounds. Where None is allowed, 0 stands for it."""

    def __init__(self, name: str, field: FieldInfo) -> None:
        super().__init__()
        kind, self._optional = _kind(field)
        self._whole = kind is int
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
        self.setSpecialValueText(_caption(None) if self._optional else "")
        self.setSuffix(suffix)
        self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        _make_plain(self)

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
        super().wheelEvent(event) if self.hasFocus() else event.ignore()


def _make_plain(box: QAbstractSpinBox) -> None:
    box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    box.editingFinished.connect(box.clearFocus)


def folded(content: QWidget, title: str = "Advanced") -> tuple[QWidget, QWidget]:
    switch = QToolButton()
    switch.setCheckable(True)
    switch.setProperty("role", "fold")
    switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def unfold(open_: bool) -> None:
        switch.setText(f"{title}  ▾" if open_ else f"{title}  ▸")
        content.setHidden(not open_)

    switch.toggled.connect(unfold)
    unfold(False)
    return switch, content
