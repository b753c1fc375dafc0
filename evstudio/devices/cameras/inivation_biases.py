"""The biases of each iniVation model, and the library's calls for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dv_processing as dv

from evstudio.recordings.biases import DAVIS_PIXEL_BIASES, BiasSpec, Levels, coarse_fine

_FAMILIES = {"DAVIS346": "Davis346", "DAVIS640": "Davis346", "CDAVIS": "CDavis"}
"""As the library's calls name them. The other models are kinds of DAVIS240."""
_CURRENT = "A current for the read-out or the frames. It seldom needs changing."
_VOLTAGE = "A voltage for the frames, in steps of 52.4 mV."


@dataclass(frozen=True)
class Bias:
    """The default in `spec` is what the library set when it opened the camera."""

    spec: BiasSpec
    getter: Callable[[], Any]
    write: Callable[..., None]

    def read(self) -> Levels:
        levels = self.getter()
        return (levels,) if isinstance(levels, int) else tuple(levels)


def biases_of(device: Any) -> list[Bias]:
    biases = _davis(device) if isinstance(device, dv.io.camera.DAVIS) else _dvxplorer(device)
    biases.sort(key=lambda bias: not bias.spec.everyday)
    return [replace(bias, spec=replace(bias.spec, default=bias.read())) for bias in biases]


def _davis(device: Any) -> list[Bias]:
    family = _FAMILIES.get(device.getSensorModel().name, "Davis240")
    everyday = {spec.name: spec for spec in DAVIS_PIXEL_BIASES}

    def current(name: str) -> BiasSpec:
        return everyday.get(name) or coarse_fine(name, _CURRENT, ())

    def voltage(name: str) -> BiasSpec:
        return BiasSpec(name, _VOLTAGE, "voltage", ((0, 63),), ())

    biases = []
    for enum, call, spec in (("CF", "CoarseFine", current), ("VDAC", "Voltage", voltage)):
        if members := getattr(dv.io.camera.DAVIS, f"{family}Bias{enum}", None):
            getter = getattr(device, f"get{family}Bias{call}")
            setter = getattr(device, f"set{family}Bias{call}")
            biases += [
                Bias(spec(name), partial(getter, member), partial(setter, member))
                for name, member in members.__members__.items()
            ]
    return biases


def _dvxplorer(device: Any) -> list[Bias]:
    def contrast(side: str) -> Bias:
        name = f"ContrastThreshold{side}"
        about = f"A higher level needs more contrast for an {side.upper()} event."
        spec = BiasSpec(name, about, "level", ((0, 17),), (), everyday=True)
        return Bias(spec, getattr(device, f"get{name}"), getattr(device, f"set{name}"))

    return [contrast("On"), contrast("Off")]
