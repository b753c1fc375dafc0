import json

import numpy as np
import pytest

from evstudio import Events, Region, Sensor
from evstudio.analysis.characterization import Scope, Trial, characterize, find_dead
from evstudio.analysis.characterization.flicker import RateTrace, find_peaks, rate_spectrum
from evstudio.analysis.characterization.intervals import (
    BINS,
    EDGES_US,
    Intervals,
    bin_of,
    refractory_period,
)
from evstudio.jobs.errors import InputError
from evstudio.simulation.event_pixels import EventPixels
from evstudio.simulation.pixel_model import PixelModel
from tests.samples import random_chunks, random_events, saved

COLOUR = Sensor(64, 48, "RGBG", simulated=True)
MONO = Sensor(40, 30)


def still(path, seconds, threshold=0.2, seed=0, **model):
    light = np.ones(COLOUR.shape, np.float32)
    pixels = EventPixels(light, COLOUR, PixelModel(**model), 1, threshold, noise_seed=seed)
    steps = [pixels.see(light, t) for t in range(50_000, seconds * 10**6 + 1, 50_000)]
    columns = (np.concatenate([getattr(step, name) for step in steps]) for name in "txyp")
    return saved(Events(*columns, COLOUR), path), pixels


def at_times(t, sensor=MONO, seed=0):
    rng = np.random.default_rng(seed)
    x, y = (rng.integers(0, side, len(t)) for side in (sensor.width, sensor.height))
    return Events(np.sort(t).astype(np.int64), x, y, rng.random(len(t)) < 0.5, sensor)


@pytest.mark.parametrize(
    ("leak_hz", "shot_noise_hz", "threshold"), [(0.5, 2, 0.2), (3, 0.5, 0.15), (1, 20, 0.25)]
)
def test_planted_rates_are_found_from_takes_of_unequal_length(
    tmp_path, leak_hz, shot_noise_hz, threshold
):
    model = {"leak_hz": leak_hz, "shot_noise_hz": shot_noise_hz, "lux": 5, "hot_pixels": 3}
    first, pixels = still(tmp_path / "a.aedat4", 12, threshold, 0, **model)
    second, _ = still(tmp_path / "b.aedat4", 25, threshold, 1, **model)
    result = characterize("background", [first, second])
    for name in (*COLOUR.channels, "all"):
        leak, shot = (result.values[kind][name] for kind in ("leak_hz", "shot_hz"))
        assert leak == pytest.approx(pixels.leak_rates_hz.mean(), rel=0.05)
        assert shot == pytest.approx(pixels.shot_rates_hz.mean(), rel=0.05)
    low, high = result.values["shot_interval_hz"]["all"]
    assert low < shot < high
    assert sorted(map(tuple, result.values["hot_pixels"])) == sorted(pixels.hot_pixels)
    assert result.values["dead_pixels"] == result.values["flicker"] == []
    assert not any("steady" in note for note in result.notes)
    json.dumps(result.values, allow_nan=False)


def test_rates_are_drawn_against_the_light(tmp_path):
    trials, planted = [], []
    for lux in (30, 1):
        path, pixels = still(tmp_path / f"{lux}.aedat4", 8, lux=lux, shot_noise_hz=5, leak_hz=1)
        trials.append(Trial.of(path, lux=lux))
        planted.append(pixels.shot_rates_hz.mean())
    plot = characterize("background", trials).figures[0].plots[1]
    assert list(plot.series[-1].x) == [1, 30]
    assert list(plot.series[-1].y) == pytest.approx(planted[::-1], rel=0.05)
    assert plot.series[-1].takes == [trial.path for trial in trials[::-1]]


def test_a_region_on_an_odd_pixel_keeps_its_channels_and_places(tmp_path):
    events = at_times(np.arange(0, 10**7, 20), COLOUR)
    silent = (events.x == 20) & (events.y == 11)
    red_off = (events.channel() == 0) & ~events.p
    take = saved(events[~silent & ~red_off], tmp_path / "a.aedat4")
    result = characterize("background", take, scope=Scope(region=Region(5, 3, 41, 30)))
    each_hz = 50_000 / (64 * 48)
    assert result.values["shot_hz"]["red"] == 0
    assert result.values["leak_hz"]["red"] == pytest.approx(each_hz / 2, rel=0.03)
    assert result.values["shot_hz"]["blue"] == pytest.approx(each_hz, rel=0.03)
    assert result.values["dead_pixels"] == [[20, 11]]
    assert np.argwhere(result.arrays["mask"]).tolist() == [[11, 20]]


def test_a_sparse_take_says_what_it_cannot_tell(tmp_path):
    take = saved(at_times(np.arange(0, 50_000, 500)), tmp_path / "a.aedat4")
    result = characterize("background", take)
    assert result.headlines["Dead pixels"] == "cannot tell"
    assert result.headlines["Flicker"] == "take too short"
    assert result.values["refractory_us"] == {"all": None}
    assert any("flashing light tells it better" in note for note in result.notes)
    empty = Trial(saved(Events.empty(MONO), tmp_path / "b.aedat4"), {"seconds": 2})
    assert characterize("background", empty).values["shot_hz"] == {"all": 0}
    other = saved(random_events(sensor=COLOUR), tmp_path / "c.aedat4")
    with pytest.raises(InputError, match="different pixels"):
        characterize("background", [take, other])
    with pytest.raises(InputError, match="different pixels"):
        characterize("background", [Trial.of(take, lux=1), Trial.of(other, lux=2)])


def test_intervals_match_the_plain_count():
    events = random_events(4_000, Sensor(6, 5, "GBGR"))
    intervals, expected, last = Intervals(events.sensor), np.zeros((4, 4, BINS), int), {}
    for chunk in random_chunks(events):
        intervals.add(chunk)
    for (t, x, y, p), channel in zip(events.to_array().tolist(), events.channel(), strict=True):
        if before := last.get((x, y)):
            place = np.searchsorted(EDGES_US, t - before[0], "right") - 1
            expected[channel, 2 * before[1] + p, place] += 1
        last[x, y] = t, p
    assert np.array_equal(intervals.histograms(), expected)
    assert intervals.on.sum() == events.p.sum()
    assert bin_of(2**40) == BINS


@pytest.mark.parametrize("refractory_us", [100, 700, 3_000])
def test_the_simulated_refractory_period_is_found(tmp_path, refractory_us):
    model = {"refractory_us": refractory_us, "shot_noise_hz": 20, "lux": 0.1}
    values = characterize("background", still(tmp_path / "a.aedat4", 4, **model)[0]).values
    assert values["refractory_us"]["all"] == pytest.approx(refractory_us, rel=0.05)


def test_intervals_without_a_sharp_edge_give_only_a_bound():
    rng = np.random.default_rng(0)
    few, gradual = 500 + rng.exponential(1e6, 2_000), 500 + rng.gamma(4, 500, 10**6)
    regular, no_period = rng.uniform(50_000, 55_000, 10**4), rng.exponential(1e4, 10**6)
    for times_us in few, gradual, regular, no_period:
        period = refractory_period(np.histogram(times_us, EDGES_US)[0])
        assert period.period_us is None
        assert period.at_most_us >= int(times_us.min())


def peaks_of(lamp_hz, seconds=5, seed=0):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, seconds, 100_000)
    chance = 0.6 + sum(0.2 / n * np.sin(2 * np.pi * hz * t) for n, hz in enumerate(lamp_hz, 1))
    trace = RateTrace(0, seconds * 10**6)
    for chunk in random_chunks(at_times(t[rng.random(len(t)) < chance] * 1e6)):
        trace.add(chunk)
    return find_peaks(rate_spectrum(trace.counts))


@pytest.mark.parametrize(
    ("lamp_hz", "sources"),
    [
        ([100.1, 300.3], ["2 × 50 Hz mains", "6 × 50 Hz mains"]),
        ([120, 300], ["2 × 60 Hz mains", "5 × 60 Hz mains"]),
        ([1_000, 73], ["", ""]),
    ],
)
def test_flicker_is_found_and_named(lamp_hz, sources):
    peaks = peaks_of(lamp_hz)
    assert [peak.frequency_hz for peak in peaks] == pytest.approx(lamp_hz, abs=0.2)
    assert [peak.source for peak in peaks] == sources


def test_steady_noise_has_no_flicker():
    assert not any(peaks_of([], seconds, seed) for seconds in (1, 20) for seed in range(5))


def test_silence_is_death_only_among_busy_neighbours():
    rng, sensor = np.random.default_rng(0), Sensor(120, 80)
    rates = rng.lognormal(0, 0.3, sensor.shape) * np.where(np.arange(120) < 60, 400, 0.5)
    counts = rng.poisson(rates)
    counts[:, 20] = counts[5, 40] = 0
    dead, judged = find_dead(counts, sensor)
    assert dead[5, 40]
    assert dead[:, 20].mean() > 0.5
    assert dead.sum() == dead[:, 20].sum() + 1
    assert not judged[:, 60:].any()


def test_a_real_moving_scene_is_not_passed_off_as_background(real_recording):
    result = characterize("background", real_recording("dark-box-dvs128.aedat"))
    assert any("not steady" in note for note in result.notes)
    assert result.headlines["Flicker"] == "100.1 Hz, fits mains"
    assert result.values["refractory_us"]["all"] is None  # Some events are doubled, 1 µs apart.
