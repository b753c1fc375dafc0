"""Time surfaces made from each pixel's latest event."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive, up_to
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events

_THIN_ABOVE_EVENTS_PER_PIXEL = 2


def time_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """p·exp((T − t)/τ), from each pixel's latest event at time T with p = ±1 (Cannici Eq. 2.10).

    `t` defaults to the last event's time. Later events are left out.
    """
    events, t = up_to(events, t)
    events = thinned(events)
    return _signed(events, fading(events, tau_us, t))


def linear_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """As `time_surface`, but p·max(0, 1 + (T − t)/τ) (Cannici Eq. 2.9)."""
    events, t = up_to(events, t)
    events = thinned(events)
    return _signed(events, np.maximum(1 + _in_taus(events, tau_us, t), 0))


def fading(events: Events, tau_us: float, t: int) -> NDArray[np.float32]:
    """exp((T − t)/τ) for each event, at time T."""
    values = _in_taus(events, tau_us, t)
    np.exp(values, out=values)
    return values


def thinned(events: Events) -> Events:
    """Each pixel's latest event, with earlier ones left in where they are too few to matter.

    This keeps the work on a surface in step with the events when they are few, and with the pixels
    when they are many.
    """
    if len(events) <= _THIN_ABOVE_EVENTS_PER_PIXEL * events.sensor.width * events.sensor.height:
        return events
    kept = np.zeros(len(events) + 1, np.bool_)
    kept[latest_events(events)] = True
    return events[kept[:-1]]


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


def _in_taus(events: Events, tau_us: float, t: int) -> NDArray[np.float32]:
    check_positive(tau_us=tau_us)
    return _scale_times(events.t, t, 1 / tau_us)


def _signed(events: Events, sizes: NDArray[np.float32]) -> NDArray[np.float32]:
    surface = np.zeros(events.sensor.shape, np.float32)
    _place(events.x, events.y, events.p, sizes, surface)
    return surface


@kernel
def _mark_latest(
    x: NDArray[np.uint16], y: NDArray[np.uint16], first: int, latest: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        latest[y[i], x[i]] = first + i


@kernel
def _scale_times(times: NDArray[np.int64], t: int, rate: float) -> NDArray[np.float32]:
    """rate·(T − t), but no less than −80: below that exp gives denormals, which are slow."""
    scaled = np.empty(len(times), np.float32)
    for i in range(len(times)):
        scaled[i] = max(np.float32(times[i] - t) * np.float32(rate), np.float32(-80))
    return scaled


@kernel
def _place(
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    sizes: NDArray[np.float32],
    surface: NDArray[np.float32],
) -> None:
    for i in range(len(x)):
        surface[y[i], x[i]] = sizes[i] * np.float32(2 * p[i] - 1)
