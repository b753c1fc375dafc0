"""The Classify workspace, by mouse and keyboard."""

import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QTimer

from evstudio.analysis import classification
from evstudio.analysis.classification.runs import list_runs
from evstudio.analysis.palette import DARK
from evstudio.recordings.sensor import Sensor
from tests.samples import random_events, saved
from tests.user import count_like, field, pixels


@pytest.fixture
def halves(tmp_path):
    """Class folders: events in the left half of the sensor, or in the right."""
    for seed in range(16):
        events, side = random_events(600, Sensor(32, 24), seed=seed), seed % 2
        folder = tmp_path / "halves" / ("left", "right")[side]
        folder.mkdir(parents=True, exist_ok=True)
        saved(events[events.x // 16 == side], folder / f"{seed}.aedat4")
    return tmp_path / "halves"


def start(new_user, path, recipe):
    user = new_user()
    user.window.open_path(path)
    user.settle()
    user.press("Ctrl+5")
    user.choose(user.window.classify.train_panel.recipes, recipe)
    return user, user.window.classify


def train(user):
    user.press("Ctrl+T")
    user.wait(lambda: user.bench.model.get() or user.notice)
    user.settle()


def test_a_model_is_saved_and_used_on_another_recording(user, simulated, tmp_path):
    classify = user.window.classify
    user.press("Ctrl+3")
    user.drag_on_picture((170, 130), (250, 130))
    user.press("Shift+Right", "K", "Ctrl+5")
    user.click("Train", classify)
    user.click("Yes, train")
    user.wait(user.bench.predictions.get)
    first = classify.predictions.classes.get()
    user.with_file(tmp_path / "fruit", lambda: user.click("Save…", classify))
    user.press("P")
    user.open(shutil.copy(simulated, tmp_path / "copy.aedat4"))
    assert user.bench.predictions.get() is None
    user.with_file(tmp_path / "fruit.model", lambda: user.click("Open…", classify))
    assert (classify.predictions.classes.get() == first).all()


def test_train_review_count_and_send_to_the_labeler(new_user, labelled):
    user, classify = start(new_user, labelled, "feast")
    bench = user.bench
    user.choose(field(classify, "Test on"), "The end of each")
    train(user)
    evaluation = classify.trainer.scored.get().evaluation
    assert not evaluation.seen
    assert "Test score" in classify.model_panel.facts.values

    user.press("Shift+N")
    user.settle()
    assert bench.playhead.time.get() == evaluation.mistakes[0].t
    assert bench.class_names[:3] == ("missed", "found", "false alarm")
    assert count_like(pixels(user.window.stage.flat), DARK.classes[2], 70) > 40

    classify.turn_to("Learning")
    user.settle()
    page, before = classify.learning, classify.learning.map.picture.image
    assert [each.plot.title for each in page.curves.drawn] == ["Miss rate", "Mean threshold"]
    at = page.neurons.cells()[5].center().toPoint()
    user.drag(page.neurons, at, at)
    user.settle()
    assert page.map.picture.legend[1][0] == "neuron 5"
    assert not np.array_equal(page.map.picture.image, before)

    lesson, model = classify.trainer.lesson, bench.model.get()
    user.press("Ctrl+T")
    user.wait(lambda: classify.trainer.lesson)
    bench.jobs.running[-1].give_up()
    user.settle()
    assert (classify.trainer.lesson, bench.model.get()) == (lesson, model)
    assert not any(timer.isActive() for timer in page.findChildren(QTimer))

    user.click("Count", classify)
    user.settle()
    found = bench.labels.get().tracks
    assert f"Counted {len(found)} objects of the class “disc”" in classify.model_panel.found.text()
    bench.document.edit("Clear", bench.document.labels.get().model_copy(update={"tracks": ()}))
    user.click("To Label", classify)
    user.settle()
    assert user.window.workspace is user.window.label
    assert len(bench.labels.get().proposals) == len(found) > 0
    assert not bench.labels.get().tracks


def test_runs_are_compared_used_and_deleted(new_user, halves, simulated):
    user, classify = start(new_user, halves, "knn")
    train(user)
    assert classify.scores.isVisible()
    assert classify.scores.confusion.topLevelItemCount() == 2
    first = user.bench.model.get()
    assert f"“{first.predict(user.bench.whole.get())}”" in classify.model_panel.found.text()
    classify.panels.turn_to("Data and recipe")
    user.choose(classify.train_panel.form.editors["statistic"], "Mean x")
    user.press("Ctrl+T")
    user.wait(lambda: user.bench.model.get() is not first)
    classify.turn_to("Runs")
    user.settle()
    table = classify.runs.table
    assert "Statistic" in [table.headerItem().text(n) for n in range(table.columnCount())]

    user.click_row(table, table.model().index(1, 0))
    user.click("Use its model")
    user.settle()
    assert user.bench.model.get().recipe == first.recipe
    classify.turn_to("Runs")
    user.settle()
    user.click_row(table, table.model().index(1, 0))
    user.answering(lambda: user.click("Delete…"), lambda dialog: user.click("Delete", dialog))
    assert [run.recipe["statistic"] for run in list_runs()] == ["mean-x"]

    user.open(simulated)
    assert "trained on 32×24 pixels" in classify.model_panel.found.text()


def test_a_sweep_fills_its_plot_and_hands_over_its_best_recipe(new_user, halves, tmp_path):
    user, classify = start(new_user, halves, "knn")

    def fill_in(dialog):
        user.choose(field(dialog, "Field 1"), "Statistic")
        user.type_into(field(dialog, "Values 1"), "mean-y, mean-x", finish=False)
        user.click("Sweep", dialog)

    user.answering(lambda: user.click("Sweep…", classify), fill_in)
    assert classify.sweep.view.drawn
    assert classify.sweep.table.topLevelItemCount() == 2
    assert [classify.sweep.table.headerItem().text(n) for n in (0, 1)] == ["Statistic", "Accuracy"]
    user.click("Take the best recipe")
    assert classify.trainer.recipe.get().statistic == "mean-x"
    assert (tmp_path / "sweep-statistic" / "results.csv").exists()

    points = sorted((tmp_path / "sweep-statistic" / "points").iterdir())
    written = points[0].stat().st_mtime_ns
    points[1].unlink()

    def resume(dialog):
        user.choose(field(dialog, "Field 1"), "Statistic")
        assert field(dialog, "Folder").placeholderText() == "sweep-statistic-2"
        user.type_into(field(dialog, "Folder"), "sweep-statistic", finish=False)
        fill_in(dialog)

    user.answering(lambda: user.click("Sweep…", classify), resume)
    assert (points[0].stat().st_mtime_ns, points[1].exists()) == (written, True)


def test_a_test_that_cannot_be_scored_does_not_lose_the_model(new_user, tmp_path):
    colour, monochrome = Sensor(32, 24, colour="RGBG"), Sensor(32, 24)
    for seed, part in enumerate(["train"] * 8 + ["test"]):
        (folder := tmp_path / "data" / part / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        sensor = colour if part == "train" else monochrome
        saved(random_events(600, sensor, seed=seed), folder / f"{seed}.aedat4")
    user, classify = start(new_user, tmp_path / "data", "knn")
    classify.train_panel.take(classify.trainer.recipe.get().changed(channel="red"), "red")
    train(user)
    assert "the training data, as the test failed" in user.notice
    assert "monochrome" in user.notice
    assert "Training score" in classify.model_panel.facts.values
    assert [run.model_path.exists() for run in list_runs()] == [True]


def test_a_model_runs_on_the_camera(new_user, labelled, run, tmp_path):
    model = classification.train(
        classification.read_dataset(labelled).train, classification.read_recipe("feast")
    )
    model.save(tmp_path / "discs.model")
    camera = f"replay:{labelled}"
    watched = run("watch", tmp_path / "discs.model", "--camera", camera, "--seconds", 0.8, "--json")
    last = json.loads(watched.stdout)["seconds"][-1]
    assert last["latency_us"] > 0
    assert last["events"]["disc"] > 0

    user, classify = start(new_user, labelled, "feast")
    user.bench.model.set(model)
    user.settle()
    user.window.record.session.open(camera)
    user.wait(user.bench.actions["run_live"].isEnabled)
    user.click("Run live")
    user.wait(lambda: "Latency" in classify.model_panel.live_facts.values)
    user.wait(lambda: user.bench.live.get() is classify.live.running)
    user.wait(lambda: count_like(pixels(user.window.stage.flat), DARK.classes[0], 70) > 100)
    user.press("Ctrl+1")
    user.wait(lambda: user.bench.live.get() is None)


def test_a_network_is_adapted_and_shows_its_representation(new_user, halves, tmp_path):
    pytest.importorskip("torch")
    user, classify = start(new_user, halves, "matrix-lstm")
    user.type_into(classify.train_panel.form.editors["epochs"], "2")
    target = tmp_path / "target"
    for seed in range(100, 108):
        events, side = random_events(300, Sensor(32, 24), seed=seed), seed % 2
        folder = target / ("train" if seed < 104 else "test") / ("left", "right")[side]
        folder.mkdir(parents=True, exist_ok=True)
        saved(events[events.x // 16 == side], folder / f"{seed}.aedat4")
    modes = user.window.stage.mode
    assert not modes.model().item(modes.findText("Learned")).isEnabled()

    classify.turn_to("Adapt")
    user.with_file(target, field(classify.adapt, "Target").click)
    user.choose(field(classify.adapt, "Adaptation"), "Entropy")
    user.click("Train both")
    user.settle()
    assert classify.adapt.isVisible(), user.notice
    assert len(classify.adapt.view.drawn) == 2
    assert user.bench.model.get().recipe.adaptation == "entropy"
    assert len(list_runs()) == 2
    assert "Loss" in classify.trainer.lesson.curves

    classify.turn_to("Scores")
    user.click("Accuracy by latency")
    user.settle()
    assert classify.scores.latency.drawn

    classify.turn_to("Events")
    user.choose(modes, "Learned")
    user.settle()
    picture = user.window.stage.flat.picture
    assert picture.legend[0][0].startswith("channel 1 of")
    assert len(np.unique(picture.image[..., 0])) > 2
    user.bench.model.set(None)
    assert user.bench.display.get().mode == "time-surface"
