"""What a user can say about how a file is to be read."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.orientation import Orientation
from evstudio.recordings.sensor import MAX_SIDE_PX, ColourLayout

TimeUnit = Literal["s", "ms", "us", "ns"]
OF_TABLES = ("columns", "time_unit")
"""The fields of `Reading` that apply only to a format that is `tabular`."""


class Reading(Parameters):
    """None leaves things as the file says. Size and colour are the sensor's before it is turned."""

    width: int | None = Field(
        None, ge=1, le=MAX_SIDE_PX, title="Width", description="The sensor's width in pixels."
    )
    height: int | None = Field(
        None, ge=1, le=MAX_SIDE_PX, title="Height", description="The sensor's height in pixels."
    )
    colour: Literal[ColourLayout, "mono"] | None = Field(
        None, title="Colour", description="The filters of the top-left four pixels, clockwise."
    )
    flip_x: bool | None = Field(None, title="Mirror x", description="Swap left and right.")
    flip_y: bool | None = Field(None, title="Mirror y", description="Swap top and bottom.")
    transpose: bool | None = Field(
        None, title="Swap x and y", description="Swap x and y, after any mirroring."
    )
    invert_polarity: bool | None = Field(
        None, title="Swap ON and OFF", description="Swap ON and OFF."
    )
    stream: str | None = Field(
        None, title="Stream", description="Which camera, topic or array, if there are several."
    )
    columns: str | None = Field(
        None, title="Columns", description="A table's columns in order, as t,x,y,p; _ skips one."
    )
    time_unit: TimeUnit | None = Field(
        None, title="Time unit", description="The unit of a table's or an array's times."
    )

    @model_validator(mode="after")
    def _whole_size(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("width and height must be given together")
        return self

    @property
    def orientation(self) -> Orientation:
        return Orientation(bool(self.flip_x), bool(self.flip_y), bool(self.transpose))

    def stated(self) -> dict[str, object]:
        """The fields of `Reading` that are not left to the file."""
        values = {name: getattr(self, name) for name in Reading.model_fields}
        return {name: value for name, value in values.items() if value is not None}


class Ambiguous(InputError):
    """The file can be read in several ways, and a field of `Reading` must say which.

    `choices` describes each value that the field could take. The window offers them.
    """

    def __init__(self, problem: str, field: str, choices: Mapping[str, str]) -> None:
        self.problem, self.field, self.choices = problem, field, dict(choices)
        option = f"--{field.replace('_', '-')}"
        super().__init__(
            f"{problem} Say which with {option} {' or '.join(choices)} "
            f"(`evstudio set FILE {option} …` remembers it)."
        )
