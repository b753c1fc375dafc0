"""A colour image from colour events alone."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.memory import accumulating_surface
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events

UNCHANGED_GREY = 0.36
"""How bright a pixel is drawn that has not changed, where 1 is white."""
_GAMMA = 2.2


def colour_preview(
    events: Events, memory_us: int = 1_000_000, contrast: float = 0.2, t: int | None = None
) -> NDArray[np.uint8]:
    """An RGBA image of how the light differs from its recent mean, at time `t`.

    Each pixel integrates its events into log intensity, which leaks away with the time constant
    `memory_us`. That is tone-mapped by L/(L + k) and a gamma, and then demosaiced.
    """
    sensor = events.sensor
    if not sensor.colour:
        raise InputError("A colour preview needs a sensor with a colour layout.")
    log_light = contrast * accumulating_surface(events, memory_us, t)
    k = UNCHANGED_GREY**-_GAMMA - 1
    tones = 255 * (1 + k * np.exp(-log_light.clip(-20, 20))) ** (-1 / _GAMMA)
    image = np.full((*sensor.shape, 4), 255, np.uint8)
    # Mirroring keeps the layout's pattern going past the edges.
    _demosaic(np.pad(tones, 1, "reflect"), sensor.channel_tile(), image)
    return image


@kernel
def _demosaic(
    tones: NDArray[np.float32], tile: NDArray[np.uint8], image: NDArray[np.uint8]
) -> None:
    """Bilinear: a pixel's missing colours are the means of its nearest pixels that have them.

    `tones` has a margin of one pixel. `tile` holds 0 for red, green1, green2, and 3 for blue.
    """
    for y in range(image.shape[0]):
        above, here, below = tones[y], tones[y + 1], tones[y + 2]
        for x in range(image.shape[1]):
            own, beside = np.float64(here[x + 1]), (here[x] + here[x + 2]) / 2
            upright = (above[x + 1] + below[x + 1]) / 2
            corners = (above[x] + above[x + 2] + below[x] + below[x + 2]) / 4
            channel = tile[y & 1, x & 1]
            image[y, x, 0] = (own, upright, beside, corners)[channel]
            image[y, x, 1] = own if 0 < channel < 3 else (beside + upright) / 2
            image[y, x, 2] = (corners, beside, upright, own)[channel]
