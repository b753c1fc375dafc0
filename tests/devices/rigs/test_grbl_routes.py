"""Routes and homing on the virtual GRBL board, in simulated time."""

import math
from itertools import pairwise

import pytest

from evstudio.devices.rigs.rig import RigError, Stopped
from evstudio.devices.rigs.route import Move, Rest, Route
from evstudio.devices.rigs.virtual.board import VirtualBoard
from evstudio.jobs.errors import InputError
from tests.devices.rigs.grbl_bench import (
    HOMED,
    at_rest,
    axis,
    connect,
    near,
    place,
    profile,
)


@pytest.mark.parametrize("report", ["$10=1", "$10=2", "$13=1"])
def test_no_mode_or_offset_changes_a_route(version, report):
    scaled = profile(axis("Z", scale=-2.5), axis("X", scale=0.5))
    rig, link = connect(version, scaled)
    for line in (report, "$N0=G20G91", "G10 L2 P2 X1", "G55 G20 G91", "G92 X3 Z1", "G93"):
        rig.console(line)
        assert rig.state.position == (0, 0)
    journey = rig.run(Route((0, 0), (Move((30, -40), 5),)))
    assert place(link) == near((30, -40))
    assert journey.stop_s - journey.start_s == pytest.approx(10, abs=0.15)
    for when_s, position in journey.trace:
        assert position == pytest.approx(link.board.place_at(when_s), abs=0.05)


def test_a_long_route_keeps_to_the_rules_of_the_wire(version):
    rig, link = connect(version)
    circle = [(10 * math.sin(i / 30), 10 - 10 * math.cos(i / 30)) for i in range(1, 189)]
    rig.run(Route((0, 0), tuple(Move(point, 10) for point in circle)))
    assert place(link) == near(circle[-1])
    assert 100 < link.most_unanswered <= 127
    assert all(len(line) <= 80 and b"\r" not in line for line in link.lines)
    polls = [when_s for when_s, data in link.written if data == b"?"]
    assert min(b - a for a, b in pairwise(polls)) >= 0.2


@pytest.mark.parametrize("idle_ms", [0, 25, 250, 255])
def test_a_journey_is_as_exact_as_it_says(version, idle_ms):
    rig, link = connect(version)
    rig.change_setting("$1", idle_ms)
    began_s = rig.now()
    steps = (Rest(0.5), Move((5, 0), 10), Rest(3), Move((8, 0), 10), Rest(1))
    journey = rig.run(Route((0, 0), steps))
    x, doubt_s = (lambda when_s: link.board.place_at(when_s)[0]), journey.uncertainty_s
    assert doubt_s < 0.025
    assert x(journey.start_s - doubt_s) == 0 < x(journey.start_s + doubt_s)
    assert x(journey.stop_s - doubt_s) < 8 == x(journey.stop_s + doubt_s)
    assert began_s + 0.5 < journey.start_s < journey.stop_s < rig.now() - 0.999
    (rise_s, rose), (_, high) = link.board.pin_edges(0, rig.now())
    assert (rise_s, rose, high) == (pytest.approx(journey.start_s, abs=0.03), True, False)


def test_only_a_route_that_moves_raises_the_pin():
    rig, link = connect()
    for _ in range(20):
        rig.jog((0.0013, 0))
    assert place(link) == pytest.approx((0.026, 0), abs=0.002)
    journey = rig.run(Route(rig.state.position, (Rest(2), Move(rig.state.position, 1))))
    assert (journey.stop_s - journey.start_s, journey.commands) == (pytest.approx(2), ())
    assert not link.board.pin_edges(0, rig.now())


def test_what_the_rig_cannot_do_is_refused_before_anything_is_sent():
    rig, link = connect()
    rig.change_setting("$110", 300)
    sent = len(link.lines)
    for route, words in (
        (Route((0, 0), (Move((1, 0), 1), Move((51, 0), 1))), "outside the travel"),
        (Route((0, 0), (Move((9, 0), 6),)), "up to 5 mm/s"),
        (Route((0, 0), (Move((9, 0), 0.01),)), "too slow"),
        (Route((1, 0), (Move((9, 0), 1),)), "stands at 0, 0"),
    ):
        with pytest.raises(InputError, match=words):
            rig.run(route)
    with pytest.raises(InputError, match="a number for each"):
        rig.jog((1,))
    assert len(link.lines) == sent
    rig.change_setting("$121", 51)
    with pytest.raises(RigError, match=r"\$121 from 51 to 50 or less"):
        rig.jog((1, 0))


def test_the_travel_counts_from_home_wherever_the_zero_is(version):
    rig, link = connect(version, HOMED, zero=False)
    rig.home()
    assert (rig.state.referenced, rig.state.position, place(link)) == (True, (0, 0), near((0, 0)))
    rig.go_to((10, 20))
    rig.zero()
    travel = [end for each in rig.limits.axes for end in (each.least, each.most)]
    assert travel == near([-10, 40, -20, 30])
    rig.go_to((40, 30))
    assert place(link) == near((50, 50))


def test_homing_refuses_a_travel_behind_the_switch():
    rig, link = connect("1.1h", HOMED, zero=False)
    rig.change_setting("$23", 0)
    with pytest.raises(RigError, match=r"behind the switch.*\$23 to 1"):
        rig.home()
    assert b"$H\n" not in link.lines


def test_a_failed_or_stopped_homing_leaves_no_reference(version):
    board = VirtualBoard(version=version)
    rig, link = connect(version, profile(switches=True), board=board)
    for key, value in (("$22", 1), ("$132", 5)):
        rig.change_setting(key, value)
    with pytest.raises(RigError, match="no switch"):
        rig.home()
    assert (rig.state.activity, rig.state.referenced) == ("alarm", False)
    link.after(0.3, rig.stop)
    with pytest.raises(Stopped):
        rig.home()
    assert (rig.state.activity, rig.state.referenced, at_rest(link)) == ("alarm", False, True)
    rig.unlock()
    assert (rig.state.activity, rig.state.referenced) == ("idle", False)
