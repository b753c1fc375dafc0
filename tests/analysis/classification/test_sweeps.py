import csv
import json
import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from evstudio.analysis.classification import Holdout, evaluate, read_dataset, read_recipe, train
from evstudio.analysis.classification.examples import Example
from evstudio.analysis.classification.splits import for_tuning, read_training
from evstudio.analysis.classification.sweeps.plan import Sweep, parse_values, presets, read_sweep
from evstudio.analysis.classification.sweeps.running import sweep
from evstudio.analysis.classification.whole import statistics
from evstudio.jobs import cluster, kernels, processes
from evstudio.jobs.errors import InputError
from evstudio.jobs.executor import run_batch
from evstudio.jobs.progress import Cancelled, Progress
from evstudio.recordings.folder_export import convert_folder
from evstudio.recordings.sensor import Sensor
from evstudio.simulation import Simulation, simulate
from tests.cluster import dask_cluster
from tests.jobs.chores import chore
from tests.samples import random_events, saved

KNN, FEAST = read_recipe("knn"), read_recipe("feast")
PLAN = Sweep(KNN, {"neighbours": (1, 3, 5), "statistic": ("mean-x", "events")}, folds=2)
KILLED = """
import os, sys
from tests.analysis.classification.test_sweeps import PLAN, read_training, sweep

sweep(read_training(sys.argv[1]).train, PLAN, sys.argv[2], show=lambda r: r.done < 2 or os._exit(9))
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Two classes that only the number of events tells apart."""
    folder = tmp_path_factory.mktemp("data")
    for number in range(24):
        name, count = [("few", 100), ("many", 300)][number % 2]
        path = folder / ("train" if number < 20 else "test") / name / f"{number}.aedat4"
        path.parent.mkdir(parents=True, exist_ok=True)
        saved(random_events(count + number, Sensor(40, 30), seed=number), path)
    return folder


@pytest.fixture
def examples(dataset):
    return read_training(dataset).train


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(processes, "HEAD_START_S", 200)


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (" 1, 2,4, 2,", (1, 2, 4)),
        ("1..3, 10 .. 30 step 10", (1, 2, 3, 10, 20, 30)),
        ("0..0.3 step 0.1", (0, 0.1, 0.2, 0.3)),
        ("auto; 1e3; 2.5e-1", ("auto", 1000, 0.25)),
        ("mean-x,on", ("mean-x", "on")),
    ],
)
def test_values_are_read_as_people_type_them(text, values):
    assert parse_values(text) == values


@pytest.mark.parametrize(
    "text", ["", ",", "5..1", "1..", "1-28", "0.1..0.5", "1..5 step 0", "1..1e15", "10,000, 20,000"]
)
def test_unclear_or_endless_values_are_refused(text):
    with pytest.raises(InputError):
        parse_values(text)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "needs a field"),
        ({"neurons": ()}, "no values"),
        ({"neurons": (8, 0)}, "neurons=0"),
        ({"neurns": (8,)}, "Did you mean neurons"),
        ({"hidden_neurons": (8, 9)}, "plays no part"),
        ({"neurons": tuple(range(1, 200)), "seed": tuple(range(200))}, "limit of 10,000"),
    ],
)
def test_a_bad_plan_is_refused_before_any_work(examples, tmp_path, vary, message):
    with pytest.raises(InputError, match=message):
        sweep(examples, Sweep(FEAST, vary), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_recipes_that_differ_only_in_idle_fields_are_one():
    plan = Sweep(FEAST, {"readout": ("linear", "elm"), "hidden_neurons": (10, "20", 20)})
    found = [(recipe.readout, recipe.hidden_neurons) for recipe in plan.recipes()]
    assert found == [("linear", 10), ("elm", 10), ("elm", 20)]


def test_presets_and_files_are_read(tmp_path):
    sizes = {name: len(read_sweep(name).recipes()) for name in presets()}
    assert (sizes["thesis-12"], sizes["downsampling"], sizes["knn-statistics"]) == (12, 28, 50)
    (tmp_path / "mine.toml").write_text('method = "knn"\nstatistic = "on"')
    (path := tmp_path / "sweep.toml").write_text(
        'recipe = "mine.toml"\nfolds = 3\n[set]\nchannel = "red"\n[vary]\nneighbours = "1..3"'
    )
    recipe = KNN.changed(statistic="on", channel="red")
    assert read_sweep(path) == Sweep(recipe, {"neighbours": (1, 2, 3)}, 3)
    assert read_sweep(path, KNN).recipe == KNN.changed(channel="red")


def test_each_point_scores_as_a_plain_training_would(examples, tmp_path):
    shown = []
    result = sweep(examples, PLAN, tmp_path, show=shown.append)
    plain = [
        [evaluate(train(s.train, recipe), s.test) for s in for_tuning(examples, 2)]
        for recipe in PLAN.recipes()
    ]
    means = [np.mean([fold.scores[fold.headline] for fold in folds]) for folds in plain]
    assert [row[2] for row in result.table.rows] == pytest.approx(means)
    assert [(each.done, each.total) for each in shown] == [(n, 6) for n in range(1, 7)]
    assert result.best == read_recipe(tmp_path / "best.toml")
    assert result.best == KNN.changed(neighbours=1, statistic="events")
    guesses, counts, chance = result.figure.plots[0].series
    assert (counts.name, counts.x, counts.y) == ("Statistic events", [1, 3, 5], [1, 1, 1])
    assert guesses.y == pytest.approx(means[::2])
    assert (chance.style, chance.y) == ("guide", (0.5, 0.5))
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row[result.headline]) for row in rows] == pytest.approx(means)


def test_a_shared_stage_is_computed_once(examples, tmp_path, monkeypatch):
    calls, real = [], statistics.statistics_of
    monkeypatch.setattr(statistics, "statistics_of", lambda each: calls.append(1) or real(each))
    sweep(examples, Sweep(KNN, {"neighbours": (1, 3, 5)}), tmp_path)
    [split] = for_tuning(examples)
    assert len(calls) == len(split.train)


def test_a_killed_sweep_resumes_with_more_values(dataset, examples, tmp_path, monkeypatch):
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", KILLED, dataset, tmp_path / "out"]
    assert subprocess.run(command, env=os.environ | paths).returncode == 9
    more = Sweep(KNN, {"statistic": ("events", "on", "mean-x"), "neighbours": (1, 3)}, folds=2)
    result = sweep(examples, more, tmp_path / "out")
    assert result.resumed == 2
    assert result.table.rows == sweep(examples, more, tmp_path / "fresh").table.rows
    assert result.figure.plots[0].categories == ["events", "on", "mean-x"]
    monkeypatch.setattr(Example, "open", None)
    assert sweep(examples, more, tmp_path / "out").resumed == 6


def test_a_cancelled_sweep_keeps_its_table(examples, tmp_path):
    progress = Progress()
    with pytest.raises(Cancelled):
        sweep(examples, PLAN, tmp_path, progress=progress, show=lambda _: progress.cancel())
    assert len((tmp_path / "results.csv").read_text("utf-8-sig").splitlines()) == 2
    assert read_recipe(tmp_path / "best.toml") == PLAN.recipes()[0]


def test_recordings_held_out_for_the_test_are_never_scored(dataset, tmp_path, monkeypatch):
    holdout, opened, real = Holdout(test_on="recordings"), set(), Example.open
    split = read_dataset(dataset / "train", holdout=holdout)
    tuning = read_training(dataset / "train", holdout=holdout).train
    monkeypatch.setattr(Example, "open", lambda each: opened.add(each.path) or real(each))
    sweep(tuning, Sweep(KNN, {"neighbours": (1,)}, folds=2), tmp_path)
    assert opened == {each.path for each in split.train}
    assert len(split.test) == 4
    assert not opened & {each.path for each in split.test}


def test_a_point_that_fails_loses_no_other(examples, tmp_path):
    result = sweep(examples, Sweep(KNN, {"channel": ("red", "all")}), tmp_path)
    [problem] = result.problems
    assert problem.startswith("channel=red: ")
    assert "colour" in result.table.rows[0][-1]
    assert (result.done, result.best.channel) == (2, "all")
    with pytest.raises(InputError, match=r"No point could be scored.*colour"):
        sweep(examples, Sweep(KNN, {"channel": ("red", "blue")}), tmp_path)


def test_a_folder_that_is_not_this_sweeps_is_left_alone(examples, tmp_path):
    plan, out = Sweep(KNN, {"neighbours": (1,)}), tmp_path / "out"

    def second_sweep(result):
        with pytest.raises(InputError, match="Another sweep is running"):
            sweep(examples, plan, out)

    sweep(examples, plan, out, show=second_sweep)
    before = files(tmp_path)
    with pytest.raises(InputError, match="other recordings or labels"):
        sweep(for_tuning(examples)[0].train, plan, out)
    with pytest.raises(InputError, match="not a sweep's"):
        sweep(examples, plan, tmp_path)
    assert files(tmp_path) == before


def test_the_command_never_opens_the_test_split(dataset, examples, tmp_path, run):
    data = tmp_path / "data"
    for place, content in files(dataset).items():
        (data / place).parent.mkdir(parents=True, exist_ok=True)
        (data / place).write_bytes(content if place.parts[0] == "train" else b"unreadable")
    varied = "--vary", "neighbours=1..5 step 2", "--vary", "statistic=mean-x,events"
    options = "--recipe", "knn", "--folds", 2, "--out", tmp_path / "out", "--json"
    result = run("sweep", data, *varied, *options)
    assert not result.stderr
    expected = sweep(examples, PLAN, tmp_path / "here").to_json()
    assert json.loads(result.stdout) == {"out": str(tmp_path / "out"), **expected}
    assert (tmp_path / "out/plot.png").read_bytes().startswith(b"\x89PNG")


def test_local_workers_and_a_cluster_give_what_one_process_gives(
    dataset, examples, tmp_path, monkeypatch
):
    def everything(name, scheduler=None):
        (out := tmp_path / name).mkdir()
        scenes = Simulation(takes=3, seconds=0.05, size="32x32")
        simulate("discs", out / "takes", scenes, scheduler=scheduler)
        assert not convert_folder(dataset, out / "copies", ".npy", scheduler=scheduler).failed
        result = sweep(examples, PLAN, tmp_path / f"{name}-sweep", scheduler)
        return files(out), result.to_json()

    expected = everything("here")
    with monkeypatch.context() as patch:
        patch.setattr(processes, "HEAD_START_S", 0)
        patch.setattr(kernels, "CORES", 2)
        patch.setattr(processes._Crew, "_relieved", True)
        assert everything("workers") == expected
    with dask_cluster(tmp_path) as (address, (_, *workers)):
        assert everything("cluster", address) == expected

        (folder := tmp_path / "chores").mkdir()
        work, found = partial(chore, folder), {}
        run_batch(work, ["wait", "go", "refuse"], found.__setitem__, address)
        assert {found[0][0], found[1][0]} == {worker.pid for worker in workers}
        assert (found[0][1], str(found[2])) == ({1}, "That will not do.")

        progress = Progress(lambda fraction, _: fraction == 0.5 and progress.cancel())
        with pytest.raises(Cancelled):
            run_batch(work, ["linger"] * 2, print, address, progress)
        assert not list(folder.glob("*.linger"))

        monkeypatch.chdir(folder)  # The workers are elsewhere, and so lack this file.
        with pytest.raises(InputError, match=r"does not see go .* same absolute paths"):
            run_batch(work, [None], print, address, reads=[Path("go")])

        monkeypatch.setattr(cluster, "NO_WORKERS_S", 0.2)
        with pytest.raises(InputError, match="has no workers"):
            run_batch(work, ["die"], print, address)


def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "no://such thing"):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                run_batch(print, [None], print, address)
