"""The virtual camera: a simulated colour DAVIS346 that watches a scene, at real speed."""

from dataclasses import replace

from evstudio.devices.cameras.camera import Abilities, Camera
from evstudio.devices.cameras.pace import Pace
from evstudio.devices.presets import JAER_NAMES
from evstudio.recordings.biases import DAVIS_PIXEL_BIASES
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.streams import Batch
from evstudio.simulation.pixel_model import USUAL_SETTINGS, VIRTUAL_DAVIS346
from evstudio.simulation.scenes.table import make_scene
from evstudio.simulation.sensor_model import SensorModel

_NOT_MODELLED = set(JAER_NAMES.values()) - {bias.name for bias in DAVIS_PIXEL_BIASES}


class VirtualCamera(Camera):
    sensor = VIRTUAL_DAVIS346
    name = sensor.name
    abilities = Abilities(
        frames=True,
        region=True,
        exposure=True,
        biases=tuple(
            replace(bias, default=USUAL_SETTINGS.biases[bias.name]) for bias in DAVIS_PIXEL_BIASES
        ),
        max_rate_hz=12e6,  # That of a real DAVIS346. The model itself drops nothing.
    )

    def __init__(self, scene_name: str = "") -> None:
        scene_name = scene_name or "discs"
        scene = make_scene(scene_name, self.sensor)
        # Like a real camera's, it is the SPEC that opens this one. So a take names its scene.
        self.serial = f"virtual:{scene_name}"
        # A trial tick compiles the kernels now, before the clock runs.
        SensorModel(scene).advance(scene.tick_us)
        self._model = SensorModel(scene)
        self._pace = Pace()
        self.now, self.settings = self._model.now, self._model.settings

    def read(self) -> Batch:
        until = self._pace.wait(self.now)
        batch = self._model.advance(max(until, self.now + self._model.scene.tick_us))
        self.now, self.backlog_us = self._model.now, self._pace.behind_us
        return batch

    def apply(self, settings: CameraSettings) -> None:
        """A real DAVIS346's preset fits: the biases of its read-out are passed over."""
        biases = {k: levels for k, levels in settings.biases.items() if k not in _NOT_MODELLED}
        super().apply(settings.changed(biases=biases))

    def _set(self, settings: CameraSettings) -> CameraSettings:
        self._model.apply(settings)
        return self._model.settings
