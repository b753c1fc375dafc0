"""The choices behind a 2D picture."""

from typing import Literal

from pydantic import Field

from evstudio.jobs.parameters import Parameters

ModeName = Literal["time-surface", "counts", "polarity", "colour-events", "four-channels"]


class Display(Parameters):
    mode: ModeName = Field("time-surface", title="Mode", description="How events are drawn.")
    tau_us: int = Field(
        25_000, ge=10, le=2_000_000, title="Decay τ", description="How fast an event fades."
    )
    window_us: int = Field(
        20_000,
        ge=10,
        le=10_000_000,
        title="Window",
        description="The time over which events are gathered, in modes that do not fade.",
    )
    frames: bool = Field(True, title="Frames", description="Show camera frames underneath.")
