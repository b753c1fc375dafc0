"""Noise rates and hot pixels, before a still scene (El Arja 3.5.4)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.counting import (
    Counted,
    channel_places,
    window,
)
from evstudio.analysis.characterization.figures import Figure, Plot, Result, Series, Table
from evstudio.analysis.characterization.repeats import Estimate, plain
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    by_channel,
    held_at,
    intervals,
    label,
    of_repeats,
    pixel_map,
)
from evstudio.analysis.characterization.temporal_noise import Noise, ordinary_rates_hz
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import SILENT, Progress

METHOD = (
    "A pixel's rate is n / D, for n events in D seconds before a still scene. A channel's rate is "
    "the mean over its pixels in the region, without the hot ones, and then over repeated takes, "
    "with a 95% Student interval. A pixel is hot if its count over all repeats is too high for the "
    "Poisson and log-normal spread of its channel, of its surroundings and of the scene."
)

MAX_LISTED = 200
RATE = "Rate per pixel (Hz)"


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    groups = [
        (shared, _result(*found, take))
        for shared, found, take in of_repeats(trials, scope, progress, _judged)
    ]
    first = groups[0][1]
    notes = list(first.notes)
    if any(trial.conditions.get("scene") == "moving" for trial in trials):
        notes.append("The scene moved in some takes, so their rates include its events.")
    if len(groups) == 1:
        return replace(first, notes=notes)
    rows = [[label(shared, "none"), *result.headlines.values()] for shared, result in groups]
    notes.append(f"The takes differ in their conditions. The figures show {rows[0][0]}.")
    return replace(
        first,
        headlines=held_at(groups[0][0]) | first.headlines,
        values=first.values | {"groups": plain([{"conditions": c} | r.values for c, r in groups])},
        tables=[Table("By condition", ["Conditions", *first.headlines], rows), *first.tables],
        notes=notes,
    )


def from_counts(counted: Counted, settings: Parameters) -> Result:
    return _result(*_judged(lambda _: [counted], SILENT), None)


def _judged(
    takes: Callable[[Progress], Iterable[Counted]], progress: Progress
) -> tuple[Noise, NDArray[np.float64]]:
    """The noise of all repeats as one, and each one's rates without the hot pixels of that."""
    noise = Noise.of(reduce(Counted.plus, takes(progress)))
    return noise, np.array([ordinary_rates_hz(counted, noise.hot) for counted in takes(SILENT)])


def _result(noise: Noise, each: NDArray[np.float64], take: Path | None) -> Result:
    channels = list(noise.rate_hz)
    rates = {name: Estimate.of(each[..., place]) for name, place in POLARITIES.items()}
    both = Estimate.of(each.sum(axis=-1))
    values = noise.to_json()
    values["repeats"] = len(each)
    for prefix, estimate in ("", both), ("on_", rates["on"]), ("off_", rates["off"]):
        values[f"{prefix}rate_hz"] = by_channel(channels, estimate.mean)
        values[f"{prefix}rate_interval_hz"] = intervals(channels, estimate)
    hot = len(noise.hot_pixels["all"])
    headlines = {
        "Rate per pixel": f"{both.mean[-1]:.3g} Hz",
        "ON": f"{rates['on'].mean[-1]:.3g} Hz",
        "OFF": f"{rates['off'].mean[-1]:.3g} Hz",
        "Hot pixels": f"{hot:,}",
        "Duration": f"{noise.duration_s:.4g} s",
    }
    rows = [
        [
            name,
            *(values[key][name] for key in ("rate_hz", "on_rate_hz", "off_rate_hz")),
            len(pixels),
        ]
        for name, pixels in noise.hot_pixels.items()
    ]
    tables = [
        Table(
            "Rates per pixel", ["Channel", "Both (Hz)", "ON (Hz)", "OFF (Hz)", "Hot pixels"], rows
        )
    ]
    return Result(
        values,
        headlines,
        [_overview(noise, rates, take), _spread(noise)],
        [*tables, _hottest(noise)] if hot else tables,
        [f"The table lists the {MAX_LISTED} hottest pixels."] if hot > MAX_LISTED else [],
        {"mask": noise.hot, "rate_map_hz": noise.rate_map_hz},
    )


def _overview(noise: Noise, rates: dict[str, Estimate], take: Path | None) -> Figure:
    y, x = np.nonzero(noise.hot)
    rings = [Series("Hot", x, y, style="points", colour="all", dashed=True)] if len(x) else []
    image = noise.rate_map_hz[window(noise.region)]
    places = np.arange(len(noise.rate_hz))
    bars = [
        Series(name.upper(), places, rate.mean, rate.low, rate.high, "bars", name)
        for name, rate in rates.items()
    ]
    plots = [
        pixel_map("Each pixel", image, noise.region, "Rate (Hz)", take, rings),
        Plot("By channel", "Channel", RATE, bars, list(noise.rate_hz), take=take),
    ]
    caption = (
        "Left: each pixel's event rate, with the hot pixels ringed. Right: the mean rate of the "
        "other pixels, by channel and polarity, with its 95% interval over repeats."
    )
    return Figure("Rates", caption, plots, 2)


def _spread(noise: Noise) -> Figure:
    rates, series = noise.rate_map_hz[window(noise.region)], []
    for name, at in channel_places(noise.sensor.cropped(noise.region)).items():
        levels, pixels = np.unique(rates[at], return_counts=True)
        share = 100 * pixels[::-1].cumsum()[::-1] / max(int(pixels.sum()), 1)
        fired = levels > 0
        x, y = np.repeat(levels[fired], 2)[:-1], np.repeat(share[fired], 2)[1:]
        series.append(Series(name, x, y, style="curve", colour=name))
    log = bool(rates.any())
    plot = Plot(
        "Spread over pixels",
        "Rate (Hz)",
        "Pixels that reach it (%)",
        series,
        log_x=log,
        log_y=log,
    )
    caption = (
        "The share of each channel's pixels that fire at least so often. Hot pixels form the tail."
    )
    return Figure("Spread", caption, [plot])


def _hottest(noise: Noise) -> Table:
    channel = {
        (x, y): name for name, pixels in reversed(noise.hot_pixels.items()) for x, y in pixels
    }
    rows = sorted(
        ((x, y, name, float(noise.rate_map_hz[y, x])) for (x, y), name in channel.items()),
        key=lambda row: -row[3],
    )
    return Table("Hot pixels", ["x", "y", "Channel", "Rate (Hz)"], rows[:MAX_LISTED])
