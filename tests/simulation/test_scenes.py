import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from evstudio import InputError
from evstudio.analysis.membership import classes_of
from evstudio.recordings.sensor import Sensor
from evstudio.simulation.scenes import foliage, printed, stimuli
from evstudio.simulation.scenes.canvas import Canvas, polygon
from evstudio.simulation.scenes.chart import ColourChart
from evstudio.simulation.scenes.image import ImageScene
from evstudio.simulation.scenes.motion import hand_held, saccades, sweep
from evstudio.simulation.scenes.orchard import OrchardScene
from evstudio.simulation.scenes.scene import linear_from_srgb
from evstudio.simulation.scenes.table import SCENES, make_scene
from evstudio.simulation.sensor_model import SensorModel

DAVIS = Sensor(346, 260, "RGBG")
SMALL = Sensor(65, 48)
ROWS, COLUMNS = np.indices(DAVIS.shape)
TABLE_4_1 = {
    "shapes-translation": 0.145,
    "two-classes-occlusion": 0.197,
    "multiple-objects": 0.173,
    "different-sizes": 0.183,
    "one-class-occlusion": 0.184,
    "complex-shapes": 0.055,
}
"""The object class's share of events in El Arja's recordings: the mean of train and test."""


@cache
def orchard(seed):
    return OrchardScene(DAVIS, seed)


def inside(labels, t):
    mask = np.zeros(DAVIS.shape, bool)
    for circle in filter(None, (track.at(t) for track in labels.tracks)):
        mask |= np.hypot(COLUMNS - circle.x, ROWS - circle.y) <= circle.r
    return mask


def object_share(scene, stop):
    events = SensorModel(scene, DAVIS).advance(stop).events
    return classes_of(events, scene.labels(stop)).mean()


@pytest.mark.parametrize("name", SCENES)
def test_light_is_above_0_and_depends_on_the_seed_and_the_time_alone(name):
    scene, twin = make_scene(name, SMALL, 1), make_scene(name, SMALL, 1)
    times = [0, 1, 333_333, 7_654_321, 10**12]
    forwards = [scene.light(t).copy() for t in times]
    for t, light in reversed(list(zip(times, forwards, strict=True))):
        assert (light.shape, light.dtype) == ((3, 48, 65), np.float32)
        assert 0 < light.min() <= light.max() <= 1
        assert np.array_equal(twin.light(t), light)
    assert scene.labels(100_000) == twin.labels(100_000)
    assert (scene.labels(0) is not None) == SCENES[name].seeded
    assert np.array_equal(make_scene(name, SMALL, 2).light(0), forwards[0]) != SCENES[name].seeded


def test_the_table_is_read_without_numba():
    code = "import sys, evstudio.simulation.scenes.table; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: make_scene("forest", SMALL), "forest.*orchard"),
        (lambda: ImageScene(np.ones((8, 8, 3)), SMALL), "shape"),
        (lambda: ImageScene(np.full((3, 8, 8), np.nan), SMALL), "finite"),
        (lambda: stimuli.ColourTransition(SMALL, "mauve"), "mauve"),
        (lambda: stimuli.GreySteps(SMALL, [0.5, -1]), "Levels"),
        (lambda: stimuli.BrightnessSteps(SMALL, hold_us=0), "held"),
        (lambda: ColourChart(Sensor(16, 16)), "does not fit"),
        (lambda: sweep(reach_px=0), "reach"),
        (lambda: saccades(leg_us=0), "saccade"),
    ],
)
def test_what_cannot_be_shown_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("shape", [(1, 1), (20, 31), (90, 120)])
def test_an_image_is_shifted_as_scipy_shifts_it(shape):
    rng = np.random.default_rng(0)
    picture = rng.uniform(0.1, 1, (3, *shape))
    shifts = [(0, 0), (1e6, -1e6), *rng.uniform(-100, 100, (20, 2))]
    scene = ImageScene(picture, SMALL, shifts.__getitem__)
    for t, (dx, dy) in enumerate(shifts):
        plane, y, x = np.indices((3, *SMALL.shape))
        places = plane, y - dy - (48 - shape[0]) // 2, x - dx - (65 - shape[1]) // 2
        expected = ndimage.map_coordinates(picture, places, order=1, mode="nearest")
        np.testing.assert_allclose(scene.light(t), expected, atol=1e-6)


def test_motions_follow_their_paths():
    corners = [saccades()(leg * 105_000) for leg in range(4)]
    assert np.diff(corners, axis=0).tolist() == [[3.5, 7], [3.5, -7], [-7, 0]]
    slider = sweep(reach_px=10, speed_px_s=20, angle_deg=90)
    path = [slider(t) for t in range(0, 2_000_001, 500_000)]
    np.testing.assert_allclose(path, [(0, 0), (0, 10), (0, 0), (0, -10), (0, 0)], atol=1e-9)
    walk = hand_held(3, walk_px_s=30)
    assert walk(0) == (0, 0)
    assert walk(100_000_000) == pytest.approx((-3000, 0), abs=21)


def test_a_tiled_canvas_paints_a_circle_across_its_corner_in_its_true_place():
    canvas = Canvas(40, 30, tiled=True)
    canvas.fill(polygon(8), (255, 255, 255))
    cover = np.roll(canvas.planes()[3], (15, 20), axis=(0, 1))
    assert ndimage.center_of_mass(cover) == pytest.approx((15, 20), abs=0.1)
    assert np.sqrt(cover.sum() / np.pi) == pytest.approx(8, abs=0.25)


@pytest.mark.parametrize("motion", [printed.SLIDER, hand_held(1, shake=3)])
def test_the_labels_of_printed_circles_closely_enclose_their_ink(motion):
    scene = printed.PrintedScene(DAVIS, 4, motion, circle_share=1, sizes=(0.45, 1.3))
    labels = scene.labels(20_000_000)
    assert any(keyframe.outside for track in labels.tracks for keyframe in track.keyframes)
    for t in np.random.default_rng(0).integers(0, 20_000_000, 6).tolist():
        ink = scene.light(t)[1] < 0.9 * linear_from_srgb(printed.PAPER)[1]
        labelled = inside(labels, t)
        assert not (ink & ~labelled).any()
        near_ink = ndimage.binary_dilation(ink, iterations=3)
        assert not (labelled & ~near_ink)[3:-3, 3:-3].any()


@pytest.mark.parametrize(("name", "share"), TABLE_4_1.items())
def test_lab_scenes_have_about_the_class_shares_of_the_thesis(name, share):
    shares = [object_share(make_scene(name, DAVIS, seed), 100_000) for seed in range(10, 14)]
    assert np.mean(shares) == pytest.approx(share, rel=0.25)


@pytest.mark.parametrize("seed", range(10, 13))
def test_1_to_5_in_100_of_the_orchards_events_are_on_fruit(seed):
    assert 0.01 < object_share(orchard(seed), 300_000) < 0.05


def test_fruit_is_labelled_where_it_shows_and_not_where_it_is_hidden(monkeypatch):
    def paint_blue(canvas, centre, radius_px, colour):
        canvas.fill(centre + polygon(radius_px), (0, 0, 255))

    monkeypatch.setattr(foliage, "_paint_fruit", paint_blue)
    monkeypatch.setattr(foliage, "SKY", foliage.THICKET)
    scene = OrchardScene(DAVIS, 0)
    labels = scene.labels(90_000_000)
    hidden = 0
    for t in range(0, 90_000_000, 1_503_000):
        blue = scene.light(t)[2] > 0.55
        for circle in filter(None, (track.at(t) for track in labels.tracks)):
            shown = blue[np.hypot(COLUMNS - circle.x, ROWS - circle.y) <= circle.r]
            assert shown.sum() > 0.04 * np.pi * circle.r**2
        pieces, _ = ndimage.label(blue & ~inside(labels, t))
        assert np.bincount(pieces.ravel())[1:].max(initial=0) < 0.25 * np.pi * 15**2
    for track in labels.tracks:
        gaps = [key for key in track.keyframes if key.outside]
        hidden += sum(20 < key.x < 326 and 20 < key.y < 240 for key in gaps)
    assert hidden > 0


def test_the_orchard_is_its_layers_laid_over_each_other_each_at_its_own_pace():
    scene = orchard(10)
    for t in (0, 12_345_678, 10**11):
        dx, dy = scene.motion(t)
        expected = np.zeros((3, *DAVIS.shape))
        for layer in scene.layers:
            places = ROWS - dy * layer.parallax, COLUMNS - dx * layer.parallax
            *light, cover = (
                ndimage.map_coordinates(plane, places, order=1, mode="grid-wrap")
                for plane in layer.planes
            )
            expected = light + (1 - cover) * expected
        np.testing.assert_allclose(scene.light(t), expected, atol=1e-5)


def test_the_orchards_tiles_join_without_a_seam():
    for layer in orchard(10).layers[:2]:
        for axis, along in ((1, 2), (2, 1)):
            steps = abs(layer.planes - np.roll(layer.planes, 1, axis)).mean((0, along))
            assert steps[0] < 1.1 * steps[1:].max()


def test_a_transition_takes_the_middle_from_its_first_colour_to_its_second():
    assert len(set(stimuli.TRANSITIONS)) == 9
    for first, second in stimuli.TRANSITIONS:
        scene = stimuli.ColourTransition(SMALL, first, second)
        assert scene.light(0)[:, 5, 40] == pytest.approx(stimuli.COLOURS[first])
        assert scene.light(500_000)[:, 5, 40] == pytest.approx(stimuli.COLOURS[second])


def test_steps_have_their_stated_levels():
    edges = -np.diff(np.log(stimuli.GreySteps(DAVIS).light(0)[0, 0]))
    assert edges[edges != 0] == pytest.approx(np.arange(1, 8) / 10, abs=1e-5)
    scene = stimuli.BrightnessSteps(SMALL, (0.25, 0.5), hold_us=10_000)
    assert [scene.light(t).mean() for t in (0, 9_999, 10_000, 20_000)] == [0.25, 0.25, 0.5, 0.25]


def test_the_spot_circles_by_less_than_a_pixel_a_tick():
    scene = stimuli.RotatingDisc(DAVIS, "red", "blue", turns_hz=10)
    for t, place in ((0, (129.5, 250.5)), (25_000, (207.5, 172.5))):
        spot = scene.light(t)[0] - np.float32(0.08)
        assert ndimage.center_of_mass(spot) == pytest.approx(place, abs=0.05)
    assert np.hypot(*np.subtract(scene.centre(scene.tick_us), scene.centre(0))) <= 1


def test_the_charts_patches_lie_where_it_says():
    chart = ColourChart(DAVIS, brightness=0.5)
    light = chart.light(0)
    assert len(chart.patches) == 24
    for patch in chart.patches:
        shown = (light == np.float32(patch.light)[:, None, None]).all(axis=0)
        assert np.array_equal(shown, patch.region.mask(DAVIS))
    grey = chart.patches[21]
    assert (grey.name, grey.light[0]) == ("neutral 5", pytest.approx(0.5 * 0.1946, abs=1e-4))
