"""The colours of data, on a dark and on a light ground. They stay apart in colour blindness."""

from dataclasses import dataclass

import numpy as np

Rgb = tuple[int, int, int]


@dataclass(frozen=True)
class Palette:
    """`channels` follows `CHANNELS`; `neutral` is for background events and monochrome pixels."""

    ground: Rgb
    ink: Rgb
    neutral: Rgb
    on: Rgb
    off: Rgb
    channels: tuple[Rgb, Rgb, Rgb, Rgb]
    classes: tuple[Rgb, ...]
    scale: tuple[Rgb, ...]
    frame_strength: float
    """How much of a camera frame shows, so that events stand out from it."""

    def of_class(self, number: int) -> Rgb:
        """The colour of a class; 0 is background."""
        return self.classes[(number - 1) % len(self.classes)] if number else self.neutral

    def ramp(self, steps: int) -> list[Rgb]:
        """Colours from little to much, evenly spaced along `scale`."""
        at, stops = np.linspace(0, 1, steps), np.linspace(0, 1, len(self.scale))
        bands = [
            np.interp(at, stops, band).astype(int).tolist() for band in np.transpose(self.scale)
        ]
        return list(zip(*bands, strict=True))


DARK = Palette(
    ground=(12, 14, 18),
    ink=(232, 235, 241),
    neutral=(112, 120, 135),
    on=(255, 178, 62),
    off=(72, 164, 255),
    channels=((255, 92, 74), (30, 200, 150), (196, 230, 96), (92, 140, 255)),
    classes=((255, 106, 193), (46, 224, 176), (240, 228, 66), (176, 148, 255), (255, 122, 69)),
    scale=((24, 26, 70), (104, 52, 160), (208, 72, 128), (255, 152, 72), (255, 244, 180)),
    frame_strength=0.42,
)
LIGHT = Palette(
    ground=(255, 255, 255),
    ink=(27, 32, 41),
    neutral=(160, 167, 179),
    on=(219, 116, 0),
    off=(0, 104, 204),
    channels=((213, 52, 32), (0, 140, 104), (134, 168, 0), (36, 80, 220)),
    classes=((204, 32, 132), (0, 146, 112), (150, 128, 0), (108, 66, 214), (196, 66, 16)),
    scale=((255, 240, 200), (252, 168, 88), (214, 72, 112), (112, 40, 144), (24, 16, 72)),
    frame_strength=0.26,
)
