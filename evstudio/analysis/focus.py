"""A focus aid: one number that rises as the lens gets sharper."""

import numpy as np
import scipy
from numpy.typing import NDArray

from evstudio.recordings.events import Events
from evstudio.recordings.streams import EventSource

MAX_AGE_US = 1_000_000
EVENTS_PER_PIXEL = 0.1
MIN_EVENTS = 200


def sharpness(source: EventSource, t: int) -> float | None:
    """From 0 to 1: the share of the picture's edges that is fine detail. None if there are none.

    It looks at the frame of the last second if there is one, and else at the latest events.
    Values compare only within one scene, and one of the two kinds.
    """
    frame = source.frame_at(t)
    if frame and t - frame.t <= MAX_AGE_US:
        grey = np.atleast_3d(frame.pixels).mean(axis=2, dtype=np.float32)
        image = _binned(grey)
        return _fine_share(image, image)
    # A fixed count of events shows the same movement, however fast it is.
    sensor = source.sensor
    wanted = max(round(EVENTS_PER_PIXEL * sensor.width * sensor.height), MIN_EVENTS)
    for window_us in (MAX_AGE_US // 100, MAX_AGE_US // 10, MAX_AGE_US):
        events = source.events(t - window_us, t + 1)[-wanted:]
        if len(events) == wanted:
            break
    if len(events) < MIN_EVENTS:
        return None
    return _fine_share(*_independent_images(events))


def _independent_images(events: Events) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Signed counts, from the two colours of a chessboard of pixels.

    Noise and hot pixels are in only one of them, so they fall out of a product of the two.
    """
    height, width = events.sensor.shape
    x, y = events.x.astype(np.intp), events.y.astype(np.intp)
    place = ((x + y) % 2 * height + y) * width + x
    counts = np.bincount(place, np.where(events.p, 1.0, -1.0), 2 * height * width)
    first, second = np.clip(counts, -4, 4).astype(np.float32).reshape(2, height, width)
    return _binned(first), _binned(second)


def _binned(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sums of 2×2 pixels, in which a colour filter's pattern no longer looks like detail."""
    image = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
    return image[::2, ::2] + image[::2, 1::2] + image[1::2, ::2] + image[1::2, 1::2]


def _fine_share(first: NDArray[np.float32], second: NDArray[np.float32]) -> float | None:
    """1 − E(blurred) / E(as given), with E = Σ ∇first · ∇second.

    Blur takes much from a sharp picture and little from a blurred one. Gain and offset cancel.
    """
    whole = _edge_energy(first, second)
    if whole <= 0:
        return None
    coarse = _edge_energy(*(scipy.ndimage.gaussian_filter(image, 1.5) for image in (first, second)))
    return min(max(1 - coarse / whole, 0.0), 1.0)


def _edge_energy(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    products = (
        scipy.ndimage.sobel(first, axis) * scipy.ndimage.sobel(second, axis) for axis in (0, 1)
    )
    return sum(float(product.sum(dtype=np.float64)) for product in products)
