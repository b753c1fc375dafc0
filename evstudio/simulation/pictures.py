"""Image files, as light."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Sensor
from evstudio.simulation.scenes.scene import Planes, linear_from_srgb

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def read_picture(path: Path) -> Image.Image:
    """Upright, in 8-bit RGB, with white behind what is transparent."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {error}") from error
    if image.mode == "F":
        raise InputError(f"{path} holds floating-point values. Save it with 8 or 16 bits.")
    if image.mode.startswith("I"):  # Pillow would clip 16 bits at 255.
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def picture_light(image: Image.Image, sensor: Sensor) -> Planes:
    """Scaled to just fit the sensor."""
    scale = min(sensor.width / image.width, sensor.height / image.height)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    rgb = np.asarray(image.resize(size, Image.Resampling.BILINEAR))
    return linear_from_srgb(rgb.transpose(2, 0, 1))
