"""Background activity: one pass over a still take, and its split into leak and shot noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.counting import channel_sums
from evstudio.analysis.characterization.flicker import (
    Peak,
    RateTrace,
    Spectrum,
    find_peaks,
    is_steady,
    rate_spectrum,
)
from evstudio.analysis.characterization.intervals import Intervals
from evstudio.analysis.characterization.repeats import Estimate
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.tallies import Shared
from evstudio.analysis.characterization.trials import Scope, Sitting, Trial
from evstudio.jobs.kernels import overlapped
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Region, Sensor


def leak_and_shot(on_hz: Any, off_hz: Any) -> tuple[Any, Any]:
    """leak = ON − OFF and shot = 2 · OFF, since the leak is all ON, and shot noise half."""
    return on_hz - off_hz, 2 * off_hz


@dataclass(frozen=True, eq=False)
class Activity:
    """Of the region alone. `counts` is [polarity, y, x], and `intervals` [channel, pair, bin]."""

    sensor: Sensor
    region: Region
    seconds: float
    counts: NDArray[Any]
    intervals: NDArray[np.int64]
    spectrum: Spectrum | None
    steady: bool
    has_frames: bool

    @classmethod
    def of(cls, sitting: Sitting, progress: Progress) -> Self:
        intervals = Intervals(sitting.sensor.cropped(sitting.region))
        trace = RateTrace(sitting.start, sitting.stop)

        def add(events: Events) -> None:
            intervals.add(events)
            trace.add(events)

        overlapped(add, sitting.region_chunks(progress))
        counts = np.array([intervals.off, intervals.on])
        return cls(
            sitting.sensor,
            sitting.region,
            sitting.seconds,
            counts.astype(np.min_scalar_type(counts.max())),
            intervals.histograms(),
            rate_spectrum(trace.counts),
            is_steady(trace.counts),
            len(sitting.recording.frame_times) > 1,
        )


@dataclass(frozen=True, eq=False)
class Pool:
    """Repeats added up. `longest` is the longest of them, which shows flicker best."""

    take: Path
    longest: Activity
    seconds: float
    counts: NDArray[np.int64]
    intervals: NDArray[np.int64]
    unsteady: list[str]

    @classmethod
    def of(
        cls, trials: Sequence[Trial], scope: Scope, progress: Progress, pixels: SamePixels
    ) -> Pool:
        pool = None
        for trial, one in digests(trials, scope, progress, Activity.of):
            pixels.check(trial, one.sensor, one.region)
            unsteady = [] if one.steady else [trial.path.name]
            counts = one.counts.sum(axis=0, dtype=np.int64)
            alone = cls(trial.path, one, one.seconds, counts, one.intervals, unsteady)
            pool = pool.plus(alone) if pool else alone
        assert pool
        return pool

    @property
    def pixels(self) -> Sensor:
        """The region, as a sensor of its own."""
        return self.longest.sensor.cropped(self.longest.region)

    def plus(self, other: Pool) -> Pool:
        longer = max(self, other, key=lambda pool: pool.longest.seconds)
        return Pool(
            longer.take,
            longer.longest,
            self.seconds + other.seconds,
            self.counts + other.counts,
            self.intervals + other.intervals,
            self.unsteady + other.unsteady,
        )


@dataclass(frozen=True, eq=False)
class Group:
    """What the repeats of one condition show. Rates are by channel, then "all".

    `counting_error_hz` is the standard error that Poisson counts give the leak.
    """

    shared: Shared
    take: Path
    leak_hz: Estimate
    shot_hz: Estimate
    counting_error_hz: float
    intervals: NDArray[np.int64]
    spectrum: Spectrum | None
    peaks: list[Peak]
    has_frames: bool


def _of_leak(peak: Peak, leak_hz: float) -> bool:
    """Pixels that leak at nearly one rate make lines of their own, which are no flicker."""
    near = any(abs(peak.frequency_hz - n * leak_hz) < 0.1 * n * leak_hz for n in (1, 2, 3))
    return near and not peak.mains_hz


def group_of(
    shared: Shared, trials: Sequence[Trial], pool: Pool, left_out: NDArray[np.bool_], scope: Scope
) -> Group:
    pixels = channel_sums(~left_out, pool.pixels)
    rates, variance = [], 0.0
    for _, one in digests(trials, scope, SILENT, Activity.of):  # They come from the cache.
        with np.errstate(invalid="ignore"):  # A narrow region lacks some channels.
            off_hz, on_hz = (
                channel_sums(one.counts * ~left_out, pool.pixels).T / pixels / one.seconds
            )
        rates.append(leak_and_shot(on_hz, off_hz))
        variance += (on_hz[-1] + off_hz[-1]) / pixels[-1] / one.seconds
    leak_hz, shot_hz = map(Estimate.of, np.swapaxes(rates, 0, 1))
    spectrum = pool.longest.spectrum
    peaks = find_peaks(spectrum) if spectrum else []
    peaks = [peak for peak in peaks if not _of_leak(peak, leak_hz.mean[-1])]
    error_hz = variance**0.5 / len(rates)
    return Group(
        shared,
        pool.take,
        leak_hz,
        shot_hz,
        error_hz,
        pool.intervals,
        spectrum,
        peaks,
        pool.longest.has_frames,
    )
