"""What a composed dataset is to hold."""

from pydantic import Field, field_validator

from evstudio.jobs.parameters import ADVANCED, Parameters
from evstudio.simulation.plan import parse_size

FRAME_US = 10_000
"""The thesis's step. Boxes are found so often, and noise is counted by it."""
USUAL_SIZE = "124x124"
USUAL_TEST = 0.2


class Samples(Parameters):
    """The fields that a `Simulation` does not have too."""

    samples: int | None = Field(
        None,
        ge=2,
        le=1_000_000,
        title="Samples",
        description="How many to compose, the test's included. Unless given, one per recording.",
    )
    objects: int = Field(
        2, ge=1, le=100, title="Objects", description="How many recordings each sample holds."
    )
    fragments: int = Field(
        0,
        ge=0,
        le=100,
        title="Fragments",
        description="Unlabelled 8×8 pieces of recordings in each sample. The thesis has 5.",
    )
    noise: int = Field(
        0,
        ge=0,
        le=10_000,
        title="Noise events",
        description="Random events in every 10 ms. The thesis has 200.",
    )
    box_window_us: int = Field(
        30_000,
        ge=100,
        le=1_000_000,
        title="Box window",
        description="A box frames the events of so long. Slower objects need more.",
        json_schema_extra=ADVANCED,
    )


class Composition(Samples):
    size: str = Field(USUAL_SIZE, title="Size", description="The field's, like 128x128.")
    test: float | None = Field(
        None,
        gt=0,
        le=0.9,
        title="Test share",
        description=f"Of the samples. Unless given: as in the source, or else {USUAL_TEST}.",
    )
    seed: int = Field(
        0, ge=0, lt=2**31, title="Seed", description="The same seed gives the same dataset."
    )

    @field_validator("size")
    @classmethod
    def _size_in_range(cls, text: str) -> str:
        parse_size(text)
        return text

    @property
    def sides(self) -> tuple[int, int]:
        """The field's width and height."""
        return parse_size(self.size)
