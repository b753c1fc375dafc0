"""Background activity: leak and shot noise, intervals, flicker, and hot and dead pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization import activity_figures as figures
from evstudio.analysis.characterization.activity import Group, Pool, group_of
from evstudio.analysis.characterization.counting import window
from evstudio.analysis.characterization.dead_pixels import find_dead
from evstudio.analysis.characterization.figures import Result, Table, by_conditions, listed
from evstudio.analysis.characterization.hot_pixels import find_hot
from evstudio.analysis.characterization.intervals import RefractoryPeriod, refractory_period
from evstudio.analysis.characterization.repeats import plain
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.settings import Background
from evstudio.analysis.characterization.tallies import (
    by_channel,
    groups_in_turn,
    held_at,
    intervals,
    label,
)
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.progress import Progress

METHOD = (
    "Leak events are all ON, and shot noise is ON and OFF alike, so leak = ON − OFF and "
    "shot = 2 · OFF, from the mean rates of the pixels that are neither hot nor dead. The "
    "refractory period is the sharp lower edge of the times between one pixel's events. Flicker is "
    "a peak in the Welch spectrum of the event rate that chance cannot explain. A silent pixel is "
    "dead only if its neighbours' counts make its silence significant."
)

MAX_LISTED_PEAKS = 8


def measure(
    trials: Sequence[Trial], settings: Background, scope: Scope, progress: Progress
) -> Result:
    groups, hot, whole, pixels = [], np.zeros((1, 1), np.bool_), None, SamePixels()
    for shared, repeats, part in groups_in_turn(trials, progress):
        pool = Pool.of(repeats, scope, part, pixels)
        whole = whole.plus(pool) if whole else pool
        hot_here = find_hot(pool.counts, pool.pixels)
        hot = hot | hot_here
        dead, judged = find_dead(pool.counts, pool.pixels, ~hot_here)
        groups.append(group_of(shared, repeats, pool, hot_here | dead, scope))
    assert whole
    if len(groups) > 1:
        dead, judged = find_dead(whole.counts, whole.pixels, ~hot)
    judged_share = float((judged | hot).mean())

    channels = (*whole.pixels.channels, "all")
    periods = [_periods(group, channels, settings) for group in groups]
    each = [_values(*pair, channels) for pair in zip(groups, periods, strict=True)]
    images = {"hot": _on_sensor(hot, whole), "dead": _on_sensor(dead, whole)}
    values = {
        **each[0],
        "groups": each,
        **{f"{name}_pixels": np.argwhere(image)[:, ::-1] for name, image in images.items()},
        "dead_judged_share": judged_share,
    }
    first = groups[0]
    headlines = {
        **held_at(first.shared),
        "Leak": f"{first.leak_hz.mean[-1]:.3g} Hz",
        "Shot noise": f"{first.shot_hz.mean[-1]:.3g} Hz",
        "Refractory": _in_words(periods[0]["all"]),
        "Flicker": _flicker(first),
        "Hot pixels": f"{hot.sum():,}",
        "Dead pixels": f"{dead.sum():,}" if dead.any() or judged_share > 0.5 else "cannot tell",
    }
    notes = [*_scene_notes(trials, whole), *_group_notes(groups, periods)]
    if judged_share < 0.99:
        notes.append(
            f"Silence would prove a pixel dead at only {judged_share:.0%} of the pixels. That "
            "takes some 35 events or more at each neighbour: record longer, or flash a light."
        )
    return Result(
        {name: plain(value) for name, value in values.items()},
        headlines,
        [
            figures.rate_figure(groups, channels),
            *figures.interval_figures(groups),
            *figures.flicker_figures(groups),
            figures.pixel_figure(whole, hot, dead),
        ],
        list(_tables(groups, periods)),
        notes,
        images | {"mask": images["hot"] | images["dead"]},
    )


def _on_sensor(image: NDArray[np.bool_], pool: Pool) -> NDArray[np.bool_]:
    whole = np.zeros(pool.longest.sensor.shape, np.bool_)
    whole[window(pool.longest.region)] = image
    return whole


def _periods(
    group: Group, channels: Sequence[str], settings: Background
) -> dict[str, RefractoryPeriod]:
    histograms = group.intervals.sum(axis=1)
    every = dict(zip(channels, histograms, strict=False)) | {"all": histograms.sum(axis=0)}
    return {
        name: refractory_period(histogram, settings.longest_refractory_us)
        for name, histogram in every.items()
    }


def _values(
    group: Group, periods: dict[str, RefractoryPeriod], channels: Sequence[str]
) -> dict[str, Any]:
    return {
        "conditions": group.shared,
        "repeats": group.leak_hz.repeats,
        "leak_hz": by_channel(channels, group.leak_hz.mean),
        "leak_interval_hz": intervals(channels, group.leak_hz),
        "leak_counting_error_hz": group.counting_error_hz,
        "shot_hz": by_channel(channels, group.shot_hz.mean),
        "shot_interval_hz": intervals(channels, group.shot_hz),
        "refractory_us": {name: period.period_us for name, period in periods.items()},
        "refractory_at_most_us": {name: period.at_most_us for name, period in periods.items()},
        "flicker": [asdict(peak) for peak in group.peaks] if group.spectrum else None,
    }


def _in_words(period: RefractoryPeriod) -> str:
    if period.period_us:
        return f"{period.period_us:,} µs"
    return f"≤ {period.at_most_us:,} µs" if period.at_most_us else "cannot tell"


def _flicker(group: Group) -> str:
    if not group.peaks:
        return "none found" if group.spectrum else "take too short"
    peak = group.peaks[0]
    return f"{peak.frequency_hz:.4g} Hz" + (", fits mains" if peak.mains_hz else "")


def _scene_notes(trials: Sequence[Trial], whole: Pool) -> Iterator[str]:
    moving = [trial.path.name for trial in trials if trial.conditions.get("scene") == "moving"]
    if names := list(dict.fromkeys(moving + whole.unsteady)):
        yield (
            f"The scene or the event rate is not steady in {listed(names, 1)}. The scene's "
            "events then count as leak and shot noise."
        )


def _group_notes(
    groups: Sequence[Group], periods: Sequence[dict[str, RefractoryPeriod]]
) -> Iterator[str]:
    leaks = [(group.leak_hz.mean[-1], group.counting_error_hz) for group in groups]
    causes = {
        "OFF events outnumber ON events{}, which leak and shot noise cannot explain. The scene "
        "changed, or the thresholds are unequal.": [leak < -3 * error for leak, error in leaks],
        "Chance alone moves the leak by more than 5%{}. Record longer, or in brighter light.": [
            leak >= -3 * error and error > 0.05 * leak for leak, error in leaks
        ],
        "The event rate has a periodic part{}. Its events count as shot noise.": [
            bool(group.peaks) for group in groups
        ],
        "Reading frames makes events too, so peaks at multiples of the frame rate{} need not "
        "come from a lamp.": [bool(group.peaks) and group.has_frames for group in groups],
        "The short intervals are too few, or begin too gradually, to show the refractory period{}, "
        "so only a bound can be given. An active scene or a flashing light tells it better.": [
            period["all"].period_us is None for period in periods
        ],
    }
    for note, applies in causes.items():
        where = [label(group.shared) for group, it in zip(groups, applies, strict=True) if it]
        if where:
            yield note.format("" if all(applies) else f" (at {'; '.join(where)})")


def _tables(
    groups: Sequence[Group], periods: Sequence[dict[str, RefractoryPeriod]]
) -> Iterator[Table]:
    rates = [
        (label(group.shared), name, leak, shot, _in_words(period))
        for group, each in zip(groups, periods, strict=True)
        for (name, period), leak, shot in zip(
            each.items(), group.leak_hz.mean, group.shot_hz.mean, strict=True
        )
    ]
    headers = ["Channel", "Leak (Hz)", "Shot noise (Hz)", "Refractory"]
    yield by_conditions("Rates per pixel", headers, rates)
    peaks = [
        (label(group.shared), peak.frequency_hz, peak.above_floor_db, peak.source)
        for group in groups
        for peak in group.peaks[:MAX_LISTED_PEAKS]
    ]
    if peaks:
        headers = ["Frequency (Hz)", "Above the floor (dB)", "Fits"]
        yield by_conditions("Strongest flicker", headers, peaks)
