import json
import math
from dataclasses import replace

import numpy as np
import pytest

from evstudio import Events, InputError, Region, Sensor
from evstudio.analysis.characterization import noise
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.opening import open_recording
from evstudio.recordings.streams import Batch

SENSOR = Sensor(64, 48, "RGBG", simulated=True)
START = 1_700_000_000_000_000
RATES_HZ = {"red": 2.0, "green1": 4.0, "green2": 6.0, "blue": 20.0}
HOT = {"red": [[10, 4]], "green1": [], "green2": [[63, 0]], "blue": [[5, 7], [33, 47]]}


def written(path, events):
    with Aedat4Writer(path, events.sensor) as writer:
        writer.write(Batch(events))
    return path


def still_scene(sensor=SENSOR):
    """Ten seconds of Poisson noise, a quarter of it ON."""
    rng = np.random.default_rng(0)
    rates = np.array(list(RATES_HZ.values()))[SENSOR.channel_map()]
    for x, y in (pixel for pixels in HOT.values() for pixel in pixels):
        rates[y, x] *= 50
    pixel = rng.permutation(np.repeat(np.arange(rates.size), rng.poisson(rates * 10).ravel()))
    t = START + np.sort(rng.integers(0, 10_000_000, len(pixel)))
    return Events(t, pixel % 64, pixel // 64, rng.random(len(pixel)) < 0.25, sensor)


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    return written(tmp_path_factory.mktemp("noise") / "still.aedat4", still_scene())


@pytest.mark.parametrize(
    ("start", "stop", "seconds"),
    [(None, None, 10), (START + 2_000_000, START + 7_000_000, 5), (0, 2**62, 10)],
)
def test_planted_rates_and_hot_pixels_come_back(still, start, stop, seconds):
    with open_recording(still) as recording:
        result = noise(recording, start, stop)
        count = len(recording.events(start, stop))
    rates = RATES_HZ | {"all": 8.0}
    assert result.duration_s == pytest.approx(seconds, rel=1e-3)
    assert result.rate_hz == pytest.approx(rates, rel=0.03)
    assert result.on_rate_hz == pytest.approx({n: r / 4 for n, r in rates.items()}, rel=0.05)
    assert result.off_rate_hz == pytest.approx({n: r * 0.75 for n, r in rates.items()}, rel=0.05)
    assert result.hot_pixels == HOT | {"all": [[63, 0], [10, 4], [5, 7], [33, 47]]}
    assert result.rate_map_hz.sum() * result.duration_s == pytest.approx(count)
    assert result.hot.shape == result.rate_map_hz.shape == (48, 64)


def test_a_region_that_starts_on_an_odd_pixel_keeps_its_channels(still):
    with open_recording(still) as recording:
        result = noise(recording, region=Region(3, 5, 31, 30))
        column = noise(recording, region=Region(0, 0, 1, 48))
    assert {name: result.rate_hz[name] for name in RATES_HZ} == pytest.approx(RATES_HZ, rel=0.05)
    assert result.hot_pixels["all"] == [[5, 7]]
    assert math.isnan(column.rate_hz["blue"])
    assert column.to_json()["rate_hz"]["blue"] is None


def test_a_silent_range_has_a_rate_of_zero(tmp_path):
    path = written(tmp_path / "a.aedat4", Events([0, 9_000], [1, 2], [1, 2], [0, 1], Sensor(8, 8)))
    with open_recording(path) as recording:
        result = noise(recording, 1_000, 5_000)
    assert (result.rate_hz, result.hot_pixels) == ({"all": 0}, {"all": []})


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([], {}, "a.aedat4 holds no events"),
        ([5, 5], {}, "needs a duration"),
        ([5, 9], {"start": 20}, "runs from 5 to 9"),
        ([5, 9], {"start": 7, "stop": 7}, "must end after"),
        ([5, 9], {"region": Region(60, 0, 8, 8)}, "does not fit"),
    ],
)
def test_what_has_no_rate_says_why(tmp_path, times, options, message):
    path = written(tmp_path / "a.aedat4", Events(times, times, times, times, SENSOR))
    with open_recording(path) as recording, pytest.raises(InputError, match=message):
        noise(recording, **options)


def test_the_command(run, still, tmp_path):
    table = run("characterize", "noise", still).stdout
    assert "(simulated)" in table
    assert "(63, 0) (10, 4) (5, 7) (33, 47)" in table
    mono = written(tmp_path / "mono.aedat4", still_scene(replace(SENSOR, colour=None)))
    options = "--json", "--colour", "BGRG", "--region", "0,0,64,40", "--start", START + 5_000_000
    result = json.loads(run("characterize", "noise", mono, *options).stdout)
    assert result["rate_hz"]["red"] == pytest.approx(RATES_HZ["blue"], rel=0.03)
    assert result["hot_pixels"]["red"] == [[5, 7]]
    assert result["duration_s"] == pytest.approx(5, rel=1e-3)
    assert "missing" in run("characterize", "noise", tmp_path / "missing.aedat4", fails=True).stderr
