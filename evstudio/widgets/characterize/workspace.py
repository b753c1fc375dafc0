"""Characterize: a session's measures, from recording them to their report."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.formats.table import READABLE
from evstudio.widgets.characterize.guide import Guide
from evstudio.widgets.characterize.live import LiveMeasure
from evstudio.widgets.characterize.outputs import Outputs
from evstudio.widgets.characterize.page import MeasurePage
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.common import dialogs, notation
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import (
    Button,
    Facts,
    Tabs,
    column,
    hint,
    row,
    shrinkable,
    text,
    tool,
)
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.common.workspace import Workspace
from evstudio.widgets.record.bias_panel import BiasPanel
from evstudio.widgets.record.workspace import RecordWorkspace

_NOTATIONS = {
    "region": notation.REGION,
    "corners": notation.points("Drag them on the frame", empty=None),
}
_FOR_SOME = {
    "save_mask": tuple(name for name, measure in MEASURES.items() if measure.gives_mask),
    "apply_advice": ("advice",),
    "apply_layout": ("layout",),
}


class CharacterizeWorkspace(Workspace):
    NAME = "characterize"

    def __init__(self, bench: Bench, record: RecordWorkspace) -> None:
        super().__init__(bench)
        actions = bench.actions
        self._record = record
        self.study = study = Study(bench, self.active)
        self.guide = Guide(bench, study, record.protocol)
        self.page = self.figures = MeasurePage(bench, study, self.guide.step)
        self.strip = self.figures.strip
        self.live = LiveMeasure(study, record.session, self.active)
        self.outputs = Outputs(bench, study, self.figures, record.session)
        self.measure = Choice((measure.title for measure in MEASURES.values()), narrow=True)
        self.measure.setToolTip("The measure. A dot marks those that have takes in the session.")
        self.measure.setMaxVisibleItems(len(MEASURES))
        self.headlines, self.notes, self._source, self._step = Facts(), hint(), hint(), hint()
        self.biases = BiasPanel(bench, record.session, presets=False)
        self._name = shrinkable(text(role="strong"))
        self._ready = QPushButton("Ready")
        self._ready.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._ready.clicked.connect(self.guide.go_on)
        self._forms = QWidget()
        self._set_up = column(self._forms)
        self._extras = {name: Button(actions[name]) for name in _FOR_SOME}
        self._live_switch = tool(actions["measure_live"], "wide")
        opening = [
            tool(actions[name])
            for name in ("new_session", "open_session", "overlay_session", "close_session")
        ]
        result = column(self._source, self.headlines, self.notes, *self._extras.values())
        self.lay_out(
            column(
                row(self._name, *opening, spacing=1),
                row(Button(actions["record_session"], primary=True), Button(actions["report"])),
                self._step,
                self._ready,
                row(self.measure, self._live_switch),
                self.biases,
                Tabs({"Result": result, "Settings": self._set_up}),
            )
        )
        bench.on_each(
            {
                "new_session": self._new_session,
                "open_session": self._open_session,
                "close_session": study.close,
                "overlay_session": self._overlay,
                "record_session": self._record_or_abort,
                "measure_live": lambda: study.live.set(actions["measure_live"].isChecked()),
                "add_takes": self._add_takes,
                "add_folder": self._add_folder,
                "leave_out": self._leave_out,
            }
        )
        self.measure.activated.connect(lambda index: study.measure.set(list(MEASURES)[index]))
        self.figures.view.chosen.connect(self._open_take)
        self.figures.view.dragged.connect(self._move_handles)
        study.edited.connect(self._show)
        follow(self._build_forms, study.session, study.measure)
        follow(self._show, study.session, study.other, study.measure, study.result, study.trials)
        follow(self._show, study.live, record.session.info)
        follow(self._show, self.guide.step, record.protocol.running, record.protocol.request)

    def shutdown(self) -> None:
        self.study.shutdown()
        self.live.shutdown()

    def _new_session(self) -> bool:
        start = Path.home() / "characterization"
        if folder := dialogs.ask_for_new_folder(self, "A folder for the session", start):
            self.study.open(Session.created(folder).folder)
        return folder is not None

    def _ask_for_session(self, title: str) -> Session | None:
        session = None if self.study.scratch else self.study.session.get()
        folder = dialogs.ask_for_folder(
            self, title, session.folder.parent if session else Path.home()
        )
        return Session.existing(folder) if folder else None

    def _open_session(self) -> None:
        if session := self._ask_for_session("Open a session"):
            self.open_session(session.folder)

    def open_session(self, folder: Path) -> None:
        if self.guide.step.get():
            raise InputError("Let the measurements end, or abort them, before opening a session.")
        self.study.open(folder)
        self.bench.actions["go_characterize"].trigger()
        session = self.study.session.get()
        known = [name for name in session.measures if name in MEASURES] if session else []
        if known and self.study.measure.get() not in known:
            self.study.measure.set(known[0])

    def _overlay(self) -> None:
        try:
            other = self.study.other
            other.set(
                None if other.get() else self._ask_for_session("A session to lay over this one")
            )
        finally:
            self._show()

    def _record_or_abort(self) -> None:
        if self._record.protocol.running.get() or self.guide.asking:
            self.guide.abort()
            return
        self.bench.actions["go_characterize"].trigger()
        if self.guide.choose(self) and (not self.study.scratch or self._new_session()):
            self.guide.begin()

    def _add_takes(self) -> None:
        start, kinds = dialogs.beside_recording(self.bench), dialogs.name_filter("Events", READABLE)
        if paths := dialogs.ask_for_files(self, "Add recordings", start, kinds):
            self.study.edit(lambda session, measure: session.add(measure, paths))

    def _add_folder(self) -> None:
        if folder := dialogs.ask_for_folder(
            self, "Add a folder", dialogs.beside_recording(self.bench)
        ):
            self.study.edit(lambda session, measure: session.add(measure, [folder]))

    def _leave_out(self) -> None:
        if paths := [trial.path for trial in self.figures.takes.selected()]:
            self.study.edit(lambda session, measure: session.leave_out(measure, paths))

    def _open_take(self, path: Path) -> None:
        self.bench.opener.open(path, self.bench.actions["go_view"].trigger)

    def _move_handles(self, name: str, points: object) -> None:
        self.settings.change(**{name: points})

    def _build_forms(self) -> None:
        session, name = self.study.session.get(), self.study.measure.get()
        if session is None:
            return
        forms = QWidget()
        self.scope = Value(session.panel(name).scope, forms)
        try:
            settings = session.settings(name)
        except InputError:  # The page tells why, and a change in the form mends it.
            settings = MEASURES[name].settings()
        self.settings: Value[Parameters] = Value(settings, forms)
        parts = (Form(value, notations=_NOTATIONS) for value in (self.settings, self.scope))
        forms.setLayout(column(*parts, Button(self.bench.actions["save_values"]), spacing=5))
        for value in (self.scope, self.settings):
            value.changed.connect(partial(self.study.edit, self._configure))
        self._set_up.replaceWidget(self._forms, forms)
        self._forms.hide()
        self._forms.deleteLater()
        self._forms = forms

    def _configure(self, session: Session, measure: str) -> None:
        session.configure(measure, self.settings.get(), self.scope.get())

    def _show(self) -> None:
        bench, study, name = self.bench, self.study, self.study.measure.get()
        session, other, result = study.session.get(), study.other.get(), study.result.get()
        title = "No session" if study.scratch or not session else session.name
        self._name.setText(f"{title}, with {other.name}" if other else title)
        for place, (each, measure) in enumerate(MEASURES.items()):
            has_takes = session and session.panel(each).sources
            self.measure.setItemText(place, measure.title + ("  ●" if has_takes else ""))
        self.measure.setCurrentIndex(list(MEASURES).index(name))
        self.headlines.set(result.headlines if result else {})
        self.notes.setText("\n\n".join(result.notes) if result else "")
        self._source.setText(self._source_text())
        self._step.setText(self._record.protocol.request.get() or self.guide.step.get())
        self._ready.setVisible(self.guide.asking)
        for label in (self.notes, self._source, self._step):
            label.setHidden(not label.text())
        for action, button in self._extras.items():
            button.setVisible(name in _FOR_SOME[action])
        self.uses_timeline.set(study.on_open_recording and not study.live.get())
        running = self._record.protocol.running.get()
        self._live_switch.setVisible(MEASURES[name].live)
        self.biases.setVisible(study.live.get())
        self.biases.setEnabled(not running)
        under_way = running or self.guide.asking
        bench.actions["record_session"].setIconText("Abort" if under_way else "Record…")
        bench.actions["measure_live"].setChecked(study.live.get())
        bench.actions["overlay_session"].setChecked(other is not None)
        bench.enable(self.live.possible, "measure_live")
        bench.enable(not self.guide.step.get(), "new_session", "open_session")
        bench.enable(not (self.guide.step.get() or study.scratch), "close_session")
        bench.enable(session, "add_takes", "add_folder", "leave_out", "overlay_session")

    def _source_text(self) -> str:
        study, session, trials = self.study, self.study.session.get(), self.study.trials.get()
        if study.live.get():
            source = "the camera's last seconds at these biases"
        elif not trials:
            return ""
        elif study.on_open_recording:
            source = "the open recording, within its selected time and region"
        else:
            source = f"{len(trials):,} takes" if trials[1:] else f"the take {trials[0].path.name}"
        scope = session.panel(study.measure.get()).scope if session else None
        narrowed = scope and (scope.region or scope.from_s or scope.to_s)
        return f"Measured on {source}." + (
            " Settings has a region or a time range." if narrowed else ""
        )
