"""The settings of the pipeline. Forms and `--help` read them, so nothing here imports numba."""

from typing import Literal

from pydantic import Field

from evstudio.analysis.classification.recipe import (
    MAX_TAU_US,
    MIN_TAU_US,
    GatePixels,
    GateWindow,
    Recipe,
)
from evstudio.jobs.parameters import ADVANCED

MAX_DOWNSAMPLING = 256


class PipelineRecipe(Recipe):
    """El Arja's pipeline: neurons, downsampling, pooling, a read-out and a noise filter."""

    METHOD = "feast"

    weights: Literal["standard", "balanced", "mixed", "dedicated"] = Field(
        "balanced",
        title="Weights",
        description="One bank of neurons learns from events as they come (standard) or from as "
        "many of each class (balanced). Or each class has a bank, and afterwards all neurons "
        "compete (mixed) or each bank names a winner (dedicated).",
    )
    neurons: int = Field(
        32,
        ge=1,
        le=512,
        title="Neurons",
        description="How many patterns FEAST learns. More tell more apart, and take longer.",
    )
    background_neurons: int = Field(
        16, ge=1, le=512, title="Background neurons", description="The background's bank."
    )
    class_neurons: int = Field(
        16, ge=1, le=512, title="Neurons per class", description="Each labelled class's bank."
    )
    tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Time constant",
        description="How fast the time surface fades, in µs. By default, from the objects' events.",
    )
    colour: bool = Field(
        False,
        title="Colour channels",
        description="Neurons see a plane per channel. The model then needs a colour sensor.",
    )
    pooling: Literal["cells", "stp", "counting"] = Field(
        "cells",
        title="Pooling",
        description="Fading counts of wins in the 3×3 cells around an event (cells), the time and "
        "polarity of the latest wins there (stp), or fading counts over the picture (counting).",
    )
    downsampling: int | None = Field(
        None,
        ge=1,
        le=MAX_DOWNSAMPLING,
        title="Downsampling",
        description="The side of a cell, in pixels. By default, the objects' radius.",
    )
    grid: int = Field(
        1,
        ge=1,
        le=8,
        title="Grid",
        description="Count in so many parts across and down. 1 is the whole picture.",
    )
    readout: Literal["linear", "elm"] = Field(
        "linear",
        title="Read-out",
        description="Linear, or an extreme learning machine: a random hidden layer comes first.",
    )
    hidden_neurons: int = Field(
        100, ge=1, le=4_096, title="Hidden neurons", description="The size of the ELM's layer."
    )
    balancing: Literal["none", "undersampling", "gls"] = Field(
        "gls",
        title="Balancing",
        description="Leave the classes as they come, take as many events of each, or weigh them.",
    )
    omega: float | None = Field(
        None,
        ge=0.001,
        le=1e6,
        title="Ω",
        description="An object's event weighs as much as this many of the background. By default, "
        "the ratio of their numbers, for each class.",
    )
    filter_us: int = Field(
        0,
        ge=0,
        le=MAX_TAU_US,
        title="Noise filter",
        description="An event keeps its class only if a pixel nearby was given the same within "
        "this time, in µs. 0 is off.",
    )
    filter_radius_px: int = Field(
        1,
        ge=1,
        le=8,
        title="Filter radius",
        description="How far the noise filter looks.",
        json_schema_extra=ADVANCED,
    )
    radius_px: int = Field(
        5,
        ge=1,
        le=32,
        title="Patch radius",
        description="Neurons see this many pixels to each side of an event.",
        json_schema_extra=ADVANCED,
    )
    eta: float = Field(
        0.001,
        ge=1e-5,
        le=0.25,
        title="Learning rate",
        description="η: how far a winning neuron moves towards its patch.",
        json_schema_extra=ADVANCED,
    )
    gate_pixels: GatePixels = 0
    gate_us: GateWindow = 10_000
    pooling_tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Pooling time constant",
        description="How fast pooled wins fade, in µs. By default, 4 time constants.",
        json_schema_extra=ADVANCED,
    )
    beta: float = Field(
        0.5,
        ge=0.001,
        le=1,
        title="Mixing rate",
        description="β: how far a win moves its cell's time and polarity. 1 keeps the latest.",
        json_schema_extra=ADVANCED,
    )
    regularisation: float = Field(
        0.03,
        ge=1e-9,
        le=1000,
        title="Regularisation",
        description="The read-out's ridge penalty. Raise it when there are few labels.",
        json_schema_extra=ADVANCED,
    )
    max_events: int = Field(
        200_000,
        ge=1_000,
        le=10**9,
        title="Events for the read-out",
        description="At most so many events, shared equally by the classes, train the read-out.",
        json_schema_extra=ADVANCED,
    )

    @property
    def bank_per_class(self) -> bool:
        return self.weights in ("mixed", "dedicated")

    def unused(self) -> set[str]:
        in_use = {
            "neurons": not self.bank_per_class,
            "background_neurons": self.bank_per_class,
            "class_neurons": self.bank_per_class,
            "gate_us": self.gate_pixels > 0,
            "downsampling": self.pooling != "counting",
            "grid": self.pooling == "counting",
            "beta": self.pooling == "stp",
            "hidden_neurons": self.readout == "elm",
            "omega": self.balancing == "gls",
            "filter_radius_px": self.filter_us > 0,
        }
        return {name for name, used in in_use.items() if not used}
