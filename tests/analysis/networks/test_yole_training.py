"""What a detector is shown, its loss, and one whole training."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

import evstudio
from evstudio import Events, Sensor
from evstudio.analysis.asynchronous import LeakyLayer
from evstudio.analysis.classification.evaluation import evaluate
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.runner import train
from evstudio.analysis.classification.training import Training
from evstudio.analysis.classification.yole.decoding import decoded
from evstudio.analysis.classification.yole.model import YoleModel
from evstudio.analysis.classification.yole.plan import Plan
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe, YoleRecipe
from evstudio.analysis.networks.yole import pictures
from evstudio.analysis.networks.yole.crops import Crop, Cropper, add_resampled
from evstudio.analysis.networks.yole.loss import BACKGROUND, UNKNOWN, targets_of, yolo_loss
from evstudio.analysis.networks.yole.moments import moments_of, objects_at, with_places
from evstudio.analysis.networks.yole.network import Detector
from evstudio.analysis.networks.yole.pictures import Picture, pictures_of
from evstudio.analysis.networks.yole.scales import filled_in
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT
from evstudio.recordings.labels import Labels, Period
from evstudio.recordings.tracks import Keyframe, Track
from tests.samples import random_events, saved

SENSOR, STOP = Sensor(120, 90), 500_000


def track(number, name, *keyframes, **size):
    """Keyframes are t, x, y and perhaps whether it is outside."""
    places = [dict(zip(("t", "x", "y", "outside"), each, strict=False)) for each in keyframes]
    places = tuple(Keyframe(**each, **size) for each in places)
    return Track(
        id=number, class_name=name, shape="circle" if "r" in size else "box", keyframes=places
    )


def take(path, seed=0, slower=1, sensor=SENSOR, shapes=("ring", "bar")):
    """A ring and an upright bar glide along two lanes, in noise."""
    rng, count, stop = np.random.default_rng(seed), 12_000, STOP * slower
    t, kind = np.sort(rng.integers(stop, size=count)), rng.integers(3, size=count)
    ways = rng.uniform(15, 105, (2, 2)) + 1j * rng.permutation([25, 65])[:, None]
    ring, bar = (way[0] + (way[1] - way[0]) * t / stop for way in ways)
    spots = [
        ring + 11 * np.exp(2j * np.pi * rng.random(count)),
        bar + rng.uniform(-4, 4, count) + 1j * rng.uniform(-14, 14, count),
        rng.uniform(0, 119, count) + 1j * rng.uniform(0, 89, count),
    ]
    at = np.choose(kind, spots).round()
    saved(Events(t, at.real, at.imag, rng.integers(2, size=count), sensor), path)
    ends = [[(0, a.real, a.imag), (stop, b.real, b.imag)] for a, b in ways]
    tracks = track(1, "ring", *ends[0], r=12), track(2, "bar", *ends[1], w=12, h=30)
    tracks = tuple(each for each in tracks if each.class_name in shapes)
    with evstudio.open(path) as recording:
        return Example.of(recording, Labels(classes=shapes, complete=((0, stop),), tracks=tracks))


def relabelled(example, **fields):
    return replace(example, labels=example.labels.model_copy(update=fields))


def test_it_learns_two_classes_and_tells_how_it_goes(tmp_path):
    first, *others = (take(tmp_path / f"{seed}.aedat4", seed) for seed in range(4))
    lessons, recipe = [], YoleRecipe(epochs=1, batch_size=6, channels=8, shrink=2)
    model = train(Examples.of(others), recipe, Training(show=lessons.append))
    scores = evaluate(model, Examples.of([first])).scores
    assert min(scores["mAP"], scores["precision"], scores["recall"]) > 0.8
    assert (model.shapes, model.recipe.flips) == ({"ring": "circle", "bar": "box"}, False)
    assert model.arrays["dense1.weight"].any()
    assert lessons[-1].curves.keys() == {"Loss", "Place", "Confidence", "Class"}


@pytest.mark.parametrize("recipe", [FcYoleRecipe(), YoleRecipe(), YoleRecipe(shortcut=False)])
def test_the_model_computes_what_torch_trained(recipe):
    sensor = Sensor(64, 48, "GRGB")
    recipe = recipe.changed(tau_us=90_000, ceiling=3, shrink=2, colours=True, channels=4)
    torch.manual_seed(0)
    network = Detector(Plan(recipe, 1, sensor))
    for each in network.parameters():
        torch.nn.init.normal_(each, std=0.3)
    network(torch.rand(2, 8, 24, 32))  # Batch norm gets statistics to fold.
    model = YoleModel(recipe, ("a",), sensor, network.eval().folded())
    events = random_events(sensor=sensor)
    wanted = network(torch.from_numpy(model.representation(events) / 3)[None])[0].detach()
    assert np.allclose(model.finder(sensor).output(events, int(events.t[-1])), wanted, atol=1e-4)


def test_the_surface_and_the_flips_follow_the_data(tmp_path):
    def filled(name, **options):
        return filled_in(FcYoleRecipe(), Examples.of([take(tmp_path / name, **options)]), SILENT)

    usual, slow = filled("a.aedat4"), filled("b.aedat4", slower=5)
    assert slow.tau_us / usual.tau_us == pytest.approx(5, rel=0.2)
    assert (usual.shrink, usual.colours, usual.flips) == (1, False, False)
    assert filled("e.aedat4", shapes=("ring",)).shrink == 2
    assert not filled("c.aedat4", shapes=("bar",)).flips
    rings = filled("d.aedat4", shapes=("ring",), sensor=replace(SENSOR, colour="RGBG"))
    assert (rings.colours, rings.flips) == (True, True)


def test_moments_avoid_periods_and_find_a_brief_object_in_hours(tmp_path):
    hour = 3_600_000_000
    brief = track(1, "ring", (hour, 9, 9), (hour + 1000, 9, 9, True), (hour + 9000, 9, 9), r=5)
    rain = Period(class_name="rain", start=10 * hour + 5, stop=11 * hour)
    labels = Labels(classes=("rain", "ring"), tracks=(brief,), periods=(rain,))
    example = Example(tmp_path, SENSOR, "", ((0, 2 * hour), (10 * hour, 12 * hour)), labels)
    examples = with_places(Examples.of([example]))
    assert examples.classes == ("ring",)
    times = moments_of(examples, 100, apart_us=10, plain_share=0.5)[0]
    assert len(times) == 100
    assert all(t <= 2 * hour or t > 11 * hour for t in times)
    assert sum(map(len, objects_at(example, ["ring"], times))) == 50
    assert not len(objects_at(example, ["ring"], [hour + 5000])[0])


def test_labels_that_cannot_teach_are_refused(tmp_path):
    example = take(tmp_path / "a.aedat4")
    ring = example.labels.tracks[0]
    late = track(2, "bar", (STOP + 1, 5, 5), (STOP + 9, 5, 5), r=5)
    away = track(2, "bar", (0, 500, 5), (STOP, 500, 5), r=5)
    period = Period(class_name="bar", start=0, stop=9)
    for fields, recipe, words in (
        ({"tracks": (), "periods": (period,)}, FcYoleRecipe(), "are periods"),
        ({"tracks": (ring, late)}, FcYoleRecipe(), 'no object of the class "bar"'),
        ({"tracks": (away,)}, FcYoleRecipe(), "No event lies on a track"),
        ({}, FcYoleRecipe(colours=True), "is in colour"),
    ):
        with pytest.raises(InputError, match=words):
            train(Examples.of([relabelled(example, **fields)]), recipe)


def test_pictures_are_the_surfaces_of_any_sensors_within_a_budget(tmp_path, monkeypatch):
    wide = take(tmp_path / "wide.aedat4", sensor=Sensor(160, 90))
    examples = Examples.of([take(tmp_path / "a.aedat4"), wide])
    recipe = FcYoleRecipe(tau_us=60_000, ceiling=3, shrink=2, colours=False)
    monkeypatch.setattr(pictures, "MAX_BYTES", 100_000)
    found = pictures_of(examples, recipe, SILENT)
    assert 50_000 < sum(each.cells.nbytes for each in found) <= 100_000
    assert {each.cells.shape for each in found} == {(45, 60, 2), (45, 80, 2)}
    monkeypatch.setattr(pictures, "moments_of", lambda *_, **__: {1: [10, 300_000]})
    with wide.open() as recording:
        surface = LeakyLayer(recipe.surface, wide.sensor).add(recording.events(0, 300_000))
    cells = pictures_of(examples, recipe, SILENT)[1].cells.transpose(2, 0, 1)
    assert abs(cells / 255 * 3 - surface.at(300_000)).max() < 0.01


def test_pictures_show_every_layout_of_the_colour_filters(tmp_path):
    sensor, t = Sensor(20, 20, "RGBG"), np.arange(0, 40_000, 100)
    path = saved(Events(t, *np.full((2, len(t)), 6), t >= 0, sensor), tmp_path / "red.aedat4")
    dot = track(1, "dot", (0, 6, 6), (40_000, 6, 6), r=2)
    example = Example(path, sensor, "", ((1_000, 39_000),), Labels(classes=("dot",), tracks=(dot,)))
    recipe = FcYoleRecipe(tau_us=20_000, ceiling=2, shrink=2, colours=True)
    seen = {
        (*np.argwhere(each.cells)[0], *each.objects[0, 1::-1])
        for each in pictures_of(Examples.of([example]), recipe, SILENT)
    }
    places = (3, 3.25), (2, 2.75)
    assert seen == {(row, column, 1, y, x) for row, y in places for column, x in places}


def test_resampling_equals_its_plain_twin():
    rng = np.random.default_rng(0)
    picture, crop = rng.integers(256, size=(9, 12, 2), dtype=np.uint8), rng.random((8, 14, 2), "f4")
    middle, back, wanted = np.array([3.3, 6.1]), rng.normal(size=(2, 2)), crop.copy()
    for row, column in np.ndindex(8, 14):
        x, y = map(math.floor, middle + back @ (column - 6.5, row - 3.5))
        if x in range(12) and y in range(9):
            wanted[row, column] += 0.003 * picture[y, x]
    add_resampled(picture, middle, back, 0.003, crop)
    assert np.allclose(crop, wanted.clip(max=1))


@pytest.mark.parametrize("flips", [False, True])
def test_boxes_stay_on_their_objects_and_those_at_rest_are_faint(flips, monkeypatch):
    monkeypatch.setattr("evstudio.analysis.networks.yole.crops.MAX_NOISE", 0)
    cells = np.zeros((60, 80, 2), np.uint8)
    cells[18:22, 28:30, 0] = cells[18:22, 30:32, 1] = 100
    objects = np.array([(30, 20, 8, 8, 0), (60, 40, 8, 8, 1), (83, 9, 8, 8, 2)], float)
    cropper = Cropper([Picture(cells, objects)], 8, flips, turns=flips)
    rng, mirrored = np.random.default_rng(0), set()
    for crop in (cropper.crop((48, 56), rng) for _ in range(100)):
        assert crop.faint.tolist() == (crop.objects[:, 4] == 1).tolist()
        if len(seen := crop.objects[~crop.faint]) == 1 and (abs(seen[0, :2] - 24) < 14).all():
            off, on = (np.argwhere(crop.cells[..., plane]).mean(0) + 0.5 for plane in (0, 1))
            assert abs((off + on)[::-1] / 2 - seen[0, :2]).max() < 1.5
            mirrored.add(bool(off[1] > on[1]))
    assert mirrored == {False, flips}


def test_targets_decode_to_their_objects():
    objects = np.array([(16.5, 12, 9, 20, 1), (-2, 28, 14, 14, 0), (36, 28, 9, 9, 0)])
    targets = targets_of(Crop(np.zeros((32, 40, 2)), objects, np.array([False, False, True])))
    classes = targets[..., 4]
    assert np.argwhere(classes >= 0).tolist() == [[1, 1], [1, 2], [3, 0]]
    assert np.argwhere(classes == UNKNOWN).tolist() == [[3, 4]]
    logits = 40 * np.array([classes >= 0, classes == 0, classes == 1]) - 20
    output = np.concatenate([targets[..., :4].transpose(2, 0, 1), logits])
    found = [box[1:6] for box in decoded(output, 1, shrink=1, min_score=0.5).tolist()]
    assert np.allclose(found, objects[[0, 0, 1]] + (-0.5, -0.5, 0, 0, 1), atol=1e-4)


def test_the_loss_is_that_of_equation_3_10():
    output, targets = torch.zeros(1, 12, 1, 3), torch.zeros(1, 1, 3, 5)
    targets[0, 0, :, 4] = torch.tensor([1, BACKGROUND, UNKNOWN])
    output[0, :10, 0, 0] = torch.tensor([0.9, 0, 0, 0, 0, 0.1, 0, 0.2, 0, math.log(4)])
    parts = {name: each.item() for name, each in yolo_loss(output, targets, boxes=2).items()}
    assert parts == pytest.approx(
        {"Place": 2 * (0.1**2 + 0.2**2), "Confidence": 0.2**2 + 3 * 0.5 * 0.5**2, "Class": 3 * 0.5}
    )
