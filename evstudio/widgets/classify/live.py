"""The model on the connected camera."""

from PySide6.QtCore import QObject, QTimer

from evstudio.analysis.classification.live import LiveModel, Status
from evstudio.analysis.classification.model import ObjectModel
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.labels import Labels
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.session import Session

STEP_MS = 10


class LiveRun(QObject):
    """It rests while another workspace is in front. `facts` are empty unless it runs."""

    def __init__(self, bench: Bench, camera: Session, in_front: Value[bool]) -> None:
        super().__init__(bench)
        self._bench, self._camera, self._in_front = bench, camera, in_front
        self._switch = bench.actions["run_live"]
        self.running: LiveModel | None = None
        self.facts: Value[dict[str, str]] = Value({}, self)
        self._stepping = Latest(self)
        self._stepping.done.connect(self._show)
        self._stepping.failed.connect(self._fail)
        self._timer = QTimer(self, interval=STEP_MS)
        self._timer.timeout.connect(self._step)
        bench.on("run_live", self._start_or_stop)
        follow(self._start_or_stop, bench.model, camera.info, in_front)

    def shutdown(self) -> None:
        self._timer.stop()
        self._stepping.close()

    def _start_or_stop(self) -> None:
        possible = self._bench.model.get() and self._camera.info.get()
        self._switch.setEnabled(bool(possible))
        if not possible:
            self._switch.setChecked(False)
        self._stepping.cancel()
        self._stand_in(None)
        self.facts.set({})
        if self._switch.isChecked() and self._in_front.get():
            self._bench.playhead.pause()
            self._timer.start()
        else:
            self._timer.stop()

    def _stand_in(self, running: LiveModel | None) -> None:
        self.running = self._camera.stand_in = running
        model = running.model if running else None
        self._bench.live_classes.set(model.classes if isinstance(model, ObjectModel) else ())
        self._bench.live_found.set(Labels())

    def _step(self) -> None:
        capture, model = self._camera.capture, self._bench.model.get()
        if not (capture and capture.live and model) or self._stepping.busy:
            return
        try:
            if self.running is None or self.running.camera is not capture.live:
                self._stand_in(LiveModel(model, capture.live))
        except InputError as error:
            self._fail(explain(error))
        if self.running:
            self._stepping.request(self.running.step)

    def _fail(self, problem: str) -> None:
        self._switch.setChecked(False)
        self._start_or_stop()
        self._bench.warn(problem)

    def _show(self, status: Status) -> None:
        if self.running:
            self._bench.live_found.set(self.running.found)
        camera = self._camera.status.get()
        self.facts.set(status.facts(camera.view_step if camera else 1))
