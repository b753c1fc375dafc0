"""Events' ink, and how it is laid over the ground or a camera frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.palette import Palette, Rgb
from evstudio.jobs.kernels import kernel
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame


@dataclass(frozen=True, eq=False)
class Layer:
    """Each pixel is covered with `colours[ink]` by the size of its `cover`, from 0 to 1."""

    cover: NDArray[np.float32]
    ink: NDArray[np.uint8]
    colours: Sequence[Rgb]
    legend: Sequence[tuple[str, Rgb]]

    @classmethod
    def signed(cls, values: NDArray[np.float32], palette: Palette) -> "Layer":
        """Values from −1, in the colour of OFF events, to 1, in that of ON events."""
        legend = [("ON", palette.on), ("OFF", palette.off)]
        return cls(values, (values > 0).view(np.uint8), [palette.off, palette.on], legend)


def backdrop(sensor: Sensor, palette: Palette, frame: Frame | None) -> NDArray[np.uint8]:
    """An opaque RGBA image of the ground, with the frame showing faintly through it."""
    word = np.array([*palette.ground, 255], np.uint8).view(np.uint32)[0]
    image = np.full((*sensor.shape, 1), word).view(np.uint8)
    if frame:
        ground = np.array(palette.ground)[:, None]
        levels = ground + palette.frame_strength * (np.arange(256) - ground)
        pixels = np.array(np.atleast_3d(frame.pixels), order="C")
        _lay_frame(pixels, frame.x, frame.y, levels.astype(np.uint8), image)
    return image


def paint(layer: Layer, image: NDArray[np.uint8]) -> None:
    colours = np.array(layer.colours, np.uint8)
    _paint(layer.cover.ravel(), layer.ink.ravel(), colours, image.reshape(-1, 4))


@kernel
def _lay_frame(
    pixels: NDArray[np.uint8], x: int, y: int, levels: NDArray[np.uint8], image: NDArray[np.uint8]
) -> None:
    rows, columns, depth = pixels.shape
    for row in range(max(0, -y), min(rows, image.shape[0] - y)):
        source, target = pixels[row], image[y + row]
        for column in range(max(0, -x), min(columns, image.shape[1] - x)):
            for band in range(3):
                target[x + column, band] = levels[band, source[column, min(band, depth - 1)]]


@kernel
def _paint(
    cover: NDArray[np.float32],
    ink: NDArray[np.uint8],
    colours: NDArray[np.uint8],
    image: NDArray[np.uint8],
) -> None:
    for pixel in range(len(cover)):
        if cover[pixel]:
            weight = int(min(abs(cover[pixel]), 1) * 256)
            for band in range(3):
                colour = colours[ink[pixel], band]
                image[pixel, band] = (colour * weight + image[pixel, band] * (256 - weight)) >> 8
