import numpy as np
import pytest

from evstudio import Sensor
from evstudio.analysis.characterization import find_hot

MONO, COLOUR = Sensor(346, 260), Sensor(346, 260, "GRGB")


def ordinary_rates(sensor, mean, spread, rng):
    """Events expected per pixel. On a colour sensor the channels differ up to fortyfold."""
    base = np.array([1, 0.25, 0.3, 10] if sensor.colour else [1])[sensor.channel_map()] * mean
    return base, base * rng.lognormal(-(spread**2) / 2, spread, sensor.shape)


def planted(sensor, count, rng):
    hot = np.zeros(sensor.shape, bool)
    hot.flat[rng.choice(hot.size, count, replace=False)] = True
    return hot


@pytest.mark.parametrize("sensor", [MONO, COLOUR, Sensor(33, 31, "RGBG")])
@pytest.mark.parametrize("mean", [0, 0.001, 0.05, 1, 30, 10_000])
@pytest.mark.parametrize(("spread", "ratio"), [(0, 10), (0.3, 15), (0.6, 100)])
def test_exactly_the_planted_pixels_are_hot(sensor, mean, spread, ratio):
    rng = np.random.default_rng(0)
    base, rates = ordinary_rates(sensor, mean, spread, rng)
    assert not find_hot(rng.poisson(rates), sensor).any()
    hot = planted(sensor, 5 + rates.size // 1_000, rng)
    counts = rng.poisson(np.where(hot, base * ratio + 50, rates))
    assert np.array_equal(find_hot(counts, sensor), hot)


def test_very_hot_pixels_do_not_hide_mildly_hot_ones():
    rng = np.random.default_rng(1)
    hot = planted(MONO, 900, rng)
    rates = np.where(hot, 10 ** rng.uniform(2.3, 7, MONO.shape), 10)
    assert np.array_equal(find_hot(rng.poisson(rates), MONO), hot)


@pytest.mark.parametrize("sensor", [MONO, COLOUR])
def test_clusters_corners_and_pixels_beside_the_scene_are_hot_and_the_scene_is_not(sensor):
    rng = np.random.default_rng(2)
    _, rates = ordinary_rates(sensor, 0.5, 0.3, rng)
    y, x = np.indices(sensor.shape)
    rates[abs(np.hypot(x - 100, y - 100) - 40) < 0.6] += 300  # an outline, one pixel wide
    rates[(y == 20 + x // 3) & (x > 200) & (x < 300)] += 500  # a thin line with two ends
    rates[180:250, 20:300] += rng.gamma(4, 20, (70, 280))  # a swept texture
    rates[10:30, 10:30][sensor.channel_map()[10:30, 10:30] == 0] += 400  # a purely red light
    hot = np.zeros(sensor.shape, bool)
    hot[0, 0] = hot[-1, -1] = hot[100, 100] = hot[200, 100] = True
    hot[50:52, 200:202] = hot[150, 320:322] = True
    assert np.array_equal(find_hot(rng.poisson(rates + 30_000 * hot), sensor), hot)


def test_a_mildly_hot_pixel_is_found_inside_a_smooth_scene():
    rates = np.full(MONO.shape, 0.4)
    rates[100:160] = 40
    rates[130, 50] = 600
    counts = np.random.default_rng(4).poisson(rates)
    assert np.argwhere(find_hot(counts, MONO)).tolist() == [[130, 50]]


def test_uneven_lighting_is_not_hot():
    rng = np.random.default_rng(3)
    _, rates = ordinary_rates(MONO, 20, 0.3, rng)
    assert not find_hot(rng.poisson(rates * np.geomspace(0.01, 10, 346)), MONO).any()
    assert not find_hot(rng.poisson(rates * (np.arange(346) > 250)), MONO).any()


@pytest.mark.parametrize("sensor", [Sensor(1, 1), Sensor(1, 3, "BGRG"), Sensor(2, 2, "RGBG")])
def test_tiny_sensors(sensor):
    assert not find_hot(np.full(sensor.shape, 100), sensor).any()
