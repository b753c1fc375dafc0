"""The GRBL driver when it is stopped, or when the board or the line fails."""

import random

import pytest

from evstudio.devices.rigs.rig import RigError, Stopped
from evstudio.devices.rigs.route import Move, Rest, Route
from tests.devices.rigs.grbl_bench import (
    HOMED,
    LONG,
    at_rest,
    axis,
    connect,
    near,
    place,
    profile,
)


def test_a_stop_at_any_moment_keeps_the_position_and_lowers_the_pin(version):
    rig, link = connect(version)
    zigzag = (Move((i / 5, i % 2 / 20), 10) for i in range(1, 25))
    route = Route((0, 0), (*zigzag, Rest(0.3), Move((0, 0), 20)))
    draw = random.Random(5)
    for delay_s in [i / 500 for i in range(10)] + [draw.uniform(0, 1.6) for _ in range(20)]:
        link.after(delay_s, rig.stop)
        with pytest.raises(Stopped):
            rig.run(route)
        assert at_rest(link)
        assert (rig.state.activity, rig.state.referenced) == ("idle", True)
        assert rig.state.position == near(place(link))
        assert not any(high for _, high in link.board.pin_edges(0, rig.now())[-1:])
        rig.go_to((0, 0))
        assert place(link) == near((0, 0))


def test_a_hold_that_never_ends_is_cut_short_and_loses_the_position():
    rig, link = connect()
    link.heard = lambda data: data.replace(b":0|", b":1|")
    link.after(0.5, rig.stop)
    with pytest.raises(Stopped):
        rig.run(LONG)
    assert rig.now() < 10
    assert (at_rest(link), rig.state.referenced) == (True, False)


def test_a_stop_between_calls_ends_the_next_call_only(version):
    rig, link = connect(version)
    rig.stop()
    assert link.written[-1][1] == b"!"
    with pytest.raises(Stopped):
        rig.run(LONG)
    assert place(link) == (0, 0)
    rig.jog((1, 0))
    assert place(link) == near((1, 0))


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_stops_the_rig(version, error):
    def fail():
        raise error

    rig, link = connect(version)
    link.after(1, fail)
    with pytest.raises(error):
        rig.run(LONG)
    assert at_rest(link)
    assert rig.state.referenced
    assert 10 < rig.state.position[0] == near(place(link)[0])


def test_lines_behind_a_refused_one_do_not_run(version):
    rig, link = connect(version)
    link.said = lambda data: data.replace(b"X40", b"Q40")
    with pytest.raises(RigError, match=r"refused G53 G1 X40.*does not know"):
        rig.run(LONG)
    assert at_rest(link)
    assert place(link) == pytest.approx((0, 0), abs=0.1)


def test_a_garbled_move_is_noticed():
    rig, link = connect()
    link.said = lambda data: data.replace(b"Y10", b"Y1")
    with pytest.raises(RigError, match="went to 0, 1, not to 0, 10"):
        rig.run(LONG)


def test_a_restart_loses_the_position(version):
    rig, link = connect(version)
    link.restart()
    rig.wait(1)
    assert (rig.state.referenced, "restarted" in rig.state.problem) == (False, True)
    rig.zero()
    link.after(1, link.restart)
    with pytest.raises(RigError, match="reset in motion"):
        rig.run(LONG)
    rig.unlock()
    with pytest.raises(RigError, match="does not know where it is"):
        rig.jog((1, 0))


def test_a_soft_limit_is_explained_and_unlocked(version):
    rig, link = connect(version, HOMED, zero=False)
    rig.change_setting("$20", 1)
    rig.home()
    assert rig.limits.axes[0].most == pytest.approx(49)
    with pytest.raises(RigError, match="leave the board's travel"):
        rig.console("G0 X5")
    assert rig.state.activity == "alarm"
    rig.console("$x")
    rig.go_to((49, 0))
    assert place(link) == near((49, 0))


def test_silence_in_motion_ends_the_call_and_holds_the_rig(version):
    rig, link = connect(version)
    began_s = rig.now()
    link.after(0.5, lambda: setattr(link, "heard", lambda _: b""))
    with pytest.raises(RigError, match="stopped answering"):
        rig.run(LONG)
    assert rig.now() - began_s < 4
    assert (rig.state.activity, rig.state.referenced) == ("gone", False)
    assert link.written[-1][1] == b"!"


def test_a_lost_answer_ends_the_call_and_the_count_recovers(version):
    rig, link = connect(version)
    link.after(1, lambda: setattr(link, "heard", lambda data: data.replace(b"ok", b"o")))
    with pytest.raises(RigError, match="was lost"):
        rig.run(LONG)
    link.heard = lambda data: data
    rig.go_to((1, 1))
    assert place(link) == near((1, 1))


def test_braking_for_a_soft_limit_is_not_taken_for_a_hold(version):
    gentle = profile(axis(max_acceleration=5))
    rig, link = connect(version, gentle)
    for key in ("$22", "$20"):
        rig.change_setting(key, 1)
    rig.zero()

    def as_stock_firmware(data):
        """It reports a hold while it brakes, and 0.9j can drop the end of the alarm's line."""
        data = data.replace(b"<Run|", b"<Hold:1|").replace(b"<Run,", b"<Hold,")
        return data.replace(b"Soft limit\r\n", b"Soft limit")

    link.heard = as_stock_firmware
    inside = (Move((-i,), 10) for i in range(1, 30))
    with pytest.raises(RigError, match="leave the board's travel"):
        rig.run(Route((0,), (*inside, Move((1,), 10))))
    assert (rig.state.activity, rig.state.referenced, at_rest(link)) == ("alarm", True, True)
    assert rig.state.position == near(place(link))
