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

MAX_VALUES = 2**27
"""In one layer's output."""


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


@dataclass(frozen=True)
class MaxPool:
    size: Pair = (2, 2)
    stride: Pair = (2, 2)


type Stack = Sequence[Conv | MaxPool]


def check_size(name: str, shape: tuple[int, int, int]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"{name} would hold {'×'.join(map(str, shape))} values, and the limit is "
            f"{MAX_VALUES:,}: shrink the surface."
        )
