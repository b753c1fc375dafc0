import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from typing import get_args

import h5py
import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.analysis.filters import Filters
from evstudio.analysis.representations import (
    REPRESENTATIONS,
    Tensors,
    event_counts,
    export,
    export_tensors,
    voxel_grid,
)
from evstudio.analysis.representations.settings import RepresentationName
from evstudio.jobs.progress import Cancelled, Progress
from tests.samples import SMALL, random_events, saved

FIRST = 1_700_000_000_000_000
# More than one chunk of a recording, so that windows straddle chunks.
EVENTS = random_events(300_000, replace(SMALL, simulated=True), 100_000, FIRST)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved(EVENTS, tmp_path_factory.mktemp("take") / "take.aedat4")


def read(path):
    if path.suffix == ".npy":
        notes = json.loads(path.with_name(f"{path.name}.windows.json").read_text())
        return {"tensors": np.load(path), **notes}
    if path.suffix == ".npz":
        with np.load(path) as file:
            return dict(file)
    with h5py.File(path) as file:
        return {**file.attrs, **{name: values[:] for name, values in file.items()}}


def test_the_table_has_every_name():
    assert tuple(REPRESENTATIONS) == get_args(RepresentationName)
    assert REPRESENTATIONS["hats"].fields == ("tau_us", "cell_px", "radius_px")


@pytest.mark.parametrize("name", REPRESENTATIONS)
@pytest.mark.parametrize("step_us", [11_000, 45_000])
def test_each_window_is_what_the_function_gives(path, tmp_path, name, step_us):
    settings = Tensors(representation=name, window_us=30_000, step_us=step_us, burst_us=1_500)
    exported = export_tensors(path, tmp_path / "out.npz", settings, start=FIRST + 5_000)
    file, line = read(tmp_path / "out.npz"), REPRESENTATIONS[name]
    assert file["tensors"].shape == exported.shape
    assert file["tensors"].dtype == np.float32
    for tensor, start, stop in zip(file["tensors"], file["start_us"], file["stop_us"], strict=True):
        events = EVENTS.between(None if line.lead_us(settings) else start, stop)
        assert tensor.any()
        assert np.array_equal(tensor, line.tensor(events, settings, int(start), int(stop)))


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".NPZ"])
def test_every_format_holds_the_tensors_their_times_and_the_mark(path, tmp_path, suffix):
    out = tmp_path / f"out{suffix}"
    export_tensors(str(path), str(out), Tensors(window_us=40_000, bins=3), FIRST)
    file = read(out.rename(out.with_suffix(suffix.lower())))
    assert np.subtract(file["start_us"], FIRST).tolist() == [0, 40_000, 80_000]
    assert np.subtract(file["stop_us"], FIRST).tolist() == [40_000, 80_000, 100_000]
    assert np.array_equal(file["tensors"][2], voxel_grid(EVENTS.between(FIRST + 80_000), 3))
    assert (file["simulated"], file["representation"], file["bins"]) == (True, "voxel-grid", 3)


@pytest.mark.parametrize(
    ("step_us", "span_us", "starts"),
    [
        (None, 5, [0]),
        (None, 20, [0, 10]),
        (None, 21, [0, 10, 20]),
        (4, 18, [0, 4, 8]),
        (25, 50, [0, 25]),
    ],
)
def test_windows_step_until_one_reaches_the_stop(path, tmp_path, step_us, span_us, starts):
    settings = Tensors(window_us=10, step_us=step_us)
    export_tensors(path, tmp_path / "out.npz", settings, FIRST, FIRST + span_us)
    assert (read(tmp_path / "out.npz")["start_us"] - FIRST).tolist() == starts


def test_memory_does_not_grow_with_the_output(tmp_path):
    path = saved(random_events(2_000, Sensor(200, 100)), tmp_path / "take.aedat4")
    with evstudio.open(path) as recording:
        voxel_grid(recording.events())
        tracemalloc.start()
        export_tensors(recording, tmp_path / "out.npz", Tensors(window_us=4_000))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < (tmp_path / "out.npz").stat().st_size / 5


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5"])
def test_cancelling_leaves_the_old_file_and_nothing_else(path, tmp_path, suffix):
    out = tmp_path / f"out{suffix}"
    out.write_text("old")
    with pytest.raises(InputError, match="already exists"):
        export_tensors(path, out)
    progress = Progress(lambda fraction, step: 0.5 < fraction < 1 and progress.cancel())
    with evstudio.open(path) as recording, pytest.raises(Cancelled):
        export_tensors(recording, out, overwrite=True, progress=progress)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_what_cannot_be_done_is_refused_and_leaves_nothing(path, tmp_path, monkeypatch):
    def refused(message, source=path, name="out.npy", **arguments):
        before = sorted(tmp_path.iterdir())
        with pytest.raises(InputError, match=message):
            export_tensors(source, tmp_path / name, **arguments)
        assert sorted(tmp_path.iterdir()) == before

    refused("must end in", name="out.png")
    refused("No event lies", start=0, stop=1_000)
    refused("No event lies", start=FIRST + 9, stop=FIRST + 9)
    refused("windows, and the limit", start=0)
    refused("less than its cell", settings=Tensors(representation="hats", cell_px=2))
    refused("holds no events", saved(Events.empty(SMALL), tmp_path / "none.aedat4"))
    huge = saved(random_events(9, Sensor(4096, 4096), 10**6), tmp_path / "huge.aedat4")
    refused("GB free", huge, settings=Tensors(step_us=1, bins=64))
    np.save(tmp_path / "events.npy", EVENTS[:99].to_array())
    refused("recording itself", tmp_path / "events.npy", "events.npy", overwrite=True)
    monkeypatch.setattr(export, "MAX_WINDOW_EVENTS", 1_000)
    refused("take a shorter one")


def test_the_command_filters_and_exports(path, run, tmp_path):
    out = tmp_path / "counts.h5"
    options = "--representation", "counts", "--window-us", 60_000, "--polarity", "on"
    assert "2 windows of 2×30×40" in run("export", path, "--out", out, *options).stdout
    assert np.array_equal(read(out)["tensors"].sum(axis=0), event_counts(EVENTS[EVENTS.p]))
    assert "bins" in run("export", path, "--out", out, "--bins", 0, fails=True).stderr


def test_tensors_have_the_size_that_the_filters_leave(path, tmp_path):
    exported = export_tensors(path, tmp_path / "out.npy", filters=Filters(downsample=2))
    assert exported.shape == np.load(tmp_path / "out.npy").shape == (5, 9, 15, 20)


def test_the_command_loads_without_numba():
    code = "import sys, evstudio.app.commands.export; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
