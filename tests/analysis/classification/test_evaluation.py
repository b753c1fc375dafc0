import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from evstudio import Events, InputError, Keyframe, Labels, Progress, Sensor, Track
from evstudio.analysis import classification
from evstudio.analysis.classification import EventModel, Example, Examples, evaluate, read_dataset
from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.analysis.classification.runs import compared, find_run, list_runs
from evstudio.analysis.classification.training import Training
from evstudio.analysis.classification.whole.recipes import KnnRecipe
from evstudio.analysis.membership import classes_of
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.folders import user_folder
from evstudio.recordings.opening import open_recording
from tests.analysis.classification.test_splits import write
from tests.samples import random_events, saved

SENSOR = Sensor(30, 20)


class ByPolarity(EventModel):
    """Takes ON events for its last class."""

    train = None
    warm_up_us = 5_000

    def layout(self):
        return {}

    def predictor(self, sensor):
        return self

    def classify(self, events):
        return events.p.astype(np.uint8) * len(self.classes)


def by_polarity(*classes):
    return ByPolarity(PipelineRecipe(), classes, SENSOR, {})


def scene(path, spans, flipped):
    """A box that moves, whose events are ON, except those that `flipped` picks."""
    keyframes = [Keyframe(t=t, x=x, y=8, w=9, h=7) for t, x in ((100_000, 2), (900_000, 31))]
    box = Track(id=1, class_name="fruit", shape="box", keyframes=keyframes)
    labels = Labels(complete=spans).with_track(box)
    events = random_events(6_000, SENSOR, duration_us=1_000_000, start=0)
    on = (classes_of(events, labels) == 1) ^ flipped(events)
    events = Events(events.t, events.x, events.y, on, SENSOR)
    saved(events, path)
    with open_recording(path) as recording:
        return events, Examples.of([Example.of(recording, labels)])


def plain_volumes(events, example, found):
    """Sensitivity and specificity, as the manual words them."""
    inside = classes_of(events, example.labels) == 1
    y, x = np.indices(SENSOR.shape).reshape(2, -1)
    volumes = []
    for start, last in example.spans:
        for begin in range(start, last + 1, 10_000):
            end = min(begin + 10_000, last + 1)
            box = example.labels.tracks[0].at((begin + end) // 2)
            area = (
                np.sum((abs(x - box.x) <= box.w / 2) & (abs(y - box.y) <= box.h / 2)) if box else 0
            )
            now = found & (begin <= events.t) & (events.t < end)
            volumes.append((True, area * (end - begin), np.sum(now & inside)))
            volumes.append((False, (len(x) - area) * (end - begin), np.sum(now & ~inside)))
    density = sum(count for *_, count in volumes) / sum(size for _, size, _ in volumes)
    return [
        sum(size for kind, size, n in volumes if kind == true and (n > density * size) == true)
        / sum(size for kind, size, _ in volumes if kind == true)
        for true in (True, False)
    ]


def test_scores_count_the_spans_and_volumes_follow_their_definition(tmp_path):
    rng = np.random.default_rng(0)
    spans = (50_000, 404_321), (406_000, 950_000)
    events, examples = scene(tmp_path / "a.aedat4", spans, lambda e: rng.random(len(e)) < 0.35)
    result, (example,) = evaluate(by_polarity("fruit"), examples), examples
    counting = np.any([(a <= events.t) & (events.t <= b) for a, b in spans], axis=0)
    truth = classes_of(events, example.labels)
    assert result.confusion == [
        [np.sum(counting & (truth == row) & (events.p == column)) for column in (0, 1)]
        for row in (0, 1)
    ]
    for scores, found in (result.scores, events.p), (result.chance, True):
        expected = plain_volumes(events, example, found)
        assert min(expected) > 0.2
        assert max(expected) < 0.9
        assert [scores["volume_sensitivity"], scores["volume_specificity"]] == pytest.approx(
            expected
        )
    assert result.scores.keys() == result.chance.keys()
    assert result.rows()[0] == ("Informedness", f"{result.scores['informedness']:.3f}", "0.000")


def test_the_worst_moments_are_distinct_and_come_first(tmp_path):
    def flipped(events):
        few = (abs(events.t - 200_000) < 30_000) & (events.x < 3)
        return few | (abs(events.t - 700_000) < 30_000)

    _, examples = scene(tmp_path / "a.aedat4", [(0, 10**6)], flipped)
    mistakes = evaluate(by_polarity("fruit"), examples).mistakes
    assert [each.t for each in mistakes] == pytest.approx([700_000, 200_000], abs=35_000)
    assert mistakes[0].words.endswith("taken for fruit")
    assert int(mistakes[0].words.split()[0]) > int(mistakes[1].words.split()[0])


def test_classes_are_matched_by_name_and_seen_data_is_marked(tmp_path):
    _, examples = scene(tmp_path / "a.aedat4", [(0, 500_000)], lambda events: False)
    model, recording = by_polarity("leaf", "fruit"), examples.items[0].fingerprint
    result = evaluate(replace(model, seen={recording: ((500_001, 10**6),)}), examples)
    assert (result.classes, result.seen) == (("background", "leaf", "fruit"), False)
    assert (result.scores["informedness"], result.mistakes) == (1, ())
    assert result.per_class["leaf"]["sensitivity"] is None
    assert evaluate(replace(model, seen={recording: ((500_000, 10**6),)}), examples).seen
    assert evaluate(by_polarity("leaf"), examples).per_class["fruit"]["sensitivity"] == 0


@pytest.fixture
def split(tmp_path):
    write(tmp_path, "train/large/a.npy", "train/large/b.npy", "test/large/c.npy", side=20)
    write(tmp_path, "train/small/d.npy", "train/small/e.npy", "test/small/f.npy", side=4)
    write(tmp_path, "test/new/g.npy", "test/large/h.npy", side=4)
    return read_dataset(tmp_path)


def test_whole_recordings_have_no_background(split):
    record, model = classification.run(split, KnnRecipe(neighbours=1))
    result = record.evaluation
    assert (result.headline, result.classes) == ("accuracy", ("large", "small", "new"))
    assert result.confusion == [[1, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert (result.scores["sensitivity"], result.chance["accuracy"]) == (0.5, 0.5)
    assert {(each.path.stem, each.words) for each in result.mistakes} == {
        ("g", "new taken for small"),
        ("h", "large taken for small"),
    }
    assert (result.seen, evaluate(model, split.train).seen) == (False, True)
    with pytest.raises(InputError, match="a class to each event"):
        evaluate(by_polarity("large"), split.test)


def test_runs_are_kept_compared_and_deleted(split):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda k: classification.run(split, KnnRecipe(neighbours=k)), (1, 3)))
    (damaged := user_folder("data") / "runs/damaged").mkdir()
    (damaged / "run.json").write_text("{")
    runs = list_runs()
    assert runs == sorted((record for record, _ in made), key=lambda run: run.began, reverse=True)
    assert (runs[0].data, runs[0].fingerprint) == (split.data, split.train.fingerprint)
    headers, rows = compared(runs)
    assert headers[4:] == ["Accuracy", "Chance", "Seconds", "Neighbours"]
    assert sorted(row[-1] for row in rows) == ["1", "3"]
    assert classification.load_model(runs[0].model_path).recipe.to_json() == runs[0].recipe
    find_run(runs[0].id[-6:]).delete()
    runs[0].delete()
    assert (list_runs(), damaged.exists()) == (runs[1:], True)
    json.dumps(runs[1].evaluation.to_json(), allow_nan=False)


def test_a_cancelled_run_leaves_nothing(split):
    progress = Progress(lambda fraction, _: fraction > 0.9 and progress.cancel())
    with pytest.raises(Cancelled):
        classification.run(split, KnnRecipe(), Training(progress))
    assert not list(user_folder("data").rglob("*"))


def test_a_run_that_cannot_be_kept_still_gives_its_model(split):
    (user_folder("data") / "runs").write_text("in the way")
    record, model = classification.run(split, KnnRecipe())
    assert "not kept" in record.not_kept
    assert (model.classes, list_runs()) == (("large", "small"), [])


def test_cross_validation_scores_every_recording_once(split):
    checked = classification.cross_validate(split.train, KnnRecipe(neighbours=1), folds=2)
    assert [(fold.recordings, fold.seen) for fold in checked.folds] == [(2, False)] * 2
    accuracies = [fold.scores["accuracy"] for fold in checked.folds]
    assert checked.to_json()["mean"]["accuracy"] == np.mean(accuracies)
