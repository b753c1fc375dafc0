"""The shared counts, and the noise and SNR that come from them."""

import json

import numpy as np
import pytest

from evstudio import Events, InputError, Region, Sensor
from evstudio.analysis.characterization import MEASURES, Counted, Scope, Trial, characterize
from evstudio.analysis.characterization.counting import SAMPLE_EVENTS
from evstudio.devices.live import Live
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.recording import Recording
from evstudio.recordings.streams import Batch
from evstudio.simulation import PixelModel, SensorModel
from evstudio.simulation.scenes.stimuli import Plain
from tests.analysis.characterization.planted_counts import (
    CHANNELS,
    COLOUR,
    MONO,
    per_channel,
    planted,
    take,
)
from tests.samples import random_events, saved

ODD = Scope(region=Region(3, 5, 21, 17))


def live(events):
    source = Live(events.sensor)
    source.add(Batch(events), int(events.t[-1]))
    return source


def test_counts_and_sample_match_the_plain_way():
    events = random_events(400_000)
    counted = Counted.of_source(live(events), 1_000_000, 1_200_000, ODD)
    inside = events.cropped(ODD.region)
    expected = np.zeros((4, 2), int)
    np.add.at(expected, (inside.channel(), inside.p.astype(int)), 1)
    assert counted.totals().tolist() == [*expected.tolist(), expected.sum(axis=0).tolist()]
    t, x, y = counted.sample.T
    assert SAMPLE_EVENTS / 3 <= len(t) <= SAMPLE_EVENTS
    assert (x.min(), x.max(), y.min(), y.max()) == (3, 23, 5, 21)
    assert np.histogram(t, 4, (0, 0.2))[0] == pytest.approx(len(t) / 4, rel=0.06)


def test_a_thinned_live_source_gives_the_whole_rate():
    counted = Counted.of_source(live(planted(30, 10, 2)[::4]), 0, 2_000_000, step=4)
    noise = MEASURES["noise"].of_counts(counted, Parameters())
    assert noise.values["rate_hz"]["all"] == pytest.approx(20)
    assert (noise.values["duration_s"], noise.notes) == (2, ["Estimated from one event in 4."])
    even = MEASURES["uniformity"].of_counts(counted, Parameters())
    assert even.arrays["counts"].mean() == pytest.approx(40)


def test_a_take_that_feeds_several_measures_is_read_once(tmp_path, monkeypatch):
    trials = [take(tmp_path, n, scene=s, threshold=0.2) for n, s in ((9, "moving"), (1, "still"))]
    reads, chunks = [], Recording.chunks
    monkeypatch.setattr(Recording, "chunks", lambda r, *a: reads.append(r.path) or chunks(r, *a))
    for name in "noise", "snr", "uniformity", "temporal-noise", "advice", "layout":
        json.dumps(characterize(name, trials).values, allow_nan=False)
    assert reads == [trial.path for trial in trials]


def test_noise_over_repeats_of_unequal_length(tmp_path):
    rng, rates = np.random.default_rng(1), per_channel(4.0, 8, 12, 20)
    rates[7, 5] = 900
    trials = [take(tmp_path, rng.poisson(rates * s), 0, s, lux=5) for s in (2, 3, 5)]
    result = characterize("noise", [*trials, take(tmp_path, 1, lux=50)], scope=ODD)
    values = result.values
    assert [values["on_rate_hz"][name] for name in CHANNELS] == pytest.approx([4, 8, 12, 20], 0.05)
    low, high = values["rate_interval_hz"]["blue"]
    assert low < 20 < high < 22
    assert values["hot_pixels"]["blue"] == [[5, 7]] == np.argwhere(result.arrays["mask"].T).tolist()
    assert [(g["conditions"], g["repeats"]) for g in values["groups"]] == [
        ({"lux": 5}, 3),
        ({"lux": 50}, 1),
    ]


def test_pixels_that_were_not_read_out_do_not_hide_a_hot_one(tmp_path):
    counts = np.random.default_rng(2).poisson(30, COLOUR.shape) * ODD.region.mask(COLOUR)
    counts[5, 3] = 600
    assert (
        characterize("noise", take(tmp_path, counts), scope=ODD).values["hot_pixels"]["red"] == []
    )
    assert characterize("noise", take(tmp_path, counts), scope=ODD).values["hot_pixels"][
        "blue"
    ] == [[3, 5]]


@pytest.mark.parametrize(("lux", "threshold"), [(2, 0.2), (30, 0.15), (300, 0.1)])
def test_the_simulated_shot_noise_comes_back(tmp_path, lux, threshold):
    pixels = PixelModel(lux=lux, shot_noise_hz=10, leak_hz=0)
    model = SensorModel(Plain(COLOUR), COLOUR, 1, pixels, threshold)
    path = saved(model.advance(1_000_000).events, tmp_path / "plain.aedat4")
    result = characterize("noise", path)
    expected = model.shot_rates_hz[~result.arrays["mask"]].mean()
    assert result.values["rate_hz"]["all"] == pytest.approx(expected, rel=0.05)


def test_snr_is_a_ratio_of_rates(tmp_path):
    moving = take(
        tmp_path, per_channel(50, 5, 5, 1), per_channel(50, 5, 5, 0), scene="moving", sweeping=True
    )
    still = take(tmp_path, 1, 1, seconds=2, scene="still")
    result = characterize("snr", [moving, still], scope=ODD)
    assert [result.values["snr_db"][name] for name in CHANNELS] == pytest.approx([20, 10, 10, 0])
    assert result.values["off_bound"]["blue"] == "upper"
    red = result.figures[1].plots[0]
    assert (red.y_label, red.take) == ("x (px)", moving.path)
    assert red.image.sum() == pytest.approx(100 * 10 * 8, rel=0.02)


def test_snr_by_stimulus_with_intervals(tmp_path):
    trials = [take(tmp_path, n, sensor=MONO, scene="moving", stimulus="a") for n in (99, 100, 101)]
    trials += [take(tmp_path, 20, sensor=MONO, scene="moving", stimulus="b")]
    trials += [take(tmp_path, 1, sensor=MONO, scene="still", stimulus="wall") for _ in range(2)]
    a, b = characterize("snr", trials).values["groups"]
    assert (a["snr_db"], b["snr_db"]) == ({"all": 20}, {"all": pytest.approx(13.01, abs=0.01)})
    assert a["snr_interval_db"]["all"] == pytest.approx([19.892, 20.108], abs=0.001)


def test_a_still_with_no_events_gives_a_bound(tmp_path):
    blank = Trial.of(saved(Events.empty(COLOUR), tmp_path / "blank.aedat4"), scene="still")
    result = characterize("snr", [take(tmp_path, 5, seconds=3, scene="moving"), blank])
    assert result.values["snr_db"]["all"] == pytest.approx(10 * np.log10(6000))
    assert result.values["bound"]["all"] == "lower"
    assert result.headlines["SNR"] == "≥ 37.8 dB"
    assert "as long as the moving take" in result.notes[0]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({}, "1.aedat4 the condition `scene`"),
        ({"scene": "moving"}, "no take whose scene is still"),
        ({"scene": "still", "threshold": 0.5}, "matches a moving one in threshold"),
        ({"scene": "still", "sensor": Sensor(8, 8)}, "1.aedat4 is 8×8 .* monochrome"),
    ],
)
def test_snr_says_what_it_lacks(tmp_path, other, message):
    trials = [take(tmp_path, 2, scene="moving", threshold=0.2), take(tmp_path, 1, **other)]
    with pytest.raises(InputError, match=message):
        characterize("snr", trials)
