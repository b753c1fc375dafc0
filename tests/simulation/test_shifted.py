import json
import shutil
from itertools import combinations

import numpy as np
import pytest

from evstudio import Events, InputError, Sensor
from evstudio.analysis.classification import read_dataset
from evstudio.recordings.meta import Meta, read_meta
from evstudio.simulation import Composition, compose
from evstudio.simulation.shifted import composing
from evstudio.simulation.shifted.framing import boxes_over_time, clustered
from tests.samples import saved

START = 5_000_000


def sliding_square(side, sensor, seed=0):
    """It moves right by a pixel every 20 ms, from (4, 6). One pixel far from it is hot."""
    rng, count = np.random.default_rng(seed), 60 * side**2
    t = np.sort(rng.integers(0, 100_000, count))
    x, y = rng.integers(0, side, (2, count)) + np.array([4 + t // 20_000, np.full(count, 6)])
    x[::50], y[::50] = sensor.width - 1, 0
    return Events(START + t, x, y, rng.integers(0, 2, count), sensor)


def classified(folder, count=4, simulated=False):
    """Two classes, on sensors of two sizes."""
    for name, side, size in (("small", 6, 24), ("large", 12, 50)):
        (folder / name).mkdir(parents=True)
        for n in range(count):
            events = sliding_square(side, Sensor(size, size, simulated=simulated), [count, n])
            path = saved(events, folder / name / f"{n}.aedat4")
            Meta(simulated=simulated).write(Meta.beside(path))
    return folder


@pytest.fixture
def in_this_process(monkeypatch):
    """Starting workers takes far longer than the work."""

    def one_by_one(work, items, finished, scheduler, progress, **_):
        for place, item in enumerate(items):
            try:
                outcome = work(item, progress)
            except InputError as error:
                outcome = error
            finished(place, outcome)

    monkeypatch.setattr(composing, "run_batch", one_by_one)


def facts_of(out, side):
    return [read_meta(path).take["composition"] for path in sorted(out.glob(f"{side}/*.aedat4"))]


def sources_of(out, side):
    facts = facts_of(out, side)
    return {each["fingerprint"] for fact in facts for each in fact["objects"] + fact["fragments"]}


def test_boxes_follow_the_object_through_a_lull_and_leave_out_noise():
    events = sliding_square(8, Sensor(34, 34))
    events = events[(abs(events.t - START - 50_000) > 10_000) | (events.x == 7)]
    boxes = boxes_over_time(events, 2_000)
    steps = (boxes[:, 0] - START) // 20_000
    assert abs(boxes[:, 1:] - (4, 6, 11, 13) - steps[:, None] * (1, 0, 1, 0)).max() <= 2
    assert set(steps.tolist()) >= {0, 1, 3, 4}
    assert (abs(boxes[:, 0] - START - 50_000) > 8_000).all()
    assert boxes[-1, 0] == events.t[-1]


@pytest.mark.parametrize("seed", range(5))
def test_clusters_are_those_of_the_plain_rule(seed):
    active = np.random.default_rng(seed).random((30, 30)) < 0.2
    pixels = np.argwhere(active)
    dense = [p for p in pixels if (np.hypot(*(pixels - p).T) <= 2).sum() - 1 >= 3]
    groups = []
    for p in dense:
        near = [group for group in groups if abs(np.array(group) - p).max(1).min() <= 3]
        groups = [group for group in groups if group not in near] + [sum(near, [tuple(p)])]
    kept = sorted(p for group in groups if len(group) >= 10 for p in group)
    assert 0 < len(kept) < len(dense)
    assert list(map(tuple, np.argwhere(clustered(active)))) == kept


@pytest.mark.usefixtures("in_this_process")
def test_samples_hold_their_objects_apart_and_in_their_boxes(tmp_path):
    source, out = classified(tmp_path / "source"), tmp_path / "out"
    made = compose(source, out, Composition(samples=10, objects=3, size="48x40"))
    assert made.samples == {"train": 8, "test": 2}
    split = read_dataset(out)
    assert (split.train.classes, split.how, split.notes) == (made.classes, "the test folder", [])
    assert not split.train.sensor.simulated
    for example in split.train:
        boxes = [track.at(50_000) for track in example.labels.tracks]
        sides = {"small": 6, "large": 12}
        assert [box.h for box in boxes] == [sides[t.class_name] for t in example.labels.tracks]
        for a, b in combinations(boxes, 2):
            assert abs(a.x - b.x) >= (a.w + b.w) / 2 or abs(a.y - b.y) >= (a.h + b.h) / 2
        with example.open() as recording:
            now = recording.events(45_000, 55_000)
        owners = [
            np.array([box.distance(*p) < 1 for p in zip(now.x, now.y, strict=True)])
            for box in boxes
        ]
        assert (np.sum(owners, axis=0) == 1).all()
        assert all(own.any() for own in owners)


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize("has_split", [False, True])
def test_no_source_serves_both_sides_and_a_seed_gives_one_dataset(tmp_path, has_split):
    source = tmp_path / "source"
    classified(source / "Train" if has_split else source, simulated=True)
    if has_split:
        classified(source / "Test", 2, simulated=True)
        shutil.copy(source / "Train/small/0.aedat4", source / "Test/small/copy.aedat4")
    plan, prints = Composition(samples=6, fragments=5, noise=200), []
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        made = compose(source, out := tmp_path / name, plan.changed(seed=seed))
        assert not sources_of(out, "train") & sources_of(out, "test")
        prints.append(read_dataset(out).train.fingerprint)
    assert prints[0] == prints[1] != prints[2]
    assert (
        made.notes == ["Left Test/small/copy.aedat4 out of the test: it also trains."] * has_split
    )
    assert read_dataset(out).train.sensor.simulated
    facts = facts_of(out, "train")[0]
    assert facts["from"] == "simulated recordings"
    assert [each["at"][2:] for each in facts["fragments"]] == [[8, 8]] * 5
    assert facts["noise_events"] == pytest.approx(2000, abs=10)


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(
    ("folder", "out", "plan", "cause"),
    [
        ("source", "source/small/out", {}, "is in the dataset"),
        ("source/small", "source/large", {}, "already exists"),
        ("source/small", "out", {}, "folder named after its class"),
        ("nowhere", "out", {}, "is no folder"),
        ("source", "out", {"size": "16"}, "covers 20×16 pixels"),
        ("source", "out", {"size": "30", "objects": 5}, "do not fit side by side"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, folder, out, plan, cause):
    classified(tmp_path / "source")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=cause):
        compose(tmp_path / folder, tmp_path / out, Composition(**plan))
    assert sorted(tmp_path.rglob("*")) == before


def test_the_command_composes_a_folder_of_recordings(run, tmp_path):
    source, out = classified(tmp_path / "source"), tmp_path / "out"
    (source / "small/notes.txt").write_text("Nothing to see.")
    assert "--lux" in run("simulate", source, "--out", out, "--lux", 5, fails=True).stderr
    result = run("simulate", source, "--out", out, "--size", "64", "--json")
    assert "Skipped small/notes.txt" in result.stderr
    assert json.loads(result.stdout)["samples"] == {"train": 7, "test": 2}
    assert read_dataset(out).train.sensor.shape == (64, 64)
