"""jAER's files, against a plain encoder."""

import struct

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats import scan
from evstudio.recordings.formats.aedat import jaer
from evstudio.recordings.streams import TRIGGER_KINDS
from tests.recordings.takes import contents
from tests.samples import random_events, saved

DAVIS346, DVS128 = Sensor(346, 260), Sensor(128, 128)
CHIP = "# AEChip: eu.seebetter.ini.chips.davis.Davis346redColor\r\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.aedat"


def event_words(events):
    words = []
    for t, x, y, p in events.to_array().tolist():
        x, y = events.sensor.width - 1 - x, events.sensor.height - 1 - y
        small = events.sensor == DVS128
        words.append((t, y << 8 | x << 1 | (not p) if small else y << 22 | x << 12 | p << 11))
    return words


def frame_words(t, pixels, left, top, rolling):
    """A word each microsecond, by columns. The exposure takes 100 µs."""
    words, rows = [], len(pixels)
    for x, y in np.ndindex(pixels.shape[::-1]):
        address = 1 << 31 | (259 - top - y) << 22 | (left + x) << 12
        reset, step = 1020 + y % 3, x * rows + y
        words.append((t + step - (0 if rolling else pixels.size - 1), address | reset))
        words.append((t + step + 100, address | 1 << 10 | reset - 4 * int(pixels[y, x])))
    return words


def imu_words(t, readings):
    return [(t, 0x8000_0C00 | n << 28 | (value & 0xFFFF) << 12) for n, value in enumerate(readings)]


def write(path, words, lines=CHIP, version="2.0"):
    word = struct.Struct(">II" if version == "2.0" else ">HI")
    body = b"".join(word.pack(address, t % 2**32) for t, address in words)
    path.write_bytes(f"#!AER-DAT{version}\r\n{lines}".encode() + body)
    return path


def mixed(start=1_000_000, rolling=False):
    """Events, five frames with their times, and all their words with IMU samples and triggers."""
    events = random_events(2000, DAVIS346, 100_000, start)
    images = np.random.default_rng(0).integers(0, 256, (5, 12, 20), np.uint8)
    times = [start + 9950 + 20_000 * number for number in range(5)]
    words = event_words(events)
    for t, image in zip(times, images, strict=True):
        words += frame_words(t, image, 30, 7, rolling)
        words += imu_words(t + 50, [4096, -8192, 0, -340, 16384, -32768, 0])
        words += [(t + 1, 0x403), (t + 2, 0x402), (t + 3, 0x400)]
    return events, times, images, sorted(words, key=lambda word: word[0])


@pytest.mark.parametrize("start", [1_000_000, 2**31 - 50_000, 2**32 - 50_000])
@pytest.mark.parametrize("rolling", [False, True])
@pytest.mark.parametrize("piece", [37, 2**16])
def test_a_davis_gives_every_stream(piece, rolling, start, path, monkeypatch):
    monkeypatch.setattr(jaer, "BLOCK_EVENTS", piece)
    if rolling:
        monkeypatch.setattr(scan, "HELD_EVENTS", 0)
        monkeypatch.setattr(scan, "KEPT_SAMPLES", 0)
    events, times, images, words = mixed(start, rolling)
    recording = evstudio.open(write(path, words))
    assert recording.sensor == Sensor(346, 260, "RGBG", "Davis346redColor")
    assert recording.events() == events
    assert ["wraps" in warning for warning in recording.warnings] == [True] * (start > 2**31)

    assert recording.frame_times.tolist() == times
    for t, image in zip(times, images, strict=True):
        frame = recording.frame_at(t)
        assert (frame.x, frame.y, frame.exposure_us) == (30, 7, 100)
        assert np.array_equal(frame.pixels, image)
    imu, triggers = recording.imu(), recording.triggers()
    assert imu["t"].tolist() == [t + 50 for t in times]
    assert imu["acceleration_g"].tolist() == [[1, -2, 0]] * 5
    assert imu["rotation_deg_s"].tolist() == [[500, -1000, 0]] * 5
    assert imu["temperature_c"].tolist() == [34] * 5
    assert triggers["t"].tolist() == [t + step for t in times for step in (1, 2, 3)]
    kinds = [TRIGGER_KINDS[kind] for kind in triggers["kind"]]
    assert kinds == ["input rising", "input falling", "input pulse"] * 5


def test_every_stream_follows_on_after_a_reset(path):
    events, times, _, words = mixed()
    recording = evstudio.open(write(path, words + words))
    shift = events.t[-1] - events.t[0]
    assert recording.frame_times.tolist() == [*times, *(times + shift)]
    assert np.array_equal(recording.imu()["t"], recording.frame_times + 50)
    assert np.array_equal(recording.events().t, [*events.t, *(events.t + shift)])


def test_frames_that_lack_pixels_are_left_out(path):
    _, times, _, words = mixed()
    words = [word for word in words if times[0] < word[0] < times[4] + 200]
    assert evstudio.open(write(path, words)).warnings == []
    recording = evstudio.open(write(path, [word for word in words if word[0] != times[2] + 150]))
    assert recording.frame_times.tolist() == [times[1], times[3]]
    assert "lack pixels" in recording.warnings[0]


def test_the_imu_ranges_are_those_of_this_chip(path):
    entry = '#  <entry key="{}.IMU.AccelScale" value="ImuAccelScaleG{}"/>\r\n'
    lines = CHIP + entry.format("DAVIS240C", 16) + entry.format("Davis346redColor", 2)
    recording = evstudio.open(write(path, imu_words(5, [2**14] * 7), lines))
    assert recording.imu()["acceleration_g"].tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("lines", ["", "# AEChip: org.example.Retina\r\n"])
@pytest.mark.parametrize("sensor", [DVS128, Sensor(240, 180), DAVIS346])
def test_without_a_known_chip_the_addresses_tell(sensor, lines, path):
    events = random_events(20, sensor)
    recording = evstudio.open(write(path, event_words(events), lines))
    assert recording.sensor == Sensor(sensor.width, sensor.height, inferred=True)
    assert recording.events() == events
    assert len(recording.warnings) == bool(lines)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_dvs128_and_its_sync_input(version, path):
    events = random_events(500, DVS128)
    words = [(7, 0x8000), *event_words(events)]
    lines = "# AEChip: ch.unizh.ini.jaer.chip.retina.DVS128\r\n"
    recording = evstudio.open(write(path, words, lines, version))
    assert (recording.events(), recording.sensor.inferred) == (events, False)
    assert recording.triggers()["t"].tolist() == [7]


@pytest.mark.parametrize("lines", [CHIP, CHIP + "#\n", CHIP + "odd\n#End Of ASCII Header\r\n"])
def test_data_that_begins_like_a_header_line(lines, path):
    for x in range(0, 346, 8):
        events = Events([0x4142_0D0A] * 2, [x, 5], [259 - 140, 5], [1, 0], DAVIS346)
        write(path, event_words(events), lines)
        assert path.read_bytes()[-16:].startswith(b"#")
        assert evstudio.open(path).events() == events


def test_a_header_alone_has_no_events(real_recording):
    path = real_recording("header-only.aedat")
    for text in (path.read_bytes(), path.read_bytes()[:-20]):
        path.write_bytes(text)
        recording = evstudio.open(path)
        assert (recording.count, recording.sensor.shape, recording.warnings) == (0, (260, 346), [])


def test_a_real_camera_feels_gravity(real_recording):
    imu = evstudio.open(real_recording("boxes-davis240.aedat")).imu()
    assert np.linalg.norm(imu["acceleration_g"], axis=1).mean() == pytest.approx(1, abs=0.02)


def test_the_first_line_tells_the_version_whatever_the_suffix(path, tmp_path):
    events = random_events(500, DAVIS346)
    assert evstudio.open(saved(events, path)).events() == events
    assert evstudio.open(write(tmp_path / "b.aedat4", event_words(events))).events() == events


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"# a shopping list\n", "not an AEDAT file"),
        (b"#!AER-DAT2.0\r\n# AEChip: ch.unizh.CochleaAMS1b\r\n", "cochlea"),
        (b"#!AER-DAT2.0\r\n" + b"# more and more\r\n" * 2**20, "limit of 16 MiB"),
    ],
    ids=["foreign", "cochlea", "endless"],
)
def test_what_cannot_be_read(text, message, path):
    path.write_bytes(text)
    with pytest.raises(InputError, match=f"a.aedat .*{message}"):
        evstudio.open(path)


@pytest.mark.parametrize("padding", [0, 5000])
def test_a_cut_off_file_gives_its_whole_words(padding, path):
    events = random_events(500, DAVIS346)
    whole = write(path, event_words(events)).read_bytes()
    path.write_bytes(whole[: -80 + (0 if padding else 3)] + bytes(padding))
    recording = evstudio.open(path)
    assert recording.events() == events[:-10]
    assert "cut off or padded" in recording.warnings[0]


@pytest.mark.parametrize("filling", [bytes, np.random.default_rng(0).bytes])
def test_a_bad_sector_does_not_shift_what_follows(filling, path):
    events = random_events(5000, DAVIS346, start=10**9)
    whole = write(path, event_words(events)).read_bytes()
    path.write_bytes(whole[:-16_512] + filling(512) + whole[-16_000:])
    recording = evstudio.open(path)
    assert recording.events()[-2000:] == events[-2000:]
    assert recording.warnings


def assert_survives_damage(path):
    whole, rng, opened = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(100):
        data = bytearray(whole[: rng.integers(len(whole) // 2, len(whole) + 1)])
        for at in rng.integers(0, len(data), rng.integers(1, 30)):
            data[at : at + 4] = [rng.bytes(4), b"\xff\xff\xff\x7f", rng.bytes(90), bytes(4)][at % 4]
        path.write_bytes(data)
        try:
            recording = evstudio.open(path)
        except InputError:
            continue
        events, opened = recording.events(), opened + 1
        checked = Events(events.t, events.x, events.y, events.p, recording.sensor)
        assert contents(recording.batches())["events"] == checked.to_array().tobytes()
    assert opened > 80


def test_any_damage_gives_valid_events_or_a_clear_error(path):
    assert_survives_damage(write(path, mixed()[-1]))
