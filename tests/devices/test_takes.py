import numpy as np
import pytest

from evstudio import Events, InputError
from evstudio.devices import Capture
from evstudio.devices.stretches import PreRoll, Stretch
from evstudio.devices.take_facts import change
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.meta import read_meta
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import IMU_DTYPE, Batch, Frame
from tests.devices.sources import START, content, recorded, wait_for, write_source
from tests.samples import SMALL


def test_pre_roll_settings_marks_and_notes(tmp_path):
    source = write_source(tmp_path / "source.aedat4", 30, 300_000)
    first, second = tmp_path / "first.aedat4", tmp_path / "second.aedat4"
    with Capture(f"replay:{source}") as capture:
        with pytest.raises(InputError, match="pre-roll"):
            capture.set_pre_roll(float("nan"))
        capture.set_pre_roll(0.2345)
        capture.watch_folder(tmp_path / "not" / "yet")
        assert wait_for(lambda: capture.status.disk_s_left) > 1
        assert (capture.info.name, capture.info.sensor) == ("Replay of source.aedat4", SMALL)
        wait_for(lambda: capture.live.now > START + 300_000)
        capture.start_take(first, seconds=0.1)
        wait_for(lambda: capture.status.finished)

        capture.apply(CameraSettings(region=Region(0, 0, 2, 2)))
        assert "cannot read out a region" in wait_for(lambda: capture.status.error)
        capture.apply(CameraSettings())
        wait_for(lambda: not capture.status.error)
        capture.start_take(second, lighting="LED, 300 lx", notes="first thought")
        recorded(capture, 0.3)
        capture.apply(CameraSettings(frames=False))
        capture.mark('lid "off" ☀')
        capture.set_notes("second\nthought")
        wait_for(lambda: read_meta(second).take["changes"] and not capture.status.settings.frames)
        recorded(capture, capture.status.take.seconds + 0.1)

    facts = read_meta(first).take
    start, stop = facts["start"], facts["start"] + 334_500
    assert (facts["pre_roll_us"], facts["seconds"]) == (234_500, 0.3345)
    before, until = content(source, start), content(source, stop)
    assert content(first) == {name: until[name][len(before[name]) :] for name in until}
    assert len(content(first)["imu"]) >= 13 * IMU_DTYPE.itemsize

    facts, ((t, text),) = read_meta(second).take, capture.status.finished[1].marks
    assert facts["marks"] == [{"t": t, "text": text}] == [{"t": t, "text": 'lid "off" ☀'}]
    assert (facts["lighting"], facts["notes"]) == ("LED, 300 lx", "second\nthought")
    (changed,) = facts["changes"]
    assert (facts["frames"], changed["frames"], len(changed)) == (True, False, 2)
    assert changed["t"] - 25_000 <= content(second)["frames"][-1][0] < changed["t"] <= t


def test_the_pre_roll_is_bounded_in_memory():
    pre_roll = PreRoll(max_bytes=3 * SMALL.width * SMALL.height)
    pre_roll.length_us = 1_000
    for t in range(10):
        batch = Batch(Events.empty(SMALL), (Frame(t, np.zeros(SMALL.shape, np.uint8)),))
        pre_roll.add(Stretch(t, t + 1, batch, CameraSettings()))
    assert [stretch.start for stretch in pre_roll.before(10)] == [7, 8, 9]


def test_a_change_names_only_what_changed():
    old = CameraSettings(biases={"On": (5, 255), "Off": (4, 1)}, region=Region(0, 0, 2, 2))
    new = CameraSettings(biases={"On": (5, 100), "Off": (4, 1)})
    assert change(7, old, new) == {"t": 7, "biases": {"On": [5, 100]}, "region": None}
