"""Outlines, and a canvas that paints them with soft edges. Points are complex: x + iy in pixels."""

import math
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from evstudio.simulation.scenes.scene import linear_from_srgb

Outline = NDArray[np.complex128]

_FINENESS = 3
"""Painted points to a pixel, along each side."""
_ALONG = np.linspace(0, 1, 12)
_LEAF_SIDE = np.sin(math.pi * _ALONG**0.8) ** 1.15


def polygon(radius_px: float, corners: int = 48) -> Outline:
    """A regular polygon about 0. By default it passes for a circle."""
    return np.asarray(radius_px * np.exp(2j * math.pi * np.arange(corners) / corners))


def bar(length_px: float, width_px: float) -> Outline:
    """A rectangle about 0 that lies along x."""
    corner = complex(length_px, width_px) / 2
    return np.array([corner, -corner.conjugate(), -corner, corner.conjugate()])


def leaf(length_px: float, left: float = 0.22, right: float = 0.22, bend: float = 0) -> Outline:
    """A leaf from its stalk at 0 to its tip along x. Sides and bend are shares of its length."""
    rib = _ALONG + 1j * bend * _ALONG**2
    sides = (rib - 1j * left * _LEAF_SIDE, (rib + 1j * right * _LEAF_SIDE)[::-1])
    return np.asarray(length_px * np.concatenate(sides))


class Canvas:
    """Clear, or filled with `ground`. On a `tiled` one, what leaves at one side enters opposite."""

    def __init__(
        self, width: int, height: int, ground: ArrayLike | None = None, tiled: bool = False
    ) -> None:
        self.width, self.height, self._tiled = width, height, tiled
        fill = (0, 0, 0, 0) if ground is None else _opaque(ground)
        self._image = Image.new("RGBA", (width * _FINENESS, height * _FINENESS), fill)
        self._draw = ImageDraw.Draw(self._image)

    def fill(self, outline: Outline, srgb: ArrayLike) -> None:
        columns = self._tiles(outline.real, self.width)
        for column, row in product(columns, self._tiles(outline.imag, self.height)):
            corner = complex(column * self.width - 0.5, row * self.height - 0.5)
            points = (outline - corner) * _FINENESS
            self._draw.polygon(points.view(float).tolist(), _opaque(srgb))

    def planes(self) -> NDArray[np.float32]:
        """[4, height, width]: linear red, green and blue times cover, then the cover."""
        levels = np.arange(256)
        tables = [linear_from_srgb(levels).tolist()] * 3 + [(levels / 255).tolist()]
        bands = zip(self._image.split(), tables, strict=True)
        return np.array([band.point(table, "F").reduce(_FINENESS) for band, table in bands])

    def _tiles(self, places: NDArray[np.float64], side: int) -> range:
        if not self._tiled:
            return range(1)
        return range(int((places.min() + 0.5) // side), int((places.max() + 0.5) // side) + 1)


def _opaque(srgb: ArrayLike) -> tuple[int, ...]:
    return *(min(max(int(value), 0), 255) for value in np.ravel(srgb).tolist()), 255
