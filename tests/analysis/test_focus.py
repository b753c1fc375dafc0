import numpy as np
import pytest
from scipy import ndimage

from evstudio import Events
from evstudio.analysis.focus import sharpness
from evstudio.devices.live import Live
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch, Frame

SENSOR = Sensor(346, 260)
BLURS_PX = (6, 4, 2, 1, 0.3)
NOW = 2_000_000


def scene(blur_px, shift_px=0.0):
    """Patches of two greys, through a lens."""
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=SENSOR.shape), 12)
    moved = ndimage.shift(np.where(field > 0, 1.0, 0.15), (0, shift_px), order=1, mode="nearest")
    return ndimage.gaussian_filter(moved, blur_px)


def of_batch(batch):
    live = Live(SENSOR)
    live.add(batch, NOW)
    return sharpness(live, NOW)


def of_frame(blur_px, white=240, t=NOW):
    noise = np.random.default_rng(1).normal(0, 0.5, SENSOR.shape)
    pixels = (scene(blur_px) * white + noise).astype(np.uint8)
    return of_batch(Batch(Events.empty(SENSOR), (Frame(t, pixels),)))


def of_events(blur_px, duration_us=20_000, noise=0):
    """Ideal pixels with a threshold of 0.2, while the scene moves by 6 pixels."""
    rng = np.random.default_rng(2)
    phase = rng.random(SENSOR.shape)
    levels = [np.floor(np.log(scene(blur_px, step / 2)) / 0.2 + phase) for step in range(13)]
    steps = np.diff(levels, axis=0).astype(int)
    step, y, x = (np.repeat(at, abs(steps[steps != 0])) for at in steps.nonzero())
    when, p = (step + rng.random(len(step))) / 12, steps[step, y, x] > 0
    when, p = np.r_[when, rng.random(noise)], np.r_[p, rng.random(noise) < 0.5]
    x, y = np.r_[x, rng.integers(346, size=noise)], np.r_[y, rng.integers(260, size=noise)]
    order = when.argsort()
    t = NOW - duration_us + (when[order] * duration_us).astype(int)
    return of_batch(Batch(Events(t, x[order], y[order], p[order], SENSOR)))


@pytest.mark.parametrize("measure", [of_frame, of_events])
def test_it_rises_as_the_lens_gets_sharper(measure):
    values = [measure(blur_px) for blur_px in BLURS_PX]
    assert values == sorted(values)
    assert values[-1] > 1.5 * values[0]


@pytest.mark.parametrize("blur_px", [1, 4])
def test_brightness_event_rate_and_noise_hardly_matter(blur_px):
    assert of_frame(blur_px, white=60) == pytest.approx(of_frame(blur_px), rel=0.1)
    usual = of_events(blur_px)
    assert of_events(blur_px, duration_us=500_000) == pytest.approx(usual, rel=0.02)
    assert of_events(blur_px, noise=10_000) == pytest.approx(usual, rel=0.15)


def test_with_nothing_to_see_there_is_no_value():
    assert of_batch(Batch(Events.empty(SENSOR))) is None
    assert of_frame(1, t=0) is None
    blank = Frame(NOW, np.full((*SENSOR.shape, 3), 255, np.uint8))
    assert of_batch(Batch(Events.empty(SENSOR), (blank,))) is None
