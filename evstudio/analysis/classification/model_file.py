"""A model on disk: one versioned JSON file of settings and arrays. Loading it runs no code."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evstudio.analysis.classification.pooling import POOLS
from evstudio.analysis.classification.recipe import Recipe
from evstudio.recordings.labels import MAX_CLASSES
from evstudio.recordings.side_files import SideFile

UnitWeight = Annotated[float, Field(ge=-1.001, le=1.001)]
Weight = Annotated[float, Field(ge=-1e20, le=1e20)]
Count = Annotated[int, Field(ge=0, le=10**14)]


class ModelFile(SideFile):
    """The fields of `Model`. Kernels index the arrays unchecked, so their shapes are checked."""

    kind: Literal["event classifier"]
    classes: tuple[str, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    recipe: Recipe
    simulated: bool
    training_confusion: list[list[Count]]
    neurons: list[list[list[UnitWeight]]]
    readout_weights: list[list[Weight]]
    readout_biases: list[Weight]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if None in dict(self.recipe).values():
            raise ValueError("its recipe lacks a time constant or a cell size")
        classes, neurons = len(self.classes) + 1, self.recipe.neurons
        side = 2 * self.recipe.radius_px + 1
        shapes = {
            "training_confusion": (classes, classes),
            "neurons": (neurons, side, side),
            "readout_weights": (classes, POOLS * neurons),
            "readout_biases": (classes,),
        }
        for name, shape in shapes.items():
            level = [getattr(self, name)]
            for length in shape:
                if any(len(items) != length for items in level):
                    raise ValueError(f"{name} must be {'×'.join(map(str, shape))} numbers")
                level = [item for items in level for item in items]
        return self
