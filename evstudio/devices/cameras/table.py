"""The kinds of camera, and the SPEC that names each."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from evstudio.devices.cameras.camera import Camera
from evstudio.devices.cameras.network import NetworkCamera
from evstudio.devices.cameras.replay import ReplayCamera
from evstudio.devices.cameras.usb import open_evk4, open_inivation, open_only_camera
from evstudio.devices.cameras.virtual import VirtualCamera
from evstudio.jobs.errors import InputError


@dataclass(frozen=True)
class Kind:
    """`open` gets the one group of `pattern`, and whether a source that ends should loop.

    It gives None if no such camera is attached.
    """

    usage: str
    pattern: str
    open: Callable[[str, bool], Camera | None]


KINDS = (
    Kind(
        "virtual or virtual:SCENE (a simulated colour DAVIS346)",
        "virtual(?::|$)(.*)",
        lambda scene, _: VirtualCamera(scene),
    ),
    Kind("replay:FILE (a recording, at real speed)", "replay:(.+)", ReplayCamera),
    Kind("tcp://HOST:PORT (a DV stream)", "(tcp://.+)", lambda url, _: NetworkCamera(url)),
    Kind("usb (the only attached camera)", "(usb)", lambda *_: open_only_camera()),
    Kind("evk4[:SERIAL]", "(evk4(?::.+)?)", lambda spec, _: open_evk4(spec)),
    Kind("an iniVation serial number", r"(\w+)", lambda serial, _: open_inivation(serial)),
)


def open_camera(spec: str, loop: bool = False) -> Camera:
    for kind in KINDS:
        if match := re.fullmatch(kind.pattern, spec, re.DOTALL):
            if camera := kind.open(match[1], loop):
                return camera
            break
    usages = ", ".join(kind.usage for kind in KINDS)
    raise InputError(
        f'There is no camera "{spec}". Use one of: {usages}. '
        "If one is plugged in, `evstudio doctor` says why it is not found."
    )
