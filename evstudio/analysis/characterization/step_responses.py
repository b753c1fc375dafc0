"""How each pixel answered each step of the light: the digest of the S-curve and the latency.

Events of the polarity that a step does not call for are tallied in just the same way. They are the
control that shows the background, and if they are the greater part the trigger is inverted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.hot_pixels import MIN_EVENTS, find_hot
from evstudio.analysis.characterization.light_steps import (
    Edges,
    Source,
    event_edges,
    trigger_edges,
)
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.step_kernels import ARMED_HITS, ARMS, HITS, SUM, tally
from evstudio.analysis.characterization.trials import Sitting, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import overlapped
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Region, Sensor

MAX_STEPS = 65_000
MAX_WINDOW_US = 1_000_000
BIN_GROWTH = 1.005

Counts = NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class Timing:
    """Histograms are [polarity, channel, bin], between `bins_us`.

    `delays` are of first events, and `strays` of the control's. `changes` are between a pixel's
    delay and its last one. `pixels_us` is the mean of each pixel's running median of three.
    """

    bins_us: NDArray[np.int64]
    delays: NDArray[np.int64]
    strays: NDArray[np.int64]
    changes: NDArray[np.int64]
    pixels_us: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Responses:
    """Images are [polarity, row, column] of the region, with OFF first, and count steps.

    `hits` were answered within the window, and `strays` are the control's. A step is `armed` for
    a pixel that answered the one before it. `again` is the further events for each hit. A timed
    digest has `timing` in place of `armed_hits`.
    """

    sensor: Sensor
    region: Region
    source: Source
    inverted: bool
    period_us: float | None
    window_us: int
    steps: NDArray[np.int64]
    hits: Counts
    strays: Counts
    armed: Counts
    armed_hits: Counts
    again: float
    timing: Timing | None

    @property
    def pixels(self) -> Sensor:
        return self.sensor.cropped(self.region)

    @property
    def control_steps(self) -> NDArray[np.int64]:
        return self.steps[::-1]


def hot_among(takes: Sequence[Responses]) -> NDArray[np.bool_]:
    """By the events that no step called for, so that a sensitive pixel is not taken for hot."""
    strays = np.zeros(takes[0].pixels.shape, np.int64)
    for take in takes:
        strays += take.strays.sum(axis=0, dtype=np.int64)
    return find_hot(strays, takes[0].pixels) if strays.max() >= MIN_EVENTS else strays < 0


def check_alike(takes: Sequence[tuple[Trial, Responses]]) -> None:
    pixels = SamePixels()
    for trial, responses in takes:
        pixels.check(trial, responses.sensor, responses.region)


def step_responses(
    sitting: Sitting,
    progress: Progress,
    window_us: int | None,
    timed: bool = False,
    period_us: float | None = None,
) -> Responses | None:
    """None if no steps are found. Only triggers will do for a `timed` one."""
    edges = trigger_edges(sitting.recording.triggers(sitting.start, sitting.stop))
    if not timed and (edges is None or len(set(edges.rising)) < 2):
        edges = event_edges(sitting, progress.part(0, 0.5), period_us)
        progress = progress.part(0.5, 1)
    return None if edges is None else _respond(sitting, progress, edges, window_us, timed)


def _usable(
    sitting: Sitting, edges: Edges, window_us: int | None
) -> tuple[Edges, NDArray[np.bool_], int]:
    """The steps whose window was recorded, which of them arm the next, and the window."""
    name, t = sitting.recording.path.name, edges.t
    if len(t) > MAX_STEPS:
        raise InputError(f"{name} has over {MAX_STEPS:,} steps. Choose a shorter time range.")
    holds = np.diff(t) if len(t) > 1 else sitting.stop - t
    hold_us = int(min(np.median(holds[side::2]) for side in range(min(len(holds), 2))))
    if window_us and window_us > hold_us:
        raise InputError(
            f"The light of {name} holds for {hold_us} µs, less than the window of {window_us} µs."
        )
    window_us = window_us or min(max(hold_us // 2, 1), MAX_WINDOW_US)
    ends = np.append(t[1:], sitting.stop)
    whole = ends - t >= window_us
    for first, last in sitting.recording.meta.gaps:
        whole &= (ends <= first) | (t >= last)
    if not whole.any():
        raise InputError(f"No step of {name} is followed by {window_us} µs of recording.")
    arms = np.append(whole[1:] & (edges.rising[1:] != edges.rising[:-1]), False)
    return Edges(t[whole], edges.rising[whole], edges.source), arms[whole], window_us


def _respond(
    sitting: Sitting, progress: Progress, found: Edges, window_us: int | None, timed: bool
) -> Responses:
    edges, arms, window_us = _usable(sitting, found, window_us)
    region = sitting.region
    shape = 2, 2, region.height, region.width
    growth = BIN_GROWTH ** np.arange(np.log(window_us) / np.log(BIN_GROWTH))
    bins_us = np.unique(np.r_[0, growth, window_us].astype(np.int64))
    bin_of = np.arange(len(bins_us) - 1, dtype=np.uint16).repeat(np.diff(bins_us))
    cells, again = np.zeros((*shape, 4), np.uint16), np.zeros(2, np.int64)
    clocks = np.zeros((*shape, 3) if timed else (0, 3), np.float32)
    histograms = np.zeros((2, 2, 2, 4, len(bins_us) - 1), np.int64)
    steps = edges.t, edges.rising, arms, region.x, region.y, sitting.sensor.channel_tile(), bin_of

    def add(events: Events) -> None:
        tally(events.t, events.x, events.y, events.p, *steps, cells, again, clocks, histograms)

    overlapped(add, sitting.chunks(progress))
    hits = np.ascontiguousarray(cells[..., HITS])
    totals = hits.sum(axis=(1, 2, 3), dtype=np.int64)
    way = int(edges.source == "triggers" and totals[1] - totals[0] > 3 * np.sqrt(totals.sum()))
    timing = None
    if timed:
        medians = np.where(hits[way] > 2, hits[way] - np.float32(2), np.float32(np.nan))
        delays, changes = histograms
        pixels_us = (clocks[way, ..., SUM] / medians).astype(np.float32)
        timing = Timing(bins_us, delays[way], delays[1 - way], changes[way], pixels_us)
    return Responses(
        sitting.sensor,
        region,
        edges.source,
        bool(way),
        found.period_us,
        window_us,
        np.bincount(edges.rising ^ bool(way), minlength=2),
        hits[way],
        hits[1 - way],
        cells[way, ::-1, ..., ARMS].copy(),
        cells[way, ..., ARMED_HITS].copy(),
        float(max(again[way] - again[1 - way], 0) / max(totals[way], 1)),
        timing,
    )
