import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from evstudio import Events, InputError, Keyframe, Labels, Sensor, Track
from evstudio.analysis import classification
from evstudio.analysis.classification import BoxModel, Example, Examples, evaluate
from evstudio.analysis.classification.box_table import write_boxes
from evstudio.analysis.classification.boxes import BOX
from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.app.commands.evaluate import command as evaluate_command
from evstudio.app.commands.predict import command as predict_command
from evstudio.recordings.opening import open_recording
from tests.analysis.classification.test_evaluation import by_polarity
from tests.samples import saved

SENSOR = Sensor(30, 20)


class AroundEvents(BoxModel):
    """Frames each step's OFF events as its first class, and unsurely its ON ones as the last."""

    train = None
    warm_up_us, step_us, min_score = 20_000, 10_000, 0.5

    def layout(self):
        return {}

    def finder(self, sensor, engine="async", min_score=None):
        return replace(self, arrays={"least": min_score or self.min_score})

    def look(self, events, t):
        kinds = (events[~events.p], 1, 0.9), (events[events.p], len(self.classes), 0.25)
        rows = [
            (t, own.x.mean(), own.y.mean(), np.ptp(own.x) + 1, np.ptp(own.y) + 1, number, score)
            for own, number, score in kinds
            if own and score >= self.arrays["least"]
        ]
        return np.array(rows, BOX)


def around_events(*classes):
    return AroundEvents(PipelineRecipe(), classes, SENSOR, {})


def corners(path, times, on=False):
    """Two corners of the square of pixels 0 to 9, at each time."""
    places = np.tile([0, 9], len(times))
    return saved(Events(np.repeat(times, 2), places, places, places * 0 + on, SENSOR), path)


def track(name="fruit", x=4.5, r=5, last=10**6, **flags):
    keyframes = [Keyframe(t=t, x=x, y=4.5, r=r, **flags) for t in (0, last)]
    return Track(id=round(x) + last, class_name=name, keyframes=keyframes)


def labels_of(*tracks, complete=((0, 10**6),)):
    classes = tuple(dict.fromkeys(each.class_name for each in tracks))
    return Labels(classes=classes, complete=complete, tracks=tracks)


def scored(path, labels, model=None):
    with open_recording(path) as recording:
        examples = Examples.of([Example.of(recording, labels)])
    return evaluate(model or around_events("fruit"), examples)


@pytest.fixture
def steady(tmp_path):
    return corners(tmp_path / "steady.aedat4", np.arange(0, 10**6 + 1, 1000))


def test_a_perfect_detector_scores_one_and_has_no_chance_level(steady):
    result = scored(steady, labels_of(track()))
    assert result.rows() == [
        (name, "1.000", "–") for name in ("mAP", "mAP 0.5:0.95", "Precision", "Recall")
    ]
    assert result.classes == ("background", "fruit")
    assert result.confusion == [[0, 0], [0, 100]]
    assert not result.mistakes


def test_only_looks_in_complete_ranges_count_and_a_short_range_gets_one(steady):
    complete = (100_000, 150_000), (160_000, 185_000), (503_000, 503_000)
    assert scored(steady, labels_of(track(), complete=complete)).confusion == [[0, 0], [0, 8]]


def test_objects_in_a_silence_are_missed(tmp_path):
    path = corners(tmp_path / "gap.aedat4", np.r_[0:200_000:1000, 800_000:1_000_001:1000])
    result = scored(path, labels_of(track()))
    assert result.confusion == [[0, 0], [60, 40]]
    assert result.scores["mAP"] == pytest.approx(41 / 101)
    assert [(each.t, each.words) for each in result.mistakes] == [
        (t, "fruit missed") for t in (210_000, 410_000, 610_000)
    ]


def test_average_precision_counts_boxes_below_the_least_score(tmp_path):
    path = corners(tmp_path / "unsure.aedat4", np.arange(0, 10**5, 1000), on=True)
    scores = scored(path, labels_of(track())).scores
    assert scores == {"mAP": 1, "mAP_50_95": 1, "precision": None, "recall": 0}


@pytest.mark.parametrize(
    ("shape", "confusion"),
    [
        (track(x=2.5, r=7), [[0, 0], [0, 100]]),
        (track(x=-5.5, r=15), [[0, 0], [0, 0]]),
        (track(occluded=True), [[0, 0], [0, 0]]),
        (track(x=20, occluded=True), [[0, 100], [0, 0]]),
        (track(outside=True), [[0, 100], [0, 0]]),
    ],
)
def test_objects_are_clipped_and_those_mostly_hidden_are_ignored(steady, shape, confusion):
    assert scored(steady, labels_of(shape)).confusion == confusion


def test_a_class_that_the_model_lacks_is_missed(steady):
    result = scored(steady, labels_of(track("leaf", last=500_000), track(x=20, last=100_000)))
    assert result.confusion == [[0, 50, 0], [10, 0, 0], [0, 50, 0]]
    assert result.per_class["leaf"] == {"AP": 0, "AP_50_95": 0, "precision": None, "recall": 0}
    assert result.mistakes[0].words == "fruit missed, and 1 more wrong"
    assert result.mistakes[1].words == "leaf taken for fruit"


def test_a_range_of_years_is_refused(tmp_path):
    path = corners(tmp_path / "jump.aedat4", [0, 10**14])
    with pytest.raises(InputError, match="looks, and the limit"):
        scored(path, labels_of(track(), complete=((0, 10**14),)))


def test_commands_score_a_detector_and_write_its_boxes(steady, tmp_path, monkeypatch, capsys):
    model, out = tmp_path / "any.model", tmp_path / "boxes.csv"
    monkeypatch.setattr(classification, "load_model", lambda _: around_events("=1+1"))
    labels_of(track("=1+1")).write(Labels.beside(steady))
    evaluate_command(model, steady)
    printed = capsys.readouterr().out
    assert "mAP 0.5:0.95" in printed
    assert "from a score of 0.5" in printed
    assert "Chance" not in printed

    predict_command(model, steady, out, json=True)
    rows = list(csv.reader(out.read_text().splitlines()))
    assert rows[0] == ["t", "x", "y", "w", "h", "class", "score"]
    assert rows[1] == ["10000", "4.5", "4.5", "10.0", "10.0", "'=1+1", "0.9"]
    assert json.loads(capsys.readouterr().out)["boxes_per_class"] == [len(rows) - 1] == [100]
    with pytest.raises(InputError, match=r"must end in \.csv"):
        predict_command(model, steady, tmp_path / "boxes.npy")

    monkeypatch.setattr(classification, "load_model", lambda _: by_polarity("fruit"))
    with pytest.raises(InputError, match="--engine is for detectors"):
        predict_command(model, steady, tmp_path / "classes.npy", engine="dense")


def test_a_failure_leaves_the_old_table(tmp_path):
    def steps():
        yield np.array([(1, 2, 3, 4, 5, 1, 0.5)], BOX)
        raise InputError("Damaged.")

    (path := tmp_path / "boxes.csv").write_text("old")
    with pytest.raises(InputError, match="Damaged"):
        write_boxes(path, steps(), ["café"], overwrite=True)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]
    assert write_boxes(path, [next(steps())], ["café", "b"], overwrite=True) == [1, 0]
    assert path.read_text("utf-8-sig").splitlines()[1] == "1,2.0,3.0,4.0,5.0,café,0.5"
