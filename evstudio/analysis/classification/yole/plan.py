"""The network's shape, which training builds in torch and a model fills with its arrays."""

import math
from dataclasses import dataclass

from evstudio.analysis.asynchronous.layers import Conv, MaxPool, Stack
from evstudio.analysis.classification.training import Arrays
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe, YoleRecipe
from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Sensor

SLOPE = 0.1
REGION = 8
"""Cells of the surface along one region of the output's grid."""
OBJECT = 12
"""Cells along a typical object."""
MAX_FEATURES, MAX_DENSE_WEIGHTS = 2**26, 2**25


@dataclass(frozen=True)
class Block:
    """A square convolution, and perhaps a 2×2 max-pooling after it."""

    inputs: int
    outputs: int
    side: int = 3
    stride: int = 1
    pooled: bool = False
    slope: float = SLOPE

    @property
    def padding(self) -> int:
        return (self.side - self.stride) // 2


@dataclass(frozen=True)
class Plan:
    """For a recipe that is filled in."""

    recipe: FcYoleRecipe
    classes: int
    sensor: Sensor

    @property
    def blocks(self) -> tuple[Block, ...]:
        planes, width = self.recipe.surface.shape(self.sensor)[0], self.recipe.channels
        return (
            Block(planes, width, side=4, stride=2),
            Block(width, 2 * width, pooled=True),
            Block(2 * width, 2 * width, pooled=True),
            Block(2 * width, 4 * width),
            Block(4 * width, 4 * width, side=1),
            Block(4 * width, self.output[0], side=1, slope=1),
        )

    @property
    def output(self) -> tuple[int, int, int]:
        """5B + C channels, and the rows and columns of regions that cover the sensor."""
        _, rows, columns = self.recipe.surface.shape(self.sensor)
        return 5 * self.recipe.boxes + self.classes, -(-rows // REGION), -(-columns // REGION)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each layer's weights. Its bias has as many values as the first axis."""
        shapes: dict[str, tuple[int, ...]] = {
            f"conv{number}": (block.outputs, block.inputs, block.side, block.side)
            for number, block in enumerate(self.blocks)
        }
        if isinstance(self.recipe, YoleRecipe):
            hidden, values = self.recipe.hidden, math.prod(self.output)
            shapes |= {"dense0": (hidden, values), "dense1": (values, hidden)}
        return shapes

    def check_memory(self) -> None:
        channels, rows, columns = self.output
        size = f"{self.sensor.width}×{self.sensor.height} pixels"
        if rows * columns * max(REGION**2 * self.recipe.channels, channels) > MAX_FEATURES:
            raise InputError(
                f'At {size} the network would be too large. Train it with a higher "shrink" or '
                'fewer "channels".'
            )
        if math.prod(self.shapes.get("dense0", ())) > MAX_DENSE_WEIGHTS:
            raise InputError(
                f"At {size} a fully connected layer would have over {MAX_DENSE_WEIGHTS:,} weights. "
                'Train fcyole, or with a higher "shrink" or a lower "hidden".'
            )

    def stack(self, arrays: Arrays) -> Stack:
        layers: list[Conv | MaxPool] = []
        for number, block in enumerate(self.blocks):
            weights, bias = arrays[f"conv{number}.weight"], arrays[f"conv{number}.bias"]
            stride, padding = (block.stride, block.stride), (block.padding, block.padding)
            layers.append(Conv(weights, bias, block.slope, stride, padding))
            if block.pooled:
                layers.append(MaxPool())
        return layers
