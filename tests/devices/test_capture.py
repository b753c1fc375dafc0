import os
import signal
import sys
import threading
from datetime import UTC, datetime

import pytest

import evstudio
from evstudio import InputError
from evstudio.devices.capture import Capture
from evstudio.devices.naming import next_take_path
from evstudio.recordings.meta import read_meta
from evstudio.simulation.discs import discs_and_bars
from tests.devices.sources import (
    START,
    content,
    events_by_dv,
    recorded,
    script,
    wait_for,
    write_source,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def finished_facts(path):
    facts = read_meta(path).take or {}
    return facts if "events" in facts else None


def test_takes_follow_each_other_beside_the_live_view(tmp_path):
    threads, began = threading.active_count(), datetime.now(UTC)
    with Capture("virtual") as capture:
        assert (capture.status.state, capture.live) == ("starting", None)
        wait_for(lambda: capture.status.state == "running" and capture.live.now > 100_000)
        assert 200_000 < capture.status.rate_hz < 1_000_000
        assert capture.live.frame_at(capture.live.now).pixels.shape == (260, 346, 3)
        capture.start_take(next_take_path(tmp_path), seconds=0.1)
        wait_for(lambda: capture.status.finished)
        capture.start_take(next_take_path(tmp_path))
        assert recorded(capture, 0.05).path.exists()
        capture.start_take(tmp_path / "second.aedat4")
        assert "still recording" in wait_for(lambda: capture.status.error)
        capture.stop_take()
        capture.start_take(next_take_path(tmp_path))
        wait_for(lambda: len(capture.status.finished) == 2)
        recorded(capture, 0.05)
    status = capture.status
    assert (status.state, status.error, status.take) == ("ended", None, None)
    assert threading.active_count() == threads
    assert [take.path.name for take in status.finished] == [f"take-00{n}.aedat4" for n in "123"]
    assert status.finished[0].seconds == 0.1
    truth = discs_and_bars()[1].advance(capture.live.now).events
    for take in status.finished:
        with evstudio.open(take.path) as recording:
            assert recording.events() == truth.between(recording.t_first, recording.t_last + 1)
            assert (recording.count, recording.warnings) == (take.events, [])
            assert recording.sensor.simulated
        assert take.bytes == take.path.stat().st_size
        facts = finished_facts(take.path)
        assert (facts["camera"], facts["simulated"]) == ("Virtual DAVIS346", True)
        assert facts["software"].startswith("evstudio 0.")
        assert began < datetime.fromisoformat(facts["started"]) < datetime.now(UTC)
    with pytest.raises(InputError, match="no longer running"):
        capture.start_take(tmp_path / "late.aedat4")


def test_a_file_that_appears_at_the_last_moment_is_not_replaced(tmp_path):
    path = tmp_path / "take.aedat4"
    with Capture("virtual") as capture:
        capture.start_take(path)
        path.write_text("mine")
        assert "take.aedat4" in wait_for(lambda: capture.status.error)
        assert capture.status.state == "running"
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "mine")]


def test_closing_at_once_is_no_error():
    capture = Capture("virtual")
    capture.close()
    capture.close()
    assert (capture.status.state, capture.status.error) == ("ended", None)


@posix
@pytest.mark.parametrize("events", [20, 200_000], ids=["quiet", "busy"])
def test_a_killed_capture_leaves_an_exact_prefix(tmp_path, events):
    source, path = write_source(tmp_path / "source.aedat4", 10, events), tmp_path / "take.aedat4"
    with Capture(f"replay:{source}") as capture:
        capture.start_take(path)
        recorded(capture, 0.4)
        os.kill(capture.pid, signal.SIGKILL)
        wait_for(lambda: capture.status.state == "ended")
    assert "stopped unexpectedly" in capture.status.error
    assert capture.status.finished[0].failed
    assured = capture.live.now - 250_000
    assert content(path, assured) == content(source, assured)
    # What the status called written is there too.
    assured = START + round(capture.status.finished[0].seconds * 1e6)
    assert content(path, assured) == content(source, assured)
    kept = content(path)["events"]
    assert kept == content(source)["events"][: len(kept)] == events_by_dv(path)
    assert read_meta(path).take["camera"] == "Replay of source.aedat4"


@posix
def test_a_frozen_parent_costs_nothing_and_a_dead_one_closes_the_take(tmp_path):
    text = "capture = evstudio.devices.Capture('virtual')\n"
    text += "capture.start_take('take.aedat4')\ntime.sleep(200)"
    path = tmp_path / "take.aedat4"
    with script(tmp_path, text) as parent:
        wait_for(lambda: path.exists())
        parent.send_signal(signal.SIGSTOP)
        # Far more than the pipe and the backlog of the view hold.
        frozen_at = path.stat().st_size
        wait_for(lambda: path.stat().st_size > frozen_at + 5e6)
        parent.kill()
        assert parent.stderr.read() == b""
    facts = finished_facts(path)
    assert "killed" in facts["note"]
    with evstudio.open(path) as recording:
        assert recording.warnings == []
        truth = discs_and_bars()[1].advance(round(facts["seconds"] * 1e6)).events
        assert recording.events() == truth


def test_a_script_that_just_ends_leaves_a_finished_take(tmp_path):
    write_source(tmp_path / "source.aedat4", 0.1)
    text = "capture = evstudio.devices.Capture('replay:source.aedat4', loop=True)\n"
    text += "capture.start_take('take.aedat4')\n"
    text += "while not capture.live or capture.status.take is None: time.sleep(0.01)"
    with script(tmp_path, text) as parent:
        assert parent.wait() == 0
        facts = finished_facts(tmp_path / "take.aedat4")
        assert facts["events"] > 0
        assert "closed during the take" in facts["note"]
        assert parent.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_write_error_ends_the_take_and_keeps_it_and_the_camera(tmp_path):
    import resource

    source, path = write_source(tmp_path / "source.aedat4", 1, 100_000), tmp_path / "take.aedat4"
    with Capture(f"replay:{source}", loop=True) as capture:
        capture.start_take(path)
        recorded(capture, 0)
        limit = path.stat().st_size + 400_000
        resource.prlimit(capture.pid, resource.RLIMIT_FSIZE, (limit, limit))
        (take,) = wait_for(lambda: capture.status.finished)
        assert take.failed
        assert "File too large. take.aedat4 is kept" in capture.status.error
        capture.start_take(tmp_path / "next.aedat4", seconds=0.02)
        wait_for(lambda: len(capture.status.finished) == 2)
        assert capture.status.error is None
    kept = content(path)["events"]
    assert len(kept) >= take.events > 0
    assert kept == capture.live.events(START)[: len(kept)] == events_by_dv(path)
    assert finished_facts(path)["note"] == take.note
