"""How well the denoisers tell a take's own events from shot noise that was added to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.denoising import (
    WINDOWS_US,
    Sweep,
    area_under,
    shot_noise,
    with_noise,
)
from evstudio.analysis.characterization.figures import (
    Figure,
    Plot,
    Result,
    Series,
    by_conditions,
)
from evstudio.analysis.characterization.repeats import Estimate, plain
from evstudio.analysis.characterization.settings import Roc
from evstudio.analysis.characterization.tallies import POLARITIES, held_at, label, repeats_among
from evstudio.analysis.characterization.trials import Scope, Sitting, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import overlapped
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import Events

METHOD = (
    "Seeded Poisson events of both polarities are added at every pixel. At each setting of a "
    "filter, the true-positive rate is the share of the take's own events that it keeps, and the "
    "false-positive rate the share of the added ones. The area is by trapezoids, with the curve "
    "joined to (0, 0) and (1, 1). The best setting has the largest difference of the two rates."
)
OWN_NOISE = (
    "The take's own noise counts as signal, so a filter that drops it loses true positives. "
    "Use a take with little noise."
)

DENOISERS = {"background_us": "Background activity", "refractory_us": "Refractory"}
MAX_ADDED = 10**9
MAX_CURVES = 8
FALSE, TRUE = "Noise kept, FPR (%)", "Signal kept, TPR (%)"

Shares = dict[str, dict[str, NDArray[np.float64]]]
"""By denoiser and by channel or polarity, the shares kept, as [signal or noise, window]."""


@dataclass(frozen=True, eq=False)
class Curve:
    take: Path
    true: Estimate
    false: Estimate
    area: Estimate

    @classmethod
    def of(cls, take: Path, repeats: Sequence[NDArray[np.float64]]) -> Curve:
        true, false = map(Estimate.of, np.swapaxes(repeats, 0, 1))
        return cls(take, true, false, Estimate.of([area_under(*each[::-1]) for each in repeats]))

    @property
    def best(self) -> int:
        return int(np.argmax(self.true.mean - self.false.mean))

    def summary(self) -> dict[str, Any]:
        return {
            "area": float(self.area.mean),
            "best_us": int(WINDOWS_US[self.best]),
            "true_positive": float(self.true.mean[self.best]),
            "false_positive": float(self.false.mean[self.best]),
        }

    def series(self, name: str, colour: str | None = None) -> Series:
        x, y = 100 * self.false.mean, 100 * self.true.mean
        band = 100 * self.true.low.clip(0, 1), 100 * self.true.high.clip(0, 1)
        return Series(name, x, y, *band, "curve", colour)


def noisy_chunks(sitting: Sitting, settings: Roc, progress: Progress) -> Iterator[Events]:
    """The region's events with the added ones, which have class 1. Gaps in the take get none."""
    sensor, recording = sitting.sensor.cropped(sitting.region), sitting.recording
    added = settings.noise_hz * sensor.width * sensor.height * sitting.seconds
    if added > MAX_ADDED:
        raise InputError(
            f"That would add {added:,.0f} events to {recording.path.name}, and the limit is "
            f"{MAX_ADDED:,}. Choose less noise, or a smaller region or time range."
        )

    def noise() -> Iterator[Events]:
        rng = np.random.default_rng([settings.seed, recording.count])  # Repeats get other noise.
        for events in shot_noise(sensor, sitting.start, sitting.stop, settings.noise_hz, rng):
            progress.check()
            for start, stop in recording.meta.gaps:
                events = events[(events.t < start) | (events.t >= stop)]
            yield events

    return with_noise(sitting.region_chunks(progress), noise())


def _swept(sitting: Sitting, progress: Progress, settings: Roc) -> Shares:
    sweep = Sweep(sitting.sensor.cropped(sitting.region), settings.radius_px)
    overlapped(sweep.add, noisy_chunks(sitting, settings, progress))
    kept, every = sweep.kept()
    signal, noise = every.sum(axis=(0, 1))
    name = sitting.recording.path.name
    if not signal:
        raise InputError(f"{name} has no events in this region and time range to serve as signal.")
    if not noise:
        raise InputError(f"{name} is too short for any noise at {settings.noise_hz:g} Hz.")
    parts: dict[str, Any] = {"all": np.s_[:]}
    parts |= {name: np.s_[at : at + 1] for at, name in enumerate(sitting.sensor.channels)}
    parts |= {name: np.s_[:, at : at + 1] for name, at in POLARITIES.items()}
    totals = {part: every[at].sum(axis=(0, 1))[:, None] for part, at in parts.items()}
    return {
        denoiser: {
            part: kept[denoiser][at].sum(axis=(0, 1)) / totals[part]
            for part, at in parts.items()
            if totals[part].all()
        }
        for denoiser in DENOISERS
    }


def measure(trials: Sequence[Trial], settings: Roc, scope: Scope, progress: Progress) -> Result:
    takes = [shares for _, shares in digests(trials, scope, progress, _swept, settings)]
    groups = [
        (shared, _curves(trials[places[0]].path, [takes[place] for place in places]))
        for shared, places in repeats_among(trials)
    ]
    each = [{"conditions": shared} | _values(curves) for shared, curves in groups]
    values = {**dict(settings), "windows_us": WINDOWS_US, **each[0], "groups": each}
    shared, first = groups[0]
    best = first["background_us"]["all"].summary()
    headlines = {
        **held_at(shared),
        "Area, background": f"{best['area']:.3f}",
        "Best window": f"{best['best_us']:,} µs",
        "Signal kept": f"{best['true_positive']:.1%}",
        "Noise kept": f"{best['false_positive']:.1%}",
        "Area, refractory": f"{first['refractory_us']['all'].area.mean:.3f}",
    }
    figures = [_overview(first, settings), _by_part(first)]
    notes = [OWN_NOISE]
    if len(groups) > 1:
        lines = [c["background_us"]["all"].series(label(s)) for s, c in groups[:MAX_CURVES]]
        caption = "The background-activity filter under each condition."
        figures.append(Figure("By condition", caption, [_roc("Background activity", lines)]))
        notes.append(f"The takes differ in their conditions. Two figures show {label(shared)}.")
    headers = ["Filter", "Events", "Area", "Best (µs)", "Signal kept (%)", "Noise kept (%)"]
    rows = [
        [label(shared), DENOISERS[denoiser], *_row(part, curve)]
        for shared, curves in groups
        for denoiser, parts in curves.items()
        for part, curve in parts.items()
    ]
    return Result(
        {name: plain(value) for name, value in values.items()},
        headlines,
        figures,
        [by_conditions("Areas and best settings", headers, rows)],
        notes,
    )


def _row(part: str, curve: Curve) -> list[str | float]:
    area, best_us, *kept = curve.summary().values()
    name = part.upper() if part in POLARITIES else part
    return [name, round(area, 3), best_us, *(round(100 * share, 1) for share in kept)]


def _curves(take: Path, repeats: Sequence[Shares]) -> dict[str, dict[str, Curve]]:
    """Of the channels and polarities that every repeat has events of."""
    return {
        denoiser: {
            part: Curve.of(take, [shares[denoiser][part] for shares in repeats])
            for part in parts
            if all(part in shares[denoiser] for shares in repeats)
        }
        for denoiser, parts in repeats[0].items()
    }


def _values(curves: dict[str, dict[str, Curve]]) -> dict[str, Any]:
    return {
        denoiser.removesuffix("_us"): {
            **{
                part: curve.summary() | {"area_interval": [curve.area.low, curve.area.high]}
                for part, curve in parts.items()
            },
            "true_positive": parts["all"].true.mean,
            "false_positive": parts["all"].false.mean,
        }
        for denoiser, parts in curves.items()
    }


def _roc(title: str, series: Sequence[Series], take: Path | None = None) -> Plot:
    chance = Series("", [0, 100], [0, 100], style="guide", dashed=True)
    return Plot(title, FALSE, TRUE, [chance, *series], take=take)


def _overview(curves: dict[str, dict[str, Curve]], settings: Roc) -> Figure:
    main = curves["background_us"]["all"]
    x, y = ([100 * rate.mean[main.best]] for rate in (main.false, main.true))
    names = [f"{WINDOWS_US[main.best] / 1e3:.3g} ms"]
    lines = [curves[denoiser]["all"].series(name) for denoiser, name in DENOISERS.items()]
    best = Series("Best", x, y, style="points", colour="all", names=names)
    shares = [
        Series(name, WINDOWS_US / 1e3, 100 * rate.mean, None, None, "curve", "all", name == "Noise")
        for name, rate in (("Signal", main.true), ("Noise", main.false))
    ]
    plots = [
        _roc("ROC", [*lines, best], main.take),
        Plot("Background activity", "Window (ms)", "Kept (%)", shares, log_x=True, take=main.take),
    ]
    caption = (
        f"With {settings.noise_hz:g} Hz of shot noise added at each pixel. Left: each filter as "
        "its time is swept from 1 µs to 1 s. Right: what the background filter keeps."
    )
    return Figure("ROC", caption, plots, 2)


def _by_part(curves: dict[str, dict[str, Curve]]) -> Figure:
    parts = curves["background_us"]
    lines = {
        "By polarity": [parts[n].series(n.upper(), n) for n in parts if n in POLARITIES],
        "By channel": [parts[n].series(n, n) for n in parts if n not in (*POLARITIES, "all")],
    }
    plots = [_roc(title, series, parts["all"].take) for title, series in lines.items() if series]
    caption = "The background-activity filter, judged on each polarity and channel alone."
    return Figure("Polarity and channel", caption, plots, len(plots))
