"""The GRBL driver's settings and console."""

import math

import pytest

from evstudio.devices.rigs.rig import RigError, Stopped
from tests.devices.rigs.grbl_bench import (
    at_rest,
    connect,
    near,
    place,
    running_board,
)


def test_settings_are_checked_written_and_read_back(version):
    rig, link = connect(version)
    rig.change_setting("$110", 612.5)
    found = {setting.key: setting for setting in rig.settings()}
    assert (found["$110"].value, found["$110"].unit) == (612.5, "mm/min")
    assert rig.state.referenced
    sent = len(link.lines)
    for key, value in (("$99", 1), ("$1\nG0X9", 1), ("$1", 256), ("$1", 1.5), ("$110", math.nan)):
        with pytest.raises(RigError):
            rig.change_setting(key, value)
    assert len(link.lines) == sent
    with pytest.raises(RigError, match="need homing"):
        rig.change_setting("$20", 1)
    for line in ("$100=80", "$3=1", "$22=1", "$RST=$"):
        rig.zero()
        rig.console(line)
        assert not rig.state.referenced


@pytest.mark.parametrize(
    "line", ["G0 X1\nG0 X2", "G0\x18", "G0 X1 (ü)", "G4 P" + "0" * 76, "G21 (why?)", "$N0=G0X1"]
)
def test_the_console_refuses_what_would_upset_the_board(line):
    rig, link = connect()
    written = len(link.written)
    with pytest.raises(RigError):
        rig.console(line)
    assert len(link.written) == written


def test_the_console_waits_for_its_motion_and_can_be_stopped(version):
    rig, link = connect(version)
    rig.console("G99")
    assert "does not know that command" in rig.log[-1]
    rig.console("?")
    assert rig.log[-1].startswith("<Idle")
    rig.console("G4 P5")
    rig.console("$J=G91 X3 F600" if version == "1.1h" else "G1 X3 F600")
    assert rig.state.position == place(link) == near((3, 0))
    link.after(0.5, rig.stop)
    with pytest.raises(Stopped):
        rig.console("$J=G91 X30 F600" if version == "1.1h" else "G1 X30 F600")
    assert (at_rest(link), rig.state.referenced) == (True, True)
    assert rig.state.position == near(place(link))


@pytest.mark.parametrize(("hold", "release"), [("M0", "~"), ("!", "~"), ("M0", "$X")])
def test_a_typed_hold_lasts_until_it_is_released(version, hold, release):
    rig, link = connect(version)
    rig.console(hold)
    rig.wait(5)
    with pytest.raises(RigError, match="on hold"):
        rig.jog((1, 0))
    assert rig.state.activity == "holding"
    rig.console(release)
    rig.jog((1, 0))
    assert place(link) == near((1, 0))


@pytest.mark.parametrize(("line", "kept"), [("$SLP", False), ("$C", True)])
def test_sleep_and_check_mode_bar_motion_until_unlocked(line, kept):
    rig, _ = connect()
    rig.console(line)
    with pytest.raises(RigError, match="Unlock"):
        rig.jog((1, 0))
    rig.unlock()
    assert (rig.state.activity, rig.state.referenced) == ("idle", kept)


def test_a_startup_block_that_moves_bars_motion(version):
    board = running_board(version, b"$N1=G0X0\n", 1)
    rig, _ = connect(board=board)
    with pytest.raises(RigError, match=r"Clear it.*\$N1="):
        rig.jog((1, 0))
    rig.console("$N1=")
    rig.jog((1, 0))
    assert rig.state.position == (1, 0)
