"""Event rates over time, at any zoom."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.streams import EventSource

OVERVIEW_BINS = 2**18
FIRST_LOOK_US, GLANCE_US = 100_000, 25_000


@dataclass(frozen=True, eq=False)
class Rates:
    """Event counts at [polarity, bin], OFF first, in equal bins from `start`."""

    start: int
    bin_us: int
    counts: NDArray[np.int64]

    @classmethod
    def blank(cls, start: int, stop: int, bins: int) -> Rates:
        bin_us = max(1, -(-(stop - start) // bins))
        return cls(start, bin_us, np.zeros((2, max(1, -(-(stop - start) // bin_us))), np.int64))

    @property
    def edges(self) -> NDArray[np.int64]:
        stop = self.start + self.bin_us * self.counts.shape[1]
        return np.arange(self.start, stop + 1, self.bin_us, dtype=np.int64)

    @property
    def hz(self) -> NDArray[np.float64]:
        return self.counts.astype(np.float64) * (1e6 / self.bin_us)


def rates_between(
    source: EventSource, start: int, stop: int, bins: int, overview: Rates | None = None
) -> Rates:
    """About so many bins over a time range: from the overview if it is fine enough."""
    if overview is None or (stop - start) < bins * overview.bin_us:
        rates = Rates.blank(start, stop, bins)
        events = source.events(start, int(rates.edges[-1]))
        _count(events.t, events.p, start, rates.bin_us, rates.counts)
        return rates
    group = (stop - start) // (bins * overview.bin_us)
    bin_us = group * overview.bin_us
    # Groups lie on a fixed grid, so that the curve keeps its shape while it is panned.
    first = max(0, (start - overview.start) // bin_us)
    last = max(first, -(-(stop - overview.start) // bin_us))
    fine = overview.counts[:, first * group : last * group]
    padded = np.pad(fine, ((0, 0), (0, -fine.shape[1] % group)))
    counts = padded.reshape(2, padded.shape[1] // group, group).sum(axis=2)
    return Rates(overview.start + first * bin_us, bin_us, counts)


def rate_overview(recording: Recording, progress: Progress = SILENT) -> Rates:
    """The whole recording's counts, in one pass."""
    start, stop = recording.t_first, recording.t_last + 1
    rates = Rates.blank(start, stop, OVERVIEW_BINS)
    done = 0
    for events in recording.chunks():
        _count(events.t, events.p, start, rates.bin_us, rates.counts)
        done += len(events)
        progress.report(done / max(recording.count, 1))
    return rates


def first_look(recording: Recording) -> int:
    """A moment with something to see: 100 ms in or, if that is quiet, when the mean rate is met.

    Only the first chunk is searched, so a long file is not read through.
    """
    first, duration = recording.t_first, recording.t_last - recording.t_first
    moment = first + min(FIRST_LOOK_US, duration // 2)
    span = min(GLANCE_US, moment - first)
    usual = recording.count * span // max(duration, 1)
    if 2 * (recording.index_of(moment) - recording.index_of(moment - span)) >= usual:
        return moment
    t = next(recording.chunks()).t
    busy = np.flatnonzero(t[usual:] - t[:-usual] <= span)
    return int(t[usual + busy[0]]) if len(busy) else moment


@kernel
def _count(
    t: NDArray[np.int64], p: NDArray[np.bool_], start: int, bin_us: int, counts: NDArray[np.int64]
) -> None:
    i = 0
    while i < len(t) and t[i] < start:  # `searchsorted` would load SciPy as the window starts.
        i += 1
    while i < len(t):
        place = (t[i] - start) // bin_us
        if place >= counts.shape[1]:
            return
        end = start + (place + 1) * bin_us
        first, on = i, 0
        while i < len(t) and t[i] < end:
            on += p[i]
            i += 1
        counts[0, place] += i - first - on
        counts[1, place] += on
