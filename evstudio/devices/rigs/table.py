"""The kinds of board. A new one is a `Rig`, and a line here."""

from typing import TYPE_CHECKING, Literal

DRIVERS = {
    "grbl": "grbl.driver:connect",
    "dynamixel": "dynamixel.driver:Dynamixel",
}
"""By a profile's `driver`: what makes the rig from a port and the profile."""

if TYPE_CHECKING:
    DriverName = str
else:
    DriverName = Literal[*DRIVERS]
