import pytest

import evstudio
from evstudio import Labels
from tests.user import SHIFT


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
