import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from evstudio.devices import run_protocol
from evstudio.devices.protocols.protocol_file import save_protocol
from evstudio.devices.protocols.run import Run
from evstudio.jobs.errors import InputError
from evstudio.recordings.meta import read_meta
from tests.devices.protocols.runs import events_of, recorded, small_plan, takes_in

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a pty")


def saved(plan, folder):
    save_protocol(plan.protocol, folder / "p.toml")
    return folder / "p.toml"


@contextmanager
def started(*arguments, stdin=subprocess.DEVNULL):
    command = [sys.executable, "-m", "evstudio", "protocol", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, stdin=stdin, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def await_file(process, folder, pattern):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def test_a_killed_run_resumes_to_the_events_of_an_unbroken_one(tmp_path, run):
    plan, out = small_plan(repeats=8, order="shuffled", seed=3), tmp_path / "out"
    arguments = (saved(small_plan(repeats=8, order="shuffled"), tmp_path), "--seed", 3)
    arguments += ("--virtual", "--out", out)
    with started(*arguments) as process:
        await_file(process, out, f".run/drafts/*/{plan.takes[2].path}")
    at_kill = takes_in(out)
    done = len(Run(plan, out).state.done)
    assert 2 <= done < 8

    report = json.loads(run("protocol", *arguments, "--json").stdout)
    assert (len(report["takes"]), report["recorded"], report["simulated"]) == (8, 8 - done, True)
    assert report["repeatability"][0]["likeness"] > 0.5
    assert at_kill.items() < takes_in(out).items()
    assert not any(out.glob(".run/drafts/*"))
    recorded(plan, tmp_path / "unbroken")
    for take in plan.takes:
        assert events_of(out / take.path) == events_of(tmp_path / "unbroken" / take.path)


@posix
def test_a_live_run_asks_on_the_terminal_and_a_hang_up_stops_it(tmp_path):
    plan, out = small_plan(repeats=50, display={"by": "operator"}), tmp_path / "out"
    keyboard, terminal = os.openpty()
    live = ("--camera", "virtual", "--port", "virtual", "--out", out)
    with started(saved(plan, tmp_path), *live, stdin=terminal) as process:
        assert "Put up “edge”. Then press Enter." in process.stderr.readline()
        os.write(keyboard, b"\n")
        await_file(process, out, "*.aedat4")
        process.send_signal(signal.SIGHUP)
        assert "Run the same command to go on" in process.communicate()[1]
        assert process.returncode == 128 + signal.SIGHUP
    os.close(keyboard)
    os.close(terminal)
    meta = read_meta(out / "edge_001.aedat4")
    motion = meta.protocol.motion
    assert meta.take["start"] < motion.start < motion.stop
    assert motion.stop < meta.take["start"] + meta.take["seconds"] * 1e6
    assert len(events_of(out / "edge_001.aedat4").between(motion.start, motion.stop)) > 50


def test_check_counts_and_writes_nothing(tmp_path, run):
    arguments = ("colour-transitions", "--check", "--json", "--out", tmp_path / "out")
    told = json.loads(run("protocol", *arguments).stdout)
    assert (told["takes"], told["conditions"], told["remaining"]) == (270, 9, 270)
    assert told["seconds"] > 270 * 2
    assert not any(tmp_path.iterdir())


def test_retake_makes_only_the_doubtful_takes_again(tmp_path):
    plan = small_plan(repeats=3)
    recorded(plan, tmp_path, None, "dark")
    report = run_protocol(plan.protocol, tmp_path, virtual=True)
    assert (report.recorded, [take.path for take in report.doubtful]) == (0, ["edge_002.aedat4"])
    report = run_protocol(plan.protocol, str(tmp_path), virtual=True, retake=True)
    assert (report.recorded, report.doubtful) == (1, [])


@pytest.mark.parametrize(
    ("fields", "lab", "message"),
    [
        ({}, {}, "Give --camera and --port"),
        ({}, {"camera": "virtual"}, "Give --camera and --port"),
        ({"motion": {"kind": "still", "start": [1, 0]}}, {"camera": "virtual"}, "and --port"),
        ({"motion": {"kind": "still"}}, {"camera": "virtual", "reference": "zero"}, "no rig"),
        ({}, {"virtual": True, "port": "virtual"}, "its own camera and rig"),
        ({}, {"camera": "virtual", "port": "no-such-port"}, "give --zero"),
        ({}, {"camera": "replay:none", "port": "virtual"}, "on a screen"),
        ({"factors": {"lux": [100]}}, {"camera": "virtual", "port": "virtual"}, "no terminal"),
    ],
)
def test_what_a_run_will_lack_is_refused_at_once(tmp_path, monkeypatch, fields, lab, message):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(InputError, match=message):
        run_protocol(small_plan(**fields).protocol, tmp_path / "out", **lab)
    assert not any(tmp_path.iterdir())


def test_a_still_protocol_needs_no_rig_and_claims_none(tmp_path):
    plan = small_plan(pin=True, motion={"kind": "still", "length_s": 0.1})
    report = run_protocol(plan, tmp_path, camera="virtual")
    assert (report.recorded, report.simulated, report.warnings) == (1, True, ())
    meta = read_meta(tmp_path / "edge_001.aedat4")
    rig, rest = meta.protocol.rig, meta.protocol.motion
    assert rig is None
    assert meta.take["start"] < rest.start < rest.stop - 90_000
    assert run_protocol(plan, tmp_path, camera="virtual").recorded == 0
    with pytest.raises(InputError, match="with no rig, and this is"):
        run_protocol(plan, tmp_path, virtual=True)
    more, beside_a_rig = plan.protocol.changed(repeats=2), {"port": "virtual", "rig": "pan-tilt"}
    assert run_protocol(more, tmp_path, camera="virtual", **beside_a_rig).recorded == 1
    assert run_protocol(more, tmp_path, camera="virtual").recorded == 0
