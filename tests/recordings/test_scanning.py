"""What every format without an index shares: its clock, its index and the preview."""

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Progress
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.folders import user_folder
from evstudio.recordings.formats import index_cache, reader, scan
from evstudio.recordings.formats.clock import Clock
from evstudio.recordings.meta import update_meta
from tests.samples import SMALL, random_events

EVENTS = random_events(300_000, duration_us=3_000_000)


@pytest.fixture(params=["held", "indexed", "cached"])
def opened(request, tmp_path, monkeypatch):
    """Opens an array of events, by each of the three ways that a file can take."""
    if request.param == "indexed":
        monkeypatch.setattr(scan, "HELD_EVENTS", 100)
    if request.param == "cached":
        monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)

    def opened(array):
        np.save(tmp_path / "a.npy", array)
        evstudio.open(tmp_path / "a.npy")
        return evstudio.open(tmp_path / "a.npy")

    return opened


def assert_holds(recording, array):
    expected = Events(*(array[name] for name in "txyp"), SMALL)
    assert recording.events() == expected
    assert Events.join(list(recording.chunks()), recording.sensor) == expected
    for t in [*expected.t[65_530:65_540], *expected.t[::37_777]]:
        assert recording.events(t, t + 3000) == expected.between(t, t + 3000)
        assert recording.index_of(t) == (expected.t < t).sum()


@pytest.mark.parametrize("seed", range(3))
def test_late_events_keep_their_times(opened, seed):
    array = EVENTS.to_array()
    array["t"] -= np.random.default_rng(seed).integers(0, 10 ** (seed + 2), len(array))
    recording = opened(array)
    assert_holds(recording, array[array["t"].argsort(kind="stable")])
    assert "sorted into place" in recording.warnings[0]


def test_after_a_reset_time_follows_on(opened):
    array = EVENTS.to_array()
    array["t"][100_000:] -= array["t"][100_000]
    recording = opened(array)
    array["t"][100_000:] += array["t"][99_999]
    assert_holds(recording, array)
    assert recording.warnings == [
        "a.npy has a clock that restarts (1×): later times were shifted to follow on."
    ]


@pytest.mark.parametrize("stray", [0, 10**12])
def test_one_stray_time_does_not_shift_the_rest(opened, stray):
    array = EVENTS.to_array()
    array["t"][5000] = stray
    recording = opened(array)
    array["t"][5000] = array["t"][4999]
    assert_holds(recording, array)


@pytest.mark.parametrize("pieces", [1, 5, 400])
def test_wraps_are_undone_for_events_and_samples(pieces):
    true = 2**32 - 500_000 + np.arange(0, 9 * 10**9, 9 * 10**5)
    clock, raw, samples = Clock(wrap_us=2**32), true % 2**32, (true[1:] - 7) % 2**32
    samples = np.append(raw[0], samples)
    for t, others in zip(np.array_split(raw, pieces), np.array_split(samples, pieces), strict=True):
        clock.mend(t, others)
    assert np.array_equal(raw, true)
    assert np.array_equal(samples[1:], true[1:] - 7)
    assert list(clock.notes()) == ["wraps"]


def test_rows_in_another_order_are_sorted_or_refused(tmp_path, monkeypatch):
    array = random_events(5000).to_array()
    array = array[array["x"].argsort(kind="stable")]
    np.save(tmp_path / "a.npy", array)
    found = evstudio.open(tmp_path / "a.npy").events().to_array()
    assert np.array_equal(found, array[array["t"].argsort(kind="stable")])
    monkeypatch.setattr(scan, "HELD_EVENTS", 100)
    with pytest.raises(InputError, match="not in time order"):
        evstudio.open(tmp_path / "a.npy")


def test_a_preview_reads_the_beginning_until_the_index_is_cached(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PREVIEW_EVENTS", 1000)
    monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)
    np.save(path := tmp_path / "a.npy", EVENTS.to_array())
    preview = evstudio.open(path, preview=True)
    assert preview.partial
    assert preview.events() == EVENTS[: preview.count] != EVENTS
    cancelled = Progress(lambda *_: cancelled.cancel())
    with pytest.raises(Cancelled):
        evstudio.open(path, progress=cancelled)
    evstudio.open(path)
    assert evstudio.open(path, preview=True).count == len(EVENTS)


def test_the_cache_is_bounded_follows_the_file_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)
    monkeypatch.setattr(index_cache, "MAX_BYTES", 5000)
    for count in (100, 200, 300, 400):
        np.save(path := tmp_path / "a.npy", EVENTS[:count].to_array())
        assert evstudio.open(path).count == count
    kept = list(user_folder("cache").iterdir())
    assert 0 < sum(file.stat().st_size for file in kept) <= 5000
    for file in kept:
        file.write_bytes(file.read_bytes()[:99])
    assert evstudio.open(path).events() == EVENTS[:400]


def test_a_kept_index_is_not_used_on_another_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(index_cache, "WORTH_KEEPING_EVENTS", 0)
    np.save(tmp_path / "a.npy", EVENTS[:100].to_array())
    evstudio.convert(tmp_path / "a.npy", path := tmp_path / "a.es")
    first = evstudio.open(path).t_first
    update_meta(path, t0_us=10**15)
    assert evstudio.open(path).t_first == first + 10**15


def test_a_stray_first_time_does_not_shift_the_rest(opened):
    array = EVENTS.to_array()
    array["t"][0] = 10**12
    recording = opened(array)
    array["t"][0] = array["t"][1]
    assert_holds(recording, array)


def test_many_sparse_clips_in_a_row_are_resets():
    clip = np.arange(0, 300_000, 20_000)
    clock, t = Clock(), np.tile(clip, 5)
    clock.mend(t)
    assert t.tolist() == [(n * clip[-1] + time) for n in range(5) for time in clip]


def test_events_off_a_stated_sensor_are_left_out(opened, tmp_path):
    (tmp_path / "a.npy.meta.json").write_text('{"version": 1, "width": 39, "height": 30}')
    array = EVENTS.to_array()
    recording = opened(array)
    assert_holds(recording, array[array["x"] < 39])
    assert f"{(array['x'] == 39).sum():,} were left out" in recording.warnings[0]
