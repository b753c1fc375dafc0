"""The default per-event classifier, on a small simulated scene and on discs worked out exactly."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import evstudio
from evstudio import Events, Keyframe, Sensor, Track
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.model_file import load_model
from evstudio.analysis.classification.objects import find_objects, propose_objects
from evstudio.analysis.classification.recipe_files import read_recipe, with_fields
from evstudio.analysis.classification.rings.model import RingsModel
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.training import Training
from evstudio.analysis.membership import classes_of
from evstudio.analysis.metrics import Scores, confusion
from evstudio.analysis.tracking import PredictionDetector
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels, Period
from evstudio.simulation.pixel_model import VIRTUAL_DAVIS346
from evstudio.simulation.scenes.table import make_scene
from evstudio.simulation.sensor_model import SensorModel
from tests.analysis.tracking.test_proposals import MIDDLE, passing
from tests.samples import random_chunks, saved

SMALL = replace(VIRTUAL_DAVIS346, width=176, height=128)
QUICK = RingsRecipe(neurons=8, max_events=20_000)
DISCS = [(50, 30, 9), (140, 35, 16), (60, 100, 16), (150, 110, 9)]


def example(events, labels, path):
    with evstudio.open(saved(events, path)) as recording:
        return Example.of(recording, labels.with_complete(recording.t_first, recording.t_last))


def trained(events, labels, path, *more):
    examples = Examples.of([example(events, labels, path), *more])
    return RingsModel.train(examples, QUICK, Training())


def informedness(model, events, labels):
    predicted = model.predictor(events.sensor).classify(events)
    size = len(model.classes) + 1
    return Scores(confusion(classes_of(events, labels), predicted, size)).informedness


def shapes(seed):
    scene = make_scene("multiple-objects", SMALL, seed)
    batches = SensorModel(scene, SMALL, seed).run(1_500_000)
    return Events.join([batch.events for batch in batches], SMALL), scene.labels(1_500_000)


def labels_of(discs, largest_plum=12):
    """Small ones are plums, and large ones apples. They move as in `passing`."""
    tracks = [
        Track(
            id=number,
            class_name="plum" if r < largest_plum else "apple",
            keyframes=[
                Keyframe(t=MIDDLE + dx * 10_000, x=x + dx, y=y, r=r + 1.3) for dx in (-40, 40)
            ],
        )
        for number, (x, y, r) in enumerate(discs, start=1)
    ]
    return Labels(classes=("plum", "apple"), tracks=tracks)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rings")
    return trained(*shapes(1), folder / "1.aedat4", example(*shapes(3), folder / "3.aedat4"))


@pytest.fixture(scope="module")
def unseen():
    return shapes(2)


@pytest.fixture(scope="module")
def fruit_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rings") / "fruit.aedat4"
    return trained(passing(DISCS, travel_px=70), labels_of(DISCS), path)


def test_circles_are_told_from_other_shapes_in_another_take(model, unseen):
    assert informedness(model, *unseen) > 0.9


def test_a_streams_first_events_raise_no_flood_of_false_alarms(model, unseen):
    events, labels = unseen[0][:5_000], unseen[1]
    background = classes_of(events, labels) == 0
    assert model.predictor(SMALL).classify(events)[background].mean() < 0.1


def test_it_holds_at_thrice_the_speed_on_a_monochrome_sensor_of_another_size(model, unseen):
    events, labels = unseen
    fast = Events(events.t // 3, events.x, events.y, events.p, Sensor(201, 131))
    predicted = model.predictor(fast.sensor).classify(fast)
    assert Scores(confusion(classes_of(events, labels), predicted, 2)).informedness > 0.85


def test_any_chunking_gives_the_same_classes_so_none_depends_on_later_events(model, unseen):
    events = unseen[0]
    whole = model.predictor(SMALL).classify(events)
    predictor = model.predictor(SMALL)
    chunks = [events[:0], events[:1], *random_chunks(events[1:], 40)]
    assert np.array_equal(np.concatenate([predictor.classify(each) for each in chunks]), whole)
    half = len(events) // 2
    assert np.array_equal(model.predictor(SMALL).classify(events[:half]), whole[:half])


def test_any_chunking_gives_the_same_detections(model, unseen):
    whole, detector = model.detector(SMALL).add(unseen[0]), model.detector(SMALL)
    assert any(detections for _, detections in whole)
    assert [step for each in random_chunks(unseen[0]) for step in detector.add(each)] == whole


def test_two_round_classes_are_told_apart_and_counted_once_across_a_long_rest(
    fruit_model, tmp_path
):
    discs = [(45, 115, 16), (100, 70, 9), (150, 30, 9), (155, 115, 10), (50, 35, 15)]
    events = passing(discs, travel_px=60)
    assert informedness(fruit_model, events, labels_of(discs)) > 0.85
    t = events.t + 20_000_000 * (events.t > MIDDLE)
    resting = Events(t, events.x, events.y, events.p, events.sensor)
    with evstudio.open(saved(resting, tmp_path / "rest.aedat4")) as recording:
        tracks = find_objects(fruit_model, recording)
        assert find_objects(fruit_model, recording, known=tracks) == []
    assert sorted(track.class_name for track in tracks) == 2 * ["apple"] + 3 * ["plum"]
    for track in tracks:
        place = track.at(MIDDLE - 100_000)
        assert min(np.hypot(place.x + 10 - x, place.y - y) for x, y, _ in discs) < 2


def coloured(discs, layout):
    """A plum changes no blue pixel, and an apple no red one. All are of one size."""
    events = passing(discs, travel_px=70, sensor=Sensor(200, 150, layout))
    unchanged = np.array([-1, *[3, 0] * len(discs)])[events.classes]
    labels = labels_of(discs)
    tracks = [
        track.model_copy(update={"class_name": labels.classes[number % 2]})
        for number, track in enumerate(labels.tracks)
    ]
    return events[events.channel() != unchanged], labels.model_copy(
        update={"tracks": tuple(tracks)}
    )


def test_colour_alone_tells_classes_apart_on_any_layout_and_then_needs_colour(tmp_path):
    discs = [(x, y, 14) for x, y, _ in DISCS]
    model = trained(*coloured(discs, "RGBG"), tmp_path / "colours.aedat4")
    events, labels = coloured(discs[::-1], "BGRG")
    whole = model.predictor(events.sensor).classify(events)
    counts = confusion(classes_of(events, labels), whole, 3)[1:]
    assert counts[:, 1:].trace() > 0.95 * counts[:, 1:].sum() > 0.75 * counts.sum()
    with evstudio.open(saved(events, tmp_path / "other.aedat4")) as recording:
        found = find_objects(model, recording)
    assert len(found) == len(discs)
    for track in found:
        place = track.at(MIDDLE)
        true = min(labels.tracks, key=lambda each: each.at(MIDDLE).distance(place.x, place.y))
        assert track.class_name == true.class_name
    predictor = model.predictor(events.sensor)
    assert np.array_equal(np.concatenate([*map(predictor.classify, random_chunks(events))]), whole)
    for start in model.predictor, model.detector:
        with pytest.raises(InputError, match="monochrome"):
            start(Sensor(200, 150))


def test_a_class_that_was_labelled_with_boxes_is_proposed_as_boxes(fruit_model, tmp_path):
    model = replace(fruit_model, shapes={"plum": "box", "apple": "circle"})
    with evstudio.open(saved(passing(DISCS, travel_px=70), tmp_path / "a.aedat4")) as recording:
        pairs = zip(find_objects(model, recording), propose_objects(model, recording), strict=True)
    for found, proposed in pairs:
        assert proposed.shape == model.shapes[found.class_name]
        assert proposed.at(MIDDLE).half_size == pytest.approx(found.at(MIDDLE).half_size)
        assert Track.model_validate(proposed.model_dump()) == proposed


def test_labels_that_no_ring_fits_are_counted_from_the_predictions(tmp_path):
    ends = [Keyframe(t=MIDDLE + dx * 10_000, x=100 + dx, y=32, w=140, h=50) for dx in (-40, 40)]
    pair = Track(id=1, class_name="pair", shape="box", keyframes=ends)
    events = passing(DISCS)
    boxes = trained(events, Labels(classes=("pair",), tracks=[pair]), tmp_path / "box.aedat4")
    assert isinstance(boxes.detector(events.sensor), PredictionDetector)


def test_large_objects_are_sought_in_coarser_cells(tmp_path):
    sensor, discs = Sensor(400, 300), [(110, 80, 60), (290, 210, 50)]
    labels = labels_of(discs, largest_plum=100).model_copy(update={"classes": ("plum",)})
    large = trained(passing(discs, travel_px=70, sensor=sensor), labels, tmp_path / "large.aedat4")
    steps = large.detector(sensor).add(passing([(200, 150, 55)], travel_px=70, sensor=sensor))
    t, (found,) = steps[-1]
    place = found.place.x - (t - MIDDLE) / 10_000, found.place.y, found.place.r
    assert place == pytest.approx((200, 150, 56), abs=2)


def test_labels_with_no_track_train_on_the_neurons_alone(tmp_path):
    events = passing(DISCS, travel_px=1)
    period = Period(class_name="late", start=MIDDLE, stop=MIDDLE + 10**6)
    labels = Labels(classes=("late",), periods=[period])
    model = trained(events, labels, tmp_path / "periods.aedat4")
    assert not model.arrays["found"].any()
    assert set(model.predictor(events.sensor).classify(events)) == {0, 1}


def test_the_same_data_give_the_same_model_with_one_blas_thread(fruit_model, tmp_path):
    with threadpool_limits(1):
        again = trained(passing(DISCS, travel_px=70), labels_of(DISCS), tmp_path / "again.aedat4")
    for name, array in fruit_model.arrays.items():
        assert np.array_equal(again.arrays[name], array), name


@pytest.mark.parametrize("size", [(1, 1), (5, 300), (1280, 720)])
def test_noise_on_any_sensor_holds_no_object(fruit_model, size):
    rng, sensor = np.random.default_rng(0), Sensor(*size)
    x, y = (rng.integers(side, size=120_000) for side in size)
    noise = Events(np.arange(len(x)), x, y, rng.random(len(x)) < 0.5, sensor)
    assert fruit_model.predictor(sensor).classify(noise).max() <= 2
    detector = fruit_model.detector(sensor)
    linker = detector.linker()
    assert not any(linker.add(*step) for step in detector.add(noise))
    assert not linker.finish()


def test_a_saved_model_gives_the_same_classes_and_a_damaged_one_is_refused(model, unseen, tmp_path):
    model.save(tmp_path / "good.model")
    events, loaded = unseen[0][:50_000], load_model(tmp_path / "good.model")
    assert np.array_equal(*(each.predictor(SMALL).classify(events) for each in (model, loaded)))
    loaded.arrays["judge_first"] = loaded.arrays["judge_first"][:, :-1]
    loaded.save(tmp_path / "bad.model")
    with pytest.raises(InputError, match="judge_first must be"):
        load_model(tmp_path / "bad.model")
    with pytest.raises(InputError, match="lacks a time constant or a radius"):
        replace(model, recipe=model.recipe.changed(max_radius_px=None))


def test_the_preset_is_the_default_and_radii_must_be_in_order():
    assert read_recipe("feast-rings") == RingsRecipe()
    with pytest.raises(InputError, match="smallest radius is above"):
        with_fields(RingsRecipe(), {"min_radius_px": 20, "max_radius_px": 10})
