"""EVT2, EVT2.1, EVT3 and `.dat`: headers, clocks, triggers, and agreement with other readers."""

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats import records
from evstudio.recordings.streams import TRIGGER_KINDS
from tests.recordings.formats import by_hand
from tests.recordings.formats.by_hand import header, rows
from tests.samples import random_events

HD = Sensor(1280, 720)
EVT3 = header("evt 3.0", "geometry 1280x720")
VARIANTS = {
    "EVT2": (".raw", ["evt 2.0"], by_hand.evt2, 2**34),
    "EVT2.1": (".raw", ["format EVT21"], lambda e: by_hand.evt2(e, "little"), 2**34),
    "EVT2.1, legacy by option": (
        ".raw",
        ["format EVT21;endianness=legacy"],
        lambda e: by_hand.evt2(e, "legacy"),
        2**34,
    ),
    "EVT2.1, legacy by system": (
        ".raw",
        ["evt 2.1", "system_ID 49"],
        lambda e: by_hand.evt2(e, "legacy"),
        2**34,
    ),
    "EVT3": (".raw", ["format EVT3"], by_hand.evt3, 2**24),
    "CD": (".dat", ["Version 2"], by_hand.dat, 2**32),
    "Event2d": (".dat", ["Version 2"], lambda e: by_hand.dat(e, kind=0), 2**32),
}


def bursts(start):
    """Events that come in short runs along a row, as vector words hold them."""
    seeds = random_events(400, Sensor(1200, 720), start=start)
    rng = np.random.default_rng(1)
    lengths = rng.choice([1, 1, 1, 5, 30], len(seeds))
    along = np.concatenate([np.sort(rng.choice(60, n, replace=False)) for n in lengths])
    t, x, y, p = (column.repeat(lengths) for column in (seeds.t, seeds.x, seeds.y, seeds.p))
    return Events(t, x + along, y, p, HD)


@pytest.fixture
def opened(tmp_path):
    def opened(head, data=b"", suffix=".raw"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{suffix}"
        path.write_bytes(
            head + (data if isinstance(data, bytes) else np.array(data, "<u2").tobytes())
        )
        return evstudio.open(path)

    return opened


@pytest.mark.parametrize("piece", [7, 2**16])
@pytest.mark.parametrize("wraps", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_round_trip(opened, monkeypatch, variant, wraps, piece):
    monkeypatch.setattr(records, "BLOCK_EVENTS", piece)
    suffix, lines, encode, period = VARIANTS[variant]
    events = bursts(period - 100_000 if wraps else 1_000)
    recording = opened(header(*lines, "Width 1280", "Height 720"), encode(events), suffix)
    assert rows(recording.events()) == rows(events)
    assert recording.sensor.shape == HD.shape
    assert ["unwrapped" in warning for warning in recording.warnings] == [True] * wraps


def test_a_silence_longer_than_the_evt3_clock(opened):
    events = Events([5, 40_000_000], [1, 2], [3, 4], [1, 0], HD)
    assert opened(EVT3, by_hand.evt3(events)).events() == events


def test_evt3_time_words(opened):
    """A low word that steps back is no wrap, and a repeated high word leaves the low one."""
    words = [0x8001, 0x6009, 3, 0x2001, 0x6007, 0x2002, 0x8001, 0x2003, 0x8002, 0x2004]
    recording = opened(EVT3, words)
    assert recording.events().t.tolist() == [4103, 4103, 4105, 8192]
    assert recording.events().x.tolist() == [2, 3, 1, 4]
    assert "steps back" in recording.warnings[0]


def test_one_damaged_time_word_does_not_move_the_clock(opened):
    recording = opened(EVT3, [0x8001, 0x6001, 0x2001, 0x8901, 0x6002, 0x2002, 0x8002, 0x2003])
    assert recording.events().t.tolist() == [4097, 4098, 8192]
    assert "not valid EVT3" in recording.warnings[0]


def test_events_before_the_first_time_word_are_left_out(opened):
    evt3 = opened(EVT3, [7, 0x2001, 0x8001, 0x6002, 0x2805])
    assert rows(evt3.events()) == [(4098, 5, 7, True)]
    evt2 = opened(header("evt 2.0"), np.array([9, 8 << 28 | 1, 3], "<u4").tobytes())
    assert rows(evt2.events()) == [(64, 0, 3, False)]
    assert all("first time word" in each.warnings[0] for each in (evt2, evt3))


def test_triggers(opened):
    evt2 = np.array([8 << 28 | 64, 0xA << 28 | 2 << 22 | 0x601, 1, 0xA << 28 | 9 << 22], "<u4")
    evt21 = (evt2.astype("<u8") << 32 | 1).tobytes()
    for recording in (
        opened(EVT3, [0x8001, 0x6002, 0xA601, 0x2001, 0x6009, 0xA000, 0xE014, 0xF001, 0x7001]),
        opened(header("evt 2.0"), evt2.tobytes()),
        opened(header("evt 2.1"), evt21),
    ):
        found = [(t, TRIGGER_KINDS[kind]) for t, kind in recording.triggers().tolist()]
        assert found == [(4098, "input rising"), (4105, "input falling")]
        assert (recording.count, recording.warnings) == (1, [])


@pytest.mark.parametrize("end", [[], ["end"]])
@pytest.mark.parametrize("first", [b"%\x00\x00\x80", b"% \n\x80", b"%A\n\x80", b"% A\x80"])
def test_data_that_begins_like_a_header_line(opened, first, end):
    recording = opened(header("evt 2.0", *end), first + b"\n\x08\x00\x10")
    assert rows(recording.events()) == [(int.from_bytes(first[:3], "little") << 6, 1, 10, True)]


@pytest.mark.parametrize(
    ("lines", "size"),
    [
        (["format EVT3;height=320;width=330"], (330, 320)),
        (["evt 3.0", "geometry 100x50", "plugin_name hal_plugin_gen3_fx3"], (100, 50)),
        (["evt 3.0", "plugin_name hal_plugin_gen41_evk3"], (1280, 720)),
        (["evt 3.0", "plugin_name hal_plugin_gen31_evk2\r", "comment café"], (640, 480)),
        (["evt 3.0", "plugin_name hal_plugin_prophesee", "sensor_generation 320.0"], (320, 320)),
        (["evt 3.0", "sensor_generation 4.2", "system_ID 52"], (640, 512)),
        (["system_ID 48"], (1280, 720)),
        (["evt 3.0"], None),
    ],
)
def test_sensor_size(opened, lines, size):
    sensor = opened(header(*lines), [0x8001, 8, 0x2005]).sensor
    assert (sensor.width, sensor.height, sensor.inferred) == (*(size or (6, 9)), size is None)


def test_the_first_dat_version(opened):
    events = random_events(100, Sensor(304, 240))
    recording = opened(header("Version 1"), by_hand.dat(events, 0, (9, 8)), ".dat")
    assert rows(recording.events()) == rows(events)


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".raw", b"II*\0 a photograph", "not a Prophesee file"),
        (".dat", b"%PDF-1.7\n", "not a Prophesee file"),
        (".raw", header("format EVT4;width=1;height=1"), "is in EVT4"),
        (".raw", header("date today"), "names neither"),
        (".raw", header("evt 3.0", "geometry 99999x5"), "limit is 8192"),
        (".raw", EVT3 + np.random.default_rng(0).bytes(999), "does not hold the EVT3 words"),
        (".dat", header("Version 2") + bytes([14, 8]), "holds triggers"),
        (".dat", header("Version 2"), "cut off in its header"),
    ],
    ids=range(8),
)
def test_refusals(opened, suffix, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(content, suffix=suffix)


@pytest.mark.parametrize("version", ["evt2", "evt3", "dat2"])
def test_files_that_faery_writes(tmp_path, version):
    faery = pytest.importorskip("faery")
    events = bursts(5_000_000)
    path = tmp_path / ("a.dat" if version == "dat2" else "a.raw")
    array = np.array(rows(events), faery.EVENTS_DTYPE)
    faery.events_stream_from_array(array, (1280, 720)).to_file(path, version=version)
    assert rows(evstudio.open(path).events()) == rows(events)


def test_real_evt3_agrees_with_the_evt3_package(real_recording):
    path = real_recording("gen4-evt3.raw")
    theirs = pytest.importorskip("evt3").decode_file(str(path))
    ours, order = evstudio.open(path).events(), theirs.t.argsort(kind="stable")
    for name in "txyp":
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)[order])
