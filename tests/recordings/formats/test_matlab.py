import struct
import zlib

import h5py
import numpy as np
import pytest
import scipy.io

import evstudio
from evstudio import InputError
from evstudio.recordings.formats.matlab import writer
from tests.samples import SMALL, random_events, saved

EVENTS = random_events(70_000, start=1_589_163_147_368_868)
TD = {"x": EVENTS.x + 1, "y": EVENTS.y + 1, "p": 2 * EVENTS.p - 1, "ts": EVENTS.t * 1.0}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mat"


@pytest.mark.parametrize("off_on", [(-1, 1), (0, 1), (1, 2), (False, True)])
@pytest.mark.parametrize("how", [{"oned_as": "column"}, {"do_compression": True}])
def test_td_structs(off_on, how, path):
    others = {"note": "left", "Obj": {"x": [1.5, 2], "y": [3, 4], "ts": [5, 6]}}
    scipy.io.savemat(path, {"TD": TD | {"p": np.take(off_on, EVENTS.p)}} | others, **how)
    recording = evstudio.open(path)
    assert (recording.events(), recording.warnings) == (EVENTS, [])


def test_pixels_that_count_from_zero(path):
    from_zero = TD | {"x": EVENTS.x, "y": EVENTS.y}
    scipy.io.savemat(path, from_zero)
    assert evstudio.open(path).events() == EVENTS
    scipy.io.savemat(path, {"TD": from_zero})
    recording = evstudio.open(path)
    assert recording.events() == EVENTS
    assert "count from 0" in recording.warnings[0]


@pytest.mark.parametrize("count", [0, 1, 4, 70_000])
def test_scipy_loads_what_is_written(count, path, tmp_path):
    evstudio.convert(saved(EVENTS[:count], tmp_path / "a.aedat4"), path)
    loaded = scipy.io.loadmat(path)["TD"][0, 0]
    assert all(np.array_equal(loaded[name], [TD[name][:count]]) for name in TD)
    recording = evstudio.open(path)
    assert (recording.events(), recording.sensor, recording.warnings) == (EVENTS[:count], SMALL, [])


def test_many_events_go_in_version_73(path, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_VERSION_5_EVENTS", 1000)
    evstudio.convert(saved(EVENTS, tmp_path / "a.aedat4"), path)
    assert scipy.io.matlab.matfile_version(path) == (2, 0)
    with h5py.File(path) as file:
        assert all(np.array_equal(file["TD"][name][:, 0], TD[name]) for name in TD)
    with evstudio.open(path) as recording:
        assert (recording.events(), recording.warnings) == (EVENTS, [])


def test_times_that_doubles_would_round_are_refused(path, tmp_path):
    with pytest.raises(InputError, match="exactly"):
        evstudio.convert(saved(random_events(9, start=2**53), tmp_path / "a.aedat4"), path)
    assert [file.name for file in tmp_path.iterdir()] == ["a.aedat4"]


def test_refusals(path):
    scipy.io.savemat(path, {"weights": np.ones((9, 9))})
    whole = path.read_bytes()
    bomb = zlib.compress(struct.pack("<II", 14, 2**31 - 8) + bytes(999))
    for content, message in (
        (whole, "does not hold events.*weights"),
        (whole[:-9], "cut off"),
        (b"a shopping list", "not a MATLAB file"),
        (whole[:128] + struct.pack("<II", 15, len(bomb)) + bomb, "times its own size"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            evstudio.open(path)


def test_a_file_that_crashes_scipy_is_refused(path):
    scipy.io.savemat(path, {"TD": {name: TD[name][:10] * 1.0 for name in TD}})
    doubles = struct.pack("<II", 9, 80)
    path.write_bytes(path.read_bytes().replace(doubles, struct.pack("<II", 0, 80)))
    with pytest.raises(InputError, match=r"a\.mat is damaged"):
        evstudio.open(path)
