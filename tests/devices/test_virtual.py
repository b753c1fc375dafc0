import time

import pytest

from evstudio import InputError
from evstudio.devices.cameras.table import open_camera
from evstudio.recordings.biases import thresholds, with_threshold
from evstudio.recordings.sensor import Region


def rate_hz(camera):
    start, count = camera.now, 0
    while camera.now < start + 100_000:
        count += len(camera.read().events)
    return count / (camera.now - start) * 1e6


def test_it_obeys_its_threshold_region_and_exposure_while_running():
    camera = open_camera("virtual:discs")
    usual = camera.settings
    assert usual.biases == {bias.name: bias.default for bias in camera.abilities.biases}
    assert thresholds(usual.biases) == pytest.approx((0.2, -0.2), abs=0.002)
    before = rate_hz(camera)
    camera.apply(usual.changed(biases=with_threshold(usual.biases, 0.55)))
    assert rate_hz(camera) < 0.6 * before
    camera.apply(usual.changed(biases={}, region=Region(100, 50, 40, 30), exposure_us=700))
    assert thresholds(camera.settings.biases)[0] == pytest.approx(0.55, abs=0.01)
    while not (batch := camera.read()).frames:
        assert all(100 <= x < 140 for x in batch.events.x)
    assert (batch.frames[0].pixels.shape, batch.frames[0].exposure_us) == ((30, 40, 3), 700)


def test_it_says_how_far_behind_it_is():
    camera = open_camera("virtual")
    camera.read()
    time.sleep(0.2)
    camera.read()
    assert camera.backlog_us >= 140_000


def test_an_unknown_scene_is_refused_with_the_names():
    with pytest.raises(InputError, match="discs"):
        open_camera("virtual:moon")
