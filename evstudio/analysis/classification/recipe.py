"""The base of every recipe, and fields that several share."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from evstudio.jobs.parameters import ADVANCED, Parameters, unit_of

Task = Literal["event", "recording"]
"""What gets a class."""

MIN_TAU_US, MAX_TAU_US = 100, 100_000_000

GatePixels = Annotated[
    int,
    Field(
        ge=0,
        le=4_224,
        title="Activity gate",
        description="An event is passed over as background unless more than so many pixels of its "
        "patch fired lately. 0 is off.",
        json_schema_extra=ADVANCED,
    ),
]
GateWindow = Annotated[
    int,
    Field(
        ge=1,
        le=MAX_TAU_US,
        title="Gate window",
        description="How long a pixel counts for the gate, in µs.",
        json_schema_extra=ADVANCED,
    ),
]


class Recipe(Parameters):
    """How to train. A trained model holds its recipe with what the data decided filled in."""

    METHOD: ClassVar[str]
    """Its key in `METHODS`."""

    seed: int = Field(
        0,
        ge=0,
        le=2**31 - 1,
        title="Seed",
        description="The same seed and data give the same model.",
        json_schema_extra=ADVANCED,
    )

    @classmethod
    def heading(cls, name: str) -> str:
        """A field's title and unit, for a column or an axis."""
        field, unit = cls.model_fields.get(name), unit_of(name)
        title = (field and field.title) or name
        return f"{title} ({unit})" if unit else title

    def unused(self) -> set[str]:
        """The fields that play no part, given the others. Forms hide them."""
        return set()

    def to_json(self) -> dict[str, object]:
        """The lines of its recipe file."""
        return {"method": self.METHOD, **self.model_dump(mode="json", exclude_none=True)}
