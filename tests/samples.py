"""Seeded events for tests."""

from itertools import pairwise

import numpy as np

from evstudio import Events, Sensor
from evstudio.analysis.representations import voxel_grid
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch

SMALL = Sensor(40, 30, "RGBG")


def random_events(count=5_000, sensor=SMALL, duration_us=200_000, start=1_000_000, seed=0):
    rng = np.random.default_rng(seed)
    return Events(
        start + np.sort(rng.integers(0, duration_us, count)),
        rng.integers(0, sensor.width, count),
        rng.integers(0, sensor.height, count),
        rng.integers(0, 2, count),
        sensor,
    )


def random_chunks(events, pieces=7, seed=0):
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(events) + 1, pieces - 1))
    return [events[start:stop] for start, stop in pairwise([0, *cuts, len(events)])]


def saved(events, path, frames=()):
    """Write the events as AEDAT 4, and give the path back."""
    with Aedat4Writer(path, events.sensor, frames=bool(frames)) as writer:
        writer.write(Batch(events, tuple(frames)))
    return path


class Looked:
    """Stands in for a model that the views look into."""

    warm_up_us = 0

    def representation(self, events):
        return voxel_grid(events, bins=5)

    def recomputed(self, events, start, t):
        return np.roll(voxel_grid(events.between(start), bins=1)[0] != 0, 1).astype(np.float32)
