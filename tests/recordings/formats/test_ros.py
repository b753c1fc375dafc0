"""ROS bags that rosbags wrote, in each container, message type and encoding."""

import sqlite3

import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from evstudio.recordings.formats.ros import bag, db3
from tests.recordings.formats.by_hand import BagMaker, never_closed, rows
from tests.samples import random_events

SENSOR = Sensor(40, 30)
START = 2**31 * 700_000 - 100_000  # Libcaer's 31 bits wrap in the middle.
EVENTS = random_events(1_000, SENSOR, start=START)
CONTAINERS = [
    (".bag", None),
    (".bag", "BZ2"),
    (".bag", "LZ4"),
    (".mcap", None),
    (".mcap", "ZSTD"),
    (".db3", None),
]


@pytest.fixture(autouse=True, params=[1_000, 2**19])
def batch_bytes(request, monkeypatch):
    for module in (bag, db3):
        monkeypatch.setattr(module, "BATCH_BYTES", request.param)


@pytest.mark.parametrize(("suffix", "compression"), CONTAINERS)
def test_events_frames_and_imu(tmp_path, suffix, compression):
    maker = BagMaker(suffix == ".bag").events("/dvs/events", EVENTS)
    colour = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    grey = colour[..., 0].copy()
    images = {"mono8": grey, "bgr8": colour[..., ::-1].copy(), "mono16": grey.astype("<u2") << 8}
    for number, (encoding, pixels) in enumerate(images.items()):
        maker.image("/dvs/image_raw", START + 50_001 * number, pixels, encoding)
    maker.image("/dvs/dvs_rendering", START, colour, "rgb8")
    maker.imu("/other/imu", START, (0, 0, 0), (0, 0, 0))
    for number in range(8):
        maker.imu("/dvs/imu", START + 1_001 * number, (np.pi, 0, 0), (0, 0, -9.80665))

    recording = evstudio.open(maker.save(tmp_path / f"a{suffix}", compression))
    assert recording.events() == EVENTS
    assert recording.frame_times.tolist() == [START, START + 50_001, START + 100_002]
    for t, expected in zip(recording.frame_times, (grey, colour, grey), strict=True):
        assert np.array_equal(recording.frame_at(t).pixels, expected)
    imu = recording.imu()
    assert imu["t"].tolist() == [START + 1_001 * number for number in range(8)]
    assert imu["rotation_deg_s"].tolist() == [[180, 0, 0]] * 8
    assert imu["acceleration_g"].tolist() == [[0, 0, -1]] * 8
    assert not recording.warnings


@pytest.mark.parametrize("suffix", [".bag", ".mcap"])
@pytest.mark.parametrize("encoding", ["evt3", "mono", "libcaer", "libcaer_cmp"])
def test_packets(tmp_path, suffix, encoding):
    own_clock = encoding in ("evt3", "mono")
    events = random_events(1_000, SENSOR) if own_clock else EVENTS
    maker = BagMaker(suffix == ".bag").events("/camera/events", events, encoding)
    maker.imu("/camera/imu", START, (0, 0, 0), (0, 0, 0))
    recording = evstudio.open(maker.save(tmp_path / f"a{suffix}"))
    assert recording.events() == events
    assert len(recording.imu()) == (not own_clock)
    assert ["another clock" in warning for warning in recording.warnings] == [True] * own_clock


def test_a_choice_of_cameras(tmp_path):
    right = random_events(300, Sensor(20, 10), start=START)
    maker = BagMaker().events("/davis/right/events", right).events("/davis/left/events", EVENTS)
    maker.imu("/davis/right/imu", START, (0, 0, 0), (0, 0, 0))
    path = maker.save(tmp_path / "a.bag")
    first, second = evstudio.open(path), evstudio.open(path, stream="/davis/right/events")
    assert (first.events(), len(first.imu())) == (EVENTS, 0)
    assert (second.events(), len(second.imu())) == (right, 1)
    assert "--stream chooses /davis/right/events" in first.warnings[0]


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_bag_that_was_never_closed(tmp_path, compression):
    whole = BagMaker().events("/dvs/events", EVENTS).save(tmp_path / "a.bag", compression)
    (tmp_path / "a.bag.active").write_bytes(never_closed(whole.read_bytes()))
    recording = evstudio.open(tmp_path / "a.bag.active")
    assert recording.events() == EVENTS
    assert "never finalised" in recording.warnings[0]


def test_reading_goes_on_after_a_damaged_chunk(tmp_path):
    path = BagMaker().events("/dvs/events", EVENTS).save(tmp_path / "a.bag", "LZ4")
    data = bytearray(path.read_bytes())
    first = data.index(b"op=\5")
    data[first - 8 : first + 100] = bytes(108)
    path.write_bytes(data)
    recording = evstudio.open(path)
    assert 600 < recording.count < 1_000
    assert recording.events() == EVENTS[-recording.count :]
    assert "damaged" in recording.warnings[0]


@pytest.mark.parametrize("suffix", [".bag", ".mcap", ".db3"])
def test_a_cut_keeps_the_messages_before_it(tmp_path, suffix):
    events = random_events(8_000, SENSOR)
    maker = BagMaker(suffix == ".bag").events("/camera/events", events, "mono")
    path = maker.save(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    recording = evstudio.open(path)
    assert recording.count > 4_000
    # SQLite fills a page from its end, so the page that is cut loses its earlier messages.
    gapless = 4_000 if suffix == ".db3" else recording.count
    assert recording.events()[:gapless] == events[:gapless]
    assert set(rows(recording.events())) <= set(rows(events))
    assert any("cut off" in warning for warning in recording.warnings)


def test_refusals(tmp_path):
    maker = BagMaker()
    maker.imu("/imu", START, (0, 0, 0), (0, 0, 0))
    maker.save(tmp_path / "imu.bag")
    packets = BagMaker().events("/events", EVENTS, "mono").save(tmp_path / "codec.bag")
    packets.write_bytes(packets.read_bytes().replace(b"mono", b"evt9"))
    (tmp_path / "text.bag").write_text("groceries")
    (tmp_path / "old.bag").write_text("#ROSRECORD V1.2\n")
    database = sqlite3.connect(tmp_path / "other.db3")
    database.execute("CREATE TABLE other (a)")
    database.close()
    for name, cause in {
        "imu.bag": "no topic of events. Its topics are: /imu",
        "codec.bag": "encoding 'evt9'",
        "text.bag": "not a ROS bag",
        "old.bag": "version 2.0",
        "other.db3": "not a ROS 2 bag",
    }.items():
        with pytest.raises(InputError, match=cause):
            evstudio.open(tmp_path / name)


def test_real_triggers(real_recording):
    """event_camera_py's own test gives this sum of the events' and the triggers' times."""
    recording = evstudio.open(real_recording("evt3-packets.bag"))
    assert recording.events().t.sum() + recording.triggers()["t"].sum() == 2885601049874
