"""Cutting, joining and moving batches in time, with all their streams."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.events import Events
from evstudio.recordings.streams import Batch


def latest(batch: Batch) -> float:
    """The last time in any stream; minus infinity if all are empty."""
    streams = (batch.events.t, batch.imu["t"], batch.triggers["t"], [f.t for f in batch.frames])
    return max((int(times[-1]) for times in streams if len(times)), default=-math.inf)


def split(batch: Batch, t: int) -> tuple[Batch, Batch]:
    """What lies before `t`, and the rest."""
    events = int(batch.events.t.searchsorted(t))
    frames = bisect_left(batch.frames, t, key=lambda frame: frame.t)
    imu, triggers = batch.imu["t"] < t, batch.triggers["t"] < t
    return (
        Batch(
            batch.events[:events], batch.frames[:frames], batch.imu[imu], batch.triggers[triggers]
        ),
        Batch(
            batch.events[events:], batch.frames[frames:], batch.imu[~imu], batch.triggers[~triggers]
        ),
    )


def joined(first: Batch, second: Batch) -> Batch:
    return Batch(
        Events.join([first.events, second.events], first.events.sensor),
        first.frames + second.frames,
        np.concatenate([first.imu, second.imu]),
        np.concatenate([first.triggers, second.triggers]),
    )


def thinned(batch: Batch, step: int) -> Batch:
    """With only every `step`-th event."""
    if step == 1:
        return batch
    events = batch.events
    t, x, y, p = (getattr(events, name)[::step].copy() for name in "txyp")
    return replace(batch, events=Events.trusted(t, x, y, p, events.sensor))


def delayed(batch: Batch, delay_us: int) -> Batch:
    def later(samples: NDArray[np.void]) -> NDArray[np.void]:
        samples = samples.copy()
        samples["t"] += delay_us
        return samples

    events = batch.events
    return Batch(
        Events.trusted(events.t + delay_us, events.x, events.y, events.p, events.sensor),
        tuple(replace(frame, t=frame.t + delay_us) for frame in batch.frames),
        later(batch.imu),
        later(batch.triggers),
    )
