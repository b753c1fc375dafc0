"""The 3D view in videos: from a job's thread beside the live pane, and from the command."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageSequence

import evstudio
from evstudio import Events, Sensor
from evstudio.analysis.palette import DARK
from evstudio.analysis.video import FlatView, Video, export_video
from evstudio.widgets.common.spacetime.pane import SpaceTimePane
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from tests.samples import saved

EVENTS = Events([0, 100_000, 399_999], [9, 50, 90], [9, 30, 70], [0, 1, 0], Sensor(100, 80))


@pytest.fixture
def take(tmp_path):
    with evstudio.open(saved(EVENTS, tmp_path / "take.aedat4")) as take:
        yield take


def frames(path):
    return [np.array(f.convert("RGB"), int) for f in ImageSequence.Iterator(Image.open(path))]


def spot(frame):
    """The centre of the ON event, below the legend."""
    rows, columns = np.nonzero(np.abs(frame[34:] - DARK.on).max(axis=2) < 12)
    return columns.mean() + 0.5, rows.mean() + 34.5


def test_a_job_exports_what_the_pane_shows_while_it_goes_on(qtbot, take, tmp_path):
    pane = SpaceTimePane()
    qtbot.addWidget(pane)
    pane.resize(501, 401)
    pane.set_settings(SpaceTimeSettings(point_size_px=6))
    pane.look("y–t")
    pane.set_source(take)
    with qtbot.waitExposed(pane):
        pane.show()

    def shown_at(t):
        pane.set_time(t)
        qtbot.waitUntil(lambda: not pane.busy, timeout=60_000)
        return pane.picture()

    before, projection = shown_at(200_000), pane.drawing.projection
    with ThreadPoolExecutor() as pool:
        job = pool.submit(export_video, take, tmp_path / "a.gif", [pane.view()], Video(fps=10))
        while not job.done():
            shown_at(300_000)
            assert shown_at(200_000) == before
    assert job.result() == 4
    shown_at(300_000)
    assert shown_at(200_000) == before
    pane.shutdown()
    for age_ms, frame in zip((100, 200, 300), frames(tmp_path / "a.gif")[1:], strict=True):
        assert spot(frame) == pytest.approx(projection((50, 30, age_ms))[:2], abs=3)

    export_video(take, tmp_path / "b.gif", [FlatView(), pane.view()], Video(fps=5, scale=6))
    assert frames(tmp_path / "b.gif")[0].shape[1] == 600 + 600


def test_render_draws_in_3d_or_says_why_not(qapp, take, run, tmp_path, monkeypatch):
    options = ["render", take.path, "--view", "3d", "--preset", "x-t", "--point-size-px", 6]
    run(*options, "--out", tmp_path / "a.png", "--at", 350_000, "--size-3d", 600, 300)
    (frame,) = frames(tmp_path / "a.png")
    assert frame.shape == (300, 600, 3)
    assert spot(frame) == pytest.approx((320, 140), abs=25)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", "minimal")
    assert "OpenGL" in run(*options, "--out", tmp_path / "b.mp4", fails=True).stderr
    assert not (tmp_path / "b.mp4").exists()
