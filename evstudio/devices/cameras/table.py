"""The kinds of camera, and the SPEC that names each."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from evstudio.devices.cameras.camera import Camera
from evstudio.devices.cameras.replay import ReplayCamera
from evstudio.devices.cameras.virtual import VirtualCamera
from evstudio.jobs.errors import InputError


@dataclass(frozen=True)
class Kind:
    """`open` gets the one group of `pattern`, and whether a source that ends should loop."""

    usage: str
    pattern: str
    open: Callable[[str, bool], Camera]


KINDS = (
    Kind("virtual (a simulated colour DAVIS346)", "(virtual)", lambda *_: VirtualCamera()),
    Kind("replay:FILE (a recording, at real speed)", "replay:(.+)", ReplayCamera),
)


def open_camera(spec: str, loop: bool = False) -> Camera:
    for kind in KINDS:
        if match := re.fullmatch(kind.pattern, spec, re.DOTALL):
            return kind.open(match[1], loop)
    usages = " or ".join(kind.usage for kind in KINDS)
    raise InputError(f'There is no camera "{spec}". Use {usages}.')
