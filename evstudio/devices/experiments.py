"""The experiments that feed the measures. A new one is a protocol preset, and a line here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES, measure_named
from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.planning import make_plan
from evstudio.devices.protocols.protocol import Protocol
from evstudio.devices.protocols.protocol_file import read_protocol
from evstudio.devices.protocols.run import Run
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import suggestion


@dataclass(frozen=True)
class Experiment:
    """`set_up` tells a person what to put before the camera, how to light it and what to wire."""

    title: str
    set_up: str
    measures: tuple[str, ...]

    @property
    def request(self) -> str:
        return f"{self.title}. {self.set_up}"

    def feeds(self, measures: Iterable[str]) -> list[str]:
        return [measure for measure in measures if measure in self.measures]


_EVEN = (
    "Fix the camera on a tripod. Fill its view with a white card or a diffuser, out of focus, "
    "and light that evenly with a lamp that does not flicker."
)
_DISC = (
    "Fix the camera before a green disc with a red spot, on a motor that turns it about once a "
    "second. The spot's circle should fill the middle of the view. Use steady, diffuse light. "
    "You will be asked to start the motor, and to stop it."
)
_EDGES = (
    "Mount the camera on the slider, square to a screen that does not flicker, and darken the "
    "room. Focus. With the slider 15 mm from its zero, the screen's middle should be in the "
    "middle of the view, and 30 mm of travel should move it by at least 110 pixels."
)
_METER = " Keep a lux meter at hand: you will be asked to set the light."
_FLASH = (
    "Fix the camera before a diffuser that one LED lights evenly, and shut all other light out. "
    "Drive the LED with a square wave from a function generator, and wire its sync output to "
    "the camera's trigger input, high while the light is bright. Set each contrast with a "
    "photodiode."
)

EXPERIMENTS = {
    "noise": Experiment("Still scene", f"{_EVEN} Nothing may move.", ("noise",)),
    "background": Experiment(
        "Still scene, by threshold and light", f"{_EVEN}{_METER}", ("background",)
    ),
    "flat-field": Experiment(
        "Flat field",
        f"{_EVEN} Set the aperture so that the longest exposure just fails to clip.",
        ("frame-noise",),
    ),
    "dark-frames": Experiment(
        "Dark frames",
        "Put the cap on the lens, and a dark cloth over the camera. Let it warm up first.",
        ("frame-noise",),
    ),
    "colour-chart": Experiment(
        "Colour chart",
        "Fix the camera square to the 24-patch chart, which should fill most of the view, with "
        "its grey row at the bottom. Light it from both sides at 45°, with white lamps that do "
        "not flicker. Focus, and set the aperture so that white is not clipped at 2 ms.",
        ("chromaticity",),
    ),
    "snr": Experiment("Rotating disc", _DISC, ("snr",)),
    "bias-advice": Experiment("Rotating disc, by threshold", _DISC, ("advice",)),
    "s-curve": Experiment("Steps of light, by contrast", _FLASH, ("s-curve",)),
    "latency": Experiment("Steps of light, by brightness", _FLASH + _METER, ("latency",)),
    "red-edge": Experiment("Red edge", _EDGES, ("layout",)),
    "roc": Experiment("Clean signal", f"{_EDGES} Turn the screen's brightness up.", ("roc",)),
    "uniformity": Experiment(
        "Colour transitions, by threshold", _EDGES + _METER, ("uniformity", "temporal-noise")
    ),
    "temporal-noise": Experiment(
        "Colour transitions, by light",
        f"{_EDGES}{_METER} Dim it with grey filters.",
        ("temporal-noise",),
    ),
    "achromatic": Experiment("Grey edges", _EDGES, ("achromatic",)),
    "chromatic": Experiment("Edges of added colour", _EDGES, ("chromatic",)),
}
"""By the name of the preset, in an order that changes the bench seldom."""


def recordable() -> list[str]:
    """The measures that an experiment feeds. Any other measures takes that exist already."""
    return [name for name in MEASURES if any(name in e.measures for e in EXPERIMENTS.values())]


def experiments_for(measures: Iterable[str]) -> list[str]:
    wanted = list(measures)
    for measure in wanted:
        needs = measure_named(measure).needs
        if measure not in recordable():
            raise InputError(f"No experiment records {measure}. It needs this: {needs}")
    return [name for name, each in EXPERIMENTS.items() if each.feeds(wanted)]


def protocol_for(name: str, repeats: int | None = None, folder: Path | None = None) -> Protocol:
    """The preset, unless the folder was begun: then it goes on as it was, with its own seed."""
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment called {name}. {suggestion(name, EXPERIMENTS)}")
    if repeats is not None and repeats < 1:
        raise InputError(f"An experiment needs at least one repeat, not {repeats}.")
    protocol = (Run.protocol_of(folder) if folder else None) or read_protocol(name)
    return protocol if repeats is None else protocol.changed(repeats=repeats)


def run_for(
    session: Session,
    name: str,
    repeats: int | None = None,
    planner: Callable[[Protocol], Plan] = make_plan,
) -> Run:
    """An experiment as it stands in the session. With no takes `remaining`, it needs no set-up."""
    folder = session.folder / name
    return Run(planner(protocol_for(name, repeats, folder)), folder)


def summary(names: Iterable[str], repeats: int | None = None) -> str:
    """The takes, time and disk space on a real bench, without the time to set it up."""
    plans = [make_plan(protocol_for(name, repeats)) for name in names]
    takes = sum(len(plan.takes) for plan in plans)
    seconds, size = sum(plan.seconds for plan in plans), sum(plan.bytes for plan in plans)
    time = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"
    space = f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"
    return f"{takes:,} take{'s' * (takes != 1)}, about {time} and {space}"


def enrol(
    session: Session, name: str, measures: Iterable[str], repeats: int | None = None
) -> tuple[Protocol, Path]:
    """The protocol and its folder, which is added to those of `measures` that it feeds."""
    folder = session.folder / name
    protocol = protocol_for(name, repeats, folder)
    for measure in EXPERIMENTS[name].feeds(measures):
        session.add(measure, [folder])
    return protocol, folder
