"""Faults for a real capture process, which a test turns on by making a file in a folder.

Only the camera's `read` and the disk's speed are played; all between them is the product.
"""

import time
from pathlib import Path

from evstudio.devices import running_take
from evstudio.devices.cameras.camera import CameraEnded, Gap
from evstudio.devices.cameras.replay import ReplayCamera
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer

QUEUE_BYTES = 500_000


def install(folder):
    switches, read = Path(folder), ReplayCamera.read

    def faulty_read(camera):
        if (switches / "ended").exists():
            raise CameraEnded("The camera was unplugged.")
        if (switches / "broken").exists():
            raise RuntimeError("USB transfer failed")
        if (switches / "gap").exists() and not camera.gaps:
            camera.gaps = (Gap(camera.now, camera.now + 5, 7, "The driver dropped a packet."),)
        return read(camera)

    def slowed(method):
        def slow(*arguments, **options):
            while (switches / "stalled").exists():
                time.sleep(0.005)
            return method(*arguments, **options)

        return slow

    ReplayCamera.read = faulty_read
    running_take.MAX_QUEUE_BYTES = QUEUE_BYTES
    for name in ("__init__", "write", "close"):
        setattr(Aedat4Writer, name, slowed(getattr(Aedat4Writer, name)))
