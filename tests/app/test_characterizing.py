"""The Characterize workspace, on the virtual lab."""

import json
from functools import partial

import numpy as np
import pytest
from pyqtgraph import TargetItem
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QLineEdit, QTreeWidget, QWidget

from evstudio import Region
from evstudio.analysis.characterization import MEASURES, Scope, Session
from evstudio.analysis.characterization.figures import Figure, Plot
from evstudio.recordings.biases import thresholds
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.parts import Button
from evstudio.widgets.common.plots import SparseAxis
from tests.samples import random_events, saved
from tests.user import LEFT, PLAIN, count_like, field, pixels


def choose(user, measure):
    box = user.window.characterize.measure
    user.choose(box, box.itemText(list(MEASURES).index(measure)))
    user.settle()


def go_to_tab(user, title):
    tabs = user.window.characterize.figures.tabs
    place = [tabs.tabText(n) for n in range(tabs.count())].index(title)
    QTest.mouseClick(tabs, LEFT, PLAIN, tabs.tabRect(place).center())


def test_a_session_is_recorded_looked_into_overlaid_and_reported(new_user, tmp_path):
    user, folder = new_user(), tmp_path / "session"
    workspace = user.window.characterize
    user.press("Ctrl+4")
    choose(user, "layout")

    def twice(dialog):
        ticked = dialog.findChild(QTreeWidget).topLevelItem(list(MEASURES).index("layout"))
        assert ticked.checkState(0) == Qt.CheckState.Checked
        for state in (Qt.CheckState.Checked, Qt.CheckState.Unchecked):
            user.click("All measurements", dialog)
            assert ticked.treeWidget().topLevelItem(0).checkState(0) == state
        ticked.setCheckState(0, Qt.CheckState.Checked)
        user.type_into(field(dialog, "Repeats"), "2", finish=False)
        user.click("Start", dialog)

    user.answering(lambda: user.click("Record…"), twice, folder, settle=False)
    assert workspace.guide.step.get()
    assert not [each for each in workspace.figures.findChildren(Button) if each.isVisible()]
    user.wait(lambda: "are recorded" in user.notice)
    user.settle()
    values = workspace.study.result.get().values
    assert (values["layout"], values["takes"], values["simulated"]) == ("RGBG", 2, True)

    user.answering(lambda: user.click("Save the figure"), tmp_path / "figure.svg")
    assert "<svg" in (tmp_path / "figure.svg").read_text()
    other = Session(tmp_path / "<other>")
    other.add("layout", [workspace.study.trials.get()[0].path])
    user.answering(lambda: user.click("Lay another session"), other.folder)
    assert set(workspace.study.result.get().values) >= {"session", "<other>"}
    user.answering(lambda: user.click("Report…", workspace), tmp_path / "report.html")
    assert "&lt;other&gt;" in (tmp_path / "report.html").read_text()

    user.close()
    user = new_user()
    user.press("Ctrl+4")
    user.settle()
    assert user.window.characterize.study.result.get().values == values
    user.click("Close the session")
    user.settle()
    assert user.window.characterize.study.result.get() is None


def test_a_condition_for_the_open_recording_keeps_the_drawn_region(user):
    study, region = user.window.characterize.study, Region(10, 20, 100, 80)
    user.bench.region.set(region)
    user.press("Ctrl+4")
    user.wait(study.result.get)
    study.set_conditions(study.trials.get(), {"lux": 300})
    user.wait(lambda: not study.on_open_recording and "lux" in study.trials.get()[0].conditions)
    assert study.result.get().scope.region == region


def test_conditions_are_typed_for_existing_takes_and_a_point_opens_its_take(new_user, tmp_path):
    (tmp_path / "takes").mkdir()
    for name, count in (("a", 4000), ("b", 1000)):
        saved(random_events(count), tmp_path / "takes" / f"{name}.aedat4")
    user = new_user()
    page, study = user.window.characterize.figures, user.window.characterize.study
    user.press("Ctrl+4")
    choose(user, "temporal-noise")
    go_to_tab(user, "Takes")
    user.answering(lambda: user.click("Add a folder…"), tmp_path / "takes")
    column = 1 + MEASURES["temporal-noise"].conditions.index("threshold")
    for row, typed in enumerate(("0,15", "0.3")):
        user.click_row(page.takes, page.takes.model().index(row, column), twice=True)
        QTest.keyClicks(editor := page.takes.findChild(QLineEdit), typed)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        user.wait(lambda row=row: "threshold" in study.trials.get()[row].conditions)
        user.settle()
    go_to_tab(user, study.result.get().figures[0].title)
    series = page.figure.plots[0].series[0]
    assert list(series.x) == [0.15, 0.3]
    user.settle()
    at = page.view.place_of(0, series.x[1], np.asarray(series.y)[1]).toPoint()
    user.hover(page.view.viewport(), at)
    QTest.mouseClick(page.view.viewport(), LEFT, PLAIN, at)
    user.wait(user.bench.recording.get, seconds=20)
    assert user.bench.recording.get().path.name == "b.aedat4"


def test_noise_is_measured_live_while_the_threshold_changes(new_user, tmp_path):
    user = new_user()
    record, workspace = user.window.record, user.window.characterize
    user.press("Ctrl+2")
    user.choose(record.camera, "Simulated: Plain")
    user.press("Ctrl+K")
    user.wait(user.bench.actions["take"].isEnabled)
    user.press("Ctrl+4")
    user.click("Live")

    def rate():
        result = workspace.study.result.get()
        return result.values["rate_hz"]["all"] if result else 0

    user.wait(rate)
    quiet = rate()
    assert {"Live camera", "Simulated"} <= {
        label.text()
        for label in user.window.findChild(QWidget, "bar").findChildren(QLabel)
        if label.isVisible()
    }
    workspace.biases.threshold.setValue(12)
    user.wait(lambda: rate() > 3 * quiet)
    assert thresholds(record.session.status.get().settings.biases)[0] == pytest.approx(
        0.12, abs=0.01
    )

    user.answering(lambda: user.click("Save the pixel mask"), tmp_path / "mask.json", settle=False)
    assert json.loads((tmp_path / "mask.json").read_text())["version"] == 1


def test_another_window_keeps_its_takes_and_region_to_itself(new_user, tmp_path):
    other = new_user()
    other.press("Ctrl+4")
    theirs = other.window.characterize.study.session.get()
    theirs.add("noise", [saved(random_events(100), tmp_path / "old.aedat4")])
    theirs.configure("noise", scope=Scope(region=Region(0, 0, 4, 4)))
    user = new_user()
    user.open(saved(random_events(1000), tmp_path / "new.aedat4"))
    user.press("Ctrl+4")
    user.settle()
    result = user.window.characterize.study.result.get()
    assert [trial.path.name for trial in result.trials] == ["new.aedat4"]
    assert result.scope.region is None
    user.close()
    assert len(Session(theirs.folder).trials("noise")) == 1
    other.close()
    assert not theirs.folder.exists()


def test_a_set_up_outlasts_its_message_and_can_be_aborted(new_user, tmp_path):
    user = new_user()
    workspace, actions = user.window.characterize, user.bench.actions
    user.press("Ctrl+4")
    user.window.record.protocol.virtual.set(False)
    start = partial(user.click, "Start")
    user.answering(lambda: user.click("Record…"), start, tmp_path / "session")
    actions["dismiss"].trigger()
    user.click("Ready", workspace)
    user.wait(lambda: "Connect the camera" in user.notice, seconds=5)
    assert workspace.guide.asking
    user.click("Abort", workspace)
    assert not workspace.guide.asking
    assert actions["open_session"].isEnabled()


def test_a_handle_that_is_dragged_off_the_image_stays_on_its_edge(new_user):
    user, view, moves = new_user(), FigureView(), []
    user.qtbot.addWidget(view)
    plot = Plot("", "x", "y", image=np.zeros((20, 30, 3), np.uint8), handles=("corners", [(9, 9)]))
    view.show_figure(Figure("", "", [plot]), user.bench.theme.get())
    view.show()
    user.wait(lambda: not view.busy)
    view.dragged.connect(lambda *move: moves.append(move))
    (handle,) = (item for item in view.drawn[0].item.items if isinstance(item, TargetItem))
    handle.setPos(-40, 90)
    handle.sigPositionChangeFinished.emit(handle)
    assert moves == [("corners", [(-0.5, 19.5)])]


@pytest.mark.parametrize(("low", "high", "width"), [(5.1, 6.05, 700), (-3, 9, 200), (1, 3, 300)])
def test_the_numbers_on_a_logarithmic_axis_do_not_touch(qapp, low, high, width):
    ((_, places),) = SparseAxis("bottom").logTickValues(low, high, width, None)
    assert len(places) >= 2
    assert np.diff(places).min() * width / (high - low) >= 45


def test_a_figure_stays_on_the_screen_while_it_is_renewed(new_user):
    user, view = new_user(), FigureView()
    user.qtbot.addWidget(view)
    view.show()

    def show(level):
        plot = Plot("", "x", "y", image=np.full((20, 30, 3), level, np.uint8))
        view.show_figure(Figure("Map", "", [plot]), user.bench.theme.get())

    def bright_or_done():
        seen.append(count_like(pixels(view), 200))
        return not view.busy

    show(190)
    user.wait(lambda: not view.busy)
    seen = []
    show(210)
    user.wait(bright_or_done)
    assert min(seen) > 10_000
    assert count_like(pixels(view), 210, 1) > 10_000
