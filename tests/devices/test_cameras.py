import time

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError
from evstudio.devices import cameras
from evstudio.devices.cameras import table
from evstudio.devices.cameras.camera import Abilities, CameraEnded
from evstudio.devices.cameras.table import open_camera
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.simulation.discs import discs_and_bars
from tests.devices.sources import START, content, write_source
from tests.samples import SMALL


def read_until(camera, stop):
    """Checks on the way that each batch lies between the clock's two readings."""
    batches = []
    while (before := camera.now) < stop:
        batches.append(camera.read())
        assert camera.now > before
        assert batches[-1].events.between(before, camera.now) == batches[-1].events
    return Events.join([batch.events for batch in batches], camera.sensor), batches


def test_the_virtual_camera_gives_the_simulation_no_faster_than_real_time():
    camera = open_camera("virtual")
    assert camera.sensor.simulated
    assert camera.abilities.frames
    began = time.perf_counter()
    events, _ = read_until(camera, 200_000)
    assert time.perf_counter() - began >= 0.199
    assert events == discs_and_bars()[1].advance(camera.now).events


def test_a_replay_gives_the_whole_file_and_ends(tmp_path):
    source = write_source(tmp_path / "a b.aedat4", 0.2)
    expected = content(source)
    camera = open_camera(f"replay:{source}")
    assert camera.abilities == Abilities(frames=True, imu=True, triggers=True)
    events, batches = read_until(camera, expected["events"].t[-1] + 1)
    assert events == expected["events"]
    assert [f.t for batch in batches for f in batch.frames] == [t for t, _ in expected["frames"]]
    assert np.concatenate([batch.imu for batch in batches]).tobytes() == expected["imu"]
    with pytest.raises(CameraEnded, match=r"end of a b\.aedat4"):
        camera.read()
    camera.close()


def test_a_looped_replay_goes_on_by_whole_laps(tmp_path):
    source = write_source(tmp_path / "a.aedat4", 0.08)
    with evstudio.open(source) as recording:
        lap, lap_us = recording.events(), recording.t_last + 1 - START
    camera = open_camera(f"replay:{source}", loop=True)
    events, batches = read_until(camera, START + 3 * lap_us)
    camera.close()
    for delay in (0, lap_us, 2 * lap_us):
        expected = Events(lap.t + delay, lap.x, lap.y, lap.p, SMALL)
        assert events.between(START + delay, START + delay + lap_us) == expected
    frame_times = np.array([frame.t for batch in batches for frame in batch.frames])
    assert np.array_equal(frame_times[3:9], frame_times[:6] + lap_us)
    imu_times = np.concatenate([batch.imu["t"] for batch in batches])
    assert np.array_equal(imu_times[:9], frame_times[:9] + 1)


@pytest.mark.parametrize("spec", ["", "00000123", "tcp://", "usb-c", "replay:", "virtual2"])
def test_an_unknown_spec_lists_what_there_is(spec):
    with pytest.raises(InputError, match=r"There is no camera .* virtual.* replay:FILE.* doctor"):
        open_camera(spec)


def test_a_file_without_events_is_refused(tmp_path):
    Aedat4Writer(tmp_path / "a.aedat4", SMALL).close()
    with pytest.raises(InputError, match=r"a\.aedat4 holds no events"):
        open_camera(f"replay:{tmp_path / 'a.aedat4'}")


def test_a_new_kind_of_camera_is_one_module_and_one_line(tmp_path, monkeypatch):
    (tmp_path / "pinhole.py").write_text("def attach(spec):\n    return f'the {spec}'\n")
    monkeypatch.setattr(cameras, "__path__", [*cameras.__path__, str(tmp_path)])
    monkeypatch.setattr(table, "KINDS", (*table.KINDS, table.Kind("", "(hole)", "pinhole:attach")))
    assert open_camera("hole") == "the hole"
