"""The settings of the whole-recording classifiers."""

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

Statistic = Literal[
    "events", "duration", "on", "off", "on-off-ratio", "mean-x", "mean-y", "spread-x", "spread-y"
]


class CountsRecipe(Recipe):
    """FEAST's wins, counted on a grid, and a read-out."""

    METHOD = "feast-counts"

    weights: Literal["standard", "mixed", "dedicated"] = Field(
        "standard",
        title="Weights",
        description="All classes share one bank of neurons (standard), or each trains its own. "
        "Then the best neuron of all wins an event (mixed), or the best of each bank (dedicated).",
    )
    neurons: int = Field(
        64, ge=1, le=1_024, title="Neurons", description="How many patterns are counted."
    )
    class_neurons: int = Field(
        12, ge=1, le=512, title="Neurons per class", description="The size of each class's bank."
    )
    tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Time constant",
        description="How fast the time surface fades, in µs. By default, from the event rate.",
    )
    grid: int = Field(
        4,
        ge=1,
        le=16,
        title="Grid",
        description="Wins are counted in so many cells each way. 1 counts over the whole picture.",
    )
    grid_on: Literal["both", "sensor", "events"] = Field(
        "both",
        title="Grid on",
        description="A grid on the sensor sees where things are. One on the events follows their "
        "centre, spread and slant, and so sees their shape.",
    )
    time_bins: int = Field(
        3,
        ge=0,
        le=16,
        title="Time bins",
        description="Wins are also counted in so many parts of the recording. 0 is off.",
    )
    colour: Literal["counts", "neurons", "none"] = Field(
        "counts",
        title="Colour",
        description="Wins are also counted by channel, if all recordings have colour (counts). "
        "The neurons may tell the channels apart as well (neurons). Such a model needs colour.",
    )
    readout: Literal["kernel", "linear", "elm"] = Field(
        "kernel",
        title="Read-out",
        description="Ridge regression on the likeness to training recordings (kernel), on the "
        "counts (linear), or on a random hidden layer (elm).",
    )
    hidden_neurons: int = Field(
        1_000, ge=1, le=8_192, title="Hidden neurons", description="The ELM's random layer."
    )
    radius_px: int | None = Field(
        None,
        ge=1,
        le=32,
        title="Patch radius",
        description="How far neurons see around an event. By default 2 to 5, by the sensor's size.",
        json_schema_extra=ADVANCED,
    )
    eta: float = Field(
        0.005,
        ge=1e-4,
        le=0.25,
        title="Learning rate",
        description="η, the share of a patch that its winner takes on.",
        json_schema_extra=ADVANCED,
    )
    gate_pixels: GatePixels = 0
    gate_us: GateWindow = 10_000
    balanced: bool = Field(
        True,
        title="Balance classes",
        description="Each class weighs the same in the read-out, however few recordings it has.",
        json_schema_extra=ADVANCED,
    )
    regularisation: float | None = Field(
        None,
        ge=1e-9,
        le=1_000,
        title="Regularisation",
        description="The ridge penalty. By default, one that suits the read-out. Raise it if some "
        "recordings may have the wrong class.",
        json_schema_extra=ADVANCED,
    )

    @property
    def pools(self) -> dict[str, int]:
        """The ways in which wins are counted, each with its number of cells."""
        on = self.grid_on if self.grid > 1 else "sensor"  # One cell is the same anywhere.
        cells = {
            "sensor": self.grid**2 * (on != "events"),
            "events": self.grid**2 * (on != "sensor"),
            "time": self.time_bins,
            "channels": 4 * (self.colour != "none"),
        }
        return {pool: count for pool, count in cells.items() if count}

    def unused(self) -> set[str]:
        idle = {
            "neurons": self.weights != "standard",
            "class_neurons": self.weights == "standard",
            "grid_on": self.grid == 1,
            "hidden_neurons": self.readout != "elm",
            "gate_us": not self.gate_pixels,
        }
        return {name for name in idle if idle[name]}


class KnnRecipe(Recipe):
    METHOD = "knn"

    statistic: Literal["all", Statistic] = Field(
        "all",
        title="Statistic",
        description="What recordings are compared by: one of the nine statistics, or all of them.",
    )
    channel: Literal["all", "each", "red", "green1", "green2", "blue"] = Field(
        "all",
        title="Channel",
        description="Whose events count: all as one, each colour channel on its own, or just one.",
    )
    distance: Literal["euclidean", "manhattan"] = Field(
        "euclidean",
        title="Distance",
        description="How the differences in several statistics add up.",
    )
    neighbours: int | None = Field(
        None,
        ge=1,
        le=100_000,
        title="Neighbours",
        description="How many of the nearest recordings vote. By default, the square root of the "
        "number of training recordings, made odd.",
    )

    def unused(self) -> set[str]:
        single = self.statistic != "all" and self.channel != "each"
        return {"seed", "distance"} if single else {"seed"}
