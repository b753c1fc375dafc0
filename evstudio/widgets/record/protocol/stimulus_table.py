"""A protocol's stimuli, as a table to type in."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QMenu, QPushButton, QTreeWidgetItem, QWidget

from evstudio.devices.protocols.protocol import Stimulus
from evstudio.simulation.pictures import SUFFIXES
from evstudio.simulation.scenes.table import SCENES
from evstudio.widgets.common.dialogs import ask_for_files, name_filter
from evstudio.widgets.common.parts import Button, Table, column, row

Conditions = dict[str, float | str]


class StimulusTable(QWidget):
    """A picture is written `image FILE`, `colours FIRST SECOND`, `scene NAME`,
    `flash CONTRAST RATE_HZ` or `dark`, and conditions as `first_grey 0.8; scene moving`.
    """

    edited = Signal()

    def __init__(self, stimuli: Iterable[Stimulus]) -> None:
        super().__init__()
        self.table = Table(("Name", "Picture", "Class", "Split", "Conditions"), rows=6)
        self.table.setToolTip(
            "Double-click a cell to change it. A split is train or test. "
            "A flash has its log contrast and its rate in Hz. "
            "Conditions are written as: first_grey 0.8; scene moving"
        )
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.table.header()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for place, width in enumerate((85, 180, 60, 45, 90)):
            header.resizeSection(place, width)
        # A text that holds a semicolon, or looks like a number, stays as it is until it is edited.
        self._given: dict[str, Conditions] = {}
        for stimulus in stimuli:
            self._given[_conditions(stimulus.conditions).strip()] = stimulus.conditions
            cells = stimulus.class_, stimulus.split, _conditions(stimulus.conditions)
            self._add(stimulus.name, _picture(stimulus), *cells)
        menu = QMenu(self)
        menu.addAction("Images…", self._add_images)
        menu.addAction("An edge between two colours", lambda: self._add("", "colours green red"))
        scenes = menu.addMenu("A simulated scene")
        for name, scene in SCENES.items():
            scenes.addAction(scene.title, partial(self._add_scene, name))
        menu.addAction("A flashing light", lambda: self._add("", "flash 0.3 5"))
        menu.addAction("Darkness", lambda: self._add("", "dark"))
        menu.addAction("A thing that the operator puts up", lambda: self._add("", ""))
        self.add = QPushButton("Add")
        self.add.setMenu(menu)
        remove = QAction("Remove", self)
        remove.triggered.connect(self._remove)
        buttons = self.add, Button(remove)
        for button in buttons:
            button.setAutoDefault(False)
        self.setLayout(column(self.table, row(*buttons, None), spacing=5))
        self.table.itemChanged.connect(self.edited)

    def rows(self) -> list[dict[str, object]]:
        """As in a protocol's file, and not yet checked."""
        rows = []
        for place in range(self.table.topLevelItemCount()):
            item = self.table.topLevelItem(place)
            assert item
            name, picture, class_, split, stated = (item.text(cell).strip() for cell in range(5))
            given = {"name": name, "class": class_ or None, "split": split.lower() or None}
            conditions = self._given.get(stated) or _read_conditions(stated)
            rows.append(given | _read_picture(picture) | {"conditions": conditions})
        return rows

    def _add(self, name: str, picture: str, *more: str | None) -> None:
        name = name or f"stimulus-{self.table.topLevelItemCount() + 1}"
        item = QTreeWidgetItem([name, picture, *(cell or "" for cell in more)])
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        self.table.addTopLevelItem(item)
        self.edited.emit()

    def _add_scene(self, name: str) -> None:
        self._add(name, f"scene {name}")

    def _add_images(self) -> None:
        kinds = name_filter("Pictures", SUFFIXES)
        for path in ask_for_files(self, "Add images", Path.home(), kinds):
            self._add(path.stem, f"image {path}")

    def _remove(self) -> None:
        if (place := self.table.selected_row()) is not None:
            self.table.takeTopLevelItem(place)
            self.edited.emit()


def _picture(stimulus: Stimulus) -> str:
    if stimulus.colours:
        return f"colours {' '.join(stimulus.colours)}"
    if flash := stimulus.flash:
        return f"flash {_word(flash.contrast)} {_word(flash.rate_hz)}"
    if stimulus.dark:
        return "dark"
    if stimulus.image:
        return f"image {stimulus.image}"
    return f"scene {stimulus.scene}" if stimulus.scene else ""


def _word(value: float | str) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def _conditions(conditions: Conditions) -> str:
    return "; ".join(f"{name} {_word(value)}" for name, value in conditions.items())


def _read_conditions(typed: str) -> Conditions:
    conditions: Conditions = {}
    for name, value in re.findall(r"([^\s;=]+)[\s=]*([^;]*)", typed):
        try:
            conditions[name] = float(value)
        except ValueError:
            conditions[name] = value.strip()
    return conditions


def _read_picture(typed: str) -> dict[str, object]:
    kind, _, rest = typed.partition(" ")
    match kind:
        case "":
            return {}
        case "colours":
            return {kind: re.findall(r"[^\s,]+", rest)}
        case "dark" if not rest:
            return {kind: True}
        case "flash":
            words = rest.replace(", ", " ").split(maxsplit=1)
            return {kind: dict(zip(("contrast", "rate_hz"), words, strict=False))}
        case "scene":
            return {kind: rest.strip()}
    return {"image": Path(rest.strip() if kind == "image" else typed).expanduser().absolute()}
