"""Seeded damage to Prophesee, `.es`, `.bin` and ROS files."""

import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from evstudio.recordings.formats import scan
from tests.recordings.formats import by_hand
from tests.recordings.formats.by_hand import BagMaker, header, rows
from tests.samples import random_events, saved

EVENTS = random_events(1_500, Sensor(200, 150), start=1_000)
SIZE = "geometry 200x150"
PLAIN = {
    "evt2.raw": lambda: header("evt 2.0", SIZE) + by_hand.evt2(EVENTS),
    "evt21.raw": lambda: header("evt 2.1", SIZE) + by_hand.evt2(EVENTS, "little"),
    "evt3.raw": lambda: header("evt 3.0", SIZE) + by_hand.evt3(EVENTS),
    "cd.dat": lambda: header("Version 2", SIZE) + by_hand.dat(EVENTS),
    "atis.bin": lambda: by_hand.nmnist(EVENTS),
}
BAGS = {
    "arrays.bag": (None, None),
    "bz2.bag": ("evt3", "BZ2"),
    "lz4.bag": ("libcaer", "LZ4"),
    "arrays.mcap": (None, None),
    "zstd.mcap": ("libcaer_cmp", "ZSTD"),
    "mono.db3": ("mono", None),
}


@pytest.fixture(scope="module", params=[*PLAIN, "dvs.es", *BAGS])
def sample(request, tmp_path_factory):
    """A path to write to, and the intact file's bytes."""
    name, folder = request.param, tmp_path_factory.mktemp("sample")
    if name in PLAIN:
        return folder / name, PLAIN[name]()
    if name in BAGS:
        maker = BagMaker(name.endswith(".bag")).events("/dvs/events", EVENTS, BAGS[name][0])
        maker.imu("/dvs/imu", 5_000, (1, 2, 3), (4, 5, 6))
        maker.image("/dvs/image_raw", 5_000, np.ones((150, 200), np.uint8)[:2], "mono8")
        maker.save(folder / name, BAGS[name][1])
    else:
        evstudio.convert(saved(EVENTS, folder / "a.aedat4"), folder / name)
    return folder / name, (folder / name).read_bytes()


def read(path, data):
    """The events and warnings, or None after a refusal that names the file."""
    path.write_bytes(data)
    try:
        with evstudio.open(path) as recording:
            list(recording.batches())
            return recording.events(), recording.warnings
    except InputError as error:
        refusal = str(error)
    assert path.name in refusal
    return None


def test_pieces_decode_alike_a_second_time(sample, monkeypatch):
    monkeypatch.setattr(scan, "HELD_EVENTS", 10)
    assert rows(read(*sample)[0]) == rows(EVENTS)


def test_a_cut_anywhere_leaves_the_events_before_it(sample):
    path, data = sample
    counts = [0]
    for size in np.linspace(1, len(data) - 1, 30).astype(int):
        events = (read(path, data[:size]) or [EVENTS[:0]])[0]
        if path.suffix == ".db3":  # A page is filled from its end, so a cut can leave a gap.
            assert set(rows(events)) <= set(rows(EVENTS))
        else:
            assert rows(events) == rows(EVENTS[: len(events)])
        counts.append(len(events))
    assert counts == sorted(counts)
    assert counts[-1] >= len(EVENTS) - 97


def test_zero_padding_adds_no_events(sample):
    path, data = sample
    events, warnings = read(path, data + bytes(70_001))
    assert rows(events) == rows(EVENTS)
    assert warnings


def test_changed_bytes_and_garbage_give_valid_events_or_a_refusal(sample):
    path, data = sample
    rng = np.random.default_rng(0)
    opened = 0
    for trial in range(40):
        damaged = np.frombuffer(data, np.uint8).copy()
        start = rng.integers(len(data))
        where = rng.integers(0, len(data), 5) if trial % 2 else np.arange(start, len(data))[:999]
        damaged[where] = rng.integers(0, 256, len(where))
        if result := read(path, damaged.tobytes()):
            events, opened = result[0], opened + 1
            assert (np.diff(events.t) >= 0).all()
            assert (events.x < events.sensor.width).all()
            assert (events.y < events.sensor.height).all()
    assert opened >= 10
