"""Connecting the GRBL driver to a board, whatever state that is in."""

import pytest

from evstudio.devices.rigs.grbl.driver import Grbl
from evstudio.devices.rigs.rig import RigError
from evstudio.devices.rigs.virtual.board import VirtualBoard
from tests.devices.rigs.grbl_bench import (
    TABLE,
    WatchedLink,
    at_rest,
    connect,
    near,
    place,
    running_board,
)


@pytest.mark.parametrize("blank", [False, True])
def test_connecting_moves_nothing_and_trusts_nothing(version, blank):
    rig, link = connect(zero=False, board=VirtualBoard(version=version, blank=blank))
    assert rig.firmware == f"Grbl {version}"
    assert (rig.state.activity, rig.state.referenced) == ("idle", False)
    for attempt in (lambda: rig.jog((1, 0)), lambda: rig.console("g0x1"), rig.home):
        with pytest.raises(RigError, match="by hand"):
            attempt()
    assert at_rest(link)
    assert place(link) == (0, 0, 0)


@pytest.mark.parametrize(
    "left",
    [b"G0 X3\nG0 X40", b"G1 X45 F300\nG0 Y9\n", b"G0 X3\nM0\nG0 Y9\n", b"G0 X3\nG4 P5\nY9\n"],
)
def test_connecting_drops_what_a_running_board_was_left_with(version, left):
    rig, link = connect(zero=False, board=running_board(version, left, 1))
    assert rig.state.activity == "idle"
    assert at_rest(link)
    assert rig.state.position == near(place(link))
    assert 3 <= place(link)[0] < 20
    assert place(link)[1] == 0


def test_connecting_wakes_a_board_that_a_limit_alarm_has_muted(version):
    board = running_board(version, b"$22=1\n$20=1\nG0 X5\n", 2)
    rig, _ = connect(zero=False, board=board)
    assert rig.state.activity == "alarm"
    assert "unlock" in rig.state.problem


@pytest.mark.parametrize(("says", "sign"), [(b"", "silent"), (b"T=21.5\r\n", "T=21.5")])
def test_another_device_is_named_as_such(says, sign):
    link = WatchedLink(VirtualBoard())
    link.heard = lambda _: says
    with pytest.raises(RigError, match=f"No GRBL board.*{sign}"):
        Grbl(link, TABLE)
    assert link.now() < 10
    assert not link.lines


@pytest.mark.parametrize(
    ("banner", "name"),
    [
        (b"\x00\xfe[\x14GrblHAL 1.1f ['$' or '$HELP' for help]", "GrblHAL 1.1f"),
        (b"Grbl 3.7 [FluidNC v3.7.8 (wifi) '$' for help]", "FluidNC v3.7.8"),
    ],
)
def test_relatives_with_more_axes_are_driven(banner, name):
    link = WatchedLink(VirtualBoard(TABLE))
    link.heard = lambda data: data.replace(b"Grbl 1.1h ['$' for help]", banner).replace(
        b"|FS", b",7.000|FS"
    )
    rig = Grbl(link, TABLE)
    rig.zero()
    rig.go_to((2, 1))
    assert (rig.firmware, place(link)) == (name, near((2, 1)))
