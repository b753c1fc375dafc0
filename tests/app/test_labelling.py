import shutil

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import evstudio
from evstudio import Labels
from tests.user import LEFT, PLAIN, SHIFT


@pytest.fixture
def labeller(user):
    user.click("Label")
    user.drag_on_picture((100, 100), (130, 100))
    return user


def circle(user):
    shape = user.bench.document.labels.get().tracks[0].at(user.bench.moment.get())
    return shape and pytest.approx((shape.x, shape.y, shape.r), abs=1.5)


def on_disk(path):
    return evstudio.read_labels(evstudio.open(path)).tracks


def test_drags_move_and_resize_and_each_is_one_undo_step(labeller):
    user = labeller
    user.drag_on_picture((110, 95), (160, 115))
    assert circle(user) == (150, 120, 30)
    user.drag_on_picture((150, 150), (150, 165))
    assert circle(user) == (150, 120, 45)
    user.drag_on_picture((150, 120), (150, 120))  # A click changes nothing.
    user.press("Ctrl+Z")
    assert circle(user) == (150, 120, 30)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert not user.bench.document.labels.get().tracks
    user.press("Ctrl+Shift+Z")
    assert circle(user) == (100, 100, 30)


def test_keyframes_are_interpolated_visited_and_deleted(labeller):
    user = labeller
    user.press("Right", "Right")
    assert circle(user) is None
    user.drag_on_picture((100, 100), (200, 140))
    user.press("Left")
    assert circle(user) == (150, 120, 30)
    user.press("R")
    assert circle(user) == (200, 140, 30)
    user.press("Backspace", "E")
    assert len(user.bench.document.labels.get().tracks[0].keyframes) == 1
    assert circle(user) == (100, 100, 30)


def test_shift_draws_inside_another_label_and_delete_takes_the_selected_one(labeller):
    labeller.drag_on_picture((100, 100), (110, 100), SHIFT)
    assert labeller.window.label.tracks.topLevelItemCount() == 2
    labeller.press("Del")
    assert [track.id for track in labeller.bench.document.labels.get().tracks] == [1]


def test_a_drag_does_not_carry_a_label_into_another_recording(labeller, simulated):
    user, pane = labeller, labeller.window.stage.flat.viewport()
    QTest.mousePress(pane, LEFT, PLAIN, user.on_picture(100, 100))
    user.open(shutil.copy(simulated, simulated.with_name("other.aedat4")))
    QTest.mouseRelease(pane, LEFT, PLAIN, user.on_picture(150, 100))
    assert not user.bench.labels.get().tracks


def test_a_drag_whose_release_was_lost_ends(labeller):
    user, pane = labeller, labeller.window.stage.flat.viewport()
    before, t = user.bench.labels.get(), user.bench.moment.get()
    QTest.mousePress(pane, LEFT, PLAIN, user.on_picture(100, 100))
    QTest.mouseMove(pane, user.on_picture(120, 100))
    assert user.bench.labels.get() != before
    user.hover(pane, user.on_picture(150, 100))
    assert user.bench.labels.get() == before
    QTest.mouseRelease(pane, LEFT)

    plot = user.window.timeline.plot
    QTest.mousePress(plot.viewport(), LEFT, PLAIN, QPoint(round(plot.x_of(t)), 30))
    user.hover(plot.viewport(), QPoint(plot.width() // 2, 30))
    QTest.mouseRelease(plot.viewport(), LEFT)
    assert user.bench.moment.get() == t


def test_the_list_scrolls_to_a_new_track(labeller):
    for x in range(20, 300, 40):
        labeller.drag_on_picture((x, 200), (x + 8, 200))
    tracks = labeller.window.label.tracks
    assert tracks.viewport().rect().contains(tracks.visualItemRect(tracks.selectedItems()[0]))


def test_the_browser_tags_a_recording_at_its_first_label(user, simulated):
    def on_screen():
        tree = user.window.browser.tree
        corner = tree.mapTo(user.window, QPoint())
        return (
            tree.screen().grabWindow(user.window.winId(), corner.x(), corner.y(), 60, 60).toImage()
        )

    user.click("Label")
    user.qtbot.wait(200)
    before = on_screen()
    user.drag_on_picture((100, 100), (130, 100))
    user.wait(lambda: on_screen() != before, seconds=10)


def test_edits_and_their_undoing_are_saved_unasked(labeller, simulated):
    labeller.wait(lambda: on_disk(simulated))
    labeller.press("Ctrl+Z")
    labeller.wait(lambda: not on_disk(simulated))
    assert Labels.beside(simulated).exists()


@pytest.mark.parametrize("content", ['{"version": 1, "tracks": [', '{"version": 7}'])
def test_a_damaged_or_newer_file_is_left_alone(new_user, simulated, content):
    file = Labels.beside(simulated)
    file.write_text(content)
    user = new_user()
    user.open(simulated)
    assert file.name in user.notice
    user.press("Esc", "Ctrl+3")
    user.drag_on_picture((100, 100), (130, 100))
    user.settle()
    assert "labelling is off" in user.notice
    assert not user.bench.labels.get().tracks
    user.close()
    assert file.read_text() == content
