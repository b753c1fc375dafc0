"""Text on exported pictures, without Qt."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from evstudio.analysis.palette import Palette, Rgb

_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Arial.ttf")
"""Pillow's own font, the last resort, has few letters beyond English."""
LONGEST_NAME = 32


class Lettering:
    """Text of a size that suits a picture of this height."""

    def __init__(self, height: int, palette: Palette) -> None:
        self._size = min(max(height // 38, 12), 48)
        self._font, self._palette = _font(self._size), palette
        self.line = round(1.5 * self._size)
        self.gap = self._size // 2

    def tag(
        self, image: Image.Image, text: str, x: float, y: float, colour: Rgb, align: float = 0
    ) -> None:
        """Text on a patch of ground, kept in the image. `align` is 0 from `x`, and 1 up to it."""
        text = _short(text)
        width = self._font.getlength(text) + 2 * self.gap
        left = round(max(min(x - align * width, image.width - width), 0))
        top = round(max(min(y, image.height - self.line), 0))
        pen = ImageDraw.Draw(image, "RGBA")
        box = (left, top, left + width, top + self.line)
        pen.rounded_rectangle(box, 4, (*self._palette.ground, 200))
        pen.text((left + self.gap, top + self.line / 2), text, colour, self._font, "lm")

    def caption(self, image: Image.Image, legend: Sequence[tuple[str, Rgb]], time: str) -> None:
        """Along the bottom: as much of the legend as fits, and on the right the time."""
        pen, ink = ImageDraw.Draw(image), self._palette.ink
        middle = image.height - (self.line + self.gap) // 2
        left, right = 2.0 * self.gap, image.width - 2 * self.gap
        pen.text((right, middle), time, ink, self._font, "rm")
        room = right - self._font.getlength(time + "  …  ")
        for name, colour in legend:
            end = left + 2.2 * self.gap + self._font.getlength(_short(name))
            if end > room:
                pen.text((left, middle), "…", ink, self._font, "lm")
                break
            half = 0.7 * self.gap
            pen.rounded_rectangle((left, middle - half, left + 2 * half, middle + half), 2, colour)
            pen.text((left + 2.2 * self.gap, middle), _short(name), ink, self._font, "lm")
            left = end + 2 * self.gap


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_NAME else line[: LONGEST_NAME - 1] + "…"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
