"""The cameras that headers name, and where jAER puts their events in an address."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from evstudio.recordings.orientation import UPRIGHT, Orientation
from evstudio.recordings.sensor import Sensor

JAER_TO_UPRIGHT = Orientation(flip_x=True, flip_y=True)


class Layout(NamedTuple):
    """An address with none of the `other` bits is an event, ON if `address & p_mask == on`."""

    other: int
    x_shift: int
    x_mask: int
    y_shift: int
    y_mask: int
    p_mask: int
    on: int


DVS128 = Layout(0x8000_8000, 1, 0x7F, 8, 0x7F, 1, on=0)
DAVIS = Layout(0x8000_0400, 12, 0x3FF, 22, 0x1FF, 0x800, on=0x800)


@dataclass(frozen=True)
class Chip:
    width: int
    height: int
    layout: Layout = DAVIS
    to_upright: Orientation = JAER_TO_UPRIGHT

    def sensor(self, name: str) -> Sensor:
        # Both of these have green and blue in jAER's bottom row, and red and green above them.
        colour = re.fullmatch(r"davis(346|640).*color", name, re.IGNORECASE)
        return Sensor(self.width, self.height, "RGBG" if colour else None, name)


_CHIPS = {
    "dvs128|tmpdiff128": Chip(128, 128, DVS128),
    "davis128": Chip(128, 128),
    "davis208": Chip(208, 192, DAVIS._replace(on=0)),
    "davis240|dvs240|sbret[12]0": Chip(240, 180),
    "davis346": Chip(346, 260),
    "davis640": Chip(640, 480),
    "dvxplorer$": Chip(640, 480, to_upright=UPRIGHT),
}
"""By how their names begin."""

COMMON_DAVIS_SIZES = (240, 180), (346, 260), (640, 480)


def chip_named(name: str) -> Chip | None:
    return next((chip for start, chip in _CHIPS.items() if re.match(start, name.lower())), None)
