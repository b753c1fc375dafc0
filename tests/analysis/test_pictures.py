import numpy as np
import pytest
from PIL import Image

import evstudio
from evstudio import Events, InputError, Region, Sensor
from evstudio.analysis.filters import Filters
from evstudio.analysis.palette import DARK
from evstudio.analysis.pictures import Display, draw
from evstudio.analysis.selection import Classes, Selection
from evstudio.recordings.streams import Frame
from tests.samples import saved

SENSOR = Sensor(7, 5, "RGBG")
# At t = 10,000: an OFF event on a red pixel, an ON event on a blue one, and one still to come.
EVENTS = Events(
    [0, 9_000, 10_000, 10_000, 10_001], [6, 3, 2, 3, 5], [4, 1, 2, 1, 0], [1, 0, 0, 1, 1], SENSOR
)


@pytest.fixture
def recording(tmp_path):
    frame = Frame(5_000, np.full((5, 7), 200, np.uint8))
    return evstudio.open(saved(EVENTS, tmp_path / "take.aedat4", [frame]))


def colours(source, **display):
    image = draw(source, 10_000, Display(**{"frames": False, **display})).image
    return lambda x, y: tuple(image[y, x, :3])


def test_the_time_surface_fades_and_leaves_out_the_future(recording):
    at = colours(recording, tau_us=10_000)
    assert (at(3, 1), at(2, 2), at(5, 0)) == (DARK.on, DARK.off, DARK.ground)
    faded = np.array(DARK.ground) + np.exp(-1) * np.subtract(DARK.on, DARK.ground)
    assert np.allclose(at(6, 4), faded, atol=2)


def test_polarity_and_counts_keep_to_their_window(recording):
    at = colours(recording, mode="polarity", window_us=5_000)
    assert (at(3, 1), at(2, 2), at(6, 4)) == (DARK.on, DARK.off, DARK.ground)
    at = colours(recording, mode="counts", window_us=5_000)
    assert at(3, 1) == DARK.scale[-1]
    assert at(2, 2) not in (DARK.scale[-1], DARK.ground)


def test_colour_modes_follow_the_layout(recording):
    at = colours(recording, mode="colour-events")
    assert (at(2, 2), at(3, 1)) == (DARK.channels[0], DARK.channels[3])
    picture = draw(recording, 10_000, Display(mode="four-channels", frames=False))
    assert tuple(picture.image[1, 1, :3]) == DARK.off
    assert tuple(picture.image[3, 5, :3]) == DARK.on
    assert picture.describe(5, 3) == "x 3, y 1 · blue · 1 ON, 1 OFF · last 0.0 ms ago"


def test_the_frame_lies_underneath(recording):
    at = colours(recording, frames=True)
    assert at(3, 1) == DARK.on
    assert min(at(0, 0)) > 80
    assert draw(recording, 10_000).describe(0, 0).endswith("frame 200")


def test_a_selection_narrows_and_classes_colour(recording):
    classes = Classes.stored(("fruit",), recording, np.array([0, 0, 0, 1, 0], np.uint8))
    assert Selection(recording, Filters(region=Region(2, 1, 2, 2))).events().x.tolist() == [3, 2, 3]
    assert Selection(recording, Filters(channels=("red", "green2"))).events().x.tolist() == [
        6,
        2,
        5,
    ]
    display = Display(mode="polarity", window_us=10, frames=False)
    image = draw(Selection(recording, classes=classes), 10_000, display, DARK, ["fruit"]).image
    assert (tuple(image[1, 3, :3]), tuple(image[2, 2, :3])) == (DARK.classes[0], DARK.neutral)


def test_colour_modes_need_colour(tmp_path):
    mono = evstudio.open(saved(Events.empty(Sensor(4, 4)), tmp_path / "mono.aedat4"))
    assert not draw(mono, 0, Display(mode="counts")).events
    with pytest.raises(InputError, match="colour layout"):
        draw(mono, 0, Display(mode="colour-events"))


def test_render_writes_the_same_picture(recording, run, tmp_path):
    out = tmp_path / "moment.png"
    run("render", recording.path, "--out", out, "--at", 10_000, "--mode", "polarity", "--scale", 1)
    expected = draw(recording, 10_000, Display(mode="polarity")).image[..., :3]
    assert np.array_equal(np.asarray(Image.open(out)), expected)
    assert "already exists" in run("render", recording.path, "--out", out, fails=True).stderr
    assert "outside" in run("render", recording.path, "--out", out, "--at", -5, fails=True).stderr
    assert "tau_us" in run("render", recording.path, "--out", out, "--tau-us", 0, fails=True).stderr
