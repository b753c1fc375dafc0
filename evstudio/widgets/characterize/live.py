"""A measure of the last moments of the connected camera, while its biases are dragged."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from evstudio.analysis.characterization.counting import Counted
from evstudio.analysis.characterization.figures import Result
from evstudio.analysis.characterization.table import MEASURES, Measure
from evstudio.analysis.characterization.trials import Scope
from evstudio.devices.live import Live
from evstudio.jobs.parameters import Parameters
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.session import Session

REFRESH_MS = 400
LONGEST_US = 4_000_000
SETTLING_US = 150_000
"""A change of bias makes every pixel fire, which is no part of the noise."""


class LiveMeasure(QObject):
    """It counts from the last change of the camera's settings, so old ones never show."""

    def __init__(self, study: Study, camera: Session, in_front: Value[bool]) -> None:
        super().__init__(study)
        self._study, self._camera, self._in_front = study, camera, in_front
        self.running = Value(False, self)
        self._since = 0
        self._in_force: object = None
        self._measuring = Latest(self)
        self._measuring.done.connect(study.result.set)
        self._measuring.failed.connect(study.problem.set)
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._measure)
        camera.status.changed.connect(self._note_settings)
        follow(self._start_or_stop, study.live, study.measure, camera.info, in_front)

    @property
    def possible(self) -> bool:
        return MEASURES[self._study.measure.get()].live and self._camera.info.get() is not None

    def shutdown(self) -> None:
        self._timer.stop()
        self._measuring.close()

    def _start_or_stop(self) -> None:
        self._measuring.cancel()
        if not self.possible:
            self._study.live.set(False)
        self.running.set(self._study.live.get() and self._in_front.get())
        if self.running.get():
            self._timer.start()
        else:
            self._timer.stop()

    def _note_settings(self) -> None:
        status = self._camera.status.get()
        now = status and (status.settings, status.view_step)
        if now != self._in_force:
            self._in_force, self._since = now, (status.now if status else 0) + SETTLING_US

    def _measure(self) -> None:
        capture, session, name = (
            self._camera.capture,
            self._study.session.get(),
            self._study.measure.get(),
        )
        live = capture.live if capture else None
        if capture and live and session and live.now > self._since + SETTLING_US:
            scope, status = session.panel(name).scope, capture.status
            scope = scope.changed(region=scope.region or status.settings.region)
            given = (
                MEASURES[name],
                session.settings(name),
                scope,
                live,
                self._since,
                status.view_step,
            )
            self._measuring.request(partial(_of_live, *given))


def _of_live(
    measure: Measure, settings: Parameters, scope: Scope, live: Live, since: int, step: int
) -> Result:
    stop = live.now
    start = max(since, stop - LONGEST_US, live.t_first)
    return measure.of_counts(Counted.of_source(live, start, stop, scope, step), settings)
