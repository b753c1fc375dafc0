"""Parts of the pictures, varied anew for each step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.networks.yole.pictures import LEVELS, Picture
from evstudio.analysis.networks.yole.scales import typical

ON_OBJECTS = 0.6
"""The share of the crops that are cut around an object."""
ZOOM, GAIN = 1.25, 1.5
"""The most by which sizes and levels are multiplied or divided."""
PASTED = 0.25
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
    objects: NDArray[np.float64]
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
        self.by_class: dict[int, list[tuple[int, int]]] = {}
        """The objects that can be seen: a picture's place, and a row of its objects."""
        for place, picture in enumerate(pictures):
            for row in np.flatnonzero(~self._faint[place]).tolist():
                self.by_class.setdefault(int(picture.objects[row, 4]), []).append((place, row))

    def crop(self, shape: tuple[int, int], rng: np.random.Generator) -> Crop:
        """Of these rows and columns."""
        parts = [self._cut(shape, rng) for _ in range(1 + (rng.random() < PASTED))]
        cells = parts[0].cells
        for part in parts[1:]:
            cells += part.cells
        strays = rng.integers(cells.size, size=int(MAX_NOISE * rng.random() ** 2 * cells.size))
        cells.reshape(-1)[strays] += self._event * rng.random(len(strays), np.float32)
        return Crop(
            np.minimum(cells, 1, out=cells),
            np.concatenate([part.objects for part in parts]),
            np.concatenate([part.faint for part in parts]),
        )

    def _cut(self, shape: tuple[int, int], rng: np.random.Generator) -> Crop:
        size = np.array(shape[::-1])
        place, middle = self._spot(size, rng)
        picture, zoom = self._pictures[place], ZOOM ** rng.uniform(-1, 1)
        turn = self._turn(rng)
        cells = _resampled(picture.cells, shape, middle, turn.T / zoom)
        cells *= np.float32(GAIN ** rng.uniform(-1, 1) / LEVELS)
        objects = picture.objects.copy()
        objects[:, :2] = (objects[:, :2] - middle) @ (zoom * turn).T + size / 2
        objects[:, 2:4] *= zoom
        shown = _in_view(objects, size) * _in_view(picture.objects, picture.cells.shape[1::-1])
        kept = shown >= LEAST_IN_VIEW
        return Crop(cells, objects[kept], self._faint[place][kept])

    def _spot(
        self, size: NDArray[np.int64], rng: np.random.Generator
    ) -> tuple[int, NDArray[np.float64]]:
        """A picture, and the point of it that comes to the crop's middle. Classes take turns."""
        if rng.random() < ON_OBJECTS:
            objects = self.by_class[int(rng.integers(len(self.by_class)))]
            place, row = objects[rng.integers(len(objects))]
            return place, self._pictures[place].objects[row, :2] + size * rng.uniform(-0.5, 0.5, 2)
        place = int(rng.integers(len(self._pictures)))
        return place, self._pictures[place].cells.shape[1::-1] * rng.random(2)

    def _turn(self, rng: np.random.Generator) -> NDArray[np.float64]:
        if not self._flips:
            return np.eye(2)
        angle = rng.uniform(0, 2 * math.pi) if self._turns else 0
        cos, sin = math.cos(angle), math.sin(angle)
        return np.multiply([[cos, -sin], [sin, cos]], 2.0 * rng.integers(2, size=2) - 1)


def _resampled(
    cells: NDArray[np.uint8],
    shape: tuple[int, int],
    middle: NDArray[np.float64],
    back: NDArray[np.float64],
) -> NDArray[np.float32]:
    """From the nearest cells, as blending would smooth the noise that a real surface has."""
    down, across = (np.arange(side) + 0.5 - side / 2 for side in shape)
    x, y = (
        np.floor((centre + by_down * down)[:, None] + by_across * across).astype(np.intp)
        for centre, (by_across, by_down) in zip(middle, back, strict=True)
    )
    rows, columns, planes = cells.shape
    taken = cells.reshape(-1, planes).take(y * columns + x, axis=0, mode="clip")
    taken[(x < 0) | (x >= columns) | (y < 0) | (y >= rows)] = 0
    return np.asarray(taken, np.float32)


def _in_view(
    objects: NDArray[np.float64], size: Sequence[int] | NDArray[np.int64]
) -> NDArray[np.float64]:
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
