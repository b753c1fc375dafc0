"""The kinds of camera, and the SPEC that names each. A kind's code is imported when it is used."""

import pkgutil
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evstudio.jobs.errors import InputError

if TYPE_CHECKING:  # Looking for cameras needs no numpy.
    from evstudio.devices.cameras.camera import Camera


@dataclass(frozen=True)
class Kind:
    """`opener` gets the one group of `pattern`, and gives None if no such camera is attached.

    If its source can end, it `loops`: it is also told whether to start again then. `finder` lists
    the attached ones as `Found`, if the package `driver` is installed.
    """

    usage: str
    pattern: str
    opener: str
    loops: bool = False
    finder: str = ""
    driver: str = ""


KINDS = (
    Kind(
        "virtual or virtual:SCENE (a simulated colour DAVIS346)",
        "virtual(?::|$)(.*)",
        "virtual:VirtualCamera",
    ),
    Kind("replay:FILE (a recording, at real speed)", "replay:(.+)", "replay:ReplayCamera", True),
    Kind("tcp://HOST:PORT (a DV stream)", "(tcp://.+)", "network:NetworkCamera"),
    Kind("usb (the only attached camera)", "(usb)", "usb:open_only_camera"),
    Kind(
        "evk4[:SERIAL]",
        "(evk4(?::.+)?)",
        "usb:open_evk4",
        finder="usb:evk4_cameras",
        driver="neuromorphic-drivers",
    ),
    Kind(
        "an iniVation serial number",
        r"(\w+)",
        "usb:open_inivation",
        finder="usb:inivation_cameras",
        driver="dv-processing",
    ),
)


def load(name: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{name}")


def is_virtual(spec: str | None) -> bool:
    return (spec or "").partition(":")[0] == "virtual"


def open_camera(spec: str, loop: bool = False) -> Camera:
    for kind in KINDS:
        if match := re.fullmatch(kind.pattern, spec, re.DOTALL):
            opener = load(kind.opener)
            camera: Camera | None = opener(match[1], loop) if kind.loops else opener(match[1])
            if camera:
                return camera
    usages = ", ".join(kind.usage for kind in KINDS)
    raise InputError(
        f'There is no camera "{spec}". Use one of: {usages}. '
        "If one is plugged in, `evstudio doctor` says why it is not found."
    )
