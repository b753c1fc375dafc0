"""Time surfaces made from each pixel's latest event."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.arguments import check_positive, up_to
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events

_GONE_AFTER_TAUS = 80
"""Little beyond this, a float32 can no longer hold the exponential."""
_THIN_ABOVE_EVENTS_PER_PIXEL = 4
_TABLE_BITS = 16


class _Decay(NamedTuple):
    """exp(−age/τ) as the product of two look-ups: by the age's high bits, and by its low bits.

    That is several times as fast as computing it. The lowest `dropped` bits are ignored, which
    happens only with a τ of about a minute or more. `coarse` ends in a 0 for all greater ages.
    """

    coarse: NDArray[np.float32]
    fine: NDArray[np.float32]
    fine_bits: int
    dropped: int


def time_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """p·exp((T − t)/τ), from each pixel's latest event at time T with p = ±1 (Cannici Eq. 2.10).

    `t` defaults to the last event's time. Later events are left out.
    """
    decay = _decay(tau_us)
    events, t = up_to(events, t)

    # The work goes with the events and not with the pixels, which is what small windows need.
    def draw(share: slice) -> NDArray[np.float32]:
        surface = np.zeros(events.sensor.shape, np.float32)
        columns = events.t[share], events.x[share], events.y[share], events.p[share].view(np.int8)
        _place(*columns, t, decay, surface)
        return surface

    surface, *later = side_by_side(draw, shares(len(events), at_least=500_000))
    for other in later:
        surface = np.where(other != 0, other, surface)
    return surface


def linear_surface(events: Events, tau_us: float, t: int | None = None) -> NDArray[np.float32]:
    """As `time_surface`, but p·max(0, 1 + (T − t)/τ) (Cannici Eq. 2.9)."""
    check_positive(tau_us=tau_us)
    events, t = up_to(events, t)
    events = thinned(events.between(t + 1 - math.ceil(tau_us)))
    surface = np.zeros(events.sensor.shape, np.float32)
    surface[events.y, events.x] = (2 * events.p - 1) * (1 + (events.t - t) / tau_us)
    return surface


def fading(events: Events, tau_us: float, t: int) -> NDArray[np.float32]:
    """exp((T − t)/τ) for each event, at a time T up to `t`."""
    return _fade(events.t, t, _decay(tau_us))


def thinned(events: Events) -> Events:
    """`latest_only`, where the events are so many that this saves time."""
    pixels = events.sensor.width * events.sensor.height
    return latest_only(events) if len(events) > _THIN_ABOVE_EVENTS_PER_PIXEL * pixels else events


def latest_only(events: Events) -> Events:
    """Each pixel's latest event, in time order."""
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


@lru_cache(maxsize=8)
def _decay(tau_us: float) -> _Decay:
    check_positive(tau_us=tau_us)
    reach_us = min(math.ceil(_GONE_AFTER_TAUS * tau_us), 2**62)
    dropped = max(reach_us.bit_length() - 2 * _TABLE_BITS, 0)
    fine_bits = (reach_us.bit_length() - dropped) // 2
    fine_us, coarse_us = 1 << dropped, 1 << dropped + fine_bits
    coarse = np.append(np.exp(-np.arange(0, reach_us, coarse_us) / tau_us), 0)
    fine = np.exp(-np.arange(0, coarse_us, fine_us) / tau_us)
    return _Decay(coarse.astype(np.float32), fine.astype(np.float32), fine_bits, dropped)


@kernel
def _mark_latest(
    x: NDArray[np.uint16], y: NDArray[np.uint16], first: int, latest: NDArray[np.int32]
) -> None:
    for i in range(len(x)):
        latest[y[i], x[i]] = first + i


@kernel
def _left(age_us: int, decay: _Decay) -> np.float32:
    steps = age_us >> decay.dropped
    high = min(np.uint64(steps >> decay.fine_bits), np.uint64(len(decay.coarse) - 1))
    left: np.float32 = decay.coarse[high] * decay.fine[np.uint64(steps & len(decay.fine) - 1)]
    return left


@kernel
def _fade(times: NDArray[np.int64], t: int, decay: _Decay) -> NDArray[np.float32]:
    sizes = np.empty(len(times), np.float32)
    for i in range(len(times)):
        sizes[i] = _left(t - times[i], decay)
    return sizes


@kernel
def _place(
    times: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    on: NDArray[np.int8],
    t: int,
    decay: _Decay,
    surface: NDArray[np.float32],
) -> None:
    """Each event's faded polarity, over any before it. As a bool, `on` would become a branch."""
    for i in range(len(times)):
        surface[y[i], x[i]] = _left(t - times[i], decay) * np.float32(2 * on[i] - 1)
