"""Opening, remembering, jobs and errors."""

import threading
import time
import weakref
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, QSize, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QScreen
from PySide6.QtWidgets import QApplication, QLabel

import evstudio
from evstudio.app.actions import all_actions
from evstudio.app.shortcut_sheet import ShortcutSheet
from evstudio.recordings.streams import Batch
from evstudio.recordings.summary import summarise
from tests.recordings.takes import write_take
from tests.samples import SMALL, random_chunks, random_events, saved
from tests.user import LEFT, PLAIN, pixels


def drop(user, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    how = Qt.DropAction.CopyAction, data, LEFT, PLAIN
    QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(500, 300), *how))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(500, 300), *how))
    user.settle()


def test_a_dropped_folder_is_browsed(new_user, tmp_path):
    first = saved(random_events(), tmp_path / "a.aedat4")
    second = saved(random_events(seed=1), tmp_path / "b.aedat4")
    (tmp_path / "notes.pdf").touch()
    user = new_user()
    drop(user, tmp_path)
    browser = user.window.browser
    assert user.bench.recording.get().path == first
    user.wait(lambda: browser.tree.topLevelItemCount() == 2)
    user.click_row(browser.tree, browser.tree.indexFromItem(browser.tree.item_of(second)))
    user.settle()
    assert user.window.windowTitle() == "b.aedat4 – evstudio"


@pytest.mark.parametrize(
    ("content", "message"), [(None, "does not exist"), (b"", "empty"), (b"%PDF-1.7" * 9, "AEDAT")]
)
def test_a_bad_file_gets_a_message_and_the_open_one_stays(user, simulated, content, message):
    bad = simulated.with_name("<b>bad.aedat4")
    if content is not None:
        bad.write_bytes(content)
    drop(user, bad)
    assert message in user.notice
    assert bad.name in user.notice
    assert user.bench.recording.get().path == simulated
    user.press("Esc")
    assert not user.notice


def test_a_recording_without_events_opens(new_user, tmp_path):
    user = new_user()
    user.open(saved(evstudio.Events.empty(SMALL), tmp_path / "dark.aedat4"))
    user.press("Space", "Right", "Ctrl+3", "Ctrl+5", "Ctrl+T")
    user.settle()
    assert user.window.view.facts.values["Events"].text() == "0 (0 ON, 0 OFF)"
    assert "label" in user.notice.lower()


def test_damage_that_only_reading_finds_is_shown_and_left_out_of_the_facts(new_user, tmp_path):
    path = tmp_path / "holed.aedat4"
    events = random_events(1_000_000, duration_us=10_000_000)
    sizes = write_take(path, [Batch(part) for part in random_chunks(events, pieces=20)])
    with path.open("r+b") as file:
        file.seek(sizes[10])
        file.write(bytes(200))
    with evstudio.open(path) as recording:
        assert recording.t_first < recording.t_last
        assert not recording.warnings
        summary = summarise(recording)
    assert summary.events < len(events)
    user = new_user()
    user.open(path)
    assert "holed.aedat4 is damaged" in user.notice
    assert user.window.view.facts.values["Events"].text() == summary.rows()["Events"]


def test_the_first_window_leaves_room_for_its_frame(new_user, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(1366, 768))
    assert new_user().window.height() < 768 - 30


@pytest.mark.parametrize("how", ["button", "key"])
def test_an_action_uses_what_was_typed_without_return(user, how):
    classify = user.window.classify
    user.press("Ctrl+5")
    user.choose(classify.train_panel.recipes, "feast")
    user.type_into(classify.train_panel.form.editors["neurons"], "8", finish=False)
    seen = []
    user.bench.on("train", lambda: seen.append(classify.trainer.recipe.get().neurons))
    user.click("Train") if how == "button" else user.press("Ctrl+T")
    assert seen == [8]


def test_the_keys_return_to_the_window_after_typing_and_when_a_pane_hides(user, tmp_path):
    direction = user.bench.playhead.direction
    user.press("Ctrl+2")
    user.type_into(user.window.record.takes.editors["folder"], str(tmp_path))
    user.press("Space")
    assert direction.get() == 1
    user.type_into(user.window.timeline.step, "3", finish=False)
    user.click("Loop")
    assert user.bench.playhead.pace.get().step_us == 3000
    user.drag_on_timeline(0, 0)
    user.drag_on_picture((100, 100), (100, 100))
    user.press("3")
    assert QApplication.focusWidget() is user.window.stage


def test_layout_settings_and_recent_files_are_remembered(user, new_user, simulated):
    user.choose(user.window.stage.mode, "Counts")
    user.type_into(user.window.timeline.step, "0,25")
    dark = pixels(user.window).mean()
    user.press("Ctrl+L", "2", "Ctrl+B")
    user.window.resize(1300, 700)
    user.close()

    user = new_user()
    assert (user.window.width(), user.window.height()) == (1300, 700)
    user.window.recent.actions()[0].trigger()
    user.settle()
    assert user.bench.recording.get().path == simulated
    assert user.window.stage.mode.currentText() == "Counts"
    assert user.bench.playhead.pace.get().step_us == 250
    assert not user.window.stage.spacetime.isVisible()
    assert not user.window.browser.isVisible()
    assert dark < 80 < 180 < pixels(user.window).mean()


def test_a_setting_reaches_the_disk_while_the_window_is_open(new_user):
    user = new_user()
    file = Path(user.bench.preferences.fileName())
    for theme in ("light", "dark"):
        user.bench.look.change(theme=theme)
        user.wait(lambda theme=theme: file.exists() and theme in file.read_text(), seconds=10)


def test_the_shortcut_sheet_lists_every_key_and_none_is_used_twice(new_user):
    user = new_user()
    user.press("F1")
    sheet = user.window.findChild(ShortcutSheet)

    def read():
        labels = filter(QLabel.isVisible, sheet.findChildren(QLabel))
        return [line for label in labels for line in label.text().splitlines()]

    listed = set(read())
    assert {action.text.removesuffix("…") for action in all_actions() if action.keys} <= listed
    keys = [key.toString() for action in user.bench.actions.values() for key in action.shortcuts()]
    assert all(keys)
    assert len(keys) == len(set(keys))
    user.type_into(sheet.search, "keyframe NEXT", finish=False)
    assert read() == ["TRACK", "Next keyframe", "R"]
    sheet.close()


def test_a_job_shows_progress_and_can_be_cancelled(new_user):
    user = new_user()
    ended, results = threading.Event(), []

    def endless(progress):
        try:
            while True:
                progress.report(0.5, "half way")
                time.sleep(0.01)
        finally:
            ended.set()

    user.bench.jobs.start("Working", endless, results.append)
    labels = user.window.statusBar().findChildren
    user.wait(lambda: any(label.text() == "Working: half way" for label in labels(QLabel)))
    user.qtbot.wait(20)
    user.click("Cancel")
    user.settle()
    assert ended.is_set()
    assert not results


def test_an_unexpected_error_is_logged_and_shown_and_work_survives(user, simulated):
    user.press("Ctrl+3")
    user.drag_on_picture((100, 100), (120, 100))
    user.bench.jobs.start("Failing", lambda progress: 1 / 0, print)
    user.wait(lambda: "ZeroDivisionError" in user.notice)
    log = user.window.errors.path
    assert "Traceback" in log.read_text()
    log.write_text("")
    user.drag_on_picture((200, 100), (220, 100))
    user.close()
    assert len(evstudio.read_labels(evstudio.open(simulated)).tracks) == 2


def test_switching_files_mid_job_shows_nothing_of_the_old_one(user, simulated):
    other = saved(random_events(), simulated.with_name("small.aedat4"))
    user.press("Ctrl+3")
    user.drag_on_picture((100, 100), (160, 100))
    user.press("Shift+Right", "K", "Shift+M", "Ctrl+T")
    drop(user, other)
    # The training goes on, and its model is tried on the recording that is open by then.
    user.wait(user.bench.predictions.get)
    expected = user.bench.model.get().predict(evstudio.open(other))
    assert user.window.classify.predictions.classes.get().tolist() == expected.tolist()
    assert user.bench.document.labels.get().tracks == ()
    assert user.window.stage.flat.picture.image.shape[:2] == SMALL.shape
    assert evstudio.read_labels(evstudio.open(simulated)).complete


def test_a_recording_is_let_go_without_waiting_for_a_collection(user, simulated):
    other = saved(random_events(), simulated.with_name("small.aedat4"))
    drop(user, other)
    left = weakref.ref(user.bench.recording.get())
    drop(user, simulated)
    user.wait(lambda: left() is None, seconds=10)


def test_closing_while_recording_keeps_the_take(new_user, tmp_path):
    user = new_user()
    record = user.window.record
    user.click("Record")
    user.type_into(record.takes.editors["folder"], str(tmp_path))
    user.press("Ctrl+K")
    user.wait(user.bench.actions["take"].isEnabled)
    user.press("Ctrl+R")
    user.wait(lambda: (take := record.session.take) and take.events)
    user.press("Ctrl+1")
    assert record.badge.isVisible()
    user.close()
    take = evstudio.open(tmp_path / "take-001.aedat4")
    assert take.count
    assert take.sensor.simulated
    assert not take.warnings
