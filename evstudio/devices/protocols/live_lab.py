"""A lab in real time: a running camera, a rig if it moves, and someone to attend to them."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from evstudio.devices.capture import Capture
from evstudio.devices.clock_link import Moment
from evstudio.devices.messages import Staging, Status
from evstudio.devices.protocols.lab import Attendant, Lab, lighting_of, settings_for
from evstudio.devices.protocols.plan import Plan, PlannedTake
from evstudio.devices.protocols.scenery import Scenery
from evstudio.devices.protocols.stage import Stage
from evstudio.devices.rigs.no_rig import NoRig
from evstudio.devices.rigs.rig import Rig
from evstudio.devices.steering import steer
from evstudio.devices.takes import Take
from evstudio.jobs.errors import InputError
from evstudio.recordings.camera_settings import CameraSettings

POLL_S = 0.005
PATIENCE_S = 120
"""Enough for the virtual camera's first start, or for a slow disk to take a full queue."""


class LiveLab(Lab):
    """Waits for the camera to open. Closing gives it its own settings back, and leaves it open."""

    def __init__(self, plan: Plan, capture: Capture, rig: Rig | None, attendant: Attendant) -> None:
        if rig is None and plan.needs_rig:
            raise InputError("This protocol moves the camera, and no rig is connected.")
        self.rig, self._capture = rig or NoRig(plan.profile), capture
        self._until("open", lambda status: status.state == "running")
        assert capture.info
        self._refuse_other_take()
        self.camera = capture.info
        self.simulated = self.camera.sensor.simulated
        self._own = capture.status.settings
        self._applied: tuple[CameraSettings, CameraSettings] | None = None
        """What was asked for last, and what the camera made of it."""
        self._stage = Stage.of(plan) if capture.virtual else None
        self._staged: object = None
        self._lighting = ""
        self._recording: Path | None = None
        self._takes_before = 0
        self._scenery = Scenery(plan.protocol.display, attendant, screen=not capture.virtual)
        steer(capture, self.rig)

    def check(self, take: PlannedTake) -> None:
        settings_for(take, self.camera, self._own)
        if self._stage:
            self._stage.check(take.stimulus, take.lux)

    def prepare(self, take: PlannedTake) -> None:
        self._refuse_other_take()
        settings = settings_for(take, self.camera, self._own)
        if self._applied != (settings, self._capture.status.settings):
            self._capture.apply(settings)
            self._until_obeyed()
            self._raise_refusal()
            self._applied = settings, self._capture.status.settings
        self._scenery.set(take.stimulus, take.lux)
        self._lighting = lighting_of(take)
        if self._stage and self._staged != (wanted := (take.stimulus, settings.region, take.lux)):
            scene = (
                partial(self._stage.scene, take.stimulus, settings.region)
                if take.stimulus
                else None
            )
            self._capture.simulate(Staging(scene, self._stage.middle_px, take.lux))
            self._until_obeyed()
            self._raise_refusal()
            self._staged = wanted

    def start_take(self, path: Path) -> None:
        # A camera that is behind would else begin the take with the rig's way to the start.
        self._until_caught_up(self.rig.wait)
        self._refuse_other_take()
        self._takes_before = len(self._capture.status.finished)
        self._capture.start_take(path, lighting=self._lighting, pre_roll=False)
        self._recording = path
        try:
            self._until_obeyed()
            status = self._until("begin the take", lambda s: bool(s.take or s.error))
            if status.error:
                raise InputError(status.error)
        except BaseException:
            with suppress(InputError):
                self.stop_take()
            raise

    def stop_take(self) -> Take:
        """It does not wait through the rig: a take is closed even if that is stopped, or gone."""
        path, self._recording = self._recording, None
        if not path:
            raise InputError("No take is recording.")
        try:
            self._until_caught_up(time.sleep)
        finally:
            cut_short = len(self._capture.status.finished) > self._takes_before
            self._capture.stop_take()
        self._until_obeyed(time.sleep)
        status = self._until("close the take", lambda status: not status.writing, time.sleep)
        take = next(iter(status.finished[self._takes_before :]), None)
        if not take or take.failed or cut_short:
            raise InputError(status.error or f"{path.name} was stopped before its end.")
        return take

    def camera_time(self, rig_s: float) -> Moment:
        return self._capture.clock.moment(rig_s)

    def close(self) -> None:
        with ExitStack() as last:
            last.callback(self._scenery.close)
            last.callback(self._restore_camera)
            if self._recording:
                with suppress(InputError):
                    self.stop_take()

    def _restore_camera(self) -> None:
        self._capture.apply(self._own)
        self._capture.simulate(Staging())
        self._applied = self._staged = None
        with suppress(InputError):
            self._until_obeyed(time.sleep)

    def _refuse_other_take(self) -> None:
        # One that was only just ordered shows in the status once it has its file.
        self._until_obeyed()
        if take := self._until("begin the take", lambda s: bool(s.take) or not s.writing).take:
            raise InputError(f"{take.path.name} is being recorded. Stop that take first.")

    def _raise_refusal(self) -> None:
        if refusal := self._capture.status.refusal:
            raise InputError(refusal)

    def _until_obeyed(self, wait: Callable[[float], None] | None = None) -> None:
        orders = self._capture.orders_sent
        self._until("answer", lambda status: status.orders_done >= orders, wait)

    def _until_caught_up(self, wait: Callable[[float], None]) -> None:
        """Until the camera has given all up to this moment."""
        self._until("send anything", lambda _: self._capture.clock.known, wait)
        now = self.camera_time(time.perf_counter())
        self._until("catch up", lambda status: status.now > now.t + now.uncertainty_us, wait)

    def _until(
        self,
        deed: str,
        done: Callable[[Status], bool],
        wait: Callable[[float], None] | None = None,
    ) -> Status:
        deadline = time.monotonic() + PATIENCE_S
        while (status := self._capture.status).state != "ended":
            if done(status):
                return status
            if time.monotonic() > deadline:
                raise InputError(f"The camera did not {deed} within {PATIENCE_S} s.")
            (wait or self.rig.wait)(POLL_S)
        raise InputError(f"The camera is no longer running. {status.error or ''}".strip())
