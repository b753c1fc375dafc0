"""Kernels on disk, as a new process meets them."""

import errno
import os
import subprocess
import sys

import evstudio
from evstudio.jobs.kernels import kernel
from tests.samples import random_events, saved


def test_reading_a_file_again_starts_neither_the_compiler_nor_scipy(tmp_path):
    path = saved(random_events(), tmp_path / "take.aedat4")
    with evstudio.open(path) as recording:
        count = len(recording.events())
    script = "import evstudio, sys; print(len(evstudio.open(sys.argv[1]).events()), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert int(printed[0]) == count
    assert not {"numba.np.arraymath", "scipy.linalg"} & set(printed)


def test_kernels_run_where_no_folder_can_keep_them(tmp_path):
    # A file in a folder's place stops even root.
    (blocked := tmp_path / "__pycache__").touch()
    script = tmp_path / "script.py"
    script.write_text("from evstudio.jobs.kernels import kernel\nprint(kernel(lambda: 7)())")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert subprocess.check_output([sys.executable, script], env=os.environ | nowhere) == b"7\n"


def test_kernels_run_on_a_full_disk(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert kernel(lambda: 7)() == 7
