"""Editing a rig profile, and the firmware's settings."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTreeWidgetItem, QWidget

from evstudio.devices.rigs.profile import RigProfile
from evstudio.devices.rigs.rig import Setting
from evstudio.jobs.errors import InputError
from evstudio.widgets.common.dialogs import ask
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.notation import read_number
from evstudio.widgets.common.parts import Table, hint, row, section
from evstudio.widgets.common.value import Value, follow

_CAPTIONS = {"grbl": "GRBL", "dynamixel": "Dynamixel MX-28", "mm": "Millimetres", "deg": "Degrees"}
_VALUE = 1


def edit_profile(parent: QWidget, profile: RigProfile) -> RigProfile | None:
    """The whole is checked at the end, since the way to a sound profile leads past unsound ones."""
    general = Value(profile.model_copy(update={"axes": profile.axes[:1]}))
    free = [letter for letter in "XYZ" if all(axis.letter != letter for axis in profile.axes)]
    spare = [profile.axes[-1].changed(name=letter, letter=letter, servo=None) for letter in free]
    axes = [Value(axis) for axis in (*profile.axes, *spare)]
    count = Choice(str(number + 1) for number in range(len(axes)))
    count.setCurrentIndex(len(profile.axes) - 1)
    forms = [Form(axis, captions=_CAPTIONS) for axis in axes]
    columns = [section(f"Axis {number}", form) for number, form in enumerate(forms, start=1)]

    def show() -> None:
        for place, (axis, form) in enumerate(zip(axes, forms, strict=True)):
            columns[place].setHidden(place > count.currentIndex())
            units = {"least": "", "most": "", "max_speed": "/s", "max_acceleration": "/s²"}
            for name, per in units.items():
                form.editors[name].setProperty("suffix", axis.get().symbol + per)

    def whole() -> RigProfile:
        return general.get().changed(axes=[axis.get() for axis in axes[: count.currentIndex() + 1]])

    names = [name for name in RigProfile.model_fields if name != "axes"]
    about = Form(general, names, _CAPTIONS)
    about.add_row("Axes", count, place=2)
    rig = section("Rig", about)
    layout = row(rig, *columns, spacing=22)
    for part in (rig, *columns):
        layout.setAlignment(part, Qt.AlignmentFlag.AlignTop)
    count.currentIndexChanged.connect(show)
    advice = hint("Travel counts from the rig's zero. No move beyond these limits is ever sent.")
    holder = QWidget()
    holder.setLayout(layout)
    follow(show, *axes)
    return whole() if ask(parent, "Rig profile", ["Save"], advice, holder, check=whole) else None


def edit_settings(parent: QWidget, firmware: str, settings: Sequence[Setting]) -> dict[str, float]:
    """The values that the user changed."""
    table = Table(("Setting", "Value", "Unit", "Meaning"), rows=16)
    table.setMinimumWidth(600)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    items = table.fill((s.key, f"{s.value:.10g}", s.unit, s.about) for s in settings)
    for item in items:
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)

    def edit(item: QTreeWidgetItem) -> None:
        table.editItem(item, _VALUE)

    def changes() -> dict[str, float]:
        table.setFocus()  # Ends an edit that is still open.
        found = {}
        for setting, item in zip(settings, items, strict=True):
            try:
                value = read_number(item.text(_VALUE))
            except InputError as error:
                raise InputError(f"{setting.key}: {error}") from None
            if item.text(_VALUE) != f"{setting.value:.10g}" and value != setting.value:
                found[setting.key] = value
        return found

    table.itemClicked.connect(edit)
    advice = hint("Click a setting to change it. The board keeps its settings when it is off.")
    chosen = ask(parent, f"Settings of {firmware}", ["Write"], advice, table, check=changes)
    return changes() if chosen else {}
