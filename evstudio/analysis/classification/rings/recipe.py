"""The settings of the default per-event classifier."""

from typing import Self

from pydantic import Field, model_validator

from evstudio.analysis.classification.recipe import MAX_TAU_US, MIN_TAU_US, Recipe
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import ADVANCED

MIN_RADIUS_PX, MAX_RADIUS_PX = 3, 1_000


class RingsRecipe(Recipe):
    METHOD = "feast-rings"

    neurons: int = Field(
        16,
        ge=1,
        le=128,
        title="Neurons",
        description="How many patterns FEAST learns. More help where objects are not round.",
    )
    tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Time constant",
        description="How fast the time surface fades, in µs. By default, from the objects' events.",
    )
    min_radius_px: int | None = Field(
        None,
        ge=MIN_RADIUS_PX,
        le=MAX_RADIUS_PX,
        title="Smallest radius",
        description="Of the rings that are sought. By default, 0.7 of the labels' smallest.",
    )
    max_radius_px: int | None = Field(
        None,
        ge=MIN_RADIUS_PX,
        le=MAX_RADIUS_PX,
        title="Largest radius",
        description="Of the rings that are sought. By default, up to 1.6 of the labels' largest.",
    )
    colour: bool | None = Field(
        None,
        title="Colour channels",
        description="Go by colour too. The model then needs a colour sensor. By default, if there "
        "are several classes and all recordings have colour.",
    )
    max_events: int = Field(
        200_000,
        ge=1_000,
        le=2_000_000,
        title="Events for the read-out",
        description="At most so many events, shared equally by the classes, train the read-out.",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _radii_in_order(self) -> Self:
        if (self.min_radius_px or 0) > (self.max_radius_px or MAX_RADIUS_PX):
            raise ValueError("the smallest radius is above the largest")
        return self

    @property
    def scales(self) -> tuple[int, int, int]:
        """`tau_us` and the two radii, once training has filled them in."""
        if not (self.tau_us and self.min_radius_px and self.max_radius_px):
            raise InputError("The recipe lacks a time constant or a radius.")
        return self.tau_us, self.min_radius_px, self.max_radius_px

    @property
    def warm_up_us(self) -> int:
        """Some thirty steps of the ring search, at the pace of the training data."""
        return 200 * self.scales[0]
