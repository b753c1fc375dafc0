"""What a user chooses for the space-time view."""

from typing import Literal

from pydantic import Field

from evstudio.jobs.parameters import Parameters

Preset = Literal["dimetric", "x–t", "y–t"]
ColourBy = Literal["polarity", "channel", "time", "class"]


class SpaceTimeSettings(Parameters):
    """How much time the 3D view shows, and how its events look."""

    span_us: int = Field(
        500_000,
        ge=100,
        le=30_000_000,
        title="Span",
        description="The time shown, ending at the playhead.",
    )
    colour_by: ColourBy = Field(
        "polarity", title="Colour by", description="What an event's colour stands for."
    )
    point_size_px: float = Field(
        1.0,
        ge=1,
        le=8,
        title="Point size",
        description="The least width of an event. It grows a little as you zoom in.",
    )
