import subprocess
import sys

import h5py
import hdf5plugin
import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from evstudio.recordings.formats.hdf5 import remote
from tests.samples import SMALL, random_events, saved

EPOCH_US = 1_504_645_177_000_006
EVENTS = random_events(150_000, start=EPOCH_US)
MATRIX = np.column_stack([EVENTS.x, EVENTS.y, EVENTS.t / 1e6, 2.0 * EVENTS.p - 1])
STORAGES = {
    "contiguous": {},
    "chunked": {"chunks": True},
    "gzip": {"compression": "gzip", "shuffle": True},
    "Blosc": hdf5plugin.Blosc("zstd", 1),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


def add_columns(group, names="txyp", events=EVENTS, **storage):
    for name, ours in zip(names, "txyp", strict=True):
        group.create_dataset(name, data=getattr(events, ours), **storage)


def write_growing(path, **storage):
    """As a recorder does, so that the columns' chunks take turns."""
    with h5py.File(path, "w", rdcc_nbytes=0) as file:
        add_columns(file, events=EVENTS[:0], maxshape=(None,), chunks=(1024,), **storage)
        for start in range(0, len(EVENTS), 1024):
            for name in "txyp":
                file[name].resize((min(start + 1024, len(EVENTS)),))
                file[name][start:] = getattr(EVENTS, name)[start : start + 1024]


@pytest.mark.parametrize("storage", STORAGES)
def test_dsec(storage, path, monkeypatch):
    monkeypatch.setattr(remote, "AHEAD_FROM_ROWS", 1000)
    with h5py.File(path, "w") as file:
        add_columns(file.create_group("events"), **STORAGES[storage])
        del file["events/t"]
        file.create_dataset(
            "events/t", data=(EVENTS.t - EPOCH_US).astype("u4"), **STORAGES[storage]
        )
        file["t_offset"], file["ms_to_idx"] = EPOCH_US, np.arange(200)
    with evstudio.open(path) as recording:
        assert (recording.events(), recording.warnings) == (EVENTS, [])


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize(
    "array", [MATRIX, MATRIX.T, EVENTS.to_array()], ids=["N×4", "4×N", "compound"]
)
def test_one_dataset(array, storage, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("CD/events", data=array, **STORAGES[storage])
        file["EXT_TRIGGER/events"] = np.zeros(3, [("p", "i2"), ("t", "i8"), ("id", "i2")])
        file.attrs["geometry"] = "640x480"
    with evstudio.open(path) as recording:
        assert (recording.events(), recording.warnings) == (EVENTS, [])
        assert recording.sensor == Sensor(640, 480)


@pytest.mark.parametrize(
    ("group", "names", "attributes"),
    [
        ("/", "txyp", {"width": 64, "height": 48}),
        ("events", ("ts", "xs", "ys", "ps"), {"sensor_resolution": [48, 64]}),
        ("a/b", ("timestamp", "X", "Y", "polarity"), {"resolution": [64, 48]}),
    ],
)
def test_flat_layouts(group, names, attributes, path):
    with h5py.File(path, "w") as file:
        add_columns(file.require_group(group), names)
        file.attrs.update(attributes)
        file["circle"] = file["/"]
    with evstudio.open(path) as recording:
        assert (recording.events(), recording.sensor) == (EVENTS, Sensor(64, 48))


def test_mvsec(path):
    frames = np.random.default_rng(0).integers(0, 256, (5, 32, 44), np.uint8)
    times = EPOCH_US + np.arange(-1, 4) * 70_000
    with h5py.File(path, "w") as file:
        file["davis/left/events"], file["davis/right/events"] = MATRIX, MATRIX[:10]
        file["davis/left/image_raw"] = frames
        file["davis/left/imu"] = np.tile([0, 0, 9.80665, np.pi, 0, 0], (5, 1))
        file["davis/left/image_raw_ts"] = file["davis/left/imu_ts"] = times / 1e6
    with evstudio.open(path) as left:
        assert (left.events(), left.sensor) == (EVENTS, Sensor(44, 32))
        assert "--stream chooses davis/right/events" in left.warnings[0]
        assert left.frame_times.tolist() == left.imu()["t"].tolist() == times.tolist()
        assert np.array_equal(left.frame_at(times[2] + 1).pixels, frames[2])
        assert left.imu()["acceleration_g"][0].tolist() == [0, 0, 1]
        assert left.imu()["rotation_deg_s"][0].tolist() == [180, 0, 0]
    with evstudio.open(path, stream="davis/right/events") as right:
        assert (right.events(), len(right.frame_times)) == (EVENTS[:10], 0)


@pytest.mark.parametrize("count", [0, 150_000])
def test_what_is_written_reads_back(count, path, tmp_path):
    evstudio.convert(saved(EVENTS[:count], tmp_path / "a.aedat4"), path)
    with evstudio.open(path) as recording:
        assert (recording.events(), recording.sensor) == (EVENTS[:count], SMALL)
    assert not list(tmp_path.glob("*.json"))


def test_what_is_written_needs_no_plug_in(path, tmp_path):
    evstudio.convert(saved(EVENTS, tmp_path / "a.aedat4"), path)
    code = (
        "import h5py, sys; f = h5py.File(sys.argv[1]); print(f['events/t'][-1], f.attrs['width'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed.split() == [str(EVENTS.t[-1]), "40"]


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
def test_a_cut_off_file_gives_its_whole_chunks(storage, padded, path):
    write_growing(path, **storage)
    whole = path.read_bytes()
    with h5py.File(path) as file:
        cut = min(file[name].id.get_chunk_info(100).byte_offset for name in "txyp")
    path.write_bytes(whole[:cut].ljust(len(whole) * padded, b"\0"))
    with evstudio.open(path) as recording:
        assert recording.events() == EVENTS[: 100 * 1024]
        assert recording.warnings


def test_a_cut_off_matrix_gives_its_whole_rows(path):
    with h5py.File(path, "w") as file:
        file["events"] = MATRIX
    path.write_bytes(path.read_bytes()[:-40])
    with evstudio.open(path) as recording:
        assert recording.events() == EVENTS[:-2]
        assert "149,998 of its 150,000" in recording.warnings[0]


def test_a_damaged_chunk_is_left_out(path):
    write_growing(path, compression="gzip")
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((2048,), b"not deflated")
    with evstudio.open(path) as recording:
        assert recording.events() == EVENTS[np.arange(len(EVENTS)) // 1024 != 2]
        assert "damaged chunks" in recording.warnings[0]


def linked(file, other):
    file["events"] = h5py.ExternalLink(other, "events")


def virtual(file, other):
    layout = h5py.VirtualLayout(MATRIX.shape, float)
    layout[:] = h5py.VirtualSource(other, "events", MATRIX.shape)
    file.create_virtual_dataset("events", layout)


def external(file, other):
    file.create_dataset("events", (100, 4), float, external=[(other, 0, 3200)])


def ecf(file, other):
    kind = EVENTS.to_array().dtype
    file.create_dataset("CD/events", (9,), kind, compression=0x8ECF, allow_unknown_filter=True)


def huge_chunks(file, other):
    file.create_dataset("events", (9, 4), float, maxshape=(None, 4), chunks=(2**26, 4))


@pytest.mark.parametrize(
    ("fill", "message"),
    [
        (linked, "does not hold events"),
        (virtual, "in other files"),
        (external, "in other files"),
        (ecf, "ECF"),
        (huge_chunks, "has chunks of"),
        (lambda file, _: file.create_dataset("events", (2**40, 4), "f8", chunks=True), "claims"),
        (lambda file, _: file.create_dataset("events", (99, 4), "f8"), "none of its 99 events"),
        (lambda file, _: file.create_dataset("weights", data=np.ones((9, 9))), "has weights"),
    ],
)
def test_refusals(fill, message, path, tmp_path):
    with h5py.File(other := str(tmp_path / "other.h5"), "w") as file:
        file["events"] = MATRIX
    with h5py.File(path, "w") as file:
        fill(file, other)
    with pytest.raises(InputError, match=f"a.h5.*{message}"):
        evstudio.open(path)


@pytest.mark.parametrize("version", ["earliest", "latest"])
def test_random_damage_is_read_or_refused(version, path):
    with h5py.File(path, "w", libver=version) as file:
        add_columns(file.create_group("events"), events=EVENTS[:200], compression="gzip")
    whole, rng, outcomes = np.fromfile(path, np.uint8), np.random.default_rng(0), set()
    for _ in range(60):
        data = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        data[rng.choice(np.flatnonzero(data), 2)] = rng.integers(0, 256, 2)
        data.tofile(path)
        try:
            with evstudio.open(path) as recording:
                outcomes.add(len(recording.events()) <= 200)
        except InputError as error:
            outcomes.add(str(error)[:4])
    assert outcomes - {True} == {"a.h5"}
