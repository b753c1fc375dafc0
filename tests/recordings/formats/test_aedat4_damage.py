"""Damage gives the intact events and a warning, or a clear error."""

import struct
import tracemalloc

import lz4.frame
import numpy as np
import pytest
import zstandard

import evstudio
from evstudio import Events, InputError, Progress
from evstudio.recordings.formats import index_cache, reader
from evstudio.recordings.formats.aedat4 import compression, header, packets
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from tests.recordings.formats.by_dv import write_with_dv
from tests.recordings.takes import contents, random_batches, write_take
from tests.samples import SMALL, random_chunks, random_events, saved

BATCHES = random_batches()


def events_of(batches):
    return Events.join([batch.events for batch in batches], SMALL)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.aedat4"


def overwrite(path, at, data):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(data)


@pytest.mark.parametrize("finalise", [True, False])
@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize("extra", [0, 3, 8, 700])
def test_a_cut_off_file_gives_every_whole_packet(extra, padding, finalise, path):
    sizes = write_take(path, BATCHES, finalise)
    path.write_bytes(path.read_bytes()[: sizes[6] + extra] + bytes(padding))
    recording = evstudio.open(path)
    assert contents(recording.batches()) == contents(BATCHES[:7])
    assert "3,500 intact events" in recording.warnings[0]


def test_padding_after_the_index_does_no_harm(path):
    write_take(path, BATCHES)
    path.write_bytes(path.read_bytes() + bytes(5000))
    assert contents(evstudio.open(path).batches()) == contents(BATCHES)


@pytest.mark.parametrize("finalise", [True, False])
def test_reading_goes_on_after_a_hole(finalise, path):
    sizes = write_take(path, BATCHES, finalise)
    overwrite(path, sizes[3], bytes(200))
    recording = evstudio.open(path)
    intact = events_of(BATCHES[:4] + BATCHES[5:])
    assert recording.events() == intact
    assert recording.count == len(intact)
    assert recording.index_of(recording.t_last + 1) == len(intact)
    assert len(recording.warnings) == 1


def test_a_damaged_frame_is_skipped(path):
    sizes = write_take(path, BATCHES)
    overwrite(path, sizes[2] - 50, b"oops")
    recording = evstudio.open(path)
    assert recording.frame_at(BATCHES[2].frames[0].t) is None
    assert len(contents(recording.batches())["frames"]) == len(BATCHES) - 1
    assert recording.warnings == ["a.aedat4 is damaged: 1 packet was skipped."]


def test_our_own_files_never_give_a_wrong_event(path):
    sizes = write_take(path, BATCHES)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    choices = [events_of(BATCHES[:lost] + BATCHES[lost + 1 :]) for lost in range(len(BATCHES))]
    for at in rng.integers(sizes[0], len(whole) - 4, 150):
        path.write_bytes(whole[:at] + rng.bytes(4) + whole[at + 4 :])
        with evstudio.open(path) as recording:
            events = recording.events()
        assert events == events_of(BATCHES) or (events in choices and recording.warnings)


@pytest.mark.parametrize("kind", ["NONE", "LZ4", "ZSTD", "ours"])
def test_any_damage_gives_valid_events_or_a_clear_error(kind, path):
    if kind == "ours":
        write_take(path, random_batches(events=20))
    else:
        rows = [chunk.to_array().tolist() for chunk in random_chunks(random_events(300))]
        write_with_dv(path, rows, kind, [np.zeros((3, 4), np.uint8)] * 3)
    whole, rng = path.read_bytes(), np.random.default_rng(1)
    refusals = []
    for _ in range(250):
        data = bytearray(whole[: len(whole) - rng.choice([0, 30])])
        for at in rng.integers(0, len(data) - 4, rng.integers(1, 4)):
            data[at : at + 4] = [rng.bytes(4), b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4)][at % 4]
        path.write_bytes(data)
        try:
            recording = evstudio.open(path)
        except InputError as error:
            refusals.append(str(error))
            continue
        with recording:
            events = Events.join([batch.events for batch in recording.batches()], recording.sensor)
            checked = Events(events.t, events.x, events.y, events.p, recording.sensor)
            assert checked == recording.events(recording.t_first, recording.t_last + 1)
            assert recording.count == len(events)
    assert len(refusals) < 200
    assert all(refusal.startswith("a.aedat4") for refusal in refusals)


def unindexed(path, payloads, kind=compression.Compression.LZ4):
    start = bytearray(header.pack_header(SMALL, [packets.EVENTS], header.NO_INDEX))
    with packets.flat.root_table(bytes(start[len(header.MAGIC) :]), b"IOHE") as table:
        start[len(header.MAGIC) + table.Pos + table.Offset(4)] = kind
    path.write_bytes(start + b"".join(struct.pack("<ii", 0, len(p)) + p for p in payloads))
    return path


def packet_at(start):
    return compression.pack(packets.pack_events(random_events(10, duration_us=100, start=start)))


@pytest.mark.parametrize("stray", [0, 10**15])
def test_a_packet_with_a_stray_time_is_dropped(stray, path):
    starts = [1_000_000, 1_000_100, stray, 1_000_200, 1_000_300]
    recording = evstudio.open(unindexed(path, map(packet_at, starts)))
    assert recording.count == 40
    assert 1_000_000 <= recording.t_first < recording.t_last < 1_000_400
    assert "could not be read" in recording.warnings[0]


@pytest.mark.parametrize("finalise", [True, False])
def test_every_stream_follows_on_after_the_clock_restarts(finalise, path):
    first, second = random_batches(start=500_000), random_batches(start=0, seed=50)
    with Aedat4Writer(path, SMALL, True, True, True) as writer:
        for batch in first + second:
            writer._t_last = None  # It would refuse them.
            writer.write(batch)
    path.write_bytes(path.read_bytes()[: None if finalise else -9])
    shift = int(first[-1].events.t[-1] - second[0].events.t[0])
    expected = first + random_batches(start=shift, seed=50)
    recording = evstudio.open(path)
    assert contents(recording.batches()) == contents(expected)
    assert "restarts (1×)" in recording.warnings[0]
    assert len(recording.warnings) == (1 if finalise else 2)


@pytest.mark.parametrize("padding", [0, 500_000])
@pytest.mark.parametrize("kind", ["NONE", "LZ4", "ZSTD", "ours"])
def test_the_start_of_a_cut_off_packet_is_read(kind, padding, path):
    events = random_events(16_000 if kind == "ours" else 30_000)
    if kind == "ours":
        saved(events, path)
    else:
        write_with_dv(path, [events.to_array().tolist()], kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4] + bytes(padding))
    recording = evstudio.open(path)
    assert len(events) // 2 < recording.count < len(events)
    assert recording.events() == events[: recording.count]
    assert len(recording.warnings) == 1


def test_a_walk_shows_progress_gives_a_preview_and_is_cached(path, monkeypatch):
    monkeypatch.setattr(reader, "PREVIEW_EVENTS", 1000)
    monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)
    write_take(path, BATCHES, finalise=False)
    preview = evstudio.open(path, preview=True)
    assert preview.partial
    assert preview.events() == events_of(BATCHES[:2])
    reports = []
    progress = Progress(lambda fraction, _: reports.append(fraction))
    whole = evstudio.open(path, progress=progress)
    assert reports == sorted(reports)
    assert reports[-1] > 0.9
    reports.clear()
    again = evstudio.open(path, progress=progress, preview=True)
    assert (again.partial, again.warnings, reports) == (False, whole.warnings, [])
    assert contents(again.batches()) == contents(BATCHES)


def test_lz4_frames_of_unlike_kinds(path):
    chunks = random_chunks(random_events(30_000), pieces=4)
    options = [{}, {"content_checksum": True}, {"store_size": False}, {"block_linked": False}]
    payloads = [
        lz4.frame.compress(packets.pack_events(chunk), **option)
        for chunk, option in zip(chunks, options, strict=True)
    ]
    assert evstudio.open(unindexed(path, payloads)).events() == Events.join(chunks, SMALL)


@pytest.mark.parametrize("states_size", [True, False])
def test_a_decompression_bomb_stops_at_the_limit(states_size, path):
    size = 4 * compression.MAX_PACKET_BYTES
    stream = zstandard.ZstdCompressor(level=1).compressobj(size if states_size else -1)
    bomb = b"".join(stream.compress(bytes(2**20)) for _ in range(size >> 20)) + stream.flush()
    unindexed(path, [bomb], compression.Compression.ZSTD)
    tracemalloc.start()
    recording = evstudio.open(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * compression.MAX_PACKET_BYTES
    assert f"{len(bomb) + 8:,} bytes could not be read" in recording.warnings[0]


def test_a_header_of_absurd_size_is_refused(path):
    path.write_bytes(header.MAGIC + b"\xff" * 100)
    with pytest.raises(InputError, match="the limit is 16 MiB"):
        evstudio.open(path)


def test_a_file_that_shrinks_while_open(path):
    sizes = write_take(path, BATCHES)
    recording = evstudio.open(path)
    with path.open("r+b") as file:
        file.truncate(sizes[4])
    assert contents(recording.batches()) == contents(BATCHES[:5])
    assert recording.warnings
