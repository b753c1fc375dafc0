"""Representations made from each pixel's latest event."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events


def latest_events(events: Events) -> NDArray[np.int32]:
    """For each pixel the place in `events` of its latest event, or −1."""
    if len(events) >= 2**31:
        raise InputError("One image can be made from at most 2 billion events.")

    def mark(share: slice) -> NDArray[np.int32]:
        latest = np.full(events.sensor.shape, -1, np.int32)
        _mark_latest(events.x[share], events.y[share], share.start, latest)
        return latest

    latest, *others = side_by_side(mark, shares(len(events), at_least=300_000))
    for other in others:
        np.maximum(latest, other, out=latest)
    return latest


def time_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """p·exp((T − t)/τ), from each pixel's latest event at time T with p = ±1 (Cannici Eq. 2.10).

    `t` defaults to the last event's time. Later events are left out.
    """
    if not tau_us > 0:
        raise InputError(f"tau_us must be greater than 0, not {tau_us}.")
    if t is None:
        t = int(events.t[-1]) if len(events) else 0
    events = events.between(stop=t + 1)
    surface = np.zeros(events.sensor.shape, np.float32)
    _decay(latest_events(events).ravel(), events.t, events.p, t, float(tau_us), surface.ravel())
    return surface


@kernel
def _mark_latest(
    x: NDArray[np.uint16], y: NDArray[np.uint16], first: int, latest: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        latest[y[i], x[i]] = first + i


@kernel
def _decay(
    latest: NDArray[np.int32],
    times: NDArray[np.int64],
    p: NDArray[np.bool_],
    t: int,
    tau_us: float,
    surface: NDArray[np.float32],
) -> None:
    rate = np.float32(1 / tau_us)
    for pixel in range(len(latest)):
        i = latest[pixel]
        if i >= 0:
            surface[pixel] = np.float32(2 * p[i] - 1) * np.exp(np.float32(times[i] - t) * rate)
