"""Reading settings, previews, filters, lanes and exports, in the real window."""

import threading
from functools import partial

import av
import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QRadioButton

import evstudio
from evstudio import Events, Sensor
from evstudio.analysis.filters import Filters
from evstudio.analysis.palette import DARK
from evstudio.analysis.representations import event_counts
from evstudio.recordings.formats import reader
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch
from evstudio.widgets.common import opener
from tests.samples import SMALL, random_events
from tests.user import LEFT, count_like, field, pixels


def test_an_ambiguous_table_is_asked_about_once(new_user, tmp_path, run):
    path = tmp_path / "table.csv"
    path.write_text("t,x,y,p\n" + "".join(f"{n * 250.5},{n % 9},{n % 7},1\n" for n in range(999)))
    assert "--time-unit" in run(path, "--screenshot", tmp_path / "a.png", fails=True).stderr
    user = new_user()

    def choose_last(dialog):
        offered.extend(dialog.findChildren(QRadioButton))
        user.click(offered[1].text(), dialog)
        user.click("Open", dialog)

    offered = []
    user.answering(lambda: user.press("Ctrl+O"), path, choose_last)
    recording = user.bench.recording.get()
    assert recording.meta.time_unit
    assert evstudio.open(path).events() == recording.events()


def test_labels_and_picture_follow_a_mirroring_which_can_be_forgotten(user, simulated):
    user.press("Ctrl+3")
    user.drag_on_picture((100, 80), (120, 80))
    before = user.window.stage.flat.picture.image

    def mirror(dialog):
        QTest.mouseClick(field(dialog, "Mirror x"), LEFT, pos=QPoint(8, 8))
        user.click("Apply", dialog)

    def centre_x():
        return user.bench.labels.get().tracks[0].keyframes[0].x

    x = centre_x()
    user.answering(lambda: user.press("Ctrl+I"), mirror)
    assert np.array_equal(user.window.stage.flat.picture.image, before[:, ::-1])
    assert centre_x() == round(345 - x, 2)
    assert evstudio.open(simulated).meta.stated() == {"flip_x": True}
    user.answering(lambda: user.press("Ctrl+I"), partial(user.click, "Forget settings"))
    assert centre_x() == x


def test_a_long_file_shows_its_beginning_while_it_is_indexed(new_user, tmp_path, monkeypatch):
    events, indexing = random_events(200_000), threading.Event()
    np.save(tmp_path / "long.npy", events.to_array())
    monkeypatch.setattr(reader, "PREVIEW_EVENTS", 1000)

    def held_up(path, progress, preview):
        assert preview or indexing.wait(60)
        return evstudio.open(path, progress=progress, preview=preview)

    monkeypatch.setattr(opener, "open_recording", held_up)
    user = new_user()
    user.window.open_path(tmp_path / "long.npy")
    user.wait(lambda: user.window.stage.flat.picture)
    assert user.bench.playhead.bounds[1] < events.t[-1]
    assert not any(user.bench.actions[name].isEnabled() for name in ("export", "train", "report"))
    user.press("Right")
    t = user.bench.moment.get()
    indexing.set()
    user.settle()
    assert (user.bench.playhead.bounds[1], user.bench.moment.get()) == (events.t[-1], t)
    assert user.window.timeline.plot.rates.counts.sum() == len(events)


def test_a_folder_opens_past_files_that_only_look_like_recordings(new_user, tmp_path):
    (tmp_path / "README.txt").write_text("Recorded in the greenhouse.\n")
    np.save(tmp_path / "take.npy", random_events().to_array())
    user = new_user()
    user.window.open_path(tmp_path)
    user.settle()
    assert user.bench.recording.get().path.name == "take.npy"


def test_filters_change_the_view_and_the_export_but_not_the_file(user, simulated, tmp_path):
    original, flat = simulated.read_bytes(), user.window.stage.flat
    unfiltered = flat.picture.events
    user.click("Filters")
    user.click("Hot pixels")
    user.click("Background")
    user.press("G")
    user.drag_on_picture((51, 40), (300, 220))
    user.settle()
    recording, region = user.bench.recording.get(), user.bench.region.get()
    kept = Filters(hot_pixels=True, background_us=10_000).start(recording)(recording.events())
    shown = flat.picture.events
    assert 0 < len(shown) < len(unfiltered)
    assert shown.cropped(region) == kept.between(shown.t[0], flat.picture.t + 1).cropped(region)

    accept = partial(user.click, "Export…")
    user.answering(lambda: user.press("Ctrl+E"), accept, tmp_path / "clean.h5")
    assert evstudio.open(tmp_path / "clean.h5").events() == kept.cropped(region)
    user.type_into(user.window.view.filters.editors["downsample"], "4")
    user.settle()
    assert flat.picture.image.shape[:2] == (65, 87)
    user.bench.actions["clear_filters"].trigger()
    user.settle()
    assert flat.picture.events == unfiltered
    assert simulated.read_bytes() == original


def test_tensors_and_video_are_exported_from_the_selection(user, tmp_path):
    user.press("I", "Shift+Right", "Shift+Right", "O")
    start, stop = user.bench.playhead.selection.get()

    def choose_counts(dialog):
        user.choose(field(dialog, "Representation"), "Counts")
        assert not field(dialog, "Bins").isVisible()
        user.click("Export…", dialog)

    user.answering(user.bench.actions["export_tensors"].trigger, choose_counts, tmp_path / "t.npy")
    expected = event_counts(user.bench.recording.get().events(start, stop + 1))
    assert np.array_equal(np.load(tmp_path / "t.npy").sum(axis=0), expected)

    accept = partial(user.click, "Export…")
    user.answering(lambda: user.press("Ctrl+M"), accept, tmp_path / "clip.mp4")
    with av.open(tmp_path / "clip.mp4") as clip:
        frames = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    assert len(frames) == 6
    assert all(count_like(half, DARK.on, 70) > 50 for half in np.array_split(frames[2], 2, axis=1))


def test_imu_and_triggers_lie_along_the_timeline(new_user, tmp_path):
    imu, triggers = np.zeros(1000, IMU_DTYPE), np.array([(750_000, 1)], TRIGGER_DTYPE)
    imu["t"], imu["rotation_deg_s"][250, 0] = np.arange(0, 10**6, 1000), 40
    with Aedat4Writer(tmp_path / "a.aedat4", SMALL, imu=True, triggers=True) as writer:
        writer.write(Batch(Events([0, 10**6], [0, 0], [0, 0], [1, 1], SMALL), (), imu, triggers))
    user = new_user()
    user.open(tmp_path / "a.aedat4")
    lanes, plot = user.window.timeline.lanes, user.window.timeline.plot
    peak, edge = round(plot.x_of(250_000)), round(plot.x_of(750_000))
    assert count_like(pixels(lanes)[36:48, peak - 3 : peak + 4], DARK.classes[0]) > 8
    assert count_like(pixels(lanes)[36:48, peak + 9 : -20], DARK.classes[0]) == 0
    QTest.mouseMove(lanes, QPoint(edge, lanes.height() - 5))
    user.wait(lambda: user.bench.read_out.get() == "0.750000 s · input rising")

    with Aedat4Writer(tmp_path / "b.aedat4", Sensor(4, 4)):
        pass
    user.open(tmp_path / "b.aedat4")
    assert not lanes.isVisible()
