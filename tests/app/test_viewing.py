"""The 2D view and the timeline."""

from functools import partial

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import evstudio
from evstudio import Events, Region, Sensor
from evstudio.analysis.palette import DARK
from tests.samples import random_events, saved
from tests.user import LEFT, SHIFT, count_like, field, pixels


def test_an_event_is_drawn_where_the_read_out_finds_it(new_user, tmp_path):
    events = Events([0, 500, 1000], [0, 30, 0], [0, 5, 0], [0, 1, 0], Sensor(40, 30))
    user = new_user()
    user.open(saved(events, tmp_path / "one.aedat4"))
    flat, place = user.window.stage.flat, user.on_picture(30, 5)
    assert tuple(pixels(flat)[place.y(), place.x()]) == DARK.on
    assert place.x() > flat.width() / 2
    assert place.y() < flat.height() / 2
    QTest.mouseMove(flat.viewport(), place)
    user.wait(lambda: user.bench.read_out.get().startswith("x 30, y 5 · 1 ON, 0 OFF"))


def test_each_mode_draws_something_else(user):
    stage, seen = user.window.stage, set()
    needing_a_model = "Learned", "Recomputed"
    offered = [
        n for n in range(stage.mode.count()) if stage.mode.itemText(n) not in needing_a_model
    ]
    for index in offered:
        user.choose(stage.mode, stage.mode.itemText(index))
        user.settle()
        seen.add(stage.flat.picture.image.tobytes())
    user.press("B")
    user.settle()
    assert len(seen | {stage.flat.picture.image.tobytes()}) == len(offered) + 1


def test_zoom_pan_and_fit(user):
    flat = user.window.stage.flat
    corner, anchor = user.on_picture(0, 0), user.on_picture(100, 100)
    user.scroll(flat.viewport(), anchor, 3)
    assert (user.on_picture(100, 100) - anchor).manhattanLength() <= 2
    assert user.on_picture(0, 0).x() < corner.x() - 20
    user.drag(flat.viewport(), anchor, anchor + QPoint(60, 30))
    assert (user.on_picture(100, 100) - anchor - QPoint(60, 30)).manhattanLength() <= 4
    user.press("Right")
    user.settle()
    assert user.on_picture(0, 0) != corner
    user.press("0")
    assert user.on_picture(0, 0) == corner


def test_region_and_channels_narrow_both_views(user):
    stage = user.window.stage
    user.press("G")
    user.drag_on_picture((100, 60), (250, 200))
    region = user.bench.region.get()
    assert np.allclose(
        [region.x, region.y, region.width, region.height], [100, 60, 151, 141], atol=1
    )
    user.click("Filters")
    user.click("red")
    user.settle()
    events = stage.flat.picture.events
    assert Region.mask(region, events.sensor)[events.y, events.x].all()
    assert set(events.channel()) == {1, 2, 3}
    narrowed = stage.spacetime.total
    user.press("Shift+G")
    user.settle()
    assert stage.spacetime.total > narrowed > 0


def test_the_colour_layout_is_kept_beside_the_recording(user, simulated):
    user.choose(user.window.stage.mode, "Colour events")
    user.bench.filters.change(channels=("red",))

    def make_monochrome(dialog):
        user.choose(field(dialog, "Colour"), "Monochrome")
        user.click("Apply", dialog)

    user.answering(lambda: user.click("Sensor and orientation…"), make_monochrome)
    assert evstudio.open(simulated).sensor.colour is None
    assert len(user.bench.shown.get().events()) == user.bench.recording.get().count
    assert user.window.stage.mode.currentText() == "Time surface"


def test_the_timeline_shows_all_events_and_zooms(user):
    plot, recording = user.window.timeline.plot, user.bench.recording.get()
    assert plot.rates.counts.sum() == recording.count
    assert plot.rates.counts[1].sum() == recording.events().p.sum()
    coarse = plot.rates.bin_us
    user.scroll(plot.viewport(), QPoint(600, 30), 20)
    user.settle()
    assert plot.rates.bin_us < coarse / 10
    start = plot.rates.start
    user.drag(plot.viewport(), QPoint(600, 30), QPoint(300, 30), button=Qt.MouseButton.MiddleButton)
    user.settle()
    assert plot.rates.start > start


def test_scrubbing_ends_on_the_newest_request(user):
    first, last = user.bench.playhead.bounds
    user.drag_on_timeline(last, first + 300_000)
    user.settle()
    assert user.window.stage.flat.picture.t == pytest.approx(first + 300_000, abs=1500)
    assert user.window.stage.flat.picture.t == user.bench.moment.get()


def test_stepping_and_speeds(user):
    playhead, timeline = user.bench.playhead, user.window.timeline
    user.type_into(timeline.step, "0.1")
    user.press("Home", "Right", "Right", "Shift+Right", "Left")
    assert playhead.time.get() == playhead.bounds[0] + 1100
    assert timeline.clock.text() == "0.001100 s"
    user.press(*"[" * 20)
    assert timeline.speed.currentText() == "0.001×"
    user.press(*"]" * 20)
    assert playhead.pace.get().speed == 10


def test_playback_loops_in_the_selection_both_ways_or_stops(user):
    playhead = user.bench.playhead
    first = playhead.bounds[0]
    user.drag_on_timeline(first + 400_000, first + 200_000, SHIFT)
    start, stop = playhead.selection.get()
    assert np.allclose([start - first, stop - first], [200_000, 400_000], atol=1500)
    for key, direction in (("Space", 1), ("Shift+Space", -1)):
        user.press(key)
        times = [playhead.time.get()]
        for _ in range(12):
            playhead.advance(0.03)
            times.append(playhead.time.get())
        assert start <= min(times) <= max(times) <= stop
        assert np.median(np.diff(times)) == direction * 30_000
    user.press("Shift+L")
    user.wait(lambda: playhead.direction.get() == 0)
    assert playhead.time.get() == start


def test_the_view_is_saved_as_png_and_the_selection_exported(user, tmp_path):
    stage = user.window.stage
    QTest.mouseClick(stage.flat.viewport(), LEFT)
    user.with_file(tmp_path / "view", lambda: user.press("Ctrl+P"))
    image = np.asarray(Image.open(tmp_path / "view.png").convert("RGB"))
    assert image.shape[1] == stage.flat.width() + stage.spacetime.width()
    assert all(count_like(half, DARK.on, 70) > 50 for half in np.array_split(image, 2, axis=1))

    user.press("I", "Shift+Right", "O")
    start, stop = user.bench.playhead.selection.get()
    accept = partial(user.click, "Export…")
    user.answering(lambda: user.press("Ctrl+E"), accept, tmp_path / "part.aedat4")
    expected = user.bench.recording.get().events(start, stop + 1)
    assert evstudio.open(tmp_path / "part.aedat4").events() == expected


def test_a_folder_is_converted_into_one_that_exists(new_user, tmp_path):
    folder, out = tmp_path / "takes", tmp_path / "copies"
    for each in (folder, out):
        each.mkdir()
    for name in "ab":
        saved(random_events(100), folder / f"{name}.aedat4")
    kept = saved(random_events(7), out / "a.aedat4").read_bytes()
    user = new_user()

    def confirm(replacing, dialog):
        user.type_into(field(dialog, "Into"), str(out), finish=False)
        if replacing:
            user.click("Replace files that are there already", dialog)
        user.click("Convert", dialog)

    convert = user.bench.actions["convert_folder"].trigger
    user.answering(convert, folder, partial(confirm, False))
    assert "Wrote 1 of 2" in user.notice
    assert (out / "a.aedat4").read_bytes() == kept
    user.answering(convert, folder, partial(confirm, True))
    assert "Wrote 2 of 2" in user.notice
    with evstudio.open(out / "a.aedat4") as copy:
        assert copy.count == 100


def test_a_hidden_view_is_not_saved(user):
    user.press("Ctrl+4", "Ctrl+P")
    user.settle()
    assert "No view is showing" in user.notice
