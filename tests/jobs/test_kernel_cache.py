"""Kernels on disk, as a new process meets them."""

import subprocess
import sys

import evstudio
from tests.samples import random_events, saved


def test_reading_a_file_again_starts_neither_the_compiler_nor_scipy(tmp_path):
    path = saved(random_events(), tmp_path / "take.aedat4")
    with evstudio.open(path) as recording:
        count = len(recording.events())
    script = "import evstudio, sys; print(len(evstudio.open(sys.argv[1]).events()), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert int(printed[0]) == count
    assert not {"numba.np.arraymath", "scipy.linalg"} & set(printed)
