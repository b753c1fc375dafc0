"""Seeded events for tests."""

from itertools import pairwise

import numpy as np

from evstudio import Events, Sensor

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
