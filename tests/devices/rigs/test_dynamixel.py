"""The MX-28 driver, through ROBOTIS's SDK and a pty, on simulated servos."""

import math
import signal
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from evstudio.devices.rigs.opening import open_rig
from evstudio.devices.rigs.profiles import read_profile
from evstudio.devices.rigs.rig import RigError, Stopped
from evstudio.devices.rigs.route import Move, Rest, Route
from evstudio.jobs.errors import InputError
from tests.devices.rigs.servo_bus import ServoBus, StandInServo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")

SACCADES = Route((-0.5, 0.5), (Move((0, -0.5), 12), Move((0.5, 0.5), 12), Move((-0.5, 0.5), 11)))


@pytest.fixture
def connect():
    """Gives the rig, its bus, and the pan and tilt servos."""
    with ExitStack() as stack:

        def connect(pan=None, tilt=None, profile="mx28", zero=True):
            pan, tilt = pan or StandInServo(), tilt or StandInServo()
            bus = ServoBus({1: pan, 2: tilt})
            stack.callback(bus.unplug)
            rig = stack.enter_context(open_rig(bus.port, profile))
            if zero:
                rig.zero()
            return rig, bus, pan, tilt

        yield connect


def once_moving(servo, action):
    def watch():
        while len(servo.path) < 100:
            time.sleep(0.002)
        action()

    threading.Thread(target=watch, daemon=True).start()


def with_pan(**changes):
    profile = read_profile("mx28")
    return profile.changed(axes=(profile.axes[0].changed(**changes), profile.axes[1]))


def test_connecting_writes_nothing_and_motion_needs_a_zero(connect):
    rig, bus, *_ = connect(StandInServo(2048 + 512), zero=False)
    assert rig.state.position == (45, 0)
    assert rig.firmware == "Dynamixel MX-28, firmware 41"
    with pytest.raises(RigError, match="Home it, or zero it"):
        rig.jog((-1, 0))
    rig.close()
    assert bus.writes == []


def test_zeroing_takes_hold_without_rushing_to_a_stale_goal(connect):
    rig, _, pan, tilt = connect(StandInServo(1500))
    rig.wait(0.03)
    assert (pan.table[24], tilt.table[24]) == (1, 1)
    assert pan.path == tilt.path == []
    assert (rig.state.position, rig.state.referenced) == ((0, 0), True)
    assert (rig.limits.axes[0].least, rig.limits.axes[0].most) == (-45, 45)


def test_after_homing_the_travel_stays_around_the_centre(connect):
    rig, _, pan, tilt = connect(StandInServo(2070), StandInServo(2030), zero=False)
    rig.home()
    assert (pan.count, tilt.count) == (2048, 2048)
    rig.go_to((5.625, 0), 100)
    rig.zero()
    assert (rig.limits.axes[0].least, rig.limits.axes[0].most) == (-50.625, 39.375)


@pytest.mark.parametrize(
    ("servo", "words"),
    [
        ({"words": {0: 12}}, "is model 12"),
        ({"protocol": 2}, "has Protocol 2.0 firmware"),
        ({"protocol": None}, "Servo 2 does not answer at 57600 baud"),
        ({"words": {8: 0}}, "wheel mode"),
        ({"words": {6: 4095}}, "multi-turn mode"),
    ],
)
def test_the_wrong_servo_is_refused(connect, servo, words):
    with pytest.raises(RigError, match=words):
        connect(tilt=StandInServo(**servo))


def test_a_missing_port_or_sdk_is_explained(tmp_path, monkeypatch):
    with pytest.raises(RigError, match="no such port"):
        open_rig(tmp_path / "port", "mx28")
    with pytest.raises(RigError, match="cannot use 300 baud"):
        open_rig(tmp_path / "port", read_profile("mx28").changed(baud=300))
    monkeypatch.setitem(sys.modules, "dynamixel_sdk", None)
    with pytest.raises(RigError, match=r"pip install .*\[dynamixel\]"):
        open_rig(tmp_path / "port", "mx28")


def test_axes_start_in_one_packet_and_keep_to_the_line(connect):
    rig, bus, pan, tilt = connect(profile=with_pan(scale=-2))
    rig.go_to((8, 4), 60)
    assert (pan.count, tilt.count) == (2048 - 182, 2048 + 46)
    assert (bus.writes[-1][0], set(bus.writes[-1][1])) == (30, {1, 2})
    assert pan.word(32) == round(2 * 60 * 8 / math.hypot(8, 4) / 0.684)
    for (_, across), (_, up) in zip(pan.path, tilt.path, strict=False):
        assert (2048 - across) / 4 == pytest.approx(up - 2048, abs=1)


def test_zero_speed_and_acceleration_are_never_sent(connect):
    rig, bus, *_ = connect()
    rig.run(Route((0, 0), (Move((1, 0.001), 20), Move((1, 0.001), 20), Move((0, 0.001), 20))))
    with pytest.raises(RigError, match="too slow"):
        rig.jog((1, 0), 0.3)
    speeds = [its[2:] for address, data in bus.writes for its in data.values() if address == 30]
    ramps = [its for address, data in bus.writes for its in data.values() if address == 73]
    assert (len(speeds), len(ramps)) == (8, 6)
    assert all(map(any, speeds + ramps))


def test_a_journey_of_saccades_brackets_the_true_motion(connect):
    rig, _, pan, tilt = connect()
    rig.go_to(SACCADES.start)
    pan.path.clear()
    tilt.path.clear()
    journey = rig.run(SACCADES)
    times = [seconds for seconds, _ in pan.path + tilt.path]
    assert abs(journey.start_s - min(times)) <= journey.uncertainty_s + 0.001
    assert abs(journey.stop_s - max(times)) <= journey.uncertainty_s + 0.001
    assert max(count for _, count in pan.path) == pytest.approx(2054, abs=2)
    assert min(count for _, count in tilt.path) == pytest.approx(2042, abs=2)
    assert (pan.count, tilt.count) == (2042, 2054)
    assert len(journey.commands) == 3
    assert list(journey.trace) == sorted(journey.trace)
    assert journey.trace[-1][1] == pytest.approx(SACCADES.start, abs=0.044)


def test_a_still_route_lasts_its_rest(connect):
    rig, _, pan, _ = connect()
    journey = rig.run(Route((0, 0), (Rest(0.05),)))
    assert journey.stop_s - journey.start_s >= 0.05
    assert pan.path == []


def test_a_bad_route_sends_nothing(connect):
    rig, bus, *_ = connect(StandInServo(words={8: 2048 + 128}))
    sent = len(bus.writes)
    with pytest.raises(InputError, match=r"outside the travel .* -45 to 11\.25°"):
        rig.run(Route((0, 0), (Move((1, 0), 10), Move((12, 0), 10))))
    with pytest.raises(RigError, match="starts at pan = 5°"):
        rig.run(Route((5, 0), (Move((1, 0), 10),)))
    assert len(bus.writes) == sent


def test_sag_neither_adds_up_nor_traps_the_rig_at_its_edge(connect):
    rig, _, pan, _ = connect(profile=with_pan(least=-2.8125))
    pan.sag = 5
    for _ in range(2):
        rig.jog((-1.40625, 0))
    assert pan.word(30) == 2048 - 32
    assert rig.state.position[0] < -2.8125
    rig.jog((0, 1))
    assert pan.word(30) == 2048 - 32


@pytest.mark.parametrize("lost_packets", [0, 2])
def test_stop_from_another_thread_keeps_the_position(connect, lost_packets):
    rig, bus, pan, _ = connect()

    def stop():
        bus.lose = lost_packets
        rig.stop()

    once_moving(pan, stop)
    with pytest.raises(Stopped):
        rig.run(Route((0, 0), (Move((45, 0), 20), Move((-45, 0), 20))))
    assert pan.velocity == 0
    assert 2048 < pan.count == pan.word(30) < 2500
    assert rig.state.position[0] == (pan.count - 2048) * 360 / 4096
    assert (rig.state.activity, rig.state.referenced) == ("idle", True)
    rig.stop()
    with pytest.raises(Stopped):
        rig.jog((1, 0))
    rig.jog((1, 0))


@pytest.mark.parametrize("ending", [KeyboardInterrupt, Stopped])
def test_ctrl_c_and_closing_brake(connect, ending):
    rig, _, pan, _ = connect()
    once_moving(pan, rig.close if ending is Stopped else lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(ending):
        rig.go_to((45, 0), 20)
    assert pan.count == pan.word(30) < 2500


def test_a_servo_that_has_nowhere_to_go_waits_out_a_long_move(connect):
    rig, *_ = connect()
    rig.go_to((12, 0), 5)
    assert rig.state.position == pytest.approx((12, 0), abs=0.2)


def test_a_blocked_servo_stops_pushing(connect):
    rig, _, pan, _ = connect()
    pan.wall = 2060
    with pytest.raises(RigError, match=r"pan servo .* did not settle at 10\.0°, and is at 1\.1°"):
        rig.go_to((10, 0))
    assert pan.word(30) == 2060


def test_an_overload_stops_both_and_unlock_does_not_jump(connect):
    rig, _, pan, tilt = connect()

    def overload():
        tilt.errors = 0x20
        tilt.set(34, 0)

    once_moving(pan, overload)
    with pytest.raises(RigError, match=r"tilt servo .* is overloaded"):
        rig.go_to((30, 30), 20)
    assert pan.count == pan.word(30) < 2350
    assert rig.state.activity == "alarm"
    tilt.count, tilt.errors = 1900.0, 0
    with pytest.raises(RigError, match="unlock"):
        rig.jog((1, 0))
    rig.unlock()
    rig.wait(0.02)
    assert (tilt.count, tilt.word(34), rig.state.activity) == (1900, 1023, "idle")


def test_noise_is_ridden_out_and_a_lost_command_is_noticed(connect):
    rig, bus, pan, _ = connect()
    bus.spoil = 2
    rig.jog((1, 0))
    assert pan.count == 2059
    bus.lose = 2
    with pytest.raises(RigError, match="lost its command"):
        rig.jog((0.3, 0))


def test_when_one_servo_falls_silent_the_other_stops(connect):
    rig, bus, pan, tilt = connect()
    once_moving(pan, lambda: bus.servos.pop(2))
    with pytest.raises(RigError, match="Servo 2 does not answer"):
        rig.go_to((45, 0), 10)
    assert pan.count == pan.word(30) < 2500
    assert rig.state.activity == "alarm"
    bus.servos[2] = tilt
    rig.wait(0)
    assert rig.state.activity == "idle"


def test_unplugging(connect):
    rig, bus, pan, _ = connect()
    once_moving(pan, bus.unplug)
    with pytest.raises(RigError, match="port has gone"):
        rig.go_to((45, 0), 20)
    assert (rig.state.activity, rig.state.referenced) == ("gone", False)


def test_settings(connect):
    rig, _, pan, tilt = connect(zero=False)
    rig.change_setting("tilt.p_gain", 64)
    rig.change_setting("pan.ccw_limit", 2048 + 256)
    rig.change_setting("pan.torque_enable", 1)
    values = {setting.key: setting.value for setting in rig.settings()}
    assert (values["pan.p_gain"], values["tilt.p_gain"], tilt.table[28]) == (32, 64, 64)
    assert rig.limits.axes[0].most == 22.5
    for key, value, words in [
        ("pan.ccw_limit", 0, "needs limits around"),
        ("pan.p_gain", 1.5, "whole number"),
        ("pan.p_gain", math.nan, "whole number"),
        ("pan.id", 3, "no setting"),
    ]:
        with pytest.raises(RigError, match=words):
            rig.change_setting(key, value)
    assert pan.path == []
