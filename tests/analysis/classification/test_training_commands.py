import csv
import json
import shutil

import numpy as np
import pytest

from evstudio.analysis.classification import load_model, read_recipe
from evstudio.analysis.classification.objects import find_objects
from evstudio.analysis.classification.recipe_files import presets
from evstudio.analysis.classification.recipe_text import recipe_text
from evstudio.recordings.label_file import read_labels
from evstudio.recordings.opening import open_recording
from evstudio.simulation.discs import write_sample
from tests.analysis.classification.test_splits import write


def test_events_are_trained_on_predicted_scored_counted_and_proposed(run, tmp_path):
    for seed, name in enumerate(("train/a.aedat4", "test/b.aedat4"), start=1):
        (path := tmp_path / name).parent.mkdir()
        labels = write_sample(path, seconds=0.4, seed=seed)
        labels.write(tmp_path / f"{name}.labels.json")
    shutil.copyfile(path, tmp_path / "train/unlabelled.aedat4")
    np.save(tmp_path / "train/earlier-classes.npy", np.zeros(9, np.uint8))
    recipe = tmp_path / "mine.toml"
    recipe.write_text('method = "feast"\nneurons = 8\nseed = 5\nmax_events = 20000\n')
    model, out = tmp_path / "discs.model", tmp_path / "classes.npy"
    options = "--recipe", recipe, "--set", "seed=0", "--set", "downsampling=15", "--json"
    result = run("train", tmp_path, "--out", model, *options)
    report = json.loads(result.stdout)
    assert "unlabelled.aedat4: each has no labels" in result.stderr
    assert "earlier-classes.npy" in result.stderr
    assert report["recordings"] == [str(tmp_path / "train/a.aedat4")]
    assert [report["recipe"][name] for name in ("neurons", "seed", "downsampling")] == [8, 0, 15]

    assert "(simulated)" in run("predict", model, path, "--out", out).stdout
    with open_recording(path) as recording:
        assert np.array_equal(np.load(out), load_model(model).predict(recording))
        assert np.sum(report["test_scores"]["confusion"]) == recording.count
        found = len(find_objects(load_model(model), recording))
        counts = json.loads(run("count", model, path.parent, "--json").stdout)
        assert (counts["found"], counts["labelled"]) == (
            {"disc": found},
            {"disc": len(labels.tracks)},
        )
        run("labels", "propose", path, "--model", model)
        assert len(read_labels(recording).proposals) < found  # The labelled ones are known.


def test_recordings_are_trained_on_predicted_and_scored(run, tmp_path):
    data, model, out = tmp_path / "data", tmp_path / "knn.model", tmp_path / "classes.csv"
    write(data, "007/a.npy", "007/b.npy", side=20)
    write(data, "=1+1/c.npy", "=1+1/d.npy", side=4)
    options = "--recipe", "knn", "--set", "neighbours=1", "--folds", 2
    printed = run("train", data, "--out", model, *options).stdout
    assert "On the training data" in printed
    assert "over 2 folds" in printed

    (data / "README.txt").write_text("Large and small.")
    assert "README.txt" in run("predict", model, data, "--out", out).stderr
    with out.open(newline="") as file:
        rows = [(row["file"], row["class"]) for row in csv.DictReader(file)]
    assert rows[1:3] == [("007/b.npy", "007"), ("'=1+1/c.npy", "'=1+1")]

    result = run("evaluate", model, data, "--json")
    scores = json.loads(result.stdout)
    assert "was trained on this data" in result.stderr
    assert (scores["accuracy"], scores["chance"]["accuracy"]) == (1, 0.5)
    assert scores["confusion"] == [[2, 0], [0, 2]]

    (kept,) = json.loads(run("runs", "--json").stdout)["runs"]
    run("runs", "model", kept["id"][-6:], "--out", tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == model.read_bytes()
    run("runs", "delete", kept["id"])
    assert "no runs" in run("runs").stdout

    write(data, "007/wide.npy", side=40)
    refusal = run("predict", model, data, "--out", out, "--overwrite", fails=True).stderr
    assert "wide.npy: The model was trained on 20×20" in refusal


def test_bad_input_is_refused_and_writes_nothing(run, tmp_path):
    write(tmp_path, "a.npy")
    path, out = tmp_path / "a.npy", tmp_path / "out.npy"
    (tmp_path / "recipe.toml").write_text('method = "feast"\nnuerons = 8\n')
    for arguments, message in [
        (("train", path), "No object is labelled"),
        (("train", path, "--recipe", tmp_path / "recipe.toml"), "nuerons"),
        (("predict", path, path), "not an evstudio model"),
    ]:
        assert message in run(*arguments, "--out", out, fails=True).stderr
    assert not out.exists()
    refusal = run("train", tmp_path, "--out", path, "--overwrite", fails=True)
    assert "one of the inputs" in refusal.stderr


@pytest.mark.parametrize("name", presets())
def test_a_printed_recipe_reads_as_the_same(name, tmp_path):
    (path := tmp_path / "copy.toml").write_text(recipe_text(read_recipe(name)), encoding="utf-8")
    assert read_recipe(path) == read_recipe(name)
