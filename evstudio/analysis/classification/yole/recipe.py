"""The settings of the two detectors."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from evstudio.analysis.asynchronous.surface import Surface
from evstudio.analysis.classification.recipe import MAX_TAU_US
from evstudio.analysis.networks.descent_settings import DescentSettings
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import ADVANCED

MAX_SHRINK = 64
MAX_MEMORY_US = 100_000_000
CROPS_PER_EPOCH = 2_048


class FcYoleRecipe(DescentSettings):
    METHOD = "fcyole"

    epochs: int = Field(
        48,
        ge=1,
        le=10_000,
        title="Epochs",
        description=f"Of {CROPS_PER_EPOCH:,} crops each, however much data there is.",
    )
    tau_us: int | None = Field(
        None,
        ge=1,
        le=MAX_TAU_US,
        title="Leak time",
        description="In which the surface loses one event, in µs. By default, from the objects' "
        "events.",
    )
    shrink: int | None = Field(
        None,
        ge=1,
        le=MAX_SHRINK,
        title="Cell size",
        description="Pixels along a cell of the surface. By default, from the objects' size.",
    )
    min_score: float = Field(
        0.4, gt=0, lt=1, title="Least score", description="What a box must reach to count as found."
    )
    flips: bool | None = Field(
        None,
        title="Flips",
        description="Also train on mirror images, and turn circles. Not for digits or arrows. By "
        "default, only if there is one class and it is round.",
    )
    ceiling: int | None = Field(
        None,
        ge=1,
        le=100_000,
        title="Ceiling",
        description="The most events that a cell holds. By default, in step with its pixels.",
        json_schema_extra=ADVANCED,
    )
    colours: bool | None = Field(
        None,
        title="Colour",
        description="Keep the colour channels apart. By default, if all the data has colour.",
        json_schema_extra=ADVANCED,
    )
    channels: int = Field(
        16,
        ge=4,
        le=64,
        title="Channels",
        description="Of the first layer. The others have two or four times as many.",
        json_schema_extra=ADVANCED,
    )
    boxes: int = Field(
        2,
        ge=1,
        le=8,
        title="Boxes",
        description="How many each region of the grid proposes.",
        json_schema_extra=ADVANCED,
    )
    max_overlap: float = Field(
        0.4,
        gt=0,
        le=1,
        title="Most overlap",
        description="A box is dropped if its intersection over union with a better one is higher.",
        json_schema_extra=ADVANCED,
    )
    step_us: int = Field(
        10_000,
        ge=100,
        le=10_000_000,
        title="Step",
        description="How often it looks at a stream, in µs.",
        json_schema_extra=ADVANCED,
    )
    batch_size: int = Field(
        16,
        ge=2,
        le=1_024,
        title="Batch size",
        description="The crops of each step.",
        json_schema_extra=ADVANCED,
    )
    learning_rate: Annotated[float, DescentSettings.model_fields["learning_rate"]] = 0.008

    @model_validator(mode="after")
    def _forgets(self) -> Self:
        if (self.ceiling or 1) * (self.tau_us or 1) > MAX_MEMORY_US:
            raise ValueError(f"ceiling × tau_us is above the limit of {MAX_MEMORY_US // 10**6} s")
        return self

    @property
    def surface(self) -> Surface:
        """Once training has filled it in."""
        if not (self.tau_us and self.ceiling and self.shrink) or self.colours is None:
            raise InputError("The recipe lacks one of tau_us, ceiling, shrink and colours.")
        return Surface(self.tau_us, self.ceiling, self.shrink, True, self.colours)

    @property
    def memory_us(self) -> int:
        """In which a full cell drains."""
        return round(self.surface.ceiling * self.surface.tau_us)


class YoleRecipe(FcYoleRecipe):
    METHOD = "yole"

    hidden: int = Field(
        64,
        ge=1,
        le=4_096,
        title="Hidden units",
        description="Between the two fully connected layers.",
        json_schema_extra=ADVANCED,
    )
    shortcut: bool = Field(
        True,
        title="Shortcut",
        description="The fully connected layers correct the convolutions' boxes. Without it they "
        "give the boxes alone, as in the thesis, which takes far more data and epochs.",
        json_schema_extra=ADVANCED,
    )
