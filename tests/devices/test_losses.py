import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import dv_processing as dv
import pytest

import evstudio
from evstudio import Events
from evstudio.devices import Capture
from evstudio.recordings.meta import read_meta
from tests.devices.sources import (
    START,
    content,
    events_by_dv,
    recorded,
    script,
    wait_for,
    write_source,
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source") / "source.aedat4", 20, 1_000_000)


@pytest.fixture
def faulty(tmp_path, monkeypatch, source):
    """A replay whose process has the faults of `faults.py`, with their switches in `tmp_path`."""
    hook = f"import tests.devices.faults as faults\nfaults.install({str(tmp_path)!r})"
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.syspath_prepend(tmp_path)
    with Capture(f"replay:{source}") as capture:
        yield capture


def test_a_stalled_disk_never_stalls_the_camera_and_each_loss_is_counted(tmp_path, faulty, source):
    stalled, first, second = (tmp_path / name for name in ("stalled", "1.aedat4", "2.aedat4"))
    stalled.touch()
    faulty.start_take(first, seconds=0.2)
    wait_for(lambda: faulty.live and faulty.live.now > START + 300_000)
    assert (faulty.status.backlog_s, faulty.status.gaps, first.exists()) == (0.2, 0, False)
    stalled.unlink()
    wait_for(lambda: faulty.status.finished)
    assert content(first) == content(source, START + 200_000)

    faulty.start_take(second)
    recorded(faulty, 0.05)
    stalled.touch()
    wait_for(lambda: faulty.status.dropped > 2_000)
    stalled.unlink()
    recorded(faulty, faulty.status.take.seconds + faulty.status.backlog_s + 0.2)
    (tmp_path / "gap").touch()
    wait_for(lambda: len(read_meta(second).take["gaps"]) == 2)
    faulty.close()

    take, facts = faulty.status.finished[1], read_meta(second).take
    overflow, driver = take.gaps
    assert facts["gaps"] == [asdict(overflow), asdict(driver)]
    assert (faulty.status.gaps, faulty.status.dropped) == (2, overflow.events + 7)
    start, stop = facts["start"], facts["start"] + round(take.seconds * 1e6)
    truth = content(source)["events"]
    around = [truth.between(start, overflow.start), truth.between(overflow.stop, stop)]
    assert content(second)["events"] == Events.join(around, truth.sensor) == events_by_dv(second)
    assert overflow.events == len(truth.between(overflow.start, overflow.stop))


@pytest.mark.parametrize(("fault", "cause"), [("ended", "unplugged"), ("broken", "USB transfer")])
def test_an_unplugged_camera_ends_the_take_and_says_so(tmp_path, faulty, source, fault, cause):
    path = tmp_path / "take.aedat4"
    faulty.start_take(path)
    recorded(faulty, 0.1)
    (tmp_path / fault).touch()
    wait_for(lambda: faulty.status.state == "ended")
    (take,) = faulty.status.finished
    assert cause in take.note
    assert take.note == faulty.status.error == read_meta(path).take["note"]
    assert content(path) == content(source, faulty.live.now)
    with evstudio.open(path) as recording:
        assert recording.warnings == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_killing_window_and_capture_at_once_keeps_every_stream_and_mark(tmp_path):
    source, path = write_source(tmp_path / "quiet.aedat4", 60, 300), tmp_path / "take.aedat4"
    text = """
import os, signal
from evstudio.recordings.meta import read_meta
capture = evstudio.devices.Capture('replay:quiet.aedat4')
capture.start_take('take.aedat4')
while not (take := capture.status.take) or take.seconds < 0.5: time.sleep(0.01)
capture.mark('here')
while not read_meta('take.aedat4').take['marks']: time.sleep(0.01)
with open('now', 'w') as file:
    file.write(str(capture.live.now))
os.kill(capture.pid, signal.SIGKILL)
os.kill(os.getpid(), signal.SIGKILL)
"""
    with script(tmp_path, text) as window:
        assert (window.stderr.read(), window.wait()) == (b"", -signal.SIGKILL)
    assured = int((tmp_path / "now").read_text()) - 250_000
    assert content(path, assured) == content(source, assured)
    kept, whole = content(path), content(source)
    assert all(kept[name] == whole[name][: len(kept[name])] for name in kept)
    assert events_by_dv(path) == kept["events"]
    reader = dv.io.MonoCameraRecording(str(path))
    frames = [(f.timestamp, f.image.tobytes()) for f in iter(reader.getNextFrame, None)]
    imu = [s.timestamp for batch in iter(reader.getNextImuBatch, None) for s in batch]
    triggers = [s.timestamp for batch in iter(reader.getNextTriggerBatch, None) for s in batch]
    assert frames == kept["frames"]
    assert triggers == [t for t, _ in kept["triggers"]]
    with evstudio.open(path) as recording:
        assert imu == recording.imu()["t"].tolist()
    assert read_meta(path).take["marks"][0]["text"] == "here"


def test_a_full_disk_keeps_the_take_and_its_meta_file_says_so(tmp_path, source):
    (tmp_path / "disk").mkdir()
    mount = "mount -t tmpfs -o size=400k tmpfs disk"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.call([*private, mount], cwd=tmp_path):
        pytest.skip("needs leave to mount a small private disk")
    record = '"$0" -m evstudio record --camera "$1" --out disk/take.aedat4'
    steps = f"{mount}; {record}; status=$?; cp -r disk kept; exit $status"
    command = [*private, steps, sys.executable, f"replay:{source}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    said = "No space left on device. take.aedat4 is kept"
    assert result.returncode == 1
    assert said in " ".join(result.stderr.split())
    path, meta = sorted((tmp_path / "kept").iterdir())
    facts = json.loads(meta.read_text())["take"]
    assert said in facts["note"]
    kept = content(path)["events"]
    assert len(kept) >= facts["events"] > 0
    assert kept == content(source)["events"][: len(kept)] == events_by_dv(path)
