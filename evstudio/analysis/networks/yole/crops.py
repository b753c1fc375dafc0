"""Parts of the pictures, varied anew for each step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.networks.yole.pictures import LEVELS, Picture
from evstudio.analysis.networks.yole.scales import typical
from evstudio.analysis.rectangles import Floats
from evstudio.jobs.kernels import leaf_kernel

ON_OBJECTS = 0.8
"""The share of the crops that are cut around an object."""
ZOOM, GAIN = 1.25, 1.5
"""The most by which sizes and levels are multiplied or divided."""
PASTED = 0.1
"""The share of the crops with a second one laid over them."""
MAX_NOISE = 0.02
"""The share of the values that get a stray event."""
LEAST_IN_VIEW = 0.25
"""An object with a smaller share of its box in the crop is background."""
FAINT = 0.05
"""Below this share of the typical object's levels, an object is at rest or hidden."""


@dataclass(frozen=True, eq=False)
class Crop:
    """As a `Picture`, with the ceiling at 1. Nothing is to be learnt where an object is `faint`."""

    cells: NDArray[np.float32]
    objects: Floats
    faint: NDArray[np.bool_]


class Cropper:
    """With `turns`, all objects are round, and so keep their boxes at any angle."""

    def __init__(self, pictures: Sequence[Picture], ceiling: float, flips: bool, turns: bool):
        self._pictures, self._flips, self._turns = pictures, flips, turns
        self._event = 1 / ceiling
        levels = [np.fromiter(_levels(each), np.float64) for each in pictures]
        every = np.concatenate(levels)
        least = FAINT * typical(every) if every.any() else math.inf
        self._faint = [each < least for each in levels]
        self._shown = [_in_view(each.objects, each.cells.shape[1::-1]) for each in pictures]
        self.by_class: dict[int, list[tuple[int, int]]] = {}
        """The objects that can be seen: a picture's place, and a row of its objects."""
        for place, picture in enumerate(pictures):
            for row in np.flatnonzero(~self._faint[place]).tolist():
                self.by_class.setdefault(int(picture.objects[row, 4]), []).append((place, row))

    def crop(self, shape: tuple[int, int], rng: np.random.Generator) -> Crop:
        """Of these rows and columns."""
        cells = np.zeros((*shape, self._pictures[0].cells.shape[2]), np.float32)
        strays = rng.integers(cells.size, size=int(MAX_NOISE * rng.random() ** 2 * cells.size))
        cells.reshape(-1)[strays] = self._event * rng.random(len(strays), np.float32)
        laid = [self._lay_on(cells, rng) for _ in range(1 + (rng.random() < PASTED))]
        objects, faint = map(np.concatenate, zip(*laid, strict=True))
        return Crop(cells, objects, faint)

    def _lay_on(
        self, cells: NDArray[np.float32], rng: np.random.Generator
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Add a part of a picture. Gives its objects, and which are faint."""
        size = np.array(cells.shape[1::-1])
        place, middle = self._spot(size, rng)
        picture, turn = self._pictures[place], self._turn(rng)
        zoom, gain = np.power((ZOOM, GAIN), rng.uniform(-1, 1, 2))
        add_resampled(picture.cells, middle, turn / zoom, gain / LEVELS, cells)
        objects = picture.objects.copy()
        objects[:, :2] = (objects[:, :2] - middle) @ turn * zoom + size / 2
        objects[:, 2:4] *= zoom
        kept = _in_view(objects, size) * self._shown[place] >= LEAST_IN_VIEW
        return objects[kept], self._faint[place][kept]

    def _spot(self, size: NDArray[np.int64], rng: np.random.Generator) -> tuple[int, Floats]:
        """A picture, and the point of it that comes to the crop's middle. Classes take turns."""
        if rng.random() < ON_OBJECTS:
            objects = self.by_class[int(rng.integers(len(self.by_class)))]
            place, row = objects[rng.integers(len(objects))]
            return place, self._pictures[place].objects[row, :2] + size * rng.uniform(-0.5, 0.5, 2)
        place = int(rng.integers(len(self._pictures)))
        whole = np.array(self._pictures[place].cells.shape[1::-1])
        margin = np.minimum(size, whole) / 4  # Little is to be learnt from beyond the picture.
        return place, rng.uniform(margin, whole - margin)

    def _turn(self, rng: np.random.Generator) -> Floats:
        if not self._flips:
            return np.eye(2)
        angle = rng.uniform(0, 2 * math.pi) if self._turns else 0
        cos, sin = math.cos(angle), math.sin(angle)
        return np.multiply([[cos, -sin], [sin, cos]], 2.0 * rng.integers(2, size=2) - 1)


@leaf_kernel
def add_resampled(
    picture: NDArray[np.uint8], middle: Floats, back: Floats, gain: float, crop: NDArray[np.float32]
) -> None:
    """crop[p] += gain · picture[middle + back · (p − the crop's middle)], up to 1.

    From the nearest cell, as blending would smooth the noise that a real surface has.
    """
    rows, columns, planes = crop.shape
    for row in range(rows):
        for column in range(columns):
            across, down = column + 0.5 - columns / 2, row + 0.5 - rows / 2
            x = middle[0] + back[0, 0] * across + back[0, 1] * down
            y = middle[1] + back[1, 0] * across + back[1, 1] * down
            if 0 <= y < picture.shape[0] and 0 <= x < picture.shape[1]:
                for plane in range(planes):
                    level = crop[row, column, plane] + gain * picture[int(y), int(x), plane]
                    crop[row, column, plane] = min(level, 1)


def _in_view(objects: Floats, size: Sequence[int] | NDArray[np.int64]) -> Floats:
    """The share of each box that lies in a picture of this width and height."""
    centres, sides = objects[:, :2], objects[:, 2:4]
    inside = (centres + sides / 2).clip(0, size) - (centres - sides / 2).clip(0, size)
    return np.asarray((inside / sides).prod(axis=1))


def _levels(picture: Picture) -> Iterator[float]:
    """The sum in each object's box, per cell of the box."""
    for x, y, w, h, _ in picture.objects.tolist():
        rows, columns = (
            slice(max(math.floor(at - side / 2), 0), max(math.ceil(at + side / 2), 0))
            for at, side in ((y, h), (x, w))
        )
        yield float(picture.cells[rows, columns].sum()) / (w * h)
