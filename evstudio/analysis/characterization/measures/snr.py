"""Signal to noise: a stimulus in motion against the same at rest (El Arja 3.5.1)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.counting import Counted, counted_takes
from evstudio.analysis.characterization.figures import (
    Figure,
    Plot,
    Result,
    Series,
    by_conditions,
)
from evstudio.analysis.characterization.pairs import Pair, pairs_of
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    columns_for,
    held_at,
    label,
    typical,
)
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import SILENT, Progress

METHOD = (
    "SNR = 10 log10(moving rate / still rate), as in El Arja's Eq. 3.4, with rates so that takes "
    "may differ in length. Every event in the region counts, those of hot pixels too. "
    "Each rate is a mean over repeats, and their relative 95% intervals add in quadrature. Still "
    "takes with no event are taken to hold one, which makes the SNR a lower bound."
)

MAX_SPACE_TIMES = 3
TIME_BINS, PLACE_BINS = 96, 64


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    pairs, notes = pairs_of(trials, scope, progress)
    first, several = pairs[0], len(pairs) > 1
    if any("lower" in pair.bounds() for pair in pairs):
        notes.append("≥ marks a lower bound: the still takes hold no event, and count as one.")
    if any("upper" in pair.bounds() for pair in pairs):
        notes.append("≤ marks an upper bound: the moving takes hold no event, and count as one.")
    words = dict(zip(first.channels, first.in_words(), strict=True))
    rows = [
        [label(pair.shared), *row]
        for pair in pairs
        for row in zip(
            pair.channels, pair.in_words(), *(r.mean.tolist() for r in pair.rates_hz()), strict=True
        )
    ]
    headers = ["Channel", "SNR", "Moving (events/s)", "Still (events/s)"]
    return Result(
        first.to_json() | {"groups": [pair.to_json() for pair in pairs]},
        held_at(first.shared)
        | {"SNR": words.pop("all")}
        | {name.capitalize(): text for name, text in words.items()},
        [
            _compared(pairs) if several else _ratios(first),
            *(_space_times(pair, scope) for pair in pairs[:MAX_SPACE_TIMES]),
        ],
        [by_conditions("Signal to noise", headers, rows)],
        notes,
    )


def _ratios(pair: Pair) -> Figure:
    places = np.arange(len(pair.channels))
    takes = [[typical(side)] * len(places) for side in (pair.moving, pair.still)]
    ratios = []
    for polarity in None, *POLARITIES:
        snr, name = pair.snr(polarity), polarity.upper() if polarity else "Both"
        ratios.append(
            Series(
                name, places, snr.mean, snr.low, snr.high, "bars", polarity or "all", takes=takes[0]
            )
        )
    rates = [
        Series(
            name,
            places,
            _positive(rate.mean),
            _positive(rate.low),
            rate.high,
            style="points",
            colour=colour,
            takes=paths,
        )
        for name, colour, rate, paths in zip(
            ("Moving", "Still"), ("#1fa187", "#8a93a3"), pair.rates_hz(), takes, strict=True
        )
    ]
    fired = any(rate.mean.any() for rate in pair.rates_hz())
    plots = [
        Plot("Signal to noise", "Channel", "SNR (dB)", ratios, pair.channels),
        Plot("Event rates", "Channel", "Rate (events/s)", rates, pair.channels, log_y=fired),
    ]
    caption = "Each channel's SNR, and the two rates that give it, with 95% intervals over repeats."
    return Figure("SNR", caption, plots, 2)


def _positive(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A log axis has no place for the rest."""
    return np.where(values > 0, values, np.nan)


def _compared(pairs: Sequence[Pair]) -> Figure:
    snrs, takes = [pair.snr() for pair in pairs], [typical(pair.moving) for pair in pairs]
    mean, low, high = (
        np.array([getattr(s, end) for s in snrs]).T for end in ("mean", "low", "high")
    )
    bars = [
        Series(name, np.arange(len(pairs)), mean[at], low[at], high[at], "bars", name, takes=takes)
        for at, name in enumerate(pairs[0].channels)
    ]
    plot = Plot("Signal to noise", "Conditions", "SNR (dB)", bars, [label(p.shared) for p in pairs])
    return Figure(
        "SNR", "Each channel's SNR in each condition, with 95% intervals over repeats.", [plot]
    )


def _space_times(pair: Pair, scope: Scope) -> Figure:
    path = typical(pair.moving)
    trial = next(tally.trial for tally in pair.moving if tally.trial.path == path)
    [(_, counted)] = counted_takes([trial], scope, SILENT)
    axis = max("xy", key=lambda axis: _structure(space_time(counted, axis).sum(axis=0)))
    images, (low, high) = space_time(counted, axis), _ends(counted, axis)
    titles = zip(pair.channels, pair.in_words(), strict=True)
    top = float(np.percentile(images[images > 0], 98)) if images.any() else 1
    plots = [
        Plot(
            f"{name}: {words}",
            "Time (s)",
            f"{axis} (px)",
            image=image,
            extent=(0, _span_s(counted), low, high),
            scale_label="Events",
            levels=(0, top),
            take=path,
        )
        for image, (name, words) in zip(images, titles, strict=False)
    ]
    caption = (
        f"Where and when each channel fired in {path.name}, with its SNR. The counts are scaled up "
        f"from an even sample of {len(counted.sample):,} events."
    )
    title = f"Space-time, {label(pair.shared)}" if pair.shared else "Space-time"
    return Figure(title, caption, plots, columns_for(len(plots)))


def space_time(counted: Counted, axis: str) -> NDArray[np.float32]:
    """Events by [channel, place along "x" or "y", time], estimated from the take's sample."""
    t, x, y = counted.sample.T
    channel = counted.sensor.channel_tile()[y.astype(int) & 1, x.astype(int) & 1]
    channels, (low, high) = len(counted.sensor.channels) or 1, _ends(counted, axis)
    counts, _ = np.histogramdd(
        (channel, x if axis == "x" else y, t),
        (channels, round((high - low) / _bin_px(counted, axis)), TIME_BINS),
        ((-0.5, channels - 0.5), (low, high), (0, _span_s(counted))),
    )
    return np.asarray(counts * counted.totals()[-1].sum() / max(len(t), 1), np.float32)


def _span_s(counted: Counted) -> float:
    """A take with gaps spans more than its duration."""
    return max(counted.seconds, float(counted.sample[:, 0].max(initial=0)))


def _bin_px(counted: Counted, axis: str) -> int:
    """Whole tiles, or the channels would show stripes."""
    return 2 * -(
        -(counted.region.width if axis == "x" else counted.region.height) // (2 * PLACE_BINS)
    )


def _ends(counted: Counted, axis: str) -> tuple[float, float]:
    region, step = counted.region, _bin_px(counted, axis)
    first, size = (region.x, region.width) if axis == "x" else (region.y, region.height)
    return first - 0.5, first - 0.5 + step * -(-size // step)


def _structure(image: NDArray[np.float32]) -> float:
    """How far place depends on time, which it does most along the motion."""
    independent = np.outer(image.sum(axis=1), image.sum(axis=0)) / max(float(image.sum()), 1)
    return float(np.abs(image - independent).sum())
