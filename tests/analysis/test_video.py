"""Exports, decoded again and checked by their pixels."""

import subprocess
import sys
from dataclasses import replace
from typing import get_args

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import evstudio
from evstudio import Events, InputError, Keyframe, Labels, Progress, Sensor, Track
from evstudio.analysis.palette import DARK
from evstudio.analysis.pictures import Display, draw
from evstudio.analysis.pictures.display import ModeName
from evstudio.analysis.video import FlatView, Video, export_picture, export_video
from evstudio.jobs.progress import Cancelled
from tests.samples import Looked, random_events, saved

SENSOR = Sensor(61, 41, "RGBG")
START = 1_700_000_000_000_000
POLARITY = FlatView(Display(mode="polarity", window_us=10_000))
SLOW = Video(speed=0.25, scale=5)
CIRCLE = Track(
    id=1,
    keyframes=[Keyframe(t=START + t, x=x, y=30, r=6) for t, x in ((0, 10), (100_000, 50))],
    **{"class": "früit\n<b>"},
)


def hops(path, sensor=SENSOR):
    """Every 10 ms an event five pixels further right, ON and OFF in turn."""
    step = np.arange(10)
    events = Events(START + 10_000 * step, 5 * step + 3, [20] * 10, step % 2 == 0, sensor)
    return evstudio.open(saved(events, path))


@pytest.fixture
def take(tmp_path):
    with hops(tmp_path / "take.aedat4") as take:
        yield take


def decoded(path):
    if path.suffix != ".mp4":
        return [np.array(f.convert("RGB"), int) for f in ImageSequence.Iterator(Image.open(path))]
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]


def near(pixel, colour, by=14):
    return np.abs(pixel - colour).max() <= by


@pytest.mark.parametrize(("name", "by"), [("a.mp4", 25), ("a.gif", 2)])
def test_each_frame_shows_its_step_and_its_time(take, tmp_path, name, by):
    assert export_video(take, tmp_path / name, [POLARITY], SLOW) == 10
    frames = decoded(tmp_path / name)
    assert len(frames) == 10
    for step, frame in enumerate(frames[:9]):
        for other in range(10):
            colour = (DARK.on, DARK.off)[step % 2] if other == step else DARK.ground
            assert near(frame[102, 25 * other + 17], colour, by)
        clock = np.abs(frame - frames[step - 1])[205:, -80:]
        assert clock.max() > 60 or not step


def test_players_can_open_them(take, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export_video(take, "12:30.mp4", [POLARITY], SLOW)
    with av.open(str(tmp_path / "12:30.mp4")) as video:
        stream = video.streams.video[0]
        assert (stream.cctx.codec.name, stream.cctx.pix_fmt, stream.average_rate) == (
            "h264",
            "yuv420p",
            25,
        )
        assert (stream.cctx.width, stream.cctx.height % 2, stream.cctx.colorspace) == (306, 0, 1)
        assert video.duration == 400_000
    export_video(take, "a.gif", [POLARITY], SLOW)
    gif = Image.open("a.gif")
    assert gif.info["loop"] == 0
    assert [frame.info["duration"] for frame in ImageSequence.Iterator(gif)] == [40] * 10


@pytest.mark.parametrize("mode", get_args(ModeName))
def test_every_mode_is_exported_as_it_is_drawn(tmp_path, mode):
    with evstudio.open(saved(random_events(sensor=SENSOR), tmp_path / "a.aedat4")) as take:
        view, video = FlatView(Display(mode=mode), learned=Looked()), Video(scale=4)
        assert export_video(take, tmp_path / "a.gif", [view], video, 1_050_000, 1_130_000) == 2
        expected = draw(take, 1_129_999, view.display, learned=Looked()).image[..., :3]
    frame = decoded(tmp_path / "a.gif")[1][2::4, 2::4][: len(expected), : expected.shape[1]]
    inked = (expected != DARK.ground).any(axis=2)
    # The names of the four-channel mode's tiles cover some pixels.
    assert np.percentile(np.abs(frame - expected).max(axis=2)[inked], 75) <= 8


def test_marks_tracks_and_tile_names(take, tmp_path):
    def picture(view, source=take):
        export_picture(source, tmp_path / "a.png", START + 50_000, [view], 8, overwrite=True)
        return decoded(tmp_path / "a.png")[0]

    far = CIRCLE.model_copy(update={"id": 2, "keyframes": [Keyframe(t=START, x=1e9, y=0, r=1e8)]})
    keyframes = [Keyframe(t=START + 50_000, x=50, y=20, w=10, h=6)]
    box = Track(id=3, shape="box", keyframes=keyframes, **{"class": "leaf"})
    labels = Labels().with_track(CIRCLE).with_track(far).with_track(box)
    plain, tracked = picture(POLARITY), picture(replace(POLARITY, labels=labels))
    assert near(tracked[244, 244 + 48], DARK.classes[0])
    assert near(tracked[164 + 24, 404 + 39], DARK.classes[1])
    assert near(tracked[244, 244], DARK.ground, 0)
    assert near(plain[:40], DARK.ground, 0)
    with hops(tmp_path / "made.aedat4", replace(SENSOR, simulated=True)) as made:
        assert picture(POLARITY, made)[:40, -100:].max() > 200
    tiles = picture(FlatView(Display(mode="four-channels")))
    for channel, colour in enumerate(DARK.channels):
        corner = tiles[channel // 2 * 168 :, channel % 2 * 248 :][:30, :70]
        assert np.abs(corner - colour).max(axis=2).min() < 20


def test_cancelling_and_refusals_leave_everything_as_it_was(take, tmp_path):
    old = tmp_path / "old.mp4"
    old.write_text("old")
    before = sorted(tmp_path.iterdir())
    progress = Progress(lambda fraction, _: fraction > 0.8 and progress.cancel())
    with pytest.raises(Cancelled):
        export_video(take, old, video=Video(speed=0.02), overwrite=True, progress=progress)
    for name, options, message in [
        ("old.mp4", {}, "already exists"),
        ("a.avi", {}, ".mp4 or .gif"),
        ("a.gif", {"video": Video(fps=60)}, "at most 50"),
        ("a.mp4", {"start": 5, "stop": 9}, "outside"),
        ("a.mp4", {"start": 9, "stop": 5}, "after the start"),
    ]:
        with pytest.raises(InputError, match=message):
            export_video(take, tmp_path / name, **options)
    assert (sorted(tmp_path.iterdir()), old.read_text()) == (before, "old")


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_full_disk_is_named_and_leaves_no_file(take, tmp_path, name):
    resource = pytest.importorskip("resource")
    draw(take, START, POLARITY.display)  # Compiling writes files too.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"too large.*{name}"):
            export_video(take, tmp_path / name, [POLARITY], SLOW)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [take.path]


def test_absurd_videos_are_refused(tmp_path):
    events = Events([0, 10**12], [0, 0], [0, 0], [1, 1], Sensor(1280, 720))
    with evstudio.open(saved(events, tmp_path / "long.aedat4")) as take:
        with pytest.raises(InputError, match="25,000,001 frames"):
            export_video(take, tmp_path / "a.mp4")
        with pytest.raises(InputError, match="too large"):
            export_video(take, tmp_path / "a.mp4", video=Video(scale=32), stop=10)


def test_render_filters_and_draws_labels_without_qt(take, run, tmp_path):
    evstudio.LabelFile(take).save(Labels().with_track(CIRCLE))
    options = "--mode polarity --window-us 10000 --speed 0.25 --scale 10 --downsample 2"
    arguments = ["render", take.path, *options.split(), "--polarity", "on", "--out"]
    command = [sys.executable, "-X", "importtime", "-m", "evstudio", *arguments, tmp_path / "a.gif"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numba" in imports
    assert "PySide6" not in imports
    run(*arguments, tmp_path / "b.gif", "--no-labels", "--invert-polarity")
    first, second = decoded(tmp_path / "a.gif"), decoded(tmp_path / "b.gif")
    assert near(first[0][105, 15], DARK.on)
    assert near(first[1][105, 45], DARK.ground)
    assert near(second[1][105, 45], DARK.on)
    assert near(first[4][152, 182], DARK.classes[0])
    assert near(second[4][152, 182], DARK.ground)
