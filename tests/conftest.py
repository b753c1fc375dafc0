"""Fixtures for all tests: a private home, the shared recordings, and the real command."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).parents[2] / "shared" / "recordings"

# A job in the background or under nohup ignores these, and would pass that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep settings, logs and caches out of the developer's own folders."""
    monkeypatch.setenv("EVSTUDIO_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def manifest():
    """The expected values of each shared recording."""
    if not RECORDINGS.is_dir():
        pytest.skip("the shared recordings are not beside the checkout")
    return json.loads((RECORDINGS / "manifest.json").read_text())["files"]


@pytest.fixture
def real_recording(manifest, tmp_path):
    """Copies a shared recording into the test's folder."""
    return lambda name: Path(shutil.copyfile(RECORDINGS / name, tmp_path / name))


@pytest.fixture
def run():
    """Runs the command in its own process, and checks that it succeeds or fails cleanly."""

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "evstudio", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=200)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        if fails:
            assert len(result.stderr.strip().splitlines()) == 1, result.stderr
        return result

    return run
