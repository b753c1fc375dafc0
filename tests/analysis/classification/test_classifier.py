import json
import shutil
from itertools import count

import numpy as np
import pytest

from evstudio import Events, InputError, Keyframe, Labels, Progress, Sensor, Track
from evstudio.analysis.classification import Model, Recipe, train
from evstudio.analysis.membership import classes_of
from evstudio.analysis.metrics import Scores, confusion
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.opening import open_recording
from evstudio.recordings.streams import Batch
from evstudio.simulation.discs import write_sample
from tests.samples import random_chunks

QUICK = Recipe(neurons=8, max_events=20_000)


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
    labels = write_sample(tmp_path / "other.aedat4", seed=2)
    with open_recording(tmp_path / "other.aedat4") as other:
        model = train([(other, labels)])
    assert scores_on(*sample, model).informedness > 0.5
    assert (model.classes, model.simulated, model.neurons.shape) == (("disc",), True, (32, 11, 11))


def test_training_scores_are_those_of_its_predictions(sample, model):
    assert np.array_equal(model.training_scores.confusion, scores_on(*sample, model).confusion)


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
    recipe = QUICK.changed(cell_px=20)
    model = train([(recording, partial)], recipe)
    misled = partial.with_track(Track(id=99, class_name="disc", keyframes=wrong))
    assert np.array_equal(
        train([(recording, misled)], recipe).readout.weights, model.readout.weights
    )
    events = recording.events()
    inside = np.any([(start <= events.t) & (events.t <= last) for start, last in ranges], axis=0)
    expected = confusion(classes_of(events, labels)[inside], model.predict(recording)[inside], 2)
    assert model.training_scores.events == inside.sum()
    assert model.training_scores.confusion == pytest.approx(expected, abs=10)


def test_classes_are_joined_by_name(tmp_path):
    examples = [edges(tmp_path / "a.aedat4", ["on"]), edges(tmp_path / "b.aedat4", ["off", "on"])]
    model = train(examples, QUICK)
    assert (model.classes, model.simulated) == (("on", "off"), False)
    assert scores_on(*examples[1], model).informedness > 0.9


@pytest.mark.parametrize("step_us", [200, 500_000])
def test_the_scales_follow_the_data(tmp_path, step_us):
    recipe = train([edges(tmp_path / "a.aedat4", ["on"], step_us)], QUICK).recipe
    assert step_us / 2 <= recipe.tau_us <= 3 * step_us
    assert recipe.cell_px == 20


def test_labels_that_cannot_train_say_why(sample):
    recording, labels = sample

    def with_circle(name, x, r):
        keyframes = [Keyframe(t=t, x=x, y=0, r=r) for t in (0, 10**7)]
        return labels.with_track(Track(id=99, class_name=name, keyframes=keyframes))

    for wrong, message in [
        (labels.model_copy(update={"complete": ()}), 'discs.aedat4.*"Mark complete".*"complete"'),
        (labels.model_copy(update={"tracks": ()}), "No object is labelled"),
        (labels.model_copy(update={"complete": ((10**9, 10**10),)}), "no events.*runs from"),
        (with_circle("leaf", -500, 5), 'no event of the class "leaf"'),
        (with_circle("disc", 0, 5_000), "no background"),
    ]:
        with pytest.raises(InputError, match=message):
            train([(recording, wrong)])


def test_training_can_be_cancelled(sample):
    reports = count()
    progress = Progress(lambda *_: next(reports) == 5 and progress.cancel())
    with pytest.raises(Cancelled):
        train([sample], QUICK, progress)


def test_a_saved_model_predicts_the_same(sample, model, tmp_path):
    model.save(tmp_path / "any name")
    with pytest.raises(InputError, match="already exists"):
        model.save(tmp_path / "any name")
    loaded = Model.load(str(tmp_path / "any name"))
    assert (loaded.classes, loaded.recipe, loaded.simulated) == (model.classes, model.recipe, True)
    assert loaded.training_scores.to_json() == model.training_scores.to_json()
    assert np.array_equal(loaded.predict(sample[0]), model.predict(sample[0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer evstudio"),
        ({"kind": "detector"}, "kind"),
        ({"classes": ["a", "b"]}, "must be 3×3"),
        ({"neurons": [[[0.5]]]}, "must be 8×11×11"),
        ({"readout_weights": [[1.0] * 80, [1.0]]}, "must be 2×80"),
        ({"readout_biases": [0, float("nan")]}, "readout_biases"),
        ({"recipe": {"neurons": 8}}, "lacks a time constant"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, change, message):
    path = tmp_path / "bad.model"
    model.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.model.*{message}"):
        Model.load(path)


def test_the_commands_train_on_a_folder_and_predict(run, sample, tmp_path):
    recording, labels = sample
    for name in ("train/a.aedat4", "train/unlabelled.aedat4", "test/b.aedat4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(recording.path, tmp_path / name)
    labels.write(tmp_path / "train/a.aedat4.labels.json")
    labels.write(tmp_path / "test/b.aedat4.labels.json")
    np.save(tmp_path / "train/earlier-classes.npy", np.zeros(9, np.uint8))
    (tmp_path / "recipe.toml").write_text("neurons = 8\nseed = 5\ncell_px = 9\n")
    model, out = tmp_path / "discs.model", tmp_path / "classes.npy"
    options = "--recipe", tmp_path / "recipe.toml", "--seed", 0, "--cell-px", 15, "--json"
    result = run("train", tmp_path, "--out", model, *options)
    report = json.loads(result.stdout)
    assert "unlabelled.aedat4: it has no labels" in result.stderr
    assert "earlier-classes.npy" in result.stderr
    assert report["recordings"] == [str(tmp_path / "train/a.aedat4")]
    assert report["training_scores"]["events"] == recording.count
    assert [report["recipe"][name] for name in ("neurons", "seed", "cell_px")] == [8, 0, 15]

    assert "(simulated)" in run("predict", model, tmp_path / "test/b.aedat4", "--out", out).stdout
    assert np.array_equal(np.load(out), Model.load(model).predict(recording))


def test_the_commands_refuse_bad_input_and_write_nothing(run, sample, tmp_path):
    path, out = sample[0].path, tmp_path / "out.npy"
    (tmp_path / "recipe.toml").write_text("nuerons = 8\n")
    for arguments, message in [
        (("train", path), "No object is labelled"),
        (("train", path, "--recipe", tmp_path / "recipe.toml"), "nuerons"),
        (("predict", path, path), "Cannot load the model"),
    ]:
        assert message in run(*arguments, "--out", out, fails=True).stderr
    assert not out.exists()
    refusal = run("train", path, "--out", path, "--overwrite", fails=True)
    assert "part of the dataset" in refusal.stderr
