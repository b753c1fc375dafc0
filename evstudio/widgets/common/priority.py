"""Letting the interface, the recorder and the rig go first when all cores are busy."""

import os
import sys

NICENESS = 5


def give_way() -> None:
    """Lower the calling thread's priority, and that of all it starts.

    Only Linux takes this for one thread: elsewhere it would lower the whole program.
    """
    if sys.platform == "linux":
        os.nice(NICENESS)
