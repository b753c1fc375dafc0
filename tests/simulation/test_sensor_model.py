import math

import numpy as np
import pytest

from evstudio import Events, Sensor
from evstudio.simulation.scenes.shapes import ShapesScene
from evstudio.simulation.sensor_model import (
    HOT_PIXELS,
    NOISE_HZ,
    THRESHOLD,
    TICK_US,
    SensorModel,
    _crossings,
)

SENSOR = Sensor(346, 260, "RGBG", simulated=True)


class Ramp:
    """Even light, whose planes change in log intensity at steady rates."""

    def __init__(self, rates_per_s, sensor=SENSOR):
        self.rates = np.reshape(rates_per_s, (3, 1, 1))
        self.start = np.full((3, *sensor.shape), 0.1, np.float32)

    def light(self, t):
        return self.start * np.exp(self.rates * t / 1e6).astype(np.float32)


def shapes(seed=0):
    return SensorModel(ShapesScene(SENSOR, seed), SENSOR, seed)


def counts(events):
    return np.bincount(events.y.astype(int) * SENSOR.width + events.x, minlength=346 * 260)


def test_crossings_match_a_microsecond_by_microsecond_pixel():
    rng = np.random.default_rng(0)
    start, end = rng.normal(0, 1, (2, 30))
    threshold = rng.uniform(0.1, 0.3, 30)
    level = start + threshold * rng.uniform(-0.99, 0.99, 30)
    expected = []
    for pixel, own in enumerate(level.tolist()):
        for delay in range(TICK_US):
            value = start[pixel] + (end[pixel] - start[pixel]) * (delay + 1) / TICK_US
            while abs(value - own) >= threshold[pixel]:
                expected.append((delay, pixel, value > own))
                own += math.copysign(threshold[pixel], value - own)
    found = _crossings(np.arange(30), start, end, level, threshold)
    assert len(expected) > 100
    assert list(zip(*found, strict=True)) == expected


def test_any_steps_give_the_same_stream_and_seeds_differ():
    whole = shapes().advance(200_000)
    model = shapes()
    stops = [*sorted(np.random.default_rng(0).integers(0, 200_000, 60).tolist()), 200_000]
    parts = [model.advance(stop) for stop in stops]
    events = Events.join([part.events for part in parts], SENSOR)
    assert Events(events.t, events.x, events.y, events.p, SENSOR) == whole.events
    frames = [frame for part in parts for frame in part.frames]
    assert [frame.t for frame in frames] == [0, 40_000, 80_000, 120_000, 160_000]
    assert all(
        np.array_equal(a.pixels, b.pixels) for a, b in zip(frames, whole.frames, strict=True)
    )
    assert shapes(seed=1).advance(200_000).events != whole.events


def test_each_pixel_sees_only_its_own_colour():
    events = SensorModel(Ramp([20, 0, -10]), SENSOR).advance(100_000).events
    channel, pixels = events.channel(), SENSOR.width * SENSOR.height / 4
    signed = np.bincount(channel, np.where(events.p, 1, -1)) / pixels
    # On average, half a threshold of the change is left over.
    expected = [2 / THRESHOLD - 0.5, 0, 0, 0.5 - 1 / THRESHOLD]
    assert signed == pytest.approx(expected, abs=0.1)


def test_a_still_scene_shows_noise_and_the_hot_pixels():
    model = SensorModel(Ramp([0, 0, 0]), SENSOR)
    per_pixel = counts(model.advance(500_000).events).reshape(SENSOR.shape)
    hot = per_pixel > 20
    assert [(x, y) for y, x in np.argwhere(hot)] == model.hot_pixels
    assert hot.sum() == HOT_PIXELS
    assert per_pixel[~hot].mean() / 0.5 == pytest.approx(NOISE_HZ, rel=0.1)
