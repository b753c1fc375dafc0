"""Uniformity, the curves of counts, advice and the layout check."""

from dataclasses import replace

import numpy as np
import pytest

from evstudio import InputError, Region, Sensor
from evstudio.analysis.characterization import Scope, Trial, characterize
from evstudio.analysis.characterization.settings import Advice
from evstudio.recordings.meta import update_meta
from evstudio.recordings.sensor import COLOUR_LAYOUTS
from evstudio.simulation.scenes.stimuli import ColourTransition
from evstudio.simulation.sensor_model import SensorModel
from tests.analysis.characterization.planted_counts import COLOUR, MONO, per_channel, take
from tests.samples import saved

WIDE = Sensor(96, 48, "RGBG")


def swept_means(spread):
    """An edge over columns 20 to 69, which each colour answers differently."""
    gains = 1 + spread * np.random.default_rng(0).standard_normal(WIDE.shape)
    means = per_channel(40, 20, 20, 10, sensor=WIDE) * gains * Region(20, 0, 50, 48).mask(WIDE)
    means[9, 30] = 5_000
    return np.maximum(means, 0)


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize("spread", [0, 0.25])
def test_non_uniformity_is_that_of_the_gains_in_the_swept_part(tmp_path, spread, repeats):
    rng, means = np.random.default_rng(1), swept_means(spread)
    trials = [take(tmp_path, rng.poisson(means + 0.1), sensor=WIDE) for _ in range(repeats)]
    values = characterize("uniformity", trials, scope=Scope(region=Region(1, 1, 90, 47))).values
    assert values["on_non_uniformity"]["all"] == pytest.approx(
        spread, abs=0.0125 if spread else 0.05
    )
    assert values["off_non_uniformity"]["all"] is None
    assert values["groups"][0]["swept"] == [22, 1, 46, 47]
    assert values["groups"][0]["on_columns"]["red"][29] == pytest.approx(40 * 23, rel=0.15)
    if repeats > 2:
        low, high = values["on_non_uniformity_interval"]["all"]
        assert (low, high) == pytest.approx((spread, spread), abs=0.025 if spread else 0.07)
        assert low <= values["on_non_uniformity"]["all"] < high


def test_repeats_find_a_spread_that_lies_under_poisson_noise(tmp_path):
    rng, means = np.random.default_rng(1), swept_means(0.08)
    trials = [
        take(tmp_path, (means + rng.random(WIDE.shape)).astype(int), sensor=WIDE) for _ in "ab"
    ]
    values = characterize("uniformity", trials).values
    assert values["on_poisson_non_uniformity"]["all"] == 0
    assert values["on_non_uniformity"]["all"] == pytest.approx(0.08, rel=0.05)
    single = characterize("uniformity", trials[0])
    assert 0.08 * 0.95 < single.values["on_non_uniformity"]["all"] < 0.09
    assert single.headlines["ON non-uniformity"].startswith("≤")


def test_nine_transitions_make_a_grid_with_a_line_for_each_threshold(tmp_path):
    trials = [
        take(tmp_path, count + n, sensor=MONO, stimulus=f"edge {n}", threshold=threshold)
        for n in range(9)
        for threshold, count in ((0.4, 1), (0.2, 2))
    ]
    columns = characterize("uniformity", trials).figures[1]
    assert (len(columns.plots), columns.columns) == (9, 3)
    lines = {series.name: set(series.y) for series in columns.plots[3].series}
    assert lines == {"threshold 0.2": {150}, "threshold 0.4": {120}}


def test_temporal_noise_keeps_its_two_sweeps_apart(tmp_path):
    points = (0.2, 300, 8, 1), (0.2, 300, 20, 2), (0.4, 300, 4, 1), (0.2, 3, 30, 1)
    trials = [
        take(tmp_path, n, 1, s, threshold=threshold, lux=lux) for threshold, lux, n, s in points
    ]
    result = characterize("temporal-noise", trials)
    on_rates = {f.title: f.plots[0].series[0] for f in result.figures}
    assert list(on_rates["Rate by threshold"].y) == [9 * 1200, 4 * 1200]
    assert list(on_rates["Rate by lux"].y) == [30 * 1200, 9 * 1200]
    assert on_rates["Rate by lux"].takes[0] == trials[3].path
    assert result.values["threshold"][0]["points"][0]["on_count"]["red"] == 14 * 300
    assert "last 1 to 2 s" in result.notes[0]


def test_the_achromatic_gain_is_one_over_the_threshold(tmp_path):
    trials = [
        take(
            tmp_path,
            5 * k,
            4 * k + 1,
            stimulus=f"{a}-{k}",
            first_grey=a,
            second_grey=a * np.exp(-k),
        )
        for a in (0.8, 0.4)
        for k in range(3)
    ]
    result = characterize(
        "achromatic", [*trials, take(tmp_path, 30, first_grey=0.8, second_grey=0)]
    )
    assert result.values["gains"] == [
        {"conditions": {}, "on": pytest.approx(5), "off": pytest.approx(4)}
    ]
    assert [(s.name, len(s.x)) for s in result.figures[0].plots[0].series] == [
        ("From 0.4", 3),
        ("From 0.8", 4),
    ]


def test_each_added_colour_has_its_curves(tmp_path):
    trials = [
        take(
            tmp_path,
            1 + per_channel(*levels) * n,
            stimulus=f"{colour}{n}",
            added_colour=colour,
            added=n / 4,
        )
        for colour, levels in (("blue", (0, 0, 0, 3)), ("red", (2, 0, 0, 0)))
        for n in (2, 0, 1)
    ]
    result = characterize("chromatic", trials)
    assert result.headlines == {
        "Adding blue": "blue changes most, by +1,800 events",
        "Adding red": "red changes most, by +1,200 events",
    }
    assert [point["count"]["blue"] for point in result.values["curves"][0]["points"]] == [
        300,
        1200,
        2100,
    ]


@pytest.mark.parametrize(
    ("name", "conditions", "message"),
    [
        ("temporal-noise", {}, "`threshold` or `lux`"),
        ("temporal-noise", {"lux": "dim"}, "must be a number"),
        ("achromatic", {"first_grey": 0.5}, "`second_grey`"),
        ("achromatic", {"first_grey": 50, "second_grey": 1}, "must be 0 to 1, not 50"),
        ("chromatic", {"added": 0.5}, "`added_colour`"),
    ],
)
def test_a_missing_condition_is_named(tmp_path, name, conditions, message):
    with pytest.raises(InputError, match=message):
        characterize(name, take(tmp_path, 1, **conditions))


@pytest.mark.parametrize(
    ("settings", "fine"),
    [
        ({}, 20),
        ({"budget_hz": 30_000}, 30),
        ({"least_signal": 0}, 40),
        ({"budget_hz": 9_000}, None),
    ],
)
def test_advice_keeps_to_the_budget_and_passes_over_a_blind_sensor(tmp_path, settings, fine):
    trials = []
    for level, moving, still in (10, 60, 20), (20, 40, 2), (30, 20, 2), (40, 2, 0):
        for scene, count in ("moving", moving), ("still", still):
            trials.append(take(tmp_path, count, scene=scene))
            update_meta(
                trials[-1].path, take={"biases": {"Refractory": [4, level], "Diff": [4, 39]}}
            )
    result = characterize("advice", trials, Advice(**settings))
    assert result.values["biases"] == (fine and {"Refractory": [4, fine], "Diff": [4, 39]})
    assert fine or "That takes 24,000 events/s" in result.notes[0]


def simulated(path, first, second, colour):
    sensor = Sensor(48, 32, colour, simulated=True)
    model = SensorModel(ColourTransition(sensor, first, second), sensor, seed=1)
    return Trial.of(saved(model.advance(400_000).events, path))


@pytest.mark.parametrize("layout", COLOUR_LAYOUTS)
def test_a_red_edge_tells_the_layout(tmp_path, layout):
    trial = simulated(tmp_path / "a.aedat4", "red", (0.08,) * 3, layout)
    for region in None, Region(5, 3, 40, 25):
        values = characterize("layout", trial, scope=Scope(region=region, colour="GRGB")).values
        assert (values["layout"], values["matches"]) == (layout, layout == "GRGB")
        assert values["confidence"] > 0.999


@pytest.mark.parametrize(
    ("ground", "colour", "verdict"),
    [
        ("white", "RGBG", "undecided"),
        ("blue", "RGBG", "undecided"),
        ((0.08,) * 3, None, "monochrome"),
    ],
)
def test_other_edges_and_sensors_tell_none(tmp_path, ground, colour, verdict):
    values = characterize("layout", simulated(tmp_path / "a.aedat4", "red", ground, colour)).values
    assert (values["verdict"], values["layout"], values["matches"]) == (verdict, None, None)


def test_a_noisy_channel_or_a_hot_pixel_is_not_taken_for_red(tmp_path):
    noise = characterize("layout", take(tmp_path, per_channel(1, 2, 2, 9)))
    assert noise.values["layout"] is None
    assert "steady as noise" in noise.notes[0]
    counts = per_channel(6, 1, 1, 1)
    counts[1, 1] = 9_000
    trial = take(tmp_path, counts, sensor=replace(COLOUR, colour=None), sweeping=True)
    assert characterize("layout", trial).values["layout"] == "RGBG"
