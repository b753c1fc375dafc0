"""Collecting Python's garbage on the interface thread, in short turns."""

import gc
import sys

from pyqtgraph.util.garbage_collector import GarbageCollector

MANY_MODULES = 100


class Collector(GarbageCollector):  # type: ignore[misc]
    """On another thread, destroying Qt's objects would crash.

    The window and the libraries stay to the end, and looking through them would stall each
    collection. So all that exists is set aside, now and when a large library has been imported.
    """

    def __init__(self) -> None:
        super().__init__(interval=0.25)
        self._modules = 0
        self.check()

    def check(self) -> None:
        if len(sys.modules) > self._modules + MANY_MODULES:
            self._modules = len(sys.modules)
            gc.freeze()
        super().check()
