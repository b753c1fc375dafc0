import os
import signal
import time
from dataclasses import replace

import numpy as np
import pytest

from evstudio.devices.capture import Capture
from evstudio.devices.protocols.live_lab import LiveLab
from evstudio.devices.rigs.rig import Stopped
from evstudio.devices.rigs.virtual_rig import VirtualRig
from evstudio.devices.steering import steer
from evstudio.jobs.errors import InputError
from evstudio.recordings.biases import thresholds
from evstudio.recordings.meta import read_meta
from tests.devices.protocols.labs import Attendant, make, plan_of
from tests.samples import random_events, saved


@pytest.fixture(scope="module")
def capture():
    with Capture("virtual:colour-transition") as capture:
        yield capture


@pytest.fixture
def rig():
    with VirtualRig(plan_of(pin=True).profile, real_time=True) as rig:
        rig.zero()
        yield rig


def test_host_timing_agrees_with_the_pin_and_the_events(capture, rig, tmp_path):
    plan, attendant = plan_of(pin=True, factors={"threshold": (0.3,), "lux": (500,)}), Attendant()
    with LiveLab(plan, capture, rig, attendant) as lab:
        own = capture.status.settings
        capture.set_pre_roll(5)
        made = make(lab, plan.takes[0], tmp_path / "a.aedat4")
        ends = [lab.camera_time(s) for s in (made.journey.start_s, made.journey.stop_s)]
        plain = make(lab, replace(plan.takes[0], threshold=None), tmp_path / "b.aedat4")
    assert len(made.triggers) == 2
    for moment, t in zip(ends, made.triggers["t"], strict=True):
        assert abs(moment.t - t) <= moment.uncertainty_us + made.journey.uncertainty_s * 1e6
        assert moment.uncertainty_us < 50_000
    events, moving = made.events, made.events.between(*made.triggers["t"])
    assert len(moving) > 0.9 * len(events)
    assert np.percentile(moving.x, (5, 95)) == pytest.approx((162, 183), abs=2)
    first, second = (read_meta(each.take.path).take for each in (made, plain))
    assert (first["pre_roll_us"], first["changes"], first["lighting"]) == (0, [], "500 lux")
    assert thresholds(first["biases"]) == pytest.approx((0.3, -0.3), abs=0.01)
    assert thresholds(second["biases"]) == pytest.approx(thresholds(own.biases))
    assert capture.status.settings == own
    assert attendant.calls == ["Set the light to 500 lux."]


def test_a_stop_leaves_a_whole_take_and_a_foreign_take_is_left_alone(capture, rig, tmp_path):
    plan = plan_of(pin=True)
    with LiveLab(plan, capture, rig, Attendant()) as lab:
        lab.prepare(plan.takes[0])
        lab.start_take(tmp_path / "a.aedat4")
        rig.stop()
        take = lab.stop_take()
        assert read_meta(take.path).take["events"] == take.events
        with pytest.raises(Stopped):
            rig.wait(0)
        capture.start_take(tmp_path / "mine.aedat4")
        with pytest.raises(InputError, match=r"mine\.aedat4 is being recorded"):
            lab.prepare(plan.takes[0])
        with pytest.raises(InputError, match=r"mine\.aedat4"):
            lab.start_take(tmp_path / "b.aedat4")
    assert capture.status.take.path.name == "mine.aedat4"
    capture.stop_take()


def test_jogging_moves_the_live_picture_until_the_rig_closes(capture, rig):
    def events_during(deed, *arguments):
        start_s = time.perf_counter()
        deed(*arguments)
        stop_s = time.perf_counter()
        while not capture.live or capture.live.now < capture.clock.moment(stop_s).t:
            time.sleep(0.01)
        return capture.live.events(capture.clock.moment(start_s).t, capture.clock.moment(stop_s).t)

    steer(capture, rig)
    events_during(rig.wait, 0.1)
    events_during(rig.wait, 0.1)
    jog = events_during(rig.jog, (-10, 0), 50)
    assert np.percentile(jog.x, (10, 90)) == pytest.approx((176, 209), abs=3)
    # At 200 pixels a second, the edge is in a new column every 5 ms.
    passing = [np.median(jog.t[jog.x == x]) for x in range(186, 200, 2)]
    assert np.diff(passing) == pytest.approx(10_000, abs=1_500)
    at_rest = events_during(rig.wait, 0.2)
    rig.close()
    events_during(time.sleep, 0.1)
    assert (
        np.std(at_rest.x)
        > 60
        > np.subtract(*np.percentile(events_during(time.sleep, 0.2).x, (80, 20)))
    )


def test_another_camera_gets_a_screen_and_its_death_is_told(rig, tmp_path):
    path, attendant = tmp_path / "source.aedat4", Attendant()
    saved(random_events(), path)
    plan = plan_of(pin=True)
    with (
        Capture(f"replay:{path}", loop=True) as replay,
        LiveLab(plan, replay, rig, attendant) as lab,
    ):
        with pytest.raises(InputError, match="threshold needs a DAVIS"):
            lab.check(replace(plan.takes[0], threshold=0.2))
        lab.prepare(plan.takes[0])
        lab.start_take(tmp_path / "a.aedat4")
        os.kill(replay.pid, signal.SIGKILL)
        with pytest.raises(InputError, match="stopped unexpectedly"):
            lab.stop_take()
    assert attendant.calls == [("screen", "edge"), ("screen", None)]
