"""A warm start to a drawn recording, beside an empty window of the same toolkits.

Each is a whole process that saves a picture of its window and ends. evstudio's picture waits for
both panes and the timeline. It needs a display: use xvfb-run where there is none.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.data import sample_file
from benchmarks.timing import Row, best_seconds

EMPTY_WINDOW = """
import sys
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSplitter
from pyqtgraph import PlotWidget
from vispy.scene import SceneCanvas

application = QApplication([])
canvas, window = SceneCanvas(app="pyside6"), QSplitter()
window.addWidget(PlotWidget())
window.addWidget(canvas.native)
window.resize(1440, 860)
window.show()
QTest.qWaitForWindowExposed(window)
window.grab().save(sys.argv[1])
"""
MOST_TIMES_AS_LONG = 2.5


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as home:
        run = partial(subprocess.run, check=True, env=os.environ | {"EVSTUDIO_HOME": home})
        picture = f"{home}/window.png"
        ours, empty = best_seconds(
            partial(
                run, [sys.executable, "-m", "evstudio", sample_file(), "--screenshot", picture]
            ),
            partial(run, [sys.executable, "-c", EMPTY_WINDOW, picture]),
        )
    work, target = "Warm start to a drawn recording", 1 / MOST_TIMES_AS_LONG
    yield Row(work, "starts/min", 60 / ours, "An empty window", 60 / empty, target)
