"""What keeps the interface thread's turns short. `benchmarks.stalls` times them."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QObject

from evstudio.widgets.common.jobs import Jobs
from evstudio.widgets.common.value import Value


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
def test_a_job_gives_way_unless_it_is_urgent(qtbot):
    parent, usual, found = QObject(), os.nice(0), {}
    jobs = Jobs(parent)
    jobs.start("Training", lambda _: os.nice(0), lambda level: found.update(plain=level))
    jobs.start("Moving", lambda _: os.nice(0), lambda level: found.update(rig=level), urgent=True)
    qtbot.waitUntil(lambda: len(found) == 2)
    assert found["rig"] == os.nice(0) == usual
    assert found["plain"] > usual or usual == 19


def test_a_cancelled_job_lets_go_of_its_data_without_a_collection(qtbot):
    parent, held = QObject(), []

    def work(progress):
        data = np.zeros(3)
        held.append(weakref.ref(data))
        while True:
            progress.report(0.5)

    jobs = Jobs(parent)
    job = jobs.start("Training", work, pytest.fail)
    qtbot.waitUntil(lambda: bool(held))
    gc.disable()
    try:
        job.cancel()
        jobs.shutdown()  # The job must not wait for this thread's next turn.
        qtbot.waitUntil(lambda: not jobs.running)
        assert held[0]() is None
    finally:
        gc.enable()


def test_a_value_takes_an_array_without_comparing_it(qtbot):
    class Long(np.ndarray):
        def __eq__(self, other):
            raise AssertionError("compared")

        __ne__ = __eq__

    value, array, changes = Value(None), np.zeros(3).view(Long), []
    value.changed.connect(lambda: changes.append(value.get() is array))
    for each in (array, array, None, None):
        value.set(each)
    assert changes == [True, False]


def test_garbage_is_collected_by_the_timer_alone():
    script = """
import weakref
from PySide6.QtCore import QCoreApplication
from evstudio.app.garbage import Collector

class Knot:
    def __init__(self):
        self.itself = self

application = QCoreApplication([])
collector = Collector()
knots = [weakref.ref(Knot()) for _ in range(50_000)]
print(sum(knot() is not None for knot in knots))
collector.timer.timeout.connect(application.quit)
application.exec()
print(sum(knot() is not None for knot in knots))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.split() == [b"50000", b"0"]
