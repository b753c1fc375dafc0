"""The program as its own process."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from evstudio.analysis.palette import DARK
from evstudio.app import warm_up
from evstudio.app.cli import COMMANDS
from evstudio.jobs.progress import Progress
from tests.user import count_like


def drawn(path):
    image = np.asarray(Image.open(path).convert("RGB"))
    stage = image[150:-250, 200:-300]
    return [count_like(half, DARK.on, 70) > 100 for half in np.array_split(stage, 2, axis=1)]


def test_screenshot_shows_the_recording_in_both_panes(run, simulated, tmp_path):
    run(simulated, "--screenshot", tmp_path / "window.png")
    assert drawn(tmp_path / "window.png") == [True, True]


def test_the_window_opens_with_no_home_to_write_in(run, simulated, tmp_path, monkeypatch):
    monkeypatch.setenv("EVSTUDIO_HOME", str(simulated / "home"))
    run(simulated, "--screenshot", tmp_path / "window.png")
    assert drawn(tmp_path / "window.png")[0]
    assert not warm_up.is_needed()


def test_the_demo_needs_no_files_and_no_opengl(run, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_XCB_GL_INTEGRATION", "none")
    run("demo", "--screenshot", tmp_path / "demo.png")
    assert drawn(tmp_path / "demo.png")[0]


@pytest.mark.parametrize("content", [None, b"", b"not events at all"])
def test_a_bad_file_gets_one_line_and_no_screenshot(run, tmp_path, content):
    path = tmp_path / "take.aedat4"
    if content is not None:
        path.write_bytes(content)
    assert "take.aedat4" in run(path, "--screenshot", tmp_path / "out.png", fails=True).stderr
    assert not (tmp_path / "out.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_explained(run, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in run(fails=True).stderr


def test_help_lists_the_commands_and_loads_no_toolkit():
    command = [sys.executable, "-X", "importtime", "-m", "evstudio", "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert all(name in result.stdout for name in COMMANDS)
    assert "PySide6" not in result.stderr
    assert "numba" not in result.stderr


def test_kernels_are_compiled_once():
    steps = set()
    assert warm_up.is_needed()
    warm_up.run(Progress(lambda fraction, step: steps.add(step)))
    assert steps & set(warm_up.STEPS)
    assert not warm_up.is_needed()


def test_info_loads_no_toolkit_and_the_window_no_slow_library(simulated):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr

    assert "PySide6" not in imports("-m", "evstudio", "info", simulated)
    loaded = imports("-c", "import evstudio.app.launch")
    for slow in ("scipy.ndimage", "scipy.optimize", "scipy.special", "av.", "matplotlib", "torch"):
        assert f" {slow}" not in loaded
