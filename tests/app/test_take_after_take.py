"""Working through a folder of takes, in the real window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from evstudio import Keyframe, Labels, Track
from evstudio.analysis.palette import DARK
from evstudio.analysis.selection import Classes
from evstudio.recordings.sensor import Sensor
from tests.samples import random_events, saved
from tests.user import count_like, field, pixels

TAKES = "disc/2.aedat4", "disc/10.aedat4", "square/1.aedat4"


@pytest.fixture
def labeller(new_user, tmp_path):
    """In Label, at the first take."""
    for seed, name in enumerate(TAKES):
        path = tmp_path / "shapes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        saved(random_events(2000, Sensor(64, 48), seed=seed), path)
    (tmp_path / "shapes/disc/notes.txt").write_text("No events here.")
    user = new_user()
    user.window.open_path(tmp_path / "shapes/disc/2.aedat4")
    user.settle()
    user.window.browser.show_folder(tmp_path / "shapes")
    user.press("Ctrl+3")
    return user


def step(user, key):
    user.press(key)
    user.settle()
    return user.bench.recording.get().path.relative_to(user.bench.dataset.get()).as_posix()


def draw(user, class_name):
    bounds = user.bench.playhead.bounds
    keyframes = [Keyframe(t=t, x=30, y=24, r=12) for t in bounds]
    track = Track(id=1, class_name=class_name, keyframes=keyframes)
    user.bench.document.edit("Draw", Labels().with_track(track).with_complete(*bounds))
    user.settle()


def test_page_keys_go_through_the_takes_as_they_are_listed(labeller):
    assert [step(labeller, "PgDown") for _ in range(3)] == [*TAKES[1:], TAKES[2]]
    assert "last recording" in labeller.notice
    assert [step(labeller, "PgUp") for _ in range(3)] == [TAKES[1], TAKES[0], TAKES[0]]
    assert "first recording" in labeller.notice


def test_a_class_keeps_its_colour_from_take_to_take(labeller):
    window = labeller.window

    def colours():
        views = window.stage.flat, window.timeline.tracks
        found = [
            [count_like(pixels(view), colour, 20) > 5 for colour in DARK.classes[:2]]
            for view in views
        ]
        assert found[0] == found[1]
        return found[0]

    draw(labeller, "disc")
    assert colours() == [True, False]
    step(labeller, "PgDown")
    draw(labeller, "square")
    assert colours() == [False, True]
    assert labeller.bench.labels.get().class_number("square") == 2  # The 3D view goes by this.
    assert labeller.bench.document.labels.get().classes == ("square",)
    step(labeller, "PgUp")
    assert colours() == [True, False]


def test_the_advice_names_the_next_step(labeller):
    def advised(words):
        return any(words in label.text() for label in labeller.window.label.findChildren(QLabel))

    labeller.drag_on_picture((30, 24), (40, 24))
    assert advised("Press T to track it")
    labeller.press("Shift+Right", "K")
    assert advised("Shift+M marks")
    labeller.press("Shift+M")
    assert not advised("Shift+M marks")


def test_the_folder_is_exported_from_a_take_without_labels(labeller, tmp_path):
    draw(labeller, "disc")
    step(labeller, "PgDown")

    def export(dialog):
        assert field(dialog, "Labels of").currentText() == "The whole folder shapes"
        labeller.click("Export…", dialog)

    labeller.answering(lambda: labeller.press("Ctrl+Shift+E"), export, tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.npz"))) == 1


def test_a_folders_model_is_offered_a_place_beside_the_folder(labeller, tmp_path):
    labeller.window.open_path(tmp_path / "shapes")
    labeller.settle()
    labeller.bench.enable(True, "save_model")

    def look(dialog):
        assert dialog.selectedFiles() == [str(tmp_path / "shapes.model")]
        dialog.reject()

    labeller.answering(labeller.bench.actions["save_model"].trigger, look)


@pytest.mark.parametrize(
    "tabs", [("Label", "Tracks", "Assist", "Time", "Files"), ("View", "Filters", "Picture")]
)
def test_panels_need_no_scrolling_on_a_small_screen(user, tabs):
    user.window.resize(1264, 672)
    for tab in tabs:
        user.click(tab)
        user.settle()
        assert not user.window.workspace.verticalScrollBar().maximum(), tab


def test_the_list_of_tracks_takes_the_room_of_a_tall_window(labeller):
    table, heights = labeller.window.label.tracks, []
    for height in (700, 900):
        labeller.window.resize(1264, height)
        labeller.wait(lambda height=height: labeller.window.height() == height)
        labeller.settle()
        heights.append(table.height())
    assert heights[1] - heights[0] > 180


def test_a_long_legend_goes_on_in_a_second_line(labeller):
    names = tuple(f"a class with the number {number}" for number in range(4))
    labeller.bench.predictions.set(Classes(names, lambda events: np.zeros(len(events), np.uint8)))
    labeller.settle()
    image = pixels(labeller.window.stage.flat)
    assert all(count_like(image, colour, 10) for colour in DARK.classes[:4])
