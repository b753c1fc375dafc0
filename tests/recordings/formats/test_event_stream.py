"""Reading and writing `.es`, and the clock that it cannot hold."""

import struct
import tracemalloc

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats import event_stream
from evstudio.recordings.meta import Meta
from tests.recordings.formats.by_hand import rows
from tests.samples import random_events, saved

SENSOR = Sensor(300, 270)
EPOCH_US = 1_600_000_000_000_000


def head(kind, version=2, width=300):
    return b"Event Stream" + struct.pack("<4BHH", version, 0, 0, kind, width, 270)


@pytest.fixture
def converted(tmp_path):
    def converted(events, **options):
        source = saved(events, tmp_path / "source.aedat4")
        return evstudio.convert(source, tmp_path / "a.es", **options), tmp_path / "a.es"

    return converted


@pytest.mark.parametrize("piece", [3, 2**16])
@pytest.mark.parametrize("duration_us", [500, 3_000_000])
def test_round_trip(converted, monkeypatch, piece, duration_us):
    monkeypatch.setattr(event_stream, "BLOCK_EVENTS", piece)
    events = random_events(2_000, SENSOR, duration_us, start=1_000)
    result, path = converted(events)
    Meta.beside(path).unlink()
    recording = evstudio.open(path)
    assert recording.events() == events
    assert result.warnings == recording.warnings == []


def test_faery_reads_our_files(converted):
    faery = pytest.importorskip("faery")
    events = random_events(2_000, SENSOR)
    theirs = faery.events_stream_from_file(converted(events)[1]).to_array()
    assert theirs.tolist() == rows(events)


def test_a_real_file_is_written_back_byte_for_byte(real_recording, tmp_path):
    source = real_recording("simulated.es")
    evstudio.convert(source, tmp_path / "copy.es")
    assert (tmp_path / "copy.es").read_bytes() == source.read_bytes()


def test_an_epoch_clock_is_kept_in_the_meta_file(converted, tmp_path):
    events = random_events(500, SENSOR, start=EPOCH_US)
    result, path = converted(events, start=EPOCH_US + 50_000)
    events = events.between(EPOCH_US + 50_000, None)
    assert "Other tools will see a.es start at 0" in result.warnings[0]
    assert path.stat().st_size < 5_000
    assert evstudio.open(path).events() == events

    evstudio.convert(path, tmp_path / "b.npy")
    assert evstudio.open(tmp_path / "b.npy").meta.t0_us is None
    assert evstudio.open(tmp_path / "b.npy").events() == events
    Meta.beside(path).unlink()
    assert np.array_equal(evstudio.open(path).events().t, events.t - events.t[0])


def test_a_long_silence_takes_little_memory(converted, tmp_path):
    events = Events([0, 3_000_000_000], [1, 2], [3, 4], [1, 0], SENSOR)
    _, path = converted(events)
    evstudio.open(path)
    tracemalloc.start()
    evstudio.convert(tmp_path / "source.aedat4", path, overwrite=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4
    assert evstudio.open(path).events() == events


def test_an_absurd_silence_is_refused_and_leaves_nothing(converted, tmp_path):
    with pytest.raises(InputError, match="silence of 444,444 hours"):
        converted(Events([0, EPOCH_US], [1, 2], [3, 4], [1, 0], SENSOR))
    assert [path.name for path in tmp_path.iterdir()] == ["source.aedat4"]


def test_last_events_of_all_zeros_are_not_padding(converted):
    events = Events([7] * 5, [0] * 5, [269] * 5, [0] * 5, SENSOR)
    assert evstudio.open(converted(events)[1]).events() == events


def test_atis_changes_are_read_and_exposures_left_out(tmp_path):
    records = [(5 << 2 | 2, 1, 0), (6 << 2 | 1, 2, 0), (1 << 2, 299, 269)]
    on, exposure, off = (struct.pack("<BHH", *record) for record in records)
    (tmp_path / "a.es").write_bytes(head(2) + on + b"\xfc\xfd\xff" + exposure + off)
    recording = evstudio.open(tmp_path / "a.es")
    assert rows(recording.events()) == [(5, 1, 269, True), (5 + 4 * 63 + 7, 299, 0, False)]
    assert "exposure measurements" in recording.warnings[0]


def test_reading_gets_back_in_step_after_a_lost_byte(converted):
    events = random_events(2_000, SENSOR, 4_000, start=0)
    _, path = converted(events)
    data = path.read_bytes()
    path.write_bytes(data[:5_002] + data[5_003:])
    recording = evstudio.open(path)
    assert [row[1:] for row in rows(recording.events()[-900:])] == [
        row[1:] for row in rows(events[-900:])
    ]
    assert "damaged events" in recording.warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"export default 1;", "not an Event Stream file"),
        (head(0), "holds generic events"),
        (head(4), "holds colour"),
        (head(1, version=1), "reads version 2"),
        (head(1, width=60_000), "a side is 1 to 8192"),
        (head(1)[:17], "cut off in its header"),
    ],
    ids=range(6),
)
def test_refusals(tmp_path, content, cause):
    (tmp_path / "a.es").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        evstudio.open(tmp_path / "a.es")
