"""The rig and protocols in the window, on the virtual rig and the virtual lab."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTreeWidget

from evstudio.devices.protocols.protocol_file import read_protocol
from evstudio.devices.rigs.profiles import read_profile
from evstudio.jobs.errors import InputError
from evstudio.recordings.dataset import find_recordings
from evstudio.recordings.meta import read_meta
from evstudio.widgets.common.notation import BIAS_LEVELS, read_numbers
from evstudio.widgets.record.protocol.editor import ProtocolEditor
from tests.user import count_like, field, pixels

SMALL = """
repeats = {repeats}
settle_s = 0
[motion]
distance = 2
speed = 20
[camera]
region = {{ x = 150, y = 110, width = 40, height = 40 }}
[display]
by = "{by}"
[[stimuli]]
name = "edge"
colours = ["green", "red"]
"""


def with_rig(user):
    """Connects and zeroes the virtual rig."""
    user.click("Record")
    user.click("Rig")
    user.click("Connect the rig")
    user.wait(user.bench.actions["zero_rig"].isEnabled)
    assert not user.bench.actions["jog_right"].isEnabled()
    assert user.window.record.rig_panel.position.text().split() == ["X", "?", "Y", "?"]
    user.click("Zero")
    user.wait(user.bench.actions["jog_right"].isEnabled)
    return user.window.record.rig


def load(user, path, folder):
    user.click("Record")
    user.click("Protocol")
    user.answering(lambda: user.click("Open a protocol"), path, settle=False)
    user.type_into(user.window.record.protocol_panel.folder, str(folder))
    user.wait(lambda: not user.window.record.protocol.planning)


def test_the_rig_is_jogged_and_stopped_from_anywhere(new_user):
    user = new_user()
    session, panel = with_rig(user), user.window.record.rig_panel
    rig = session.rig.get()
    user.press("Alt+Up")
    user.wait(lambda: not session.busy.get())
    assert panel.position.text().split() == ["X", "0.000", "mm", "Y", "1.000", "mm"]

    user.type_into(panel.pad.step, "61")
    user.press("Alt+Right")
    user.wait(lambda: "outside the travel" in user.notice)

    def escape(dialog):
        QTest.keyClick(dialog.windowHandle(), Qt.Key.Key_Escape)

    user.type_into(panel.pad.step, "25")
    user.type_into(panel.pad.speed, "2")
    for stop in (
        lambda: user.answering(lambda: user.press("Ctrl+O"), escape),
        lambda: (user.press("Ctrl+1"), user.click("Stop  Esc"), user.press("Ctrl+2")),
    ):
        before = rig.state.position[0]
        user.press("Alt+Right")
        user.wait(lambda before=before: rig.state.position[0] > before)
        stop()
        user.wait(lambda: not session.busy.get())
        assert rig.state.referenced
        assert rig.state.position[0] < before + 15
        assert rig.state.position == pytest.approx(rig.board.place_at(rig.now()), abs=0.01)

    user.wait(lambda: not session.busy.get())
    before = rig.state.position[0]
    user.press("Alt+Right")
    user.wait(lambda: rig.state.position[0] > before)
    user.close()
    assert rig.board.place_at(rig.now())[0] < before + 15
    assert rig.state.activity != "moving"


def test_an_idle_rig_that_is_gone_says_so(new_user):
    user = new_user()
    session = with_rig(user)
    session.rig.get().close()
    user.wait(lambda: session.rig.get() is None and not session.busy.get())
    assert "disconnected" in user.notice


def test_the_console_the_settings_and_the_profile(new_user):
    user = new_user()
    session, panel = with_rig(user), user.window.record.rig_panel
    user.click("Console and settings  ▸")
    user.type_into(panel.line, "G99")
    user.wait(lambda: "error:20" in panel.log.toPlainText() and not session.busy.get())

    def slow_down(dialog):
        table = dialog.findChild(QTreeWidget)
        table.findItems("$110", Qt.MatchFlag.MatchExactly)[0].setText(1, "600")
        user.click("Write", dialog)

    user.answering(lambda: user.click("Settings…"), slow_down)
    assert session.rig.get().limits.axes[0].max_speed == pytest.approx(10)
    protocol = user.window.record.protocol
    protocol.protocol.set(read_protocol("colour-transitions"))
    user.wait(lambda: protocol.problem.get().startswith("motion.speed"))
    assert "up to 10 mm/s" in protocol.problem.get()
    user.click("Disconnect the rig")

    def shorten(dialog):
        user.type_into(field(dialog, "Name"), "Bench", finish=False)
        user.type_into(field(dialog, "To"), "25", finish=False)
        user.click("Save", dialog)

    user.answering(lambda: user.click("Edit the rig"), shorten)
    assert read_profile(panel.profile.currentText()).axes[0].most == 25


def test_a_protocol_is_edited_run_stopped_resumed_and_judged(new_user, tmp_path):
    user, file, out = new_user(), tmp_path / "edge.toml", tmp_path / "out"
    file.write_text(SMALL.format(repeats=1, by="screen"))
    load(user, file, out)

    def edit(dialog):
        editor = dialog.findChild(ProtocolEditor)
        user.wait(editor.totals.text)
        user.type_into(field(dialog, "Repeats"), "6", finish=False)
        user.click("Motion", dialog)
        user.type_into(field(dialog, "Distance"), "200", finish=False)
        user.click("Factors", dialog)
        user.type_into(field(dialog, "Thresholds"), "0.2, 0.3", finish=False)
        user.press("Tab")
        user.wait(lambda: editor.problem.text().startswith("motion.distance"))
        user.click("Motion", dialog)
        user.type_into(field(dialog, "Distance"), "3", finish=False)
        user.press("Tab")
        user.wait(lambda: editor.totals.text().startswith("12 takes"))
        assert editor.plot.path.xData.max() == 3
        user.click("Save as…", dialog)

    user.answering(lambda: user.click("Edit the protocol"), edit, tmp_path / "longer.toml")
    assert read_protocol(tmp_path / "longer.toml").factors.threshold == (0.2, 0.3)
    session = user.window.record.protocol
    user.wait(lambda: not session.planning)
    user.click("Start", user.window.record.protocol_panel)
    user.wait(lambda: session.state.get().done)
    user.click("Pause")
    user.wait(lambda: session.state.get().phase == "paused")
    user.close()
    finished = {path: path.stat().st_mtime_ns for path in out.rglob("[!.]*.aedat4")}
    assert 0 < len(finished) < 12

    user = new_user()
    user.click("Record")
    user.click("Protocol")
    user.wait(lambda: not user.window.record.protocol.planning)
    user.click("Resume")
    user.wait(lambda: "protocol is done" in user.notice)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished

    def look(dialog):
        table = dialog.findChild(QTreeWidget)
        assert [table.topLevelItem(row).text(1) for row in range(2)] == ["6", "6"]
        assert float(table.topLevelItem(0).text(4)) > 0.9
        user.click("Open the dataset", dialog)

    user.answering(lambda: user.click("Results…", user.window.record), look)
    assert user.bench.recording.get().path.is_relative_to(out)


def test_a_protocol_runs_on_the_connected_camera_and_rig(new_user, tmp_path):
    user, file, out = new_user(), tmp_path / "edge.toml", tmp_path / "out"
    file.write_text(SMALL.format(repeats=1, by="operator"))
    with_rig(user)
    user.press("Ctrl+K")
    user.wait(user.bench.actions["take"].isEnabled)
    load(user, file, out)
    user.click("Start", user.window.record.protocol_panel)
    assert not user.bench.actions["jog_right"].isEnabled(), user.notice
    assert not user.bench.actions["take"].isEnabled()
    session = user.window.record.protocol
    user.wait(lambda: session.request.get() or not session.running.get())
    assert "edge" in user.notice
    user.click("Done")
    user.wait(lambda: "protocol is done" in user.notice)
    (take,) = (path for path in find_recordings(out) if path.suffix == ".aedat4")
    assert read_meta(take).take["serial"] == "virtual:discs"


def test_a_still_protocol_runs_with_no_rig_into_the_folder_being_typed(new_user, tmp_path):
    user, file = new_user(), tmp_path / "dark.toml"
    file.write_text('repeats = 1\nsettle_s = 0\n[motion]\nkind = "still"\nlength_s = 0.1')
    load(user, file, tmp_path / "first")
    user.press("Ctrl+K")
    user.wait(user.bench.actions["take"].isEnabled)
    user.type_into(user.window.record.protocol_panel.folder, str(tmp_path / "out"), finish=False)
    user.press("Ctrl+Shift+R")
    user.wait(lambda: "protocol is done" in user.notice)
    assert read_meta(tmp_path / "out" / "take_001.aedat4").protocol.rig is None


def test_the_stimulus_fills_the_screen_and_is_fitted_with_keys(new_user, tmp_path):
    user, file = new_user(), tmp_path / "edge.toml"
    file.write_text(SMALL.format(repeats=1, by="screen"))
    load(user, file, tmp_path / "out")
    session, aid = user.window.record.protocol, user.window.record.protocol_panel.aid
    user.click("Fit to view")
    QTest.keyClicks(aid, "---+")
    QTest.keyClick(aid, Qt.Key.Key_Escape)
    protocol = session.protocol.get()
    assert protocol.display.size == 0.96

    def show(stimulus):
        user.bench.jobs.start("", lambda _: session.show(stimulus, protocol.display), id)
        user.settle()

    show(protocol.stimuli[0])
    assert session.screen.size() == session.screen.screen().size()
    seen = pixels(session.screen)
    for colour in ((231, 80, 80), (80, 231, 80)):
        assert count_like(seen, colour) > 0.45 * seen[..., 0].size
    show(None)
    assert not session.screen.isVisible()


def test_typed_lists_are_read_or_refused_with_the_reason():
    for typed in ("0.1, 2", "0.1,2", "0.1 2", " 0.1; 2;"):
        assert read_numbers(typed) == [0.1, 2]
    with pytest.raises(InputError, match="two ways"):
        read_numbers("0,1 0,2")
    assert BIAS_LEVELS.read("On: 5 / 255, 5/100") == {"On": [["5", "255"], ["5", "100"]]}
