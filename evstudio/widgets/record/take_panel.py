"""Naming, starting and annotating takes, and the list of finished ones."""

from pathlib import Path

import platformdirs
from pydantic import Field
from PySide6.QtWidgets import QLineEdit, QWidget

from evstudio.devices.naming import next_take_path
from evstudio.jobs.parameters import Parameters
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask_for_folder
from evstudio.widgets.common.form import editor
from evstudio.widgets.common.parts import Table, column, form_layout, row, section, tool
from evstudio.widgets.common.value import follow
from evstudio.widgets.record.session import Session


class Plan(Parameters):
    folder: str = Field(
        str(platformdirs.user_documents_path() / "evstudio takes"),
        min_length=1,
        title="Folder",
        description="Where takes are saved.",
    )
    pattern: str = Field(
        "take-{n}",
        min_length=1,
        title="Name",
        description="{n} is the first free number. {date}, {time} and {camera} work too.",
    )
    length_s: float | None = Field(
        None, ge=0.001, le=86_400, title="Length", description="The take stops by itself then."
    )
    pre_roll_s: float = Field(
        0,
        ge=0,
        le=10,
        title="Pre-roll",
        description="A take includes so much from before its start.",
    )

    @property
    def place(self) -> Path:
        return Path(self.folder).expanduser()


class TakePanel(QWidget):
    """Lighting and notes are not remembered between starts, where they would be stale."""

    def __init__(self, bench: Bench, session: Session) -> None:
        super().__init__()
        self._bench, self._session = bench, session
        self.plan = bench.preferences.remembered("takes", Plan())
        self.editors = {name: editor(self.plan, name) for name in Plan.model_fields}
        self.editors["length_s"].setProperty("specialValueText", "Until stopped")
        self.lighting = QLineEdit(placeholderText="Such as LED, 400 lux")
        self.notes = QLineEdit()
        self.mark = QLineEdit(placeholderText="Type, then Return")
        self.mark.returnPressed.connect(bench.actions["mark"].trigger)
        for line in (self.lighting, self.notes):
            # With each key, since a take can end while the user is still typing.
            line.textEdited.connect(self._send_texts)
            line.returnPressed.connect(line.clearFocus)
        self.table = Table(("Take", "Length", "Events", "Marks"), rows=3)
        self.table.setToolTip("Double-click a take to open it.")
        self.table.itemDoubleClicked.connect(self._open_take)
        rows = {Plan.model_fields[name].title or "": field for name, field in self.editors.items()}
        form = form_layout(
            {
                **rows,
                "Folder": row(rows["Folder"], tool(bench.actions["takes_folder"]), spacing=2),
                "Lighting": self.lighting,
                "Notes": self.notes,
                "Mark": row(self.mark, tool(bench.actions["mark"]), spacing=2),
            },
            label_width=60,
        )
        self.setLayout(column(form, section("Finished takes", self.table), spacing=14))
        bench.on_each(
            {"take": self._start_or_stop, "mark": self._mark, "takes_folder": self._choose_folder}
        )
        follow(self._prepare, self.plan, session.info)
        follow(self._list, session.takes)
        follow(self._show_folder, self.plan)

    def _show_folder(self) -> None:
        """Its end says more than its beginning."""
        folder = self.plan.get().folder
        self.editors["folder"].setToolTip(folder)
        self.editors["folder"].setProperty("cursorPosition", len(folder))

    def _prepare(self) -> None:
        if capture := self._session.capture:
            capture.set_pre_roll(self.plan.get().pre_roll_s)
            capture.watch_folder(self.plan.get().place)

    def _start_or_stop(self) -> None:
        capture, info, plan = self._session.capture, self._session.info.get(), self.plan.get()
        if capture and capture.status.take:
            capture.stop_take()
        elif capture and info:
            plan.place.mkdir(parents=True, exist_ok=True)
            path = next_take_path(plan.place, plan.pattern, info.name)
            capture.start_take(path, plan.length_s, self.lighting.text(), self.notes.text())

    def _mark(self) -> None:
        if self._session.capture and self._session.take:
            self._session.capture.mark(self.mark.text())
            self.mark.clear()

    def _send_texts(self) -> None:
        if self._session.capture:
            self._session.capture.set_lighting(self.lighting.text())
            self._session.capture.set_notes(self.notes.text())

    def _choose_folder(self) -> None:
        if folder := ask_for_folder(self, "Folder for takes", self.plan.get().place):
            self.plan.change(folder=str(folder))

    def _list(self) -> None:
        self.table.fill(
            (take.path.stem, f"{take.seconds:.2f} s", f"{take.events:,}", str(len(take.marks)))
            for take in self._session.takes.get()
        )

    def _open_take(self) -> None:
        if (place := self.table.selected_row()) is not None:
            path = self._session.takes.get()[place].path
            self._bench.opener.open(path, self._bench.actions["go_view"].trigger)
