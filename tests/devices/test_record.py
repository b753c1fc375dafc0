import json
import os
import signal
import subprocess
import sys

import pytest

import evstudio
from evstudio import InputError, Progress
from evstudio.devices import record
from evstudio.devices.presets import save_preset
from evstudio.recordings.biases import thresholds
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.meta import read_meta, update_meta
from evstudio.recordings.sensor import Region
from evstudio.simulation import write_sample
from tests.devices.sources import START, content, events_by_dv, wait_for, write_source


def test_a_timed_take_of_a_replay_is_exactly_the_start_of_the_file(tmp_path, run):
    source, out = write_source(tmp_path / "source.aedat4", 1, 500_000), tmp_path / "take.aedat4"
    result = run("record", f"--camera=replay:{source}", "--seconds=0.2137", "--out", out, "--json")
    expected = content(source, START + 213_700)
    assert content(out) == expected
    assert events_by_dv(out) == expected["events"]
    assert result.stderr == ""
    assert json.loads(result.stdout) == {
        "path": str(out),
        "events": len(expected["events"]),
        "seconds": 0.2137,
        "bytes": out.stat().st_size,
        "note": None,
        "failed": False,
        "warnings": [],
        "marks": [],
        "gaps": [],
    }
    assert read_meta(out).take["simulated"] is False


def test_a_shorter_file_is_recorded_whole_with_a_note(tmp_path, run):
    source, out = write_source(tmp_path / "source.aedat4", 0.2), tmp_path / "take.aedat4"
    result = run("record", "--camera", f"replay:{source}", "--seconds", 60, "--out", out)
    assert content(out) == content(source)
    assert "reached the end of source.aedat4" in result.stderr
    assert "20,000" in result.stdout


def test_damage_in_the_replayed_file_is_told_and_noted(tmp_path):
    source = write_source(tmp_path / "source.aedat4", 0.2, 100_000)
    os.truncate(source, source.stat().st_size // 2)
    take = record(f"replay:{source}", None, tmp_path / "take.aedat4")
    assert content(take.path) == content(source)
    assert take.warnings
    assert read_meta(take.path).take["warnings"] == list(take.warnings)


@pytest.mark.parametrize("name", ["cradle.aedat4", "street.aedat4"])
def test_real_recordings_replay_exactly(tmp_path, real_recording, name):
    source = real_recording(name)
    take = record(f"replay:{source}", 0.3, tmp_path / "take.aedat4")
    with evstudio.open(source) as original, evstudio.open(take.path) as copy:
        assert copy.sensor == original.sensor
        assert content(take.path) == content(source, original.t_first + 300_000)


def test_a_replay_of_simulated_data_stays_marked(tmp_path):
    write_sample(tmp_path / "sample.aedat4", 0.1)
    update_meta(tmp_path / "take.aedat4", simulated=False, colour="mono")  # of a deleted take
    take = record(f"replay:{tmp_path / 'sample.aedat4'}", None, str(tmp_path / "take.aedat4"))
    assert read_meta(take.path).take["simulated"] is True
    with evstudio.open(take.path) as recording:
        assert (recording.sensor.simulated, recording.sensor.colour) == (True, "RGBG")


def test_cancelling_keeps_the_take(tmp_path):
    progress = Progress(lambda fraction, _: fraction and progress.cancel())
    take = record("virtual", 100, tmp_path / "take.aedat4", progress)
    with evstudio.open(take.path) as recording:
        assert (recording.count, recording.warnings) == (take.events, [])
    assert 0 < take.seconds < 100


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP"])
def test_ctrl_c_or_closing_the_terminal_keeps_the_take(tmp_path, ending):
    out = tmp_path / "take.aedat4"
    command = [sys.executable, "-m", "evstudio", "record", "--camera=virtual", "--out", out]
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, process_group=0) as process:
        wait_for(lambda: out.exists() and out.stat().st_size > 100_000)
        os.killpg(process.pid, signal.Signals[ending])
        result = json.load(process.stdout)
    assert process.returncode == 0
    with evstudio.open(out) as recording:
        assert (recording.count, recording.warnings) == (result["events"], [])


@pytest.mark.parametrize(
    ("camera", "cause"), [("00000123", "replay:FILE"), ("replay:absent.aedat4", "absent.aedat4")]
)
def test_a_bad_camera_gets_one_line_and_leaves_nothing(tmp_path, run, camera, cause):
    result = run("record", "--camera", camera, "--out", tmp_path / "take.aedat4", fails=True)
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "seconds", "cause"),
    [
        ("old.aedat4", 1, "never replaces"),
        ("take.npy", 1, "must end in .aedat4"),
        ("absent/take.aedat4", 1, "does not exist"),
        *[("take.aedat4", float(text), "cannot last") for text in ("0", "-1", "nan", "inf", "1e9")],
    ],
)
def test_a_bad_output_or_length_is_refused(tmp_path, name, seconds, cause):
    (tmp_path / "old.aedat4").write_text("mine")
    with pytest.raises(InputError, match=cause):
        record("virtual", seconds, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_new_folder_is_made_once_the_camera_is_open(tmp_path):
    with pytest.raises(InputError):
        record("virtual:absent", 0.01, tmp_path / "takes")
    assert not list(tmp_path.iterdir())
    assert record("virtual", 0.01, tmp_path / "takes").path == tmp_path / "takes/take-001.aedat4"


def test_settings_and_notes_reach_the_camera_and_the_meta_file(tmp_path, run):
    preset = {"Diff": (4, 50), "Refractory": (4, 99), "ApsCascode": (21,)}
    save_preset(tmp_path / "preset.json", preset)
    options = ["--biases", tmp_path / "preset.json", "--threshold=0.3", "--region=100,50,120,90"]
    options += ["--no-frames", "--lighting=LED", "--notes=é", "--pattern={camera}_{n}"]
    run("record", "--camera=virtual", "--seconds=0.1", "--out", tmp_path, *options)
    path = tmp_path / "Virtual-DAVIS346_001.aedat4"
    facts, kept = read_meta(path).take, content(path)
    assert (facts["lighting"], facts["notes"], facts["colour"]) == ("LED", "é", "RGBG")
    assert "ApsCascode" not in facts["biases"]
    assert facts["serial"] == "virtual:discs"
    assert (facts["biases"]["Diff"], facts["biases"]["Refractory"]) == ([4, 50], [4, 99])
    assert thresholds(facts["biases"]) == pytest.approx((0.3, -0.3), abs=0.01)
    assert facts["region"] == {"x": 100, "y": 50, "width": 120, "height": 90}
    events = kept["events"]
    assert events
    assert Region(**facts["region"]).mask(events.sensor)[events.y, events.x].all()
    assert kept["frames"] == facts["changes"] == []


def test_settings_that_the_camera_refuses_leave_nothing(tmp_path):
    source = write_source(tmp_path / "source.aedat4", 0.1)
    with pytest.raises(InputError, match="no exposure"):
        record(f"replay:{source}", 1, tmp_path, settings=CameraSettings(exposure_us=5))
    with pytest.raises(InputError, match="names a file"):
        record("virtual", 1, tmp_path / "take.aedat4", pattern="{n}")
    assert list(tmp_path.iterdir()) == [source]
