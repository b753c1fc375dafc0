"""Seeded recordings with every stream, written by our own writer."""

import numpy as np

from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch, Frame
from tests.samples import SMALL, random_events

BATCH_US = 50_000


def random_batches(count=12, events=500, sensor=SMALL, start=1_600_000_000_000_000, seed=0):
    """Each has events, a frame (RGB and grey in turn), IMU samples and triggers."""
    rng = np.random.default_rng(seed)
    batches = []
    for number in range(count):
        t = start + number * BATCH_US
        imu = np.zeros(1 + number % 4, IMU_DTYPE)
        imu["t"] = t + 1000 * np.arange(len(imu))
        for name in IMU_DTYPE.names[1:]:
            imu[name] = rng.normal(size=imu[name].shape)
        triggers = np.array([(t + 5, number % 10), (t + 900, 7)], TRIGGER_DTYPE)
        pixels = rng.integers(0, 256, (10, 12) if number % 2 else (10, 12, 3), np.uint8)
        frame = Frame(t + 100, pixels, exposure_us=number * 10, x=number % 3, y=2)
        stretch = random_events(events, sensor, BATCH_US, t, seed + number)
        batches.append(Batch(stretch, (frame,), imu, triggers))
    return batches


def write_take(path, batches, finalise=True):
    """Returns the file's size after each batch."""
    sizes = []
    with Aedat4Writer(path, batches[0].events.sensor, True, True, True) as writer:
        for batch in batches:
            writer.write(batch)
            sizes.append(path.stat().st_size)
        unfinalised = path.read_bytes()
    if not finalise:
        path.write_bytes(unfinalised)
    return sizes


def contents(batches):
    """All that the batches hold, however they are cut, in a form that `==` compares."""
    batches = list(batches)
    return {
        "events": b"".join(batch.events.to_array().tobytes() for batch in batches),
        "frames": [
            (frame.t, frame.exposure_us, frame.x, frame.y, frame.pixels.tolist())
            for batch in batches
            for frame in batch.frames
        ],
        "imu": b"".join(batch.imu.tobytes() for batch in batches),
        "triggers": b"".join(batch.triggers.tobytes() for batch in batches),
    }
