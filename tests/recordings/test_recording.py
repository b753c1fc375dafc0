"""Windows, chunks and batches, against the same events held in memory."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError
from evstudio.recordings import blocks
from evstudio.recordings.formats import index_cache
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.meta import Meta, read_meta, update_meta
from evstudio.recordings.recording import BATCH_FRAMES
from tests.recordings.takes import contents, random_batches, write_take
from tests.samples import SMALL, random_events

# Twenty events share each microsecond, so equal times straddle the blocks' edges.
EVENTS = random_events(700_000, duration_us=35_000, start=-5000)
WINDOWS = np.sort(np.random.default_rng(0).integers(-6000, 31_000, (30, 2))).tolist()


@pytest.fixture(scope="module", params=[".aedat4", ".npy"])
def path(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    np.save(folder / "source.npy", EVENTS.to_array())
    evstudio.convert(folder / "source.npy", folder / f"a{request.param}")
    return folder / f"a{request.param}"


@pytest.fixture
def bytes_read(monkeypatch):
    """Grows by the size of each read from a recording."""
    sizes, read_all = [], FileBytes.read_all

    def counted(file, stretches):
        parts = read_all(file, stretches)
        sizes.extend(map(len, parts))
        return parts

    monkeypatch.setattr(FileBytes, "read_all", counted)
    return sizes


def test_any_window(path):
    recording = evstudio.open(path)
    for start, stop in [
        *WINDOWS,
        (None, None),
        (None, 0),
        (0, None),
        (9, 9),
        (9, 3),
        (10**9, None),
    ]:
        expected = EVENTS.between(start, stop)
        assert recording.events(start, stop) == expected
        assert Events.join(list(recording.chunks(start, stop)), SMALL) == expected
    assert (recording.t_first, recording.t_last) == (EVENTS.t[0], EVENTS.t[-1])


def test_times_at_the_edges_of_chunks(path):
    recording = evstudio.open(path)
    edges = [int(chunk.t[-1]) + step for chunk in recording.chunks() for step in (0, 1)]
    assert len(edges) > 4
    for t in [-(10**9), *edges]:
        assert recording.index_of(t) == (EVENTS.t < t).sum()
        assert recording.events(t, t + 1) == EVENTS[EVENTS.t == t]


def test_threads_share_a_recording_whose_cache_is_small(path, monkeypatch):
    monkeypatch.setattr(blocks, "CACHE_EVENTS", 150_000)
    recording = evstudio.open(path)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda window: recording.events(*window), WINDOWS))
    assert found == [EVENTS.between(*window) for window in WINDOWS]


def test_only_what_is_needed_is_read_and_the_cache_is_bounded(path, bytes_read, monkeypatch):
    monkeypatch.setattr(blocks, "CACHE_EVENTS", 150_000)
    monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)
    evstudio.open(path)  # A format without an index gets one.
    bytes_read.clear()
    recording = evstudio.open(path)
    recording.events(0, 10)
    assert sum(bytes_read) < path.stat().st_size / 4

    list(recording.chunks())
    bytes_read.clear()
    recording.events(0, 10)
    assert not bytes_read

    recording.events(10_000, 25_000)
    bytes_read.clear()
    recording.events(0, 10)
    assert bytes_read


def test_the_fingerprint_follows_the_content(path, tmp_path):
    copy = shutil.copy(path, tmp_path / f"COPY{path.suffix.upper()}")
    evstudio.convert(path, tmp_path / path.name, stop=29_000)
    assert evstudio.open(copy).fingerprint == evstudio.open(path).fingerprint
    assert evstudio.open(tmp_path / path.name).fingerprint != evstudio.open(path).fingerprint


def test_a_closed_recording_says_so(path):
    with evstudio.open(path) as recording:
        recording.events(0, 10)
    with pytest.raises(InputError, match="closed"):
        recording.events(0, 10)


def test_frames_and_batches(tmp_path):
    written = random_batches(40, events=3)
    write_take(tmp_path / "a.aedat4", written)
    recording = evstudio.open(tmp_path / "a.aedat4")
    times = [batch.frames[0].t for batch in written]
    assert recording.frame_times.tolist() == times
    assert recording.frame_at(times[0] - 1) is None
    assert [recording.frame_at(t).t for t in (times[3], times[4] - 1)] == [times[3]] * 2
    assert recording.imu().tobytes() == contents(written)["imu"]
    assert recording.triggers().tobytes() == contents(written)["triggers"]

    batches = list(recording.batches(written[2].imu["t"][0], written[31].imu["t"][0]))
    assert contents(batches) == contents(written[2:31])
    assert max(len(batch.frames) for batch in batches) <= BATCH_FRAMES


def test_a_file_with_no_events_opens(tmp_path):
    Aedat4Writer(tmp_path / "a.aedat4", SMALL).close()
    recording = evstudio.open(tmp_path / "a.aedat4")
    assert (recording.count, recording.t_first, recording.t_last) == (0, 0, 0)
    assert (len(recording.events(0, 10)), recording.index_of(5)) == (0, 0)
    assert (list(recording.batches()), recording.frame_at(0), recording.warnings) == ([], None, [])


def test_the_meta_file_overrides_the_colour_and_keeps_other_fields(tmp_path):
    path = tmp_path / "a.aedat4"
    write_take(path, random_batches(1))
    Meta.beside(path).write_text('{"version": 1, "lamp": "dim", "take": {"seconds": 2}}')
    for stated, colour in [("BGRG", "BGRG"), ("mono", None), (None, "RGBG")]:
        update_meta(path, colour=stated)
        assert evstudio.open(path).events().sensor.colour == colour
    assert (read_meta(path).lamp, read_meta(path).take) == ("dim", {"seconds": 2})


def test_a_bad_meta_file_is_named(tmp_path):
    write_take(tmp_path / "a.aedat4", random_batches(1))
    (tmp_path / "a.aedat4.meta.json").write_text('{"version": 1, "width": 5}')
    with pytest.raises(InputError, match=r"a\.aedat4\.meta\.json.*together"):
        evstudio.open(tmp_path / "a.aedat4")
