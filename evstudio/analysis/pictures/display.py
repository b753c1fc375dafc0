"""The choices behind a 2D picture."""

from typing import Literal

from pydantic import Field

from evstudio.analysis.representations.settings import RepresentationName, Tuning

ModeName = Literal[
    "time-surface",
    "counts",
    "polarity",
    "colour-events",
    "four-channels",
    "colour-preview",
    RepresentationName,
    "learned",
    "recomputed",
]


class Display(Tuning):
    mode: ModeName = Field("time-surface", title="Mode", description="How events are drawn.")
    memory_us: int = Field(
        1_000_000,
        ge=1_000,
        le=5_000_000,
        title="Memory",
        description="How long the colour preview takes to forget a change of brightness.",
    )
    first_channel: int = Field(
        1,
        ge=1,
        le=4096,
        title="First channel",
        description="The learned mode shows this channel and the next two as red, green and blue.",
    )
    frames: bool = Field(True, title="Frames", description="Show camera frames underneath.")
