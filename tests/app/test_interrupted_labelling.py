"""A gesture in Label that something else cuts across."""

import pytest
from PySide6.QtTest import QTest

import evstudio
from tests.user import LEFT, PLAIN, SHIFT


def test_keys_during_a_drag_neither_double_a_label_nor_bring_one_back(user):
    document, pane = user.bench.document, user.window.stage.flat.viewport()

    def drag(key):
        QTest.mousePress(pane, LEFT, PLAIN, user.on_picture(100, 100))
        QTest.mouseMove(pane, user.on_picture(120, 100))
        user.press(key)
        QTest.mouseRelease(pane, LEFT, PLAIN, user.on_picture(130, 100))
        return document.shown.get().tracks

    user.press("Ctrl+3")
    user.settle()
    drawn = drag("Q")
    assert len(drawn) == 1
    assert drag("Ctrl+1") == drawn
    user.press("Ctrl+3")
    user.settle()
    assert not drag("Ctrl+Z")


@pytest.mark.parametrize("jump", ["to the end", "to a selection"])
def test_following_the_pointer_keeps_the_keyframes_that_time_jumps_over(user, simulated, jump):
    pane = user.window.stage.flat.viewport()
    user.press("Ctrl+3", "N", "Home", "K", "F", "F", "V", "K", "V", "V", "V", "V", "K")
    late = user.bench.document.selected_track().keyframes[-1]
    if jump == "to a selection":
        user.drag_on_timeline(700_000, 900_000, SHIFT)
    user.press("Home", "6")
    user.bench.playhead.pace.change(speed=0.01)
    QTest.mousePress(pane, LEFT, PLAIN, user.on_picture(50, 50))
    if jump == "to the end":
        user.press("End")
    QTest.mouseRelease(pane, LEFT, PLAIN, user.on_picture(50, 50))
    user.close()
    (track,) = evstudio.read_labels(evstudio.open(simulated)).tracks
    assert track.keyframes[-1] == late
    assert len(track.keyframes) >= 4


def test_choosing_a_class_gives_the_keys_back_and_closing_keeps_what_is_typed(user, simulated):
    user.press("Ctrl+3", "N")
    user.window.label.class_name.setFocus()
    user.window.label.class_name.showPopup()
    QTest.keyClick(user.window.label.class_name.view(), "\r")
    user.focus()
    user.press("N", ".", "Del")  # With nothing left to review, there is nothing to reject.
    user.click("Time")
    user.type_into(user.window.label.times.recording_class, "ripe", finish=False)
    user.close()
    labels = evstudio.read_labels(evstudio.open(simulated))
    assert (len(labels.tracks), labels.classes, labels.recording_class) == (2, ("fruit",), "ripe")


def test_an_undo_leaves_the_tracking_of_another_track_alone(user, simulated_once):
    document = user.bench.document
    user.press("Ctrl+3")
    user.scrub_to(500_000)
    disc = simulated_once[1].tracks[0]
    start = disc.with_keyframes([disc.at(500_000).model_copy(update={"by": "person"})])
    document.edit("Draw", document.labels.get().with_track(start))
    document.edit("Draw", document.labels.get().with_track(start.model_copy(update={"id": 9})))
    document.selected.set(start.id)
    for action in ("follow", "undo"):
        user.bench.actions[action].trigger()
    user.settle()
    (track,) = document.labels.get().tracks
    assert len(track.keyframes) > 1
