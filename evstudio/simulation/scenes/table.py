"""The scenes that have a name. A new one is a class, and a line here."""

from dataclasses import dataclass, field
from pkgutil import resolve_name

from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Sensor
from evstudio.simulation.scenes.scene import Scene


@dataclass(frozen=True)
class SceneEntry:
    """`maker` is `module:Class` in this package. It is given the sensor and `arguments`.

    A `seeded` scene is given the seed too. The others are the same for every seed.
    """

    title: str
    about: str
    maker: str
    seeded: bool = True
    arguments: dict[str, object] = field(default_factory=dict)


SCENES: dict[str, SceneEntry] = {
    "discs": SceneEntry(
        "Discs and bars", "Coloured discs glide in front of turning bars.", "shapes:ShapesScene"
    ),
}


def make_scene(name: str, sensor: Sensor, seed: int = 0) -> Scene:
    """The scene of this name, as this sensor sees it. The seed fixes its layout and motion."""
    if name not in SCENES:
        raise InputError(f"There is no scene called {name!r}: use {', '.join(SCENES)}.")
    entry = SCENES[name]
    arguments = entry.arguments | ({"seed": seed} if entry.seeded else {})
    scene: Scene = resolve_name(f"{__package__}.{entry.maker}")(sensor, **arguments)
    return scene
