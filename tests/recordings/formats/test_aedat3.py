"""cAER's files, against a plain encoder."""

import struct

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats import scan
from evstudio.recordings.formats.aedat import caer
from evstudio.recordings.streams import TRIGGER_KINDS
from tests.recordings.formats.test_aedat2 import assert_survives_damage
from tests.samples import random_chunks, random_events

DVS128 = Sensor(128, 128, name="DVS128")
EVENTS = random_events(3000, DVS128)
IMAGE = np.random.default_rng(0).integers(0, 2**16, (5, 7, 3), np.uint16)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.aedat"


def packet(kind, items, t, source=1, spare=0):
    size, count = len(items[0]), len(items)
    head = kind, source, size, 8 if kind == 2 else 4, t >> 31, count + spare, count, count
    return struct.pack("<2h6i", *head) + b"".join(items) + b"\xff" * size * spare


def event_packets(events, source=1):
    """Every fifth event is followed by one that a filter has marked as not valid."""
    packets = []
    edge = int(events.t[-1]) >> 31 << 31
    for part in (events.between(None, edge), events.between(edge, None)):
        for chunk in filter(len, random_chunks(part, pieces=20)):
            items = []
            for n, (t, x, y, p) in enumerate(chunk.to_array().tolist()):
                for valid in (1, 0)[: 1 + (n % 5 == 0)]:
                    items.append(struct.pack("<2I", x << 17 | y << 2 | p << 1 | valid, t % 2**31))
            packets.append(packet(1, items, int(chunk.t[0]), source, spare=len(chunk) % 2))
    return packets


def other_packets(t):
    low = t % 2**31
    frames = [
        struct.pack(
            "<9i", 1 | image[0, 0].size << 1, low, low + 900, low + n, low + 500, 7, 5, 3, 2
        )
        + image.tobytes().ljust(IMAGE.nbytes)
        for n, image in enumerate([IMAGE, IMAGE[..., 0]])
    ]
    imu = [struct.pack("<2i7f", valid, low, 1, 2, 3, 4, 5, 6, 30) for valid in (0, 1)]
    marks = [struct.pack("<2i", kind << 1 | 1, low + kind) for kind in (0, 2, 5, 7, 13, 16)]
    spikes = [struct.pack("<2i", 1, low)]
    return [
        packet(kind, items, t) for kind, items in {2: frames, 3: imu, 0: marks, 12: spikes}.items()
    ]


def write(path, packets, sources="#Source 1: DVS128\r\n", version="3.1", encoding="RAW"):
    end = "#!END-HEADER\r\n" if version == "3.1" else ""
    header = f"#!AER-DAT{version}\r\n#Format: {encoding}\r\n{sources}{end}"
    path.write_bytes(header.encode() + b"".join(packets))
    return path


@pytest.mark.parametrize("start", [5000, 3 * 2**31 - 100_000])
@pytest.mark.parametrize("piece", [5, 300, 2**16])
def test_every_stream(piece, start, path, monkeypatch):
    monkeypatch.setattr(caer, "BLOCK_EVENTS", piece)
    monkeypatch.setattr(scan, "HELD_EVENTS", 0 if piece == 300 else 10**6)
    events, t = random_events(3000, DVS128, start=start), start + 200_000
    recording = evstudio.open(write(path, event_packets(events) + other_packets(t)))
    assert (recording.events(), recording.sensor, recording.warnings) == (events, DVS128, [])
    for n, image in enumerate([IMAGE, IMAGE[..., 0]]):
        frame = recording.frame_at(t + n)
        assert (frame.t, frame.exposure_us, frame.x, frame.y) == (t + n, 500 - n, 3, 2)
        assert np.array_equal(frame.pixels, image >> 8)
    [(when, temperature, acceleration, rotation, _)] = recording.imu()
    assert [when, temperature, *acceleration, *rotation] == [t, 30, 1, 2, 3, 4, 5, 6]
    marks = {when - t: TRIGGER_KINDS[kind] for when, kind in recording.triggers().tolist()}
    assert marks == {
        2: "input rising",
        7: "input falling",
        13: "generator falling",
        16: "exposure start",
    }


def test_version_3_0_counts_y_from_the_bottom(path):
    recording = evstudio.open(write(path, event_packets(EVENTS) + other_packets(0), version="3.0"))
    assert recording.events() == Events(EVENTS.t, EVENTS.x, 127 - EVENTS.y, EVENTS.p, DVS128)
    frame = recording.frame_at(0)
    assert frame.y == 128 - 2 - 5
    assert np.array_equal(frame.pixels, IMAGE[::-1] >> 8)


def test_a_choice_of_sources(path):
    wide = random_events(3000, Sensor(240, 180), seed=1)
    packets = [*event_packets(EVENTS, 1), *event_packets(wide, 2)]
    write(path, packets, "#Source 1: DVS128\r\n#Source 2: DAVIS240C\r\n")
    assert evstudio.open(path).events() == EVENTS
    assert "--stream chooses 2" in evstudio.open(path).warnings[0]
    second = evstudio.open(path, stream="2")
    assert (second.events(), second.sensor.name) == (wide, "DAVIS240C")


@pytest.mark.parametrize("earlier", ["", "#-Source 0: DVS128\r\n"])
def test_a_copy_has_the_size_of_its_original(earlier, path):
    recording = evstudio.open(write(path, event_packets(EVENTS), f"#Source 1: File\r\n{earlier}"))
    assert (recording.events(), recording.sensor.inferred) == (EVENTS, not earlier)


def test_compressed_packets_are_refused(path):
    with pytest.raises(InputError, match="only RAW"):
        evstudio.open(write(path, [], encoding="SerializedTS"))


@pytest.mark.parametrize("padding", [0, 700_000])
@pytest.mark.parametrize("extra", [10, 28, 28 + 3 * 8])
def test_a_cut_off_file_gives_its_whole_events(extra, padding, path):
    packets = event_packets(EVENTS)
    before = evstudio.open(write(path, packets[:9])).count
    recording = evstudio.open(write(path, [*packets[:9], packets[9][:extra], bytes(padding)]))
    assert recording.events() == EVENTS[: before + 2 * (extra > 28)]
    assert recording.warnings


def test_reading_goes_on_after_a_damaged_head(path):
    packets = event_packets(EVENTS)
    expected = evstudio.open(write(path, packets[:9] + packets[10:])).events()
    packets[9] = b"\xff" * 21 + packets[9][20:]
    recording = evstudio.open(write(path, packets))
    assert recording.events() == expected
    assert "skipped" in recording.warnings[0]


def test_any_damage_gives_valid_events_or_a_clear_error(path):
    assert_survives_damage(write(path, other_packets(10**6) * 20 + event_packets(EVENTS[:1000])))
