"""The session and the chosen measure's result, as values that the panels follow."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, QTimer, Signal

from evstudio.analysis.characterization.attempts import Attempt, attempt
from evstudio.analysis.characterization.figures import Result
from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES
from evstudio.analysis.characterization.trials import Condition, Scope, Trial
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.jobs.parameters import Parameters
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.value import Value

SETTLING_MS = 120
"""A selection changes many times a second while it is dragged out."""


class LastStudy(Parameters):
    folder: str = ""
    measure: str = "noise"


class Study(QObject):
    """A measure with no takes in the session measures the open recording, as far as it is selected.

    Until the user opens a session, a `scratch` one holds what they set. It ends with the window.
    `problem` says why there is no `result`. `other` is a session that is laid over this one.
    """

    edited = Signal()

    def __init__(self, bench: Bench, in_front: Value[bool]) -> None:
        super().__init__(bench)
        self.session: Value[Session | None] = Value(None, self)
        self.other: Value[Session | None] = Value(None, self)
        self.live = Value(False, self)
        self.trials: Value[list[Trial]] = Value([], self)
        self.result: Value[Result | None] = Value(None, self)
        self.problem = Value("", self)
        self._last = bench.preferences.remembered("study", LastStudy())
        self.measure = Value(
            name if (name := self._last.get().measure) in MEASURES else "noise", self
        )
        self._bench, self._in_front = bench, in_front
        self._temporary = TemporaryDirectory(prefix="evstudio-", ignore_cleanup_errors=True)
        self._scratch = Session(Path(self._temporary.name, "unsaved session")).folder
        self._job: Job | None = None
        self._stale = True
        self._settling = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self._settling.timeout.connect(self._start)
        for value in (self.session, self.measure, self.live):
            value.changed.connect(self._forget)
        for watched in (bench.whole, bench.region, bench.playhead.selection):
            watched.changed.connect(self._follow_recording)
        self.other.changed.connect(self._restart)
        in_front.changed.connect(self._begin)
        bench.jobs.changed.connect(self._go_on)

    @property
    def busy(self) -> bool:
        return self._settling.isActive()

    @property
    def measuring(self) -> bool:
        return self.busy or self._bench.jobs.is_running(self._job)

    @property
    def scratch(self) -> bool:
        session = self.session.get()
        return session is None or session.folder == self._scratch

    @property
    def on_open_recording(self) -> bool:
        session = self.session.get()
        return not (session and session.panel(self.measure.get()).sources)

    def open(self, folder: Path) -> None:
        self.session.set(Session(folder))
        self._last.change(folder=str(folder))

    def close(self) -> None:
        """Back to measuring the open recording."""
        self.other.set(None)
        self.session.set(Session(self._scratch))
        self._last.change(folder="")

    def edit(self, change: Callable[[Session, str], object]) -> None:
        """Change the session's part for the chosen measure, and measure again."""
        if session := self.session.get():
            change(session, self.measure.get())
            self.edited.emit()
            self._restart()

    def set_conditions(self, trials: list[Trial], conditions: dict[str, Condition | None]) -> None:
        """The open recording joins the session by this, with its selected time and region."""

        def change(session: Session, name: str) -> None:
            if self.on_open_recording:
                session.configure(name, scope=self._scope(session, name))
                session.add_trials(name, trials)
            session.set_conditions(name, [trial.path for trial in trials], **conditions)

        self.edit(change)

    def refresh(self) -> None:
        """There may be new takes. A measurement in progress finishes first: plots fill in."""
        self._stale = True
        self._go_on()

    def shutdown(self) -> None:
        self._in_front.blockSignals(True)
        self._stale = False
        self._settling.stop()
        self._temporary.cleanup()

    def _begin(self) -> None:
        if self._in_front.get() and self.session.get() is None:
            last = Path(self._last.get().folder or self._scratch)
            try:
                self.session.set(Session.existing(last))
            except EXPECTED as error:
                self.session.set(Session(self._scratch))
                if last.exists():
                    self._bench.warn(f"The last session, {last}, was not opened. {explain(error)}")
        self.refresh()

    def _follow_recording(self) -> None:
        if self.on_open_recording and not self.live.get():
            self._forget()

    def _forget(self) -> None:
        self._last.change(measure=self.measure.get())
        self._adopt(Attempt())
        self._restart()

    def _restart(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None
        self._settling.stop()
        self.refresh()

    def _go_on(self) -> None:
        wanted = self._stale and self._in_front.get() and not self.live.get()
        if wanted and not self.measuring:
            self._settling.start()

    def _start(self) -> None:
        bench, session, name = self._bench, self.session.get(), self.measure.get()
        if session is None:
            return
        self._stale = False
        take = None
        if self.on_open_recording and (recording := bench.whole.get()):
            take = Trial(recording.path, {}, *bench.playhead.window())
        scope, other = self._scope(session, name), self.other.get()
        work = partial(attempt, session, name, take=take, scope=scope, other=other)
        self._job = bench.jobs.start(
            f"Measuring {MEASURES[name].title.lower()}", work, self._adopt, False
        )

    def _scope(self, session: Session, name: str) -> Scope:
        scope, drawn = session.panel(name).scope, self._bench.region.get()
        return scope.changed(region=scope.region or drawn) if self.on_open_recording else scope

    def _adopt(self, tried: Attempt) -> None:
        self.trials.set(list(tried.trials))
        self.problem.set(tried.problem)
        self.result.set(tried.result)
