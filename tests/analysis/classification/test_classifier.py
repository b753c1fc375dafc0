import json
from itertools import count

import numpy as np
import pytest
import safetensors.numpy

from evstudio import Events, InputError, Keyframe, Labels, Progress, Sensor, Track
from evstudio.analysis import classification
from evstudio.analysis.classification import Example, Examples, evaluate, load_model
from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.analysis.classification.training import Training
from evstudio.analysis.membership import classes_of
from evstudio.analysis.metrics import Scores, confusion
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.opening import open_recording
from evstudio.recordings.streams import Batch
from evstudio.simulation.discs import write_sample
from tests.samples import random_chunks

QUICK = PipelineRecipe(neurons=8, max_events=20_000)


def examples_of(*labelled):
    return Examples.of(Example.of(*pair) for pair in labelled)


def train(labelled, *settings):
    return classification.train(examples_of(*labelled), *settings)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A simulated recording with its true labels."""
    path = tmp_path_factory.mktemp("sample") / "discs.aedat4"
    labels = write_sample(path, seconds=1, seed=1)
    with open_recording(path) as recording:
        yield recording, labels


@pytest.fixture(scope="module")
def model(sample):
    return train([sample], QUICK)


def edges(path, names, step_us=1_000):
    """A bright edge in a box of the class "on" and a dark one in "off", among scattered events."""
    rng = np.random.default_rng(len(names))
    step, row = np.divmod(np.arange(300 * 20), 20)
    parts = [(rng.integers(0, 300, 3_000), *rng.integers(0, (100, 100, 2), (3_000, 3)).T)]
    labels = Labels(complete=[(0, 300 * step_us)])
    for name in names:
        top = 10 if name == "on" else 60
        parts.append((step, 20 + step % 60, top + row, np.full_like(row, name == "on")))
        boxes = [Keyframe(t=t, x=49.5, y=top + 9.5, w=60, h=20) for t in (0, 300 * step_us)]
        labels = labels.with_track(Track(id=top, class_name=name, shape="box", keyframes=boxes))
    columns = np.concatenate(parts, axis=1)
    step, x, y, p = columns[:, columns[0].argsort(kind="stable")]
    with Aedat4Writer(path, Sensor(100, 100)) as writer:
        writer.write(Batch(Events(step * step_us, x, y, p, Sensor(100, 100))))
    return open_recording(path), labels


def scores_on(recording, labels, model):
    truth = classes_of(recording.events(), labels.model_copy(update={"classes": model.classes}))
    return Scores(confusion(truth, model.predict(recording), len(model.classes) + 1))


def test_the_default_recipe_finds_discs_in_another_recording(sample, tmp_path):
    labels = write_sample(tmp_path / "other.aedat4", seconds=2, seed=2)
    with open_recording(tmp_path / "other.aedat4") as other:
        model = train([(other, labels)])
    assert scores_on(*sample, model).informedness > 0.5
    assert (model.classes, model.sensor.simulated) == (("disc",), True)
    assert (model.recipe.METHOD, len(model.neurons)) == ("feast-rings", model.recipe.neurons)


def test_training_scores_are_those_of_its_predictions(sample, model):
    result = evaluate(model, examples_of(sample))
    assert (result.confusion, result.seen) == (scores_on(*sample, model).confusion.tolist(), True)


def test_predictions_are_causal_and_the_same_for_any_chunking(sample, model):
    recording, _ = sample
    events, whole = recording.events(), model.predict(recording)
    predictor = model.predictor(recording.sensor)
    parts = [predictor.classify(chunk) for chunk in random_chunks(events, pieces=30)]
    assert whole.dtype == np.uint8
    assert np.array_equal(np.concatenate(parts), whole)


def test_only_complete_ranges_count_and_their_state_is_warm(sample):
    recording, labels = sample
    ranges = (300_000, 500_000), (500_100, 600_000), (900_000, 10**12)
    partial = labels.model_copy(update={"complete": ranges})
    wrong = [Keyframe(t=t, x=100, y=100, r=labels.tracks[0].keyframes[0].r) for t in (0, 299_999)]
    recipe = QUICK.changed(downsampling=20)
    model = train([(recording, partial)], recipe)
    misled = partial.with_track(Track(id=99, class_name="disc", keyframes=wrong))
    np.testing.assert_equal(train([(recording, misled)], recipe).arrays, model.arrays)
    events = recording.events()
    inside = np.any([(start <= events.t) & (events.t <= last) for start, last in ranges], axis=0)
    expected = confusion(classes_of(events, labels)[inside], model.predict(recording)[inside], 2)
    counts = np.array(evaluate(model, examples_of((recording, partial))).confusion)
    assert counts.sum() == inside.sum()
    assert counts == pytest.approx(expected, abs=10)


def test_classes_are_joined_by_name(tmp_path):
    examples = [edges(tmp_path / "a.aedat4", ["on"]), edges(tmp_path / "b.aedat4", ["off", "on"])]
    model = train(examples, QUICK)
    assert (model.classes, model.sensor.simulated) == (("on", "off"), False)
    assert scores_on(*examples[1], model).informedness > 0.9


@pytest.mark.parametrize("step_us", [200, 500_000])
def test_the_scales_follow_the_data(tmp_path, step_us):
    recipe = train([edges(tmp_path / "a.aedat4", ["on"], step_us)], QUICK).recipe
    assert step_us / 2 <= recipe.tau_us <= 3 * step_us
    assert recipe.downsampling == 20


def test_labels_that_cannot_train_say_why(sample):
    recording, labels = sample

    def with_circle(name, x, r):
        keyframes = [Keyframe(t=t, x=x, y=0, r=r) for t in (0, 10**7)]
        return labels.with_track(Track(id=99, class_name=name, keyframes=keyframes))

    for wrong, message in [
        (
            labels.model_copy(update={"complete": ()}),
            'discs.aedat4.*"Mark complete".*evstudio labels complete',
        ),
        (labels.model_copy(update={"tracks": ()}), "No object is labelled"),
        (labels.model_copy(update={"complete": ((10**9, 10**10),)}), "no events.*own clock"),
        (with_circle("leaf", -500, 5), 'no event of the class "leaf"'),
        (with_circle("disc", 0, 5_000), "no background"),
    ]:
        with pytest.raises(InputError, match=message):
            train([(recording, wrong)])


def test_training_can_be_cancelled(sample):
    reports = count()
    progress = Progress(lambda *_: next(reports) == 5 and progress.cancel())
    with pytest.raises(Cancelled):
        train([sample], QUICK, Training(progress))


def test_a_saved_model_predicts_the_same(sample, model, tmp_path):
    model.save(tmp_path / "any name")
    with pytest.raises(InputError, match="already exists"):
        model.save(tmp_path / "any name")
    loaded = load_model(str(tmp_path / "any name"))
    for name in "classes", "recipe", "sensor", "seen":
        assert getattr(loaded, name) == getattr(model, name)
    assert np.array_equal(loaded.predict(sample[0]), model.predict(sample[0]))


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 2}, {}, "newer evstudio"),
        ({"recipe": {"method": "detector"}}, {}, "method"),
        ({"classes": ["a", "b"]}, {}, "must be 3×"),
        ({}, {"neurons": lambda array: array[:1]}, "must be 8×11×11"),
        ({}, {"readout_weights": lambda array: array[:, 1:]}, "must be 2×"),
        ({}, {"readout_biases": lambda array: array * np.nan}, "readout_biases"),
        ({"recipe": {"method": "feast", "neurons": 8}}, {}, "lacks a time constant"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, header, arrays, message):
    path = tmp_path / "bad.model"
    model.save(path)
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["evstudio"]) | header
    changed = {name: change(model.arrays[name]).copy() for name, change in arrays.items()}
    safetensors.numpy.save_file(model.arrays | changed, path, {"evstudio": json.dumps(header)})
    with pytest.raises(InputError, match=f"bad.model.*{message}"):
        load_model(path)
