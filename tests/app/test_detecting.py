"""A detector from training to the camera, in the window and on the command line."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

from evstudio.analysis.palette import DARK
from tests.app.test_classifying import start, train
from tests.user import count_like, pixels

pytest.importorskip("torch")


def test_a_detector_is_trained_shown_saved_proposed_and_run_live(new_user, labelled, run, tmp_path):
    user, classify = start(new_user, labelled, "fcyole")
    bench, flat, truth = user.bench, user.window.stage.flat, user.bench.document.labels.get()
    assert not bench.actions["recomputed"].isEnabled()
    user.type_into(classify.train_panel.form.editors["epochs"], "2")
    train(user)
    user.scrub_to(600_000)
    boxes = bench.labels.get().tracks
    assert {track.shape for track in boxes} == {"box"}
    places = [place for track in boxes if (place := track.at(600_000))]
    discs = [track.at(600_000) for track in truth.tracks]
    assert sum(any(disc.distance(box.x, box.y) < 0.5 for box in places) for disc in discs) >= 3
    assert count_like(pixels(flat), DARK.classes[0], 70) > 100

    user.click("Recomputed")
    user.settle()
    assert flat.picture.legend[0][0].endswith("% recomputed")
    user.click("Recomputed")
    bench.actions["count"].trigger()
    assert not bench.jobs.running
    assert f"Counted {len(boxes)} objects" in classify.model_panel.found.text()
    user.click("Errors")
    assert bench.labels.get() == truth

    model, table = tmp_path / "discs.model", tmp_path / "boxes.csv"
    user.with_file(model, bench.actions["save_model"].trigger)
    user.with_file(table, lambda: user.click("Save predictions…"))
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == len(bench.model.get().predict(bench.whole.get())) > 100
    assert json.loads(run("count", model, labelled, "--json").stdout)["found"]["disc"] == len(boxes)
    options = "--model", model, "--mode", "recomputed", "--window-us", 10_000
    run("render", labelled, *options, "--out", tmp_path / "map.png")
    drawn = np.array(Image.open(tmp_path / "map.png").convert("RGB"))
    assert count_like(drawn, DARK.classes[0]) > 100

    bench.document.edit("Clear", truth.model_copy(update={"tracks": ()}))
    user.click("To Label")
    user.settle()
    assert [track.shape for track in bench.document.labels.get().proposals] == ["circle"] * len(
        boxes
    )

    user.press("Ctrl+5")
    user.window.record.session.open(f"replay:{labelled}")
    user.wait(bench.actions["run_live"].isEnabled)
    user.click("Run live")
    user.wait(lambda: any(track.at(bench.moment.get()) for track in bench.live_found.get().tracks))
    assert bench.labels.get() == bench.live_found.get()
    user.wait(lambda: classify.live.facts.get().get("Counted", "0")[0] != "0")
    user.click("Run live")
    user.wait(lambda: bench.live.get() is None)
    assert not bench.live_found.get().tracks
