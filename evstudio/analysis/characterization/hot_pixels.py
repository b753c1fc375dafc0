"""Hot pixels: those that fire more than chance, pixel-to-pixel spread or the scene can explain."""

from bisect import bisect_left

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.sensor import Sensor

FALSE_ALARMS = 0.001
"""The chance that a sensor with only ordinary pixels has one called hot."""

SPREADS = 0.25, 1.0
"""The least and the most that ordinary pixels' log rates are taken to spread (their σ)."""

MAX_LOCAL_SPREAD = 0.75
"""More spread than this around one pixel comes from the scene's border, not from its noise."""

MIN_EVENTS = 10
"""Real pixels fire in short bursts, which Poisson counts do not, so fewer prove nothing."""

MAX_CLUSTER = 4
"""More busy pixels than this, side by side, show the scene."""

ABOVE_SCENE = 4
"""A hot pixel fires at least this many times as often as the scene around it."""

Floats = NDArray[np.float64]

_AT_ONCE = 4096
_Z = np.linspace(-8, 8, 321)
_NORMAL = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


def find_hot(counts: NDArray[np.int64], sensor: Sensor) -> NDArray[np.bool_]:
    """The pixels whose count stands out both from their channel and from their surroundings."""
    chance = FALSE_ALARMS / counts.size
    mean = np.empty(sensor.shape)
    hot = np.zeros(sensor.shape, np.bool_)
    step = 2 if sensor.colour else 1
    for row, column in np.ndindex(counts[:step, :step].shape):
        channel = np.s_[row::step, column::step]
        level, spread = _ordinary(_calm(counts[channel]))
        mean[channel] = level
        hot[channel] = counts[channel] > max(_limit(level, spread, chance), MIN_EVENTS - 1)

    scene = _scene_levels(counts, mean, np.argwhere(hot), step)
    hot[hot] = scipy.special.gammainc(counts[hot], ABOVE_SCENE * scene) < FALSE_ALARMS

    # Dark or flickering parts of an image are noisier than the rest, so each is fitted on its own.
    pixels = np.argwhere(hot)
    padded = np.pad(counts.astype(np.int64), 3 * step, constant_values=-1)
    windows = sliding_window_view(padded, (6 * step + 1,) * 2)[..., ::step, ::step]
    for first in range(0, len(pixels), _AT_ONCE):
        y, x = pixels[first : first + _AT_ONCE].T
        # The 7×7 counts of its colour, without the highest, which may be a hot cluster.
        levels, spreads = _fit(np.sort(windows[y, x].reshape(len(y), -1))[:, :-MAX_CLUSTER])
        hot[y, x] = _tail(counts[y, x] - 1, levels, np.minimum(spreads, MAX_LOCAL_SPREAD)) < chance
    return hot


def _calm(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The counts of the half of the pixels with the quietest neighbours, away from the scene.

    A pixel's own count plays no part in choosing it, so on plain noise this is a fair sample.
    """
    ring = np.ones((5, 5))
    ring[2, 2] = 0
    around = scipy.ndimage.correlate(counts.astype(float), ring, mode="constant")
    around /= np.maximum(scipy.ndimage.correlate(np.ones(counts.shape), ring, mode="constant"), 1)
    calm: NDArray[np.int64] = counts[around <= np.median(around)]
    return calm


def _fit(counts: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """The mean m and the spread σ of Poisson counts with log-normal rates, along the last axis.

    Such counts have E[n] = m and E[n (n − 1)] = m² exp(σ²). One below 0 lies off the sensor.
    """
    size, counts = np.maximum((counts >= 0).sum(axis=-1), 1), np.maximum(counts, 0)
    mean = (counts.sum(axis=-1) + 1) / size  # seeing no event does not prove a rate of zero
    excess = np.sum(counts * (counts - 1.0), axis=-1) / size / mean**2
    return mean, np.clip(np.sqrt(np.log(np.maximum(excess, 1))), *SPREADS)


def _ordinary(counts: NDArray[np.int64]) -> tuple[float, float]:
    """A `_fit` that hot pixels cannot widen: it starts narrow and takes only plausible counts."""
    mean, spread = float(np.median(counts)) + 0.5, SPREADS[0]
    for _ in range(8):
        before = mean, spread
        mean, spread = map(float, _fit(counts[counts <= _limit(mean, spread, 1e-4)]))
        if (mean, spread) == before:
            break
    return mean, spread


def _tail(count: ArrayLike, mean: ArrayLike, spread: ArrayLike) -> Floats:
    """The chance that an ordinary pixel has more events than `count`: Poisson, over all rates."""
    n, m, sigma = (np.asarray(each)[..., None] for each in (count, mean, spread))
    rates = m * np.exp(sigma * _Z - sigma**2 / 2)
    return np.asarray(scipy.special.gammainc(n + 1, rates) @ _NORMAL)


def _limit(mean: float, spread: float, chance: float) -> int:
    """The least count that an ordinary pixel exceeds with less than this chance."""
    counts = range(int(2 * mean * np.exp(spread * _Z[-1])) + 100)
    return bisect_left(counts, True, key=lambda count: float(_tail(count, mean, spread)) < chance)


@kernel
def _scene_levels(
    counts: NDArray[np.int64], mean: NDArray[np.float64], pixels: NDArray[np.intp], step: int
) -> NDArray[np.float64]:
    """For each pixel, the highest count that `MAX_CLUSTER` pixels connected to it all reach.

    An edge, however thin, keeps its level under this area opening, and a small cluster loses it.
    Pixels connect to their eight neighbours, and to the eight of their colour, `step` away.
    Counts of a noisier channel are scaled down to this one's mean, so as not to pass for a scene.
    """
    height, width = counts.shape
    sides = (-1, 0, 1)
    neighbours = [
        (far * dy, far * dx) for far in range(1, step + 1) for dy in sides for dx in sides
    ]
    levels = np.full(len(pixels), np.inf)
    for index, (row, column) in enumerate(pixels):
        cluster = [(row, column)]
        for _ in range(MAX_CLUSTER):
            busiest, highest = (row, column), 0.0
            for member_y, member_x in cluster:
                for dy, dx in neighbours:
                    y, x = member_y + dy, member_x + dx
                    if 0 <= y < height and 0 <= x < width and (y, x) not in cluster:
                        count = counts[y, x] * min(mean[row, column] / mean[y, x], 1)
                        if count > highest:
                            busiest, highest = (y, x), count
            cluster.append(busiest)
            levels[index] = min(levels[index], highest)
    return levels
