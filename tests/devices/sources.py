"""Files to replay, and ways to compare takes with them."""

import subprocess
import sys
import time
from contextlib import contextmanager

import dv_processing as dv
import numpy as np

import evstudio
from evstudio import Events
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch, Frame
from tests.samples import SMALL, random_events

START = 1_700_000_000_000_000


def write_source(path, seconds, events=20_000):
    """Events from `START` on, with frames, IMU and triggers that overhang them at both ends."""
    duration_us = round(seconds * 1e6)
    drawn = random_events(events, duration_us=duration_us, start=0)
    stream = Events(drawn.t - drawn.t[0] + START, drawn.x, drawn.y, drawn.p, SMALL)
    times = np.arange(START - 1_000, START + duration_us + 30_000, 25_000)
    frames = [Frame(int(t), np.full(SMALL.shape, i % 256, np.uint8)) for i, t in enumerate(times)]
    imu, triggers = np.zeros(len(times), IMU_DTYPE), np.ones(len(times), TRIGGER_DTYPE)
    imu["t"], imu["temperature_c"], triggers["t"] = times + 1, np.arange(len(times)), times + 2
    with Aedat4Writer(path, SMALL, frames=True, imu=True, triggers=True) as writer:
        writer.write(Batch(stream, tuple(frames), imu, triggers))
    return path


def content(path, stop=2**62):
    """All that a file holds before `stop`, in a form that `==` compares."""
    with evstudio.open(path) as recording:
        times = [int(t) for t in recording.frame_times if t < stop]
        imu, triggers = recording.imu(), recording.triggers()
        return {
            "events": recording.events(None, stop),
            "frames": [(t, recording.frame_at(t).pixels.tobytes()) for t in times],
            "imu": imu[imu["t"] < stop].tobytes(),
            "triggers": triggers[triggers["t"] < stop].tolist(),
        }


def events_by_dv(path, sensor=SMALL):
    reader = dv.io.MonoCameraRecording(str(path))
    array = np.concatenate([store.numpy() for store in iter(reader.getNextEventBatch, None)])
    return Events(array["timestamp"], array["x"], array["y"], array["polarity"], sensor)


def wait_for(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


def recorded(capture, seconds):
    return wait_for(lambda: (take := capture.status.take) and take.seconds >= seconds and take)


@contextmanager
def script(folder, text):
    """A user's script with no `if __name__` guard. Its error pipe ends once its children have."""
    (folder / "script.py").write_text(f"import time, evstudio\n{text}")
    with subprocess.Popen([sys.executable, "script.py"], cwd=folder, stderr=subprocess.PIPE) as own:
        try:
            yield own
        finally:
            own.kill()
