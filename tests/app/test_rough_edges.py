"""Cancelled jobs, quiet beginnings and messages, in the real window."""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QAbstractButton

import evstudio
from evstudio import Events
from evstudio.recordings.formats import reader
from evstudio.widgets.common import bench, opener
from tests.samples import SMALL, random_events


def until_cancelled(progress):
    while True:
        progress.check()
        time.sleep(0.01)


def cancel(user, title):
    def buttons():
        return [b for b in user.window.statusBar().findChildren(QAbstractButton) if b.isVisible()]

    running = user.bench.jobs.running
    user.wait(lambda: [job.title for job in running] == [title] and len(buttons()) == 1)
    user.qtbot.wait(200)  # The bar follows the jobs at its next tick.
    user.click("Cancel")
    user.settle()


def opened(user, path, t):
    np.save(path, Events(t, t % 7 + 1, t % 5, t % 2, SMALL).to_array())
    user.open(path)


def test_the_rest_can_be_read_after_indexing_was_cancelled(new_user, tmp_path, monkeypatch):
    def held_up(path, progress, preview):
        return evstudio.open(path, preview=True) if preview else until_cancelled(progress)

    np.save(tmp_path / "long.npy", random_events(200_000).to_array())
    monkeypatch.setattr(reader, "PREVIEW_EVENTS", 1000)
    user = new_user()
    with monkeypatch.context() as slow:
        slow.setattr(opener, "open_recording", held_up)
        user.window.open_path(tmp_path / "long.npy")
        cancel(user, "Indexing long.npy")
    assert "only the beginning" in user.notice
    user.click("Read the rest")
    user.settle()
    assert (user.bench.whole.get().count, user.notice) == (200_000, "")


def test_hot_pixels_count_as_filtered_only_once_they_are_found(user, monkeypatch):
    monkeypatch.setattr(bench, "hot_mask", lambda recording, progress: until_cancelled(progress))
    user.click("Filters")
    user.click("Hot pixels")
    assert not user.bench.actions["export_video"].isEnabled()
    cancel(user, "Finding hot pixels")
    assert not user.window.view.filters.editors["hot_pixels"].isChecked()
    assert user.bench.actions["export_video"].isEnabled()


def test_a_recording_opens_after_its_quiet_beginning(new_user, tmp_path):
    user = new_user()
    opened(user, tmp_path / "a.npy", np.append(0, np.arange(2_000_000, 3_000_000, 101)))
    assert 2_000_000 < user.bench.moment.get() < 2_100_000


def test_a_recording_does_not_open_between_two_saccades(new_user, tmp_path):
    t = np.arange(0, 300_000, 31)
    user = new_user()
    opened(user, tmp_path / "a.npy", t[t % 100_000 < 70_000])
    assert 10_000 < user.bench.moment.get() < 70_000


def test_a_burst_does_not_flatten_the_timeline(new_user, tmp_path):
    user = new_user()
    opened(user, tmp_path / "a.npy", np.append(np.zeros(50_000, int), np.arange(0, 10**6, 101)))
    assert 5_000 < user.window.timeline.plot.box.viewRange()[1][1] < 20_000


def test_a_long_error_is_one_line_and_moves_no_row_of_the_browser(user):
    def fail():
        raise RuntimeError("the gist\nand pages more")

    place = user.window.browser.tree.mapToGlobal(QPoint())
    QTimer.singleShot(0, fail)
    user.wait(lambda: user.notice)
    user.settle()
    log = user.window.errors.path
    assert "pages more" in log.read_text()
    log.write_text("")
    assert "(RuntimeError: the gist)" in user.notice
    assert user.window.browser.tree.mapToGlobal(QPoint()) == place


def test_the_events_are_exported_as_shown_whatever_filters_are_left_on(user, tmp_path):
    user.bench.filters.change(channels=("red",), downsample=2)
    opened(user, tmp_path / "mono.npy", np.arange(1000))
    user.bench.region.set(evstudio.Region(0, 0, 4, 4))
    accept = partial(user.click, "Export…")
    user.answering(lambda: user.press("Ctrl+E"), accept, tmp_path / "out.aedat4")
    exported = evstudio.open(tmp_path / "out.aedat4").events()
    assert 0 < len(exported) < 1000
    assert exported == user.bench.shown.get().events(0, 1000)


def test_settings_that_cannot_be_drawn_show_a_warning_and_no_picture_until_mended(user):
    user.bench.display.change(mode="hats", radius_px=7, cell_px=2)
    user.settle()
    assert "less than its cell" in user.notice
    assert user.window.stage.flat.picture is None
    user.bench.display.change(cell_px=10)
    user.settle()
    assert user.window.stage.flat.picture
    assert not user.notice


def test_only_plain_news_is_left_behind_in_a_workspace(new_user):
    user = new_user()
    user.bench.tell("Saved.")
    user.press("Ctrl+1")
    assert user.notice == "Saved."
    user.press("Ctrl+3")
    assert not user.notice
    for key, notice in {
        "Ctrl+1": bench.Notice("Cut short.", "warning"),
        "Ctrl+3": bench.Notice("Not saved.", "error"),
        "Ctrl+5": bench.Notice("Deleted.", button=("Undo", print)),
    }.items():
        user.bench.notice.set(notice)
        user.press(key)
        assert user.notice == notice.text
