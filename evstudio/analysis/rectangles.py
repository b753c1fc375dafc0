"""Upright rectangles, as arrays whose last axis is left, top, right and bottom."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]


def corners_of(places: NDArray[Any]) -> Floats:
    """From rows of x and y of the centre, and the half sizes along both."""
    centres, reaches = np.hsplit(places.astype(np.float64), 2)
    return np.hstack([centres - reaches, centres + reaches])


def area(corners: Floats) -> Floats:
    return np.asarray((corners[..., 2:] - corners[..., :2]).clip(0).prod(axis=-1))


def shared_area(one: Floats, other: Floats) -> Floats:
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    return np.asarray(sides.clip(0).prod(axis=-1))


def iou(one: Floats, other: Floats) -> Floats:
    """Intersection over union."""
    shared = shared_area(one, other)
    return np.asarray(shared / (area(one) + area(other) - shared))
