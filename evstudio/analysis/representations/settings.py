"""The parameters of the representations, which the 2D view and the export to tensors share."""

from typing import Literal

from pydantic import Field

from evstudio.jobs.parameters import Parameters

RepresentationName = Literal[
    "time-surface",
    "counts",
    "brightness-increment",
    "voxel-grid",
    "linear-surface",
    "accumulating-surface",
    "leaky-surface",
    "sae",
    "fsae",
    "iets",
    "dist",
    "hats",
    "tbr",
]
BinBy = Literal["time", "count"]

MAX_BITS = 24
"""As many as a float32 holds exactly."""


class Tuning(Parameters):
    """Each field is named as the argument of the functions that use it."""

    tau_us: int = Field(
        25_000, ge=10, le=2_000_000, title="Decay τ", description="How fast an event fades."
    )
    window_us: int = Field(
        20_000,
        ge=10,
        le=10_000_000,
        title="Window",
        description="The time over which events are gathered.",
    )
    contrast: float = Field(
        0.2,
        ge=0.01,
        le=2,
        title="Contrast threshold",
        description="The change of log intensity that one event stands for.",
    )
    bins: int = Field(9, ge=1, le=64, title="Bins", description="The voxel grid's depth.")
    bin_by: BinBy = Field(
        "time", title="Bins by", description="Give each bin as much time, or as many events."
    )
    bilinear: bool = Field(
        True, title="Bilinear", description="Share each event between its two nearest bins."
    )
    burst_us: int = Field(
        12_000,
        ge=1,
        le=1_000_000,
        title="Burst gap",
        description="FSAE and IETS: a pixel's events of one polarity this close are one burst.",
    )
    radius_px: int = Field(
        2, ge=1, le=7, title="Radius ρ", description="DiST and HATS: the neighbourhood's reach."
    )
    discount: float = Field(
        3.0, ge=0, le=100, title="Discount α", description="How far DiST sets sparse events back."
    )
    cell_px: int = Field(
        10, ge=2, le=128, title="Cell", description="The side of the cells of HATS."
    )
    bits: int = Field(
        8, ge=1, le=MAX_BITS, title="Bits", description="TBR: the time bins, one for each bit."
    )


class Tensors(Tuning):
    representation: RepresentationName = Field(
        "voxel-grid", title="Representation", description="What each window becomes."
    )
    step_us: int | None = Field(
        None,
        ge=1,
        le=3_600_000_000,
        title="Step",
        description="From one window's start to the next. By default, one window.",
    )
