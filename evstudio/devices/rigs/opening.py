"""Opening a rig."""

import pkgutil
from pathlib import Path

from evstudio.devices.rigs.profile import RigProfile
from evstudio.devices.rigs.profiles import read_profile
from evstudio.devices.rigs.rig import Rig
from evstudio.devices.rigs.table import DRIVERS
from evstudio.devices.rigs.virtual_rig import VirtualRig

VIRTUAL = "virtual"


def open_rig(port: str | Path, profile: RigProfile | str | Path = "slider") -> Rig:
    """Connect, which moves nothing. The port "virtual" gives a simulated rig, in real time."""
    if not isinstance(profile, RigProfile):
        profile = read_profile(profile)
    if port == VIRTUAL:
        return VirtualRig(profile, real_time=True)
    connect = pkgutil.resolve_name(f"{__package__}.{DRIVERS[profile.driver]}")
    rig: Rig = connect(str(port), profile)
    return rig
