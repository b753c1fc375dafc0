"""Recording a session: the user picks measurements, and is told what to set up for each."""

from pydantic import Field
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QHeaderView, QWidget

from evstudio.analysis.characterization.table import MEASURES
from evstudio.devices.experiments import (
    EXPERIMENTS,
    enrol,
    experiments_for,
    recordable,
    run_for,
    summary,
)
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.dialogs import ask
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import Table, form_layout, hint
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.protocol.panel import LABS
from evstudio.widgets.record.protocol.session import ProtocolSession

CHECK_BOX_PX = 24


class Effort(Parameters):
    repeats: int | None = Field(
        None, ge=1, le=1000, title="Repeats", description="Automatic is each preset's own."
    )


class Guide:
    """It hands Record's protocol runner one experiment after the other. `step` says which."""

    def __init__(self, bench: Bench, study: Study, runner: ProtocolSession) -> None:
        self.step = Value("", bench)
        self._bench, self._study, self._runner = bench, study, runner
        self._effort = Value(Effort(), bench)
        self._measures: list[str] = []
        self._waiting: list[str] = []
        self._remarks: list[str] = []
        self._recording, self._done = False, 0
        runner.state.changed.connect(self._follow_takes)
        runner.ended.connect(self._follow_end)

    @property
    def asking(self) -> bool:
        """Whether it waits for the user: to set an experiment up, or to do as a protocol asks."""
        return bool(self._runner.request.get() or (self._waiting and not self._recording))

    def go_on(self) -> None:
        if self._runner.request.get():
            self._runner.pause_or_go_on()
        else:
            self._run()

    def abort(self) -> None:
        if self._runner.running.get():
            self._runner.abort()
        else:
            self._waiting = []
            self.step.set("")
            self._bench.notice.set(None)

    def choose(self, parent: QWidget) -> bool:
        """Asks what to record. `begin` then starts it."""
        offered = {name: MEASURES[name] for name in recordable()}
        table = Table(("Measurement", "Needs"), rows=len(offered) + 1)
        table.setMinimumWidth(660)
        items = table.fill((measure.title, measure.needs) for measure in offered.values())
        for name, item in zip(offered, items, strict=True):
            chosen = name in (self._measures or [self._study.measure.get()])
            item.setCheckState(0, Qt.CheckState.Checked if chosen else Qt.CheckState.Unchecked)
        table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        table.setColumnWidth(0, table.sizeHintForColumn(0) + CHECK_BOX_PX)
        lab = Choice(LABS)
        lab.setAccessibleName("Run on")
        lab.setCurrentIndex(0 if self._runner.virtual.get() else 1)
        total, every = hint(), QCheckBox("All measurements")

        def ticked() -> list[str]:
            checked = (item.checkState(0) == Qt.CheckState.Checked for item in items)
            return [name for name, on in zip(offered, checked, strict=True) if on]

        def tick_all() -> None:
            state = every.checkState()
            with QSignalBlocker(table):
                for item in items:
                    item.setCheckState(0, state)
            count()

        def count() -> None:
            every.setChecked(len(ticked()) == len(items))
            effort = summary(experiments_for(ticked()), self._effort.get().repeats)
            total.setText(f"{effort} on a real bench")

        def check() -> None:
            if not ticked():
                raise InputError("Tick a measurement.")

        every.clicked.connect(tick_all)
        table.itemChanged.connect(count)
        effort = Value(self._effort.get())
        effort.changed.connect(lambda: self._effort.set(effort.get()))
        follow(count, effort)
        parts = every, table, form_layout({"Run on": lab}), Form(effort), total
        if not ask(parent, "Record measurements", ["Start"], *parts, check=check):
            return False
        self._measures = ticked()
        self._runner.virtual.set(lab.currentIndex() == 0)
        return True

    def begin(self) -> None:
        self._waiting, self._remarks = experiments_for(self._measures), []
        self._next()

    def _next(self) -> None:
        if not self._waiting:
            self._measures = []
            self.step.set("")
            report = "Report…", self._bench.actions["report"].trigger
            message = " ".join(["The measurements are recorded.", *self._remarks])
            self._bench.notice.set(Notice(message, "warning" if self._remarks else "info", report))
            return
        session, runner, name = self._study.session.get(), self._runner, self._waiting[0]
        self.step.set(f"Set up: {EXPERIMENTS[name].set_up}")
        on_bench, repeats = not runner.virtual.get(), self._effort.get().repeats
        if session and on_bench and run_for(session, name, repeats, runner.planner).remaining:
            ready = "Ready", self._run
            self._bench.notice.set(Notice(EXPERIMENTS[name].request, "warning", ready))
        else:
            self._run()  # Also one that is done: its run refuses takes of another kind of lab.

    def _run(self) -> None:
        session, runner = self._study.session.get(), self._runner
        if not (session and self._waiting) or runner.running.get():
            return
        name = self._waiting[0]
        protocol, folder = enrol(session, name, self._measures, self._effort.get().repeats)
        runner.run(protocol, folder)
        self._recording = True
        self.step.set(
            f"Recording: {EXPERIMENTS[name].title}. Still to come: {len(self._waiting) - 1}."
        )
        fed = EXPERIMENTS[name].feeds(self._measures)
        if self._study.measure.get() not in fed:
            self._study.measure.set(fed[0])
        self._study.edited.emit()

    def _follow_takes(self) -> None:
        state = self._runner.state.get()
        if self._recording and state and len(state.done) != self._done:
            self._done = len(state.done)
            self._study.refresh()

    def _keep_remarks(self, name: str) -> None:
        """The runner's own message gives way to the next step's at once."""
        if remarks := self._runner.remarks:
            self._remarks += [f"{EXPERIMENTS[name].title}:", *remarks]

    def _follow_end(self, finished: bool) -> None:
        if self._recording:
            self._recording = False
            self._study.refresh()
            if finished:
                self._keep_remarks(self._waiting.pop(0))
                self._next()
            else:
                self._waiting = []
                self.step.set("")
