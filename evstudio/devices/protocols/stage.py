"""A protocol's stimuli as scenes for the simulated camera."""

import zlib
from dataclasses import dataclass

import numpy as np

from evstudio.devices.protocols.pictures import picture_of
from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.protocol import Stimulus
from evstudio.devices.rigs.profile import RigProfile
from evstudio.devices.steering import picture_shift
from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Region
from evstudio.simulation.pixel_model import MAX_LUX, MIN_LUX
from evstudio.simulation.pixel_model import VIRTUAL_DAVIS346 as SENSOR
from evstudio.simulation.scenes.even_light import EvenLight, Flashing
from evstudio.simulation.scenes.image import ImageScene
from evstudio.simulation.scenes.patches import Patches
from evstudio.simulation.scenes.printed import display_size
from evstudio.simulation.scenes.scene import Planes, Scene, linear_from_srgb
from evstudio.simulation.scenes.table import make_scene, scene_entry


@dataclass(frozen=True)
class Stage:
    """The stimulus stands opposite the middle of the routes, which reach so far to either side."""

    profile: RigProfile
    middle_px: tuple[float, float]
    reach_px: tuple[float, float]
    size: float
    seed: int

    @classmethod
    def of(cls, plan: Plan) -> Stage:
        routes = {id(take.route): take.route for take in plan.takes}.values()
        places = {place for route in routes for place in route.points}
        shifts = np.array([picture_shift(place, plan.profile) for place in places])
        least, most = shifts.min(axis=0), shifts.max(axis=0)
        middle, reach = ((most + least) / 2).tolist(), ((most - least) / 2).tolist()
        return cls(
            plan.profile,
            tuple(middle),
            tuple(reach),
            plan.protocol.display.size,
            plan.protocol.seed,
        )

    def check(self, stimulus: Stimulus | None, lux: float | None) -> None:
        if lux is not None and not MIN_LUX <= lux <= MAX_LUX:
            raise InputError(f"Simulated light is {MIN_LUX} to {MAX_LUX:,.0f} lux, not {lux:g}.")
        if stimulus and stimulus.scene:
            edges = scene_entry(stimulus.scene).edges
        else:
            edges = not (stimulus and (stimulus.has_picture or stimulus.dark))
        if edges:
            display_size(SENSOR, self.reach_px)

    def scene(self, stimulus: Stimulus | None, region: Region | None) -> Scene:
        """The same for every take of this stimulus, as a print on a wall is."""
        name = stimulus.name if stimulus else ""
        seed = zlib.crc32(f"{self.seed} {name}".encode(errors="replace"))
        if stimulus and stimulus.flash:
            return Flashing(SENSOR, stimulus.flash.dim, stimulus.flash.rate_hz)
        if stimulus and stimulus.dark:
            return EvenLight(SENSOR)
        if stimulus and stimulus.scene:
            scene = make_scene(stimulus.scene, SENSOR, seed, self.reach_px)
            halted = stimulus.conditions.get("scene") == "still" and not scene.rigid
            return ImageScene(scene.light(0), SENSOR) if halted else scene
        view = region or Region(0, 0, SENSOR.width, SENSOR.height)
        picture = picture_of(stimulus, view.width, view.height, self.size) if stimulus else None
        if picture is None:
            return Patches(SENSOR, seed, self.reach_px)
        return ImageScene(_on_sensor(linear_from_srgb(picture.transpose(2, 0, 1)), view), SENSOR)


def _on_sensor(light: Planes, view: Region) -> Planes:
    """A picture for the whole sensor, in which this one fills the view."""
    below, right = SENSOR.height - view.y - view.height, SENSOR.width - view.x - view.width
    return np.pad(light, ((0, 0), (view.y, below), (view.x, right)), mode="edge")
