"""The layers that the engine runs, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError

type Pair = tuple[int, int]
"""Along the rows, and along the columns."""

EngineName = Literal["async", "dense"]

type Shape = tuple[int, int, int]
"""Channels, rows and columns."""

MAX_VALUES = 2**29
"""In an engine's memory, where they take 2 GiB."""

MAX_SIDE = 2**14
"""Of a kernel, a stride or padding."""


@dataclass(frozen=True, eq=False)
class Conv:
    """`weights` are outputs × inputs × rows × columns, and the padding is zeros.

    What comes out below zero is multiplied by `slope`: 0 is a ReLU, and 1 no activation.
    """

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    slope: float = 1
    stride: Pair = (1, 1)
    padding: Pair = (0, 0)

    @property
    def size(self) -> Pair:
        return self.weights.shape[2], self.weights.shape[3]


@dataclass(frozen=True)
class MaxPool:
    size: Pair = (2, 2)
    stride: Pair = (2, 2)


type Stack = Sequence[Conv | MaxPool]


def check_size(name: str, values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{name} needs more than {MAX_VALUES >> 28} GiB: shrink the surface.")


def shapes_of(stack: Stack, shape: Shape) -> list[Shape]:
    """The input's shape and each layer's output's, if the layers are sound and fit each other."""
    shapes = [shape]
    for number, layer in enumerate(stack, 1):
        name = f"Layer {number} ({type(layer).__name__})"
        shapes.append(_output_shape(name, layer, shapes[-1]))
        check_size(name, math.prod(shapes[-1]))
    return shapes


def _output_shape(name: str, layer: object, shape: Shape) -> Shape:
    channels, *sides = shape
    if isinstance(layer, Conv):
        _check_weights(name, layer, channels)
        channels, padding = len(layer.bias), layer.padding
    elif isinstance(layer, MaxPool):
        padding = 0, 0
    else:
        raise InputError(f"{name} is neither a Conv nor a MaxPool.")
    pairs = ("size", layer.size, 1), ("stride", layer.stride, 1), ("padding", padding, 0)
    for option, pair, least in pairs:
        if np.shape(pair) != (2,) or not all(
            isinstance(side, int | np.integer) and least <= side <= MAX_SIDE for side in pair
        ):
            raise InputError(
                f"{name} needs a {option} of two whole numbers from {least} to {MAX_SIDE}, "
                f"not {pair}."
            )
    rows, columns = (
        int(side + 2 * padding[axis] - layer.size[axis]) // int(layer.stride[axis]) + 1
        for axis, side in enumerate(sides)
    )
    if min(rows, columns) < 1:
        raise InputError(
            f"{name} needs {layer.size[1]}×{layer.size[0]} cells, and gets only "
            f"{sides[1]}×{sides[0]}: the sensor is too small for this network."
        )
    return channels, rows, columns


def _check_weights(name: str, layer: Conv, channels: int) -> None:
    weights, bias = layer.weights, layer.bias
    if weights.ndim != 4 or not weights.size or bias.shape != weights.shape[:1]:
        raise InputError(
            f"{name} needs weights of outputs × inputs × rows × columns and a bias for each "
            f"output, not the shapes {weights.shape} and {bias.shape}."
        )
    if weights.shape[1] != channels:
        raise InputError(f"{name} takes {weights.shape[1]} channels, and gets {channels}.")
    if not all(np.isfinite(values).all() for values in (weights, bias, layer.slope)):
        raise InputError(f"{name} holds numbers that are not finite: train it again.")
