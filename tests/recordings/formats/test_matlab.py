import struct
import zlib
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io

import evstudio
from evstudio import InputError
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.matlab import writer
from evstudio.recordings.formats.matlab.decoder import Mat5Decoder
from evstudio.recordings.meta import NO_META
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


def test_numbers_of_no_known_type_are_refused(path):
    scipy.io.savemat(path, {"TD": {name: TD[name][:10] * 1.0 for name in TD}})
    doubles = struct.pack("<II", 9, 80)
    path.write_bytes(path.read_bytes().replace(doubles, struct.pack("<II", 0, 80)))
    with pytest.raises(InputError, match=r"a\.mat is damaged"):
        evstudio.open(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [("x", 0.5), ("x", 1e30), ("y", np.nan), ("y", -3), ("p", 0.5), ("p", 257), ("ts", np.inf)],
)
def test_a_bad_double_is_named(name, value, path):
    doubles = {field: column * 1.0 for field, column in TD.items()}
    doubles[name][69_000] = value
    scipy.io.savemat(path, {"TD": doubles})
    with pytest.raises(InputError, match=f"has {name[0]} = .* in row 69,001"):
        evstudio.open(path)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_matrix_with_its_unit_and_size(transposed, path):
    rows = np.c_[EVENTS.t * 1000, TD["x"], TD["y"], TD["p"]]
    facts = {"time_unit": "ns", "camera": "Zoë's", "sensor_size": [90, 120]}
    scipy.io.savemat(path, {"events": rows.T if transposed else rows} | facts)
    recording = evstudio.open(path)
    assert recording.events() == EVENTS
    assert (recording.sensor.shape, recording.sensor.name) == ((90, 120), "Zoë's")


def test_a_wrong_checksum_is_refused(path):
    scipy.io.savemat(path, {"TD": TD}, do_compression=True)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    with pytest.raises(InputError, match="is damaged"):
        evstudio.open(path)


@pytest.mark.parametrize("compressed", [False, True])
def test_random_damage_is_read_or_refused(compressed, path):
    few = {name: column[:9] for name, column in TD.items()}
    scipy.io.savemat(path, {"TD": few, "camera": "left", "width": 99}, do_compression=compressed)
    whole, rng = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for _ in range(300):
        damaged = whole.copy()
        damaged[rng.integers(128, len(whole), 2)] = rng.choice([0, 1, 2, 4, 9, 14, 15, 255], 2)
        path.write_bytes(damaged)
        with suppress(InputError), evstudio.open(path) as recording:
            assert len(recording.events()) <= 9


def by_scipy(values):
    """The real arrays, with a struct's fields as `name/field`."""
    found, waiting = {}, [item for item in values.items() if not item[0].startswith("__")]
    for name, value in waiting:
        if type(value) is np.ndarray and value.dtype.names and value.size == 1:
            waiting += [(f"{name}/{field}", value[field].item()) for field in value.dtype.names]
        elif type(value) is np.ndarray and value.dtype.kind in "biuf":
            found[name] = value
    return found


def test_files_from_matlab_itself_read_as_in_scipy(monkeypatch):
    """scipy ships them: versions 6.1 to 7.4, in both byte orders."""
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    paths = sorted(folder.glob("test*_[67].*.mat"))
    paths = [path for path in paths if scipy.io.matlab.matfile_version(path)[0] == 1]
    found = {}

    def read_all(decoder, contents, matlab):
        for name, form in contents.arrays.items():
            values = decoder._variables[name].values
            flat = np.frombuffer(values.read(values.start, values.size), form.dtype)
            found[name] = flat.reshape(form.shape, order="F")

    monkeypatch.setattr(Mat5Decoder, "lay_out", read_all)
    assert len(paths) > 50
    for path in paths:
        found.clear()
        Mat5Decoder(FileBytes(path), NO_META).close()
        np.testing.assert_equal(found, by_scipy(scipy.io.loadmat(path, spmatrix=False)), path.name)
