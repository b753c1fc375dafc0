"""Our files, finished or not, as we and other programs read them."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import dv_processing as dv
import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch, Frame
from tests.recordings.formats.by_dv import read_with_dv
from tests.recordings.takes import contents, random_batches, write_take
from tests.samples import SMALL, random_events

finalised_or_not = pytest.mark.parametrize("finalise", [True, False])


@finalised_or_not
@pytest.mark.parametrize("events", [0, 1, 500, 40_000])
def test_round_trip(events, finalise, tmp_path):
    batches = random_batches(events=events)
    write_take(tmp_path / "a.aedat4", batches, finalise)
    recording = evstudio.open(tmp_path / "a.aedat4")
    assert contents(recording.batches()) == contents(batches)
    assert ["never finalised" in warning for warning in recording.warnings] == [True][finalise:]


@finalised_or_not
def test_dv_reads_every_stream(finalise, tmp_path):
    batches = random_batches(events=20_000)
    write_take(tmp_path / "a.aedat4", batches, finalise)
    assert contents([read_with_dv(tmp_path / "a.aedat4")]) == contents(batches)


@finalised_or_not
def test_eventcv_reads_the_events(finalise, tmp_path):
    eventcv = pytest.importorskip("eventcv")
    batches = random_batches()
    write_take(tmp_path / "a.aedat4", batches, finalise)
    x, y, t, p = eventcv.load(str(tmp_path / "a.aedat4")).numpy().T
    assert Events(t, x, y, p, SMALL) == Events.join([batch.events for batch in batches], SMALL)


@finalised_or_not
def test_faery_reads_the_events(finalise, tmp_path):
    faery = pytest.importorskip("faery")
    batches = random_batches()
    write_take(tmp_path / "a.aedat4", batches, finalise)
    arrays = list(faery.events_stream_from_file(tmp_path / "a.aedat4"))
    assert np.concatenate(arrays).tobytes() == contents(batches)["events"]


@pytest.mark.parametrize(
    "sensor", [Sensor(40, 30), Sensor(346, 260, "GBGR", 'Zoë\'s <rig> & "co"', True, True)]
)
def test_the_sensor_is_inside_the_file(sensor, tmp_path):
    path = tmp_path / "a.aedat4"
    with Aedat4Writer(path, sensor) as writer:
        writer.write(Batch(random_events(sensor=sensor)))
    assert evstudio.open(path).sensor == sensor
    by_dv = dv.io.MonoCameraRecording(str(path))
    assert by_dv.getCameraName() == (sensor.name or "unnamed")
    metadata = by_dv.getStreamMetadata("events")
    assert metadata.get("colourLayout") == sensor.colour
    assert metadata.get("simulated") == ("true" if sensor.simulated else None)


def test_a_name_that_xml_cannot_hold(tmp_path):
    Aedat4Writer(tmp_path / "a.aedat4", Sensor(4, 4, name="a\0b")).close()
    assert evstudio.open(tmp_path / "a.aedat4").sensor.name == "a b"


def test_an_existing_file_is_not_replaced(tmp_path):
    (tmp_path / "a.aedat4").write_text("precious")
    with pytest.raises(FileExistsError):
        Aedat4Writer(tmp_path / "a.aedat4", SMALL)
    assert (tmp_path / "a.aedat4").read_text() == "precious"


def test_a_refused_batch_leaves_nothing_and_the_writer_goes_on(tmp_path):
    first, second = (Batch(batch.events) for batch in random_batches(2))
    refused = {
        "cannot take events from": first,
        "another size": Batch(random_events(sensor=Sensor(8, 8))),
        "without a stream for imu": replace(second, imu=random_batches(1)[0].imu),
        "grey or RGB": replace(second, frames=(Frame(0, np.zeros((4, 4))),)),
    }
    with Aedat4Writer(tmp_path / "a.aedat4", SMALL, frames=True) as writer:
        writer.write(first)
        for message, batch in refused.items():
            with pytest.raises(InputError, match=message):
                writer.write(batch)
        writer.write(second)
    assert contents(evstudio.open(tmp_path / "a.aedat4").batches()) == contents([first, second])


def in_a_process(script, path):
    start = """
import os, sys
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from tests.recordings.takes import SMALL, random_batches
"""
    command = [sys.executable, "-B", "-c", start + script, path]
    return subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)


def test_a_killed_process_loses_nothing(tmp_path):
    script = """
writer = Aedat4Writer(sys.argv[1], SMALL, True, True, True)
for batch in random_batches(events=3):
    writer.write(batch)
os.kill(os.getpid(), 9)
"""
    result = in_a_process(script, tmp_path / "a.aedat4")
    assert abs(result.returncode) == 9, result.stderr
    written = contents(random_batches(events=3))
    assert contents(evstudio.open(tmp_path / "a.aedat4").batches()) == written
    assert contents([read_with_dv(tmp_path / "a.aedat4")]) == written


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_raises_and_leaves_whole_packets(tmp_path):
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
with Aedat4Writer(sys.argv[1], SMALL, True, True, True) as writer:
    for batch in random_batches():
        writer.write(batch)
        print(len(batch.events))
"""
    result = in_a_process(script, tmp_path / "a.aedat4")
    assert "OSError" in result.stderr
    assert result.stderr.rstrip().endswith("a.aedat4'")
    events = evstudio.open(tmp_path / "a.aedat4").events()
    assert len(events) >= sum(map(int, result.stdout.split())) > 0
    assert contents(random_batches())["events"].startswith(events.to_array().tobytes())
    assert read_with_dv(tmp_path / "a.aedat4").events == events


def test_a_disk_that_fails_to_store_is_noticed(tmp_path, monkeypatch):
    errors = [OSError(5, "Input/output error")]

    def fsync(descriptor):
        if errors:
            raise errors.pop()

    monkeypatch.setattr("os.fsync", fsync)
    monkeypatch.setattr("evstudio.recordings.formats.aedat4.writer.SYNC_BYTES", 0)
    events = random_events()
    writer = Aedat4Writer(tmp_path / "a.aedat4", events.sensor)
    writer.write(Batch(events))
    with pytest.raises(OSError, match="Input/output"):
        writer.close()
    assert evstudio.open(tmp_path / "a.aedat4").events() == events
