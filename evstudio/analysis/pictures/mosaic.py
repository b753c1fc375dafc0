"""The four colour channels side by side: each a half-size tile of one picture."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.palette import Palette
from evstudio.analysis.pictures.layers import packed
from evstudio.recordings.sensor import Sensor


def tile_size(sensor: Sensor) -> tuple[int, int]:
    return (sensor.width + 1) // 2, (sensor.height + 1) // 2


def tile_corner(sensor: Sensor, channel: int) -> tuple[int, int]:
    width, height = tile_size(sensor)
    return channel % 2 * width, channel // 2 * height


def sensor_pixel(sensor: Sensor, x: int, y: int) -> tuple[int, int]:
    """The pixel that is shown at (x, y) of the mosaic."""
    width, height = tile_size(sensor)
    first_x, first_y = _first_pixel(sensor, y // height * 2 + x // width)
    return x % width * 2 + first_x, y % height * 2 + first_y


def split(image: NDArray[np.uint8], sensor: Sensor, palette: Palette) -> NDArray[np.uint8]:
    """Gather each channel's pixels into its tile. Where an odd size leaves a gap, ground shows."""
    words = image.view(np.uint32)  # Whole pixels are copied much faster than their bytes.
    margins = (0, sensor.height % 2), (0, sensor.width % 2), (0, 0)
    even = np.pad(words, margins, constant_values=packed([palette.ground])[0])
    tiles = [even[y::2, x::2] for x, y in (_first_pixel(sensor, channel) for channel in range(4))]
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])]).view(np.uint8)


def _first_pixel(sensor: Sensor, channel: int) -> tuple[int, int]:
    y, x = np.argwhere(sensor.channel_tile() == channel)[0]
    return int(x), int(y)
