"""A lab on simulated time: a virtual rig carries the simulated camera past each stimulus."""

from functools import lru_cache
from pathlib import Path

from evstudio.devices.cameras.simulated import SimulatedCamera
from evstudio.devices.clock_link import Moment
from evstudio.devices.messages import CameraInfo
from evstudio.devices.protocols.lab import Lab, lighting_of, settings_for
from evstudio.devices.protocols.lab_rig import LabRig
from evstudio.devices.protocols.plan import Plan, PlannedTake
from evstudio.devices.protocols.stage import Stage
from evstudio.devices.protocols.virtual_take import SERIAL, VirtualTake
from evstudio.devices.takes import Take, TakeOrder
from evstudio.recordings.streams import EventSource
from evstudio.simulation.pixel_model import USUAL_SETTINGS

_KEPT_SCENES = 12


class VirtualLab(Lab):
    """A take depends on the plan and on nothing that came before it. Its clock begins at 0."""

    rig: LabRig
    simulated = owns_rig = True
    camera = CameraInfo(
        SimulatedCamera.name, SERIAL, SimulatedCamera.sensor, SimulatedCamera.abilities
    )

    def __init__(self, plan: Plan) -> None:
        self.rig = LabRig(plan.profile)
        self._stage = Stage.of(plan)
        self._scene = lru_cache(_KEPT_SCENES)(self._stage.scene)
        self._planned: PlannedTake | None = None
        self._take: VirtualTake | None = None
        self._start_s = 0.0

    @property
    def live(self) -> tuple[EventSource, int] | None:
        take = self._take
        return (take.live, take.live.now) if take else None

    def check(self, take: PlannedTake) -> None:
        settings_for(take, self.camera, USUAL_SETTINGS)
        self._stage.check(take.stimulus, take.lux)

    def prepare(self, take: PlannedTake) -> None:
        self.check(take)
        self._planned = take

    def start_take(self, path: Path) -> None:
        planned = self._planned
        assert planned, "A take is prepared first."
        order = TakeOrder.checked(path, None, lighting_of(planned))
        settings = settings_for(planned, self.camera, USUAL_SETTINGS)
        scene = self._scene(planned.stimulus, settings.region)
        self.rig.renew(planned.route)
        self._start_s = self.rig.now()
        self._take = VirtualTake(order, planned, settings, scene, self._stage, self.rig.link.board)
        self.rig.link.follower = self._take.keep_up

    def stop_take(self) -> Take:
        assert self._take, "A take is started first."
        self.rig.link.follower = None
        return self._take.finish()

    def camera_time(self, rig_s: float) -> Moment:
        return Moment(round((rig_s - self._start_s) * 1e6), 1)

    def close(self) -> None:
        try:
            if self.rig.link.follower:
                self.stop_take()
        finally:
            self.rig.close()
