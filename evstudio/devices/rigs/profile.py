"""A rig profile: what its axes are, and what they can bear."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from evstudio.devices.rigs.table import DriverName
from evstudio.jobs.parameters import ADVANCED, Parameters

Position = tuple[float, ...]
"""One number for each axis of the profile, in that axis's unit, from the rig's zero."""


class Axis(Parameters):
    """The first axis moves the view across, and the second up and down."""

    name: str = Field(min_length=1, max_length=20, title="Name", description="Such as X or pan.")
    letter: Literal["X", "Y", "Z"] = Field("X", title="Letter", description="Its letter in G-code.")
    unit: Literal["mm", "deg"] = Field(
        "mm", title="Unit", description="Millimetres on a slider, degrees on a pan-tilt head."
    )
    least: float = Field(ge=-1e5, le=0, title="From", description="Where its travel begins.")
    most: float = Field(ge=0, le=1e5, title="To", description="Where its travel ends.")
    max_speed: float = Field(gt=0, le=1e4, title="Top speed", description="In units a second.")
    max_acceleration: float = Field(
        gt=0, le=1e5, title="Acceleration", description="The most, in units a second squared."
    )
    scale: float = Field(
        1,
        ge=-1e4,
        le=1e4,
        title="Scale",
        description="The board's units in one of the axis's. Below 0 reverses the axis.",
        json_schema_extra=ADVANCED,
    )
    servo: int | None = Field(
        None,
        ge=1,
        le=252,
        title="Servo ID",
        description="On a Dynamixel bus. Automatic counts the axes from 1.",
        json_schema_extra=ADVANCED,
    )

    @property
    def symbol(self) -> str:
        return "°" if self.unit == "deg" else " mm"

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        if self.least == self.most:
            raise ValueError(f"The axis {self.name} has no travel.")
        if abs(self.scale) < 1e-4:
            raise ValueError(f"The scale of the axis {self.name} cannot be 0.")
        return self


class RigProfile(Parameters):
    name: str = Field(min_length=1, max_length=60, title="Name", description="For the meta files.")
    driver: DriverName = Field(
        "grbl", title="Board", description="GRBL and its relatives, or Dynamixel MX-28 servos."
    )
    switches: bool = Field(
        False,
        title="Switches",
        description="It can be homed, by limit switches or encoders. Else it is zeroed by hand.",
    )
    sync_pin: bool = Field(
        False,
        title="Sync pin",
        description="The coolant pin (M8, M9) is wired to the camera's trigger input.",
    )
    baud: int | None = Field(
        None,
        ge=300,
        le=4_000_000,
        title="Baud rate",
        description="Automatic is the board's factory setting.",
        json_schema_extra=ADVANCED,
    )
    axes: tuple[Axis, ...] = Field(min_length=1, max_length=3)

    @property
    def zero(self) -> Position:
        return (0.0,) * len(self.axes)

    @property
    def servos(self) -> tuple[int, ...]:
        """Each axis's ID on a Dynamixel bus."""
        return tuple(axis.servo or number for number, axis in enumerate(self.axes, 1))

    @model_validator(mode="after")
    def _axes_differ(self) -> Self:
        marks: dict[str, Sequence[object]] = {
            "name": [axis.name.casefold() for axis in self.axes],
            "letter": [axis.letter for axis in self.axes],
            "servo ID": self.servos if self.driver == "dynamixel" else (),
        }
        for kind, values in marks.items():
            if len(set(values)) < len(values):
                raise ValueError(f"Two axes have the same {kind}. Give each its own.")
        return self

    @model_validator(mode="after")
    def _suits_the_board(self) -> Self:
        if self.driver == "dynamixel":
            if any(axis.unit != "deg" for axis in self.axes):
                raise ValueError('Dynamixel servos turn: the unit of each axis must be "deg".')
            if self.sync_pin:
                raise ValueError("Dynamixel servos have no sync pin.")
        return self
