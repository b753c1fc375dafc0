"""Source-only beside adapted, from folders and through the command."""

import json
import shutil

import numpy as np
import pytest

pytest.importorskip("torch")

from evstudio import InputError, Sensor
from evstudio.analysis.classification import evaluate, load_model, read_test
from evstudio.analysis.classification.runs import list_runs
from evstudio.analysis.networks import apart
from evstudio.analysis.networks.adaptation.comparison import compare
from evstudio.analysis.networks.adaptation.settings import WEIGHTS
from evstudio.app.commands.adapt import command
from evstudio.jobs.batch import Uplink
from evstudio.recordings.labels import Labels
from tests.analysis.networks.halves import RECIPE, SENSOR, grey, half, same
from tests.samples import saved

MMD = RECIPE.changed(adaptation="mmd", epochs=2)
CLASSES = ("left", "right")


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(apart, "in_worker", lambda job, hear, *_: job(Uplink(hear)))


def fill(folder, seeds, sensor=SENSOR):
    for seed in seeds:
        name = CLASSES[seed % 2]
        (folder / name).mkdir(parents=True, exist_ok=True)
        saved(half(name, seed, sensor), folder / name / f"{seed}.aedat4", [grey(9, seed)])
    return folder


@pytest.fixture
def source(tmp_path):
    return fill(tmp_path / "sim", range(4))


@pytest.fixture
def target(tmp_path):
    fill(tmp_path / "real" / "train", range(10, 16))
    return fill(tmp_path / "real" / "test", range(20, 22)).parent


def test_no_label_of_the_target_reaches_the_weights(source, target, tmp_path):
    """Nor does its test folder. A damaged label file would be refused, if it were opened."""
    other, rng = tmp_path / "other", np.random.default_rng(1)
    for number, file in enumerate(rng.permutation(sorted(target.glob("train/*/*.aedat4")))):
        (folder := other / "train" / CLASSES[number % 2]).mkdir(parents=True, exist_ok=True)
        copy = shutil.copyfile(file, folder / f"{number}.aedat4")
        Labels(**{"class": str(rng.choice(CLASSES))}).write(Labels.beside(copy))
    Labels.beside(copy).write_text("damaged")
    fill(other / "test", range(30, 34))
    (other / "test" / "left").rename(other / "test" / "up")

    first, second = (compare(source, each, MMD) for each in (target, other))
    assert same(first.adapted[1].arrays, second.adapted[1].arrays)
    assert same(first.source_only[1].arrays, second.source_only[1].arrays)

    next(other.glob("train/*/*.aedat4")).unlink()
    third = compare(source, other, MMD)
    assert same(first.source_only[1].arrays, third.source_only[1].arrays)
    assert not same(first.adapted[1].arrays, third.adapted[1].arrays)


@pytest.mark.parametrize("method", WEIGHTS)
def test_each_method_changes_what_is_learnt(source, target, method):
    recipe = MMD.changed(adaptation=method, epochs=1, frames=method == "relative-rotation")
    idle, active = (
        compare(source, target, recipe.changed(adaptation_weight=weight)).adapted[1]
        for weight in (0, None)
    )
    assert active.recipe.adaptation_weight == WEIGHTS[method]
    assert not same(idle.arrays, active.arrays)


def test_only_the_adapted_model_has_seen_the_targets_training_side(source, target):
    comparison = compare(source, target, MMD)
    for (_, model), seen in (comparison.source_only, False), (comparison.adapted, True):
        scores = (evaluate(model, read_test(each, model)[0]) for each in (target / "train", target))
        assert [each.seen for each in scores] == [seen, False]


def test_without_a_test_folder_there_is_no_score(source, target):
    (target / "train" / "notes.txt").write_text("Recorded on Monday.")
    comparison = compare(source, target / "train", MMD)
    assert comparison.rows()[0][1:] == ("no score", "no score")
    assert comparison.to_json()["adapted"]["accuracy"] is None
    assert "notes.txt" in comparison.notes[0]
    assert "no score" in comparison.notes[1]
    sizes = [[len(each.x) for each in plot.series] for plot in comparison.figure.plots]
    assert sizes == [[4, 6], [4, 6]]


def test_bad_input_is_refused_before_any_training(source, target, tmp_path):
    for other, recipe, words in [
        (target, RECIPE, "Choose a method"),
        (target, MMD.changed(adaptation="relative-rotation"), "frames"),
        (tmp_path / "absent", MMD, "does not exist"),
        (source, MMD, "both the source and the target"),
        (fill(tmp_path / "one", [40]), MMD, "two or more"),
        (fill(tmp_path / "wide", [50, 51], Sensor(9, 8)), MMD, "one size"),
    ]:
        with pytest.raises(InputError, match=words):
            compare(source, other, recipe)
    out = tmp_path / "a.model"
    for options, words in [
        ({"out": out, "recipe": "knn"}, "Only a network"),
        ({"out": out, "plot": tmp_path / "a.doc"}, "must end in"),
        ({"out": target / "test" / "left" / "20.aedat4", "overwrite": True}, "inputs"),
    ]:
        with pytest.raises(InputError, match=words):
            command(source, target, **options)
    assert not list_runs()


def test_the_command_keeps_both_runs_and_writes_the_adapted_model(source, target, tmp_path, capsys):
    shutil.copy(target / "train" / "left" / "10.aedat4", target / "test" / "left")
    out, plot = tmp_path / "a.model", tmp_path / "a.csv"
    command(source, target, out, "entropy", changes=["epochs=1"], plot=plot, json=True)
    printed, runs = json.loads(capsys.readouterr().out), list_runs()
    names = [run.name for run in runs]
    assert names == ["da4event, adapted to real by entropy", "da4event, source only"]
    assert {(run.data, run.test) for run in runs} == {(source, "the test folder of real")}
    assert printed["adapted"]["accuracy"] == runs[0].evaluation.scores["accuracy"]
    assert printed["source_only"]["test_scores"]["recordings"] == 2
    assert same(load_model(out).arrays, load_model(runs[0].model_path).arrays)
    assert len(plot.read_text().splitlines()) == 1 + 2 * (4 + 6)
