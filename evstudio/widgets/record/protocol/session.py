"""The chosen protocol and its run, as values that the panel follows."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

from evstudio.devices.capture import Capture
from evstudio.devices.protocols.lab import Lab
from evstudio.devices.protocols.live_lab import LiveLab
from evstudio.devices.protocols.outcome import RunState
from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.planning import make_plan, within
from evstudio.devices.protocols.protocol import Display, Protocol, Stimulus
from evstudio.devices.protocols.run import Run
from evstudio.devices.protocols.virtual_lab import VirtualLab
from evstudio.devices.rigs.rig import Rig, Stopped
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.jobs.progress import Cancelled, Progress
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import Value
from evstudio.widgets.record.protocol.results import OPEN, open_dataset
from evstudio.widgets.record.protocol.stimulus_screen import StimulusScreen, screen_of
from evstudio.widgets.record.rig.session import RigSession
from evstudio.widgets.record.session import Session

POLL_MS = 50
TITLE = "Protocol"

Prospect = tuple[Plan | None, RunState | None, str]


class ProtocolSession(QObject):
    """It is the run's `Attendant` too: `request` is what the operator is asked to do.

    `problem` says why the protocol cannot run in the folder. Unless it is `virtual`, a protocol is
    planned for the rig that is connected.
    """

    ended = Signal(bool)
    """Whether the run recorded all its takes."""

    def __init__(
        self, bench: Bench, camera: Session, rig: RigSession, in_front: Value[bool]
    ) -> None:
        super().__init__(bench)
        self.protocol: Value[Protocol | None] = Value(None, self)
        self.folder = Value(Path(), self)
        self.virtual = Value(True, self)
        self.plan: Value[Plan | None] = Value(None, self)
        self.state: Value[RunState | None] = Value(None, self)
        self.problem = Value("", self)
        self.remarks: list[str] = []
        self.request = Value("", self)
        self.running = Value(False, self)
        self.screen = StimulusScreen()
        self._bench, self._camera, self._rig, self._in_front = bench, camera, rig, in_front
        self._run: Run | None = None
        self._lab: Lab | None = None
        self._job: Job | None = None
        self._asked = ""
        self._answered = threading.Event()
        self._progress = Progress()
        self._planning = Latest(self)
        self._planning.done.connect(self._adopt)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self.screen.escaped.connect(self.abort)
        for value in (self.protocol, self.folder, self.virtual, rig.limits):
            value.changed.connect(self._replan)
        bench.jobs.changed.connect(self._follow_job)

    @property
    def planning(self) -> bool:
        return self._planning.busy

    @property
    def planner(self) -> Callable[[Protocol], Plan]:
        """For any thread. It plans for the connected rig, if that is the one to run on."""
        rig, limits = self._rig.rig.get(), self._rig.limits.get()
        if rig and limits and not self.virtual.get():
            return lambda protocol: within(make_plan(protocol, rig.profile), limits)
        return make_plan

    def start(self, retakes: tuple[str, ...] = ()) -> None:
        protocol = self.protocol.get()
        assert protocol
        self.run(protocol, self.folder.get(), retakes)

    def run(self, protocol: Protocol, folder: Path, retakes: tuple[str, ...] = ()) -> None:
        """Any protocol, in the chosen lab. The one that is chosen stays so."""
        capture, end = self._camera.capture, partial(self._end, folder)
        work = partial(self._work, protocol, folder, retakes)
        if self.virtual.get():
            self._job = self._bench.jobs.start(TITLE, partial(work, None, None), end, False)
        elif not (capture and capture.info):
            raise InputError("Connect the camera first, or choose the virtual lab.")
        elif self._camera.take or self._rig.busy.get():
            raise InputError("Let the take or the move end first.")
        else:
            screen_of(protocol.display)
            if self._rig.rig.get():
                self._job = self._rig.do(TITLE, partial(work, capture), end)
            else:
                work = partial(work, capture, None)
                self._job = self._bench.jobs.start(TITLE, work, end, False, urgent=True)
        assert self._job
        self._job.if_given_up = self.abort
        self._bench.notice.set(None)
        self.running.set(True)
        self._timer.start()

    def pause_or_go_on(self) -> None:
        if self._asked:
            self._answered.set()
        elif run := self._run:
            (run.pause if run.state.phase == "running" else run.resume)()

    def abort(self) -> None:
        if self._job:
            self._job.cancel()
            if run := self._run:
                run.abort()

    def shutdown(self) -> None:
        self.abort()
        self.screen.retire()
        self._planning.close()
        if self._job:
            self._job.outcome.exception()  # The camera must stay until the take is closed.

    def ask(self, request: str) -> None:
        self._answered.clear()
        self._asked = request
        try:
            while not self._answered.wait(POLL_MS / 1000):
                self._progress.check()
        finally:
            self._asked = ""

    def show(self, stimulus: Stimulus | None, display: Display) -> None:
        self.screen.put_up(stimulus, display)

    def _work(
        self,
        protocol: Protocol,
        folder: Path,
        retakes: tuple[str, ...],
        capture: Capture | None,
        rig: Rig | None,
        progress: Progress,
    ) -> RunState:
        self._progress = progress
        plan = make_plan(protocol, rig.profile if rig else None)
        run = Run(plan, folder)
        run.retake(retakes)
        with LiveLab(plan, capture, rig, self) if capture else VirtualLab(plan) as lab:
            self._run, self._lab = run, lab
            try:
                run.run(lab, progress)
            except Stopped:
                raise Cancelled from None
        return run.state

    def _end(self, folder: Path, state: RunState) -> None:
        doubts = sum(bool(outcome.doubt) for outcome in state.done)
        self.remarks = [*state.warnings, *[f"Takes in doubt: {doubts:,}."] * bool(doubts)]
        message = " ".join([f"The protocol is done, in {folder}.", *self.remarks])
        button = (
            ("Results…", self._bench.actions["protocol_results"].trigger)
            if self.remarks
            else (OPEN, partial(open_dataset, self._bench, folder))
        )
        own = folder == self.folder.get()
        level: Literal["warning", "info"] = "warning" if self.remarks else "info"
        self._bench.notice.set(Notice(message, level, button if own else None))
        self.ended.emit(True)

    def _follow_job(self) -> None:
        if self._job and not self._bench.jobs.is_running(self._job):
            if self._job.progress.cancelled:
                self._bench.tell("The protocol was stopped. Its finished takes are kept.")
            failed = self._job.progress.cancelled or self._job.outcome.exception()
            self._timer.stop()
            self._job = self._lab = None
            self._poll()
            self._run = None
            self.running.set(False)
            self._replan()
            if failed:
                self.ended.emit(False)

    def _poll(self) -> None:
        run, lab = self._run, self._lab
        if run:
            self.state.set(run.state)
        if self._asked != self.request.get():
            self.request.set(self._asked)
            notice = Notice(self._asked, "warning", ("Done", self.pause_or_go_on))
            self._bench.notice.set(notice if self._asked else None)
        if not self._camera.capture:
            live = lab.live if lab and self._in_front.get() else None
            if live:
                self._bench.live_time.set(live[1])
            # Between two takes the last picture stays.
            if live or not (lab and self._in_front.get()):
                self._bench.live.set(live[0] if live else None)

    def _replan(self) -> None:
        if (protocol := self.protocol.get()) and not self.running.get():
            self._planning.request(partial(_prospect, protocol, self.planner, self.folder.get()))

    def _adopt(self, prospect: Prospect) -> None:
        plan, state, problem = prospect
        self.plan.set(plan)
        self.problem.set(problem)
        self.state.set(state)


def _prospect(protocol: Protocol, planner: Callable[[Protocol], Plan], folder: Path) -> Prospect:
    plan = None
    try:
        plan = planner(protocol)
        run = Run(plan, folder)
        if not run.remaining:  # A kill may have left the last take short of its place.
            run.tidy()
        return plan, run.state, ""
    except EXPECTED as error:
        return plan, None, explain(error)
