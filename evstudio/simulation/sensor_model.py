"""A simple model of a colour DAVIS: it turns the light of a scene into events and frames."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch, Frame
from evstudio.simulation.scenes.scene import Scene

VIRTUAL_DAVIS346 = Sensor(346, 260, "RGBG", "Virtual DAVIS346", simulated=True)

TICK_US = 2_500
"""How often the scene is sampled. Event times are interpolated in between."""
FRAME_INTERVAL_US = 40_000

THRESHOLD = 0.2
"""The change of log intensity that makes one event."""
THRESHOLD_MISMATCH = 0.06
"""The spread of the threshold between pixels, as a fraction of it."""
NOISE_HZ = 0.1
"""Background events of each pixel."""
HOT_PIXELS = 6
HOT_RATES_HZ = (150, 400)

_PLANE_OF_CHANNEL = np.array([0, 1, 1, 2], np.uint8)

Firings = tuple[NDArray[np.uint16], NDArray[np.int64], NDArray[np.bool_]]
"""One tick's events in no order: microseconds into the tick, pixel number, and polarity."""


class SensorModel:
    """A sensor that watches a scene from t = 0. The seed fixes its flaws and its noise.

    `now` is the time up to which it has given everything. `hot_pixels` lists (x, y).
    """

    def __init__(self, scene: Scene, sensor: Sensor = VIRTUAL_DAVIS346, seed: int = 0) -> None:
        self.sensor = sensor
        self.now = 0
        self._scene = scene
        self._rng = rng = np.random.default_rng(seed)
        count = sensor.width * sensor.height
        planes = _PLANE_OF_CHANNEL[sensor.channel_map()].ravel()
        self._bayer = (planes * np.int64(count) + np.arange(count)).astype(np.uint32)
        self._seen = scene.light(0).take(self._bayer)
        self._threshold = THRESHOLD * rng.lognormal(0, THRESHOLD_MISMATCH, count)
        # A real pixel is found somewhere between two events, not freshly reset.
        self._level = np.log(self._seen) + self._threshold * rng.uniform(-0.5, 0.5, count)
        self._hot = np.sort(rng.choice(count, HOT_PIXELS, replace=False))
        self._hot_rates_hz = rng.uniform(*HOT_RATES_HZ, HOT_PIXELS)
        self.hot_pixels = [(at % sensor.width, at // sensor.width) for at in self._hot.tolist()]

    def advance(self, until: int) -> Batch:
        """Run the ticks that end by `until`. Any steps give the same stream."""
        parts, frames = [], []
        while self.now + TICK_US <= until:
            if self.now % FRAME_INTERVAL_US == 0:
                frames.append(Frame(self.now, _developed(self._scene.light(self.now))))
            parts.append(self._tick())
            self.now += TICK_US
        return Batch(Events.join(parts, self.sensor), tuple(frames))

    def _tick(self) -> Events:
        light = self._scene.light(self.now + TICK_US).ravel()
        changed, before = _look(light, self._bayer, self._seen)
        start, end = np.log(before, dtype=float), np.log(self._seen[changed], dtype=float)
        signal = _crossings(changed, start, end, self._level, self._threshold)
        noise = self._noise()
        delay_us, pixel = np.append(signal[0], noise[0]), np.append(signal[1], noise[1])
        on = np.append(signal[2], noise[2])
        order = delay_us.argsort(kind="stable")
        y, x = np.divmod(pixel[order], self.sensor.width)
        t = delay_us[order].astype(np.int64) + self.now
        return Events.trusted(t, x.astype(np.uint16), y.astype(np.uint16), on[order], self.sensor)

    def _noise(self) -> Firings:
        rng, tick_s, pixels = self._rng, TICK_US / 1e6, len(self._seen)
        background = rng.integers(0, pixels, rng.poisson(NOISE_HZ * pixels * tick_s))
        hot = self._hot.repeat(rng.poisson(self._hot_rates_hz * tick_s))
        pixel = np.concatenate([background, hot])
        return rng.integers(0, TICK_US, len(pixel), np.uint16), pixel, rng.random(len(pixel)) < 0.5


@kernel
def _look(
    light: NDArray[np.float32], bayer: NDArray[np.uint32], seen: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """seen = light[bayer]. Gives the pixels that this changed, and what they saw before."""
    changed, before = np.empty(len(seen), np.int64), np.empty_like(seen)
    count = 0
    for pixel in range(len(seen)):
        filtered = light[bayer[pixel]]
        if filtered != seen[pixel]:
            changed[count], before[count] = pixel, seen[pixel]
            seen[pixel] = filtered
            count += 1
    return changed[:count], before[:count]


@kernel
def _crossings(
    changed: NDArray[np.int64],
    start: NDArray[np.float64],
    end: NDArray[np.float64],
    level: NDArray[np.float64],
    threshold: NDArray[np.float64],
) -> Firings:
    """An event each time that log intensity, linear over the tick, gets a threshold from `level`.

    Each moves the level by that threshold, at delay = tick · (level − start) / (end − start).
    """
    steps = ((end - level[changed]) / threshold[changed]).astype(np.int64)
    total = np.abs(steps).sum()
    delay_us, pixels = np.empty(total, np.uint16), np.empty(total, np.int64)
    on = np.empty(total, np.bool_)
    count = 0
    for index, pixel in enumerate(changed):
        for _ in range(abs(steps[index])):
            level[pixel] += math.copysign(threshold[pixel], steps[index])
            delay = TICK_US * (level[pixel] - start[index]) / (end[index] - start[index])
            delay_us[count] = min(max(int(delay), 0), TICK_US - 1)
            pixels[count] = pixel
            on[count] = steps[index] > 0
            count += 1
    return delay_us, pixels, on


def _developed(light: NDArray[np.float32]) -> NDArray[np.uint8]:
    """An RGB frame with a gamma of 2, close to what a screen expects."""
    planes = (np.sqrt(light.clip(0, 1)) * 255).astype(np.uint8)
    return np.stack(list(planes), axis=-1)
