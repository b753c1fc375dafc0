"""The virtual camera: the simulated discs and bars, at real speed."""

from evstudio.devices.cameras.camera import Abilities, Camera
from evstudio.devices.cameras.pace import Pace
from evstudio.recordings.streams import Batch
from evstudio.simulation.discs import discs_and_bars
from evstudio.simulation.sensor_model import TICK_US


class VirtualCamera(Camera):
    abilities = Abilities(frames=True)

    def __init__(self) -> None:
        # A trial tick compiles the kernels now, before the clock runs.
        discs_and_bars()[1].advance(TICK_US)
        _, self._model = discs_and_bars()
        self._pace = Pace()
        self.sensor = self._model.sensor
        self.name = self.sensor.name
        self.now = self._model.now

    def read(self) -> Batch:
        batch = self._model.advance(self._pace.wait(self.now))
        self.now = self._model.now
        return batch
