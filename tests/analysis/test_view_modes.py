from functools import partial
from typing import get_args

import numpy as np
import pytest
from scipy.ndimage import convolve

import evstudio
from evstudio import Events, Sensor
from evstudio.analysis import pictures
from evstudio.analysis.filters import Filters
from evstudio.analysis.palette import DARK, LIGHT
from evstudio.analysis.pictures import Display, colour_preview, recent
from evstudio.analysis.pictures.display import ModeName
from evstudio.analysis.pictures.layers import Layer, backdrop, paint
from evstudio.analysis.pictures.modes import MODES
from evstudio.analysis.pictures.reconstruction import UNCHANGED_GREY
from evstudio.analysis.representations import accumulating_surface, time_surface
from evstudio.analysis.selection import Classes, Selection
from evstudio.recordings.sensor import COLOUR_LAYOUTS
from evstudio.simulation.discs import discs_and_bars
from tests.samples import Looked, random_events, saved

SENSOR = Sensor(23, 15, "GRGB")
EVENTS = random_events(6_000, SENSOR, 600_000, start=1_700_000_000_000_000)
NOW = int(EVENTS.t[-100])
OTHER_VALUES = {
    "first_channel": 2,
    "tau_us": 2_000,
    "window_us": 70_000,
    "memory_us": 50_000,
    "contrast": 0.5,
    "bins": 3,
    "bin_by": "count",
    "bilinear": False,
    "burst_us": 2_000,
    "radius_px": 1,
    "discount": 20,
    "cell_px": 5,
    "bits": 2,
}


draw = partial(pictures.draw, learned=Looked())


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    with evstudio.open(saved(EVENTS, tmp_path_factory.mktemp("take") / "take.aedat4")) as opened:
        yield opened


def test_the_modes_are_in_the_order_of_their_names():
    assert tuple(MODES) == get_args(ModeName)
    assert {*OTHER_VALUES, "mode", "frames"} == set(Display.model_fields)


@pytest.mark.parametrize("name", MODES)
def test_a_mode_responds_to_the_fields_that_it_names_and_no_others(recording, name):
    display = Display(mode=name)
    usual = draw(recording, NOW, display)
    changed = {
        field
        for field, value in OTHER_VALUES.items()
        if (other := draw(recording, NOW, display.changed(**{field: value}))).legend != usual.legend
        or not np.array_equal(other.image, usual.image)
    }
    assert changed == {MODES[name].duration, *MODES[name].fields}


@pytest.mark.parametrize("name", MODES)
@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_a_mode_draws_events_classes_and_nothing(recording, name, palette):
    def colours(picture):
        assert picture.legend
        assert (picture.image[..., 3] == 255).all()
        return {tuple(colour) for colour in picture.image[..., :3].reshape(-1, 3).tolist()}

    display = Display(mode=name)
    assert len(colours(draw(recording, NOW, display, palette))) > 2
    assert len(colours(draw(recording, 0, display, palette))) == 1
    fruit = Selection(recording, classes=Classes(("fruit",), lambda e: np.ones(len(e), np.uint8)))
    classed = draw(fruit, NOW, display, palette, ["fruit"])
    assert (("fruit", palette.classes[0]) in classed.legend) == (
        name not in ("colour-preview", "learned", "recomputed")
    )


@pytest.mark.parametrize("tau_us", [5_000, 100_000])
def test_the_quick_time_surface_shows_the_function(recording, tau_us):
    picture = draw(recording, NOW, Display(tau_us=tau_us))
    values = time_surface(picture.events, tau_us, NOW)[..., None]
    inks = np.where(values > 0, DARK.on, DARK.off)
    expected = abs(values) * inks + (1 - abs(values)) * DARK.ground
    assert np.allclose(picture.image[..., :3], expected, atol=2)


def test_signed_values_are_painted_where_they_lie():
    image = backdrop(Sensor(3, 1), LIGHT, None)
    paint(Layer.signed(np.array([[-1, 0, 7]], np.float32), LIGHT), image)
    assert np.array_equal(image[0, :, :3], [LIGHT.off, LIGHT.ground, LIGHT.on])


def test_a_long_reach_keeps_to_the_latest_events_and_says_so(recording, monkeypatch):
    display = Display(tau_us=2_000_000)
    assert draw(recording, NOW, display).events == EVENTS.between(stop=NOW + 1)
    monkeypatch.setattr(recent, "MAX_EVENTS", 2_000)
    latest = EVENTS.between(stop=NOW + 1)[-2_000:]
    picture = draw(recording, NOW, display)
    assert picture.events == latest
    assert picture.legend[-1][0].endswith(f"only the last {(NOW - latest.t[0]) / 1000:.0f} ms")
    # What a filter drops has been read too.
    assert (
        draw(Selection(recording, Filters(polarity="on")), NOW, display).events == latest[latest.p]
    )
    assert len(draw(recording, NOW, Display(tau_us=1_000)).legend) == 2


@pytest.mark.parametrize("layout", COLOUR_LAYOUTS)
def test_the_colour_preview_follows_its_formula(layout):
    events = Events(EVENTS.t, EVENTS.x, EVENTS.y, EVENTS.p, Sensor(23, 15, layout))
    light = np.exp(0.3 * accumulating_surface(events, 200_000))
    tones = 255 * (light / (light + UNCHANGED_GREY**-2.2 - 1)) ** (1 / 2.2)
    image, channels = colour_preview(events, 200_000, 0.3), events.sensor.channel_map()
    square, cross = np.outer([1, 2, 1], [1, 2, 1]), np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]])
    for band, (own, weights) in enumerate((([0], square), ([1, 2], cross), ([3], square))):
        expected = convolve(tones * np.isin(channels, own), weights / 4, mode="mirror")
        assert np.allclose(image[..., band], expected, atol=1.01)


def test_the_colour_preview_shows_the_simulated_discs_in_their_colours():
    scene, model = discs_and_bars()
    image = colour_preview(model.advance(700_000).events, t=700_000)
    for disc in scene.discs:
        x, y = round(disc.x.at(700_000)), round(disc.y.at(700_000))
        seen = image[y - 5 : y + 5, x - 5 : x + 5, :3].mean(axis=(0, 1))
        assert np.corrcoef(seen, disc.light)[0, 1] > 0.9
        assert np.ptp(seen) > 50
