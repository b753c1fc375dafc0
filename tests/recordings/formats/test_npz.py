import zipfile

import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from evstudio.recordings.formats import npz
from tests.samples import SMALL, random_events, saved

EVENTS = random_events(70_000)
COLUMNS = {name: getattr(EVENTS, name) for name in "txyp"}
MATRIX = np.column_stack([EVENTS.x, EVENTS.y, EVENTS.t / 1e6, 2.0 * EVENTS.p - 1])
SAVERS = pytest.mark.parametrize("save", [np.savez, np.savez_compressed])


@SAVERS
@pytest.mark.parametrize(
    "arrays",
    [
        COLUMNS | {"label": 3, "index": np.arange(9), "names": np.array([{}])},
        {"event_data": EVENTS.to_array(), "boxes": np.ones((3, 4))},
        {"arr_0": MATRIX},
        {f"arr_{n}": MATRIX[:, n] for n in range(4)},
    ],
    ids=["columns", "N-ImageNet", "matrix", "unnamed"],
)
def test_layouts(arrays, save, tmp_path):
    save(tmp_path / "a.npz", **arrays)
    recording = evstudio.open(tmp_path / "a.npz")
    assert (recording.events(), recording.warnings) == (EVENTS, [])


@pytest.mark.parametrize("count", [0, 70_000])
def test_numpy_reads_what_is_written(count, tmp_path):
    evstudio.convert(saved(EVENTS[:count], tmp_path / "a.aedat4"), path := tmp_path / "a.npz")
    with np.load(path) as arrays:
        assert all(np.array_equal(arrays[name], COLUMNS[name][:count]) for name in COLUMNS)
    recording = evstudio.open(path)
    assert (recording.events(), recording.sensor) == (EVENTS[:count], SMALL)
    (tmp_path / "a.npz.meta.json").unlink()
    assert evstudio.open(path).sensor == Sensor(40, 30)


@SAVERS
@pytest.mark.parametrize("arrays", [COLUMNS, {"events": MATRIX}], ids=["columns", "matrix"])
def test_a_cut_off_archive_gives_its_whole_rows(arrays, save, tmp_path):
    save(path := tmp_path / "a.npz", **arrays)
    path.write_bytes(path.read_bytes()[:-2000])
    recording = evstudio.open(path)
    assert 50_000 < recording.count < 70_000
    assert recording.events() == EVENTS[: recording.count]
    assert "events remain" in recording.warnings[-1]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", events=np.array([Trap()]), width=np.array(Trap()))
    with pytest.raises(InputError, match="does not hold events"):
        evstudio.open(tmp_path / "a.npz")


def test_bombs_and_arrays_past_the_limit_are_refused(tmp_path, monkeypatch):
    np.savez_compressed(path := tmp_path / "a.npz", events=np.zeros((2**21 + 1, 4)))
    with pytest.raises(InputError, match="times its own size"):
        evstudio.open(path)
    np.savez_compressed(path, **COLUMNS)
    monkeypatch.setattr(npz, "MAX_INFLATED_BYTES", 1000)
    with pytest.raises(InputError, match="limit is 1,000"):
        evstudio.open(path)


def test_foreign_files_are_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.npz", "w") as archive:
        archive.writestr("list.txt", "milk")
    with pytest.raises(InputError, match="does not hold events"):
        evstudio.open(path)
    path.write_text("milk")
    with pytest.raises(InputError, match="not a NumPy archive"):
        evstudio.open(path)


@SAVERS
@pytest.mark.filterwarnings("ignore")
def test_random_damage_is_read_or_refused(save, tmp_path):
    save(path := tmp_path / "a.npz", width=40, height=30, **{n: COLUMNS[n][:30] for n in COLUMNS})
    whole, rng, outcomes = np.fromfile(path, np.uint8), np.random.default_rng(0), set()
    for _ in range(300):
        data = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        data[rng.integers(0, len(data), 2)] = rng.integers(0, 256, 2)
        data.tofile(path)
        try:
            with evstudio.open(path) as recording:
                outcomes.add(len(recording.events()) <= 30)
        except InputError as error:
            outcomes.add(str(error)[:5])
    assert outcomes == {True, "a.npz"}
