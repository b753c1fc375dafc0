import os
import sys

import pytest

from evstudio.recordings.formats import worker
from evstudio.recordings.formats.worker import WORKERS, Died, Failed


def call(function, *arguments):
    """A function of a module that the worker's own module imports."""
    return WORKERS[0].call(f"worker:{function}", *arguments)


def test_a_crash_is_survived():
    before = call("os.getpid")
    with pytest.raises(Died):
        call("os._exit", 1)
    assert call("os.getpid") not in (before, os.getpid())


def test_a_hang_is_ended(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS", 0.2)
    with pytest.raises(Died):
        call("os.read", 0, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited():
    with pytest.raises(Failed, match="MemoryError"):
        call("os.urandom", 2 * worker.MEMORY_BYTES)
