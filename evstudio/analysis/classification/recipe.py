"""The settings of a classifier. Forms and `--help` read them, so nothing here imports numba."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from evstudio.jobs.errors import InputError, explain
from evstudio.jobs.parameters import ADVANCED, Parameters

MIN_TAU_US = 100
MAX_TAU_US = 100_000_000
MAX_CELL_PX = 256

_MAX_FILE_BYTES = 2**20


class Recipe(Parameters):
    """How to train. A trained model holds its recipe with every `None` filled in."""

    neurons: int = Field(
        32,
        ge=1,
        le=512,
        title="Neurons",
        description="How many patterns FEAST learns. More tell more apart, and take longer.",
    )
    tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Time constant",
        description="How fast the time surface fades, in µs. By default, from the objects' events.",
    )
    cell_px: int | None = Field(
        None,
        ge=1,
        le=MAX_CELL_PX,
        title="Cell size",
        description="Each event is judged by the 3×3 cells around it. By default, from the "
        "objects' size.",
    )
    radius_px: int = Field(
        5,
        ge=1,
        le=15,
        title="Patch radius",
        description="Neurons see this many pixels to each side of an event.",
        json_schema_extra=ADVANCED,
    )
    pooling_tau_us: int | None = Field(
        None,
        ge=MIN_TAU_US,
        le=MAX_TAU_US,
        title="Pooling time constant",
        description="How fast the cells' counts fade, in µs. By default, 4 time constants.",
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
    seed: int = Field(
        0,
        ge=0,
        title="Seed",
        description="The same seed and data give the same model.",
        json_schema_extra=ADVANCED,
    )

    @property
    def scales(self) -> tuple[int, int, int]:
        """`tau_us`, `pooling_tau_us` and `cell_px`, once training has filled them in."""
        if not (self.tau_us and self.pooling_tau_us and self.cell_px):
            raise InputError("The recipe lacks a time constant or a cell size.")
        return self.tau_us, self.pooling_tau_us, self.cell_px

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """From a TOML file of `field = value` lines."""
        path = Path(path)
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{path.name} is too large to be a recipe.")
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise InputError(f"{path.name} is not a valid recipe: {explain(error)}.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path.name} is not valid TOML: {error}.") from error
