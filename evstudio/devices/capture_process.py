"""The capture process, which owns the camera and the file. `Capture` starts it."""

import os
import signal

from evstudio.devices.parent import Parent
from evstudio.devices.recorder import Recorder


def main() -> None:
    parent = Parent()
    signal.signal(signal.SIGTERM, lambda *_: parent.orders.put("quit"))
    if parent.setup:
        Recorder(parent, parent.setup).run()
    # All is closed, and the parent is waiting: tearing down numba would take longer than the rest.
    os._exit(0)


if __name__ == "__main__":
    main()
