"""Events against the two grey levels of an edge (El Arja 3.5.5)."""

from collections.abc import Sequence

import numpy as np

from evstudio.analysis.characterization.curves import (
    COUNT,
    Curve,
    curves_over,
    grid,
    length_notes,
    require,
    table_of,
)
from evstudio.analysis.characterization.figures import Figure, Plot, Result, Series
from evstudio.analysis.characterization.repeats import Estimate, grouped, plain
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    Shared,
    Tally,
    held_at,
    label,
    repeats_among,
    tallies_of,
    typical,
)
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress

METHOD = (
    "An edge between two greys sweeps the region. All its events are counted, by channel and "
    "polarity, and each point is a mean over repeats, with a 95% Student interval. The edge's log "
    "contrast is |ln(second / first)|. The gain is the slope of a least-squares line through the "
    "events per pixel against that contrast, over the edges that have any."
)

GREYS = "first_grey", "second_grey"
SECOND = "Second grey (linear, 0 to 1)"


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    require(trials, GREYS, shares=GREYS)
    tallies = tallies_of(trials, scope, progress)
    curves = curves_over(tallies, "second_grey", ["first_grey"], following=["stimulus"])
    curves.sort(key=lambda curve: float(curve.shared["first_grey"]))
    groups = [
        (shared, [tallies[place] for place in places])
        for shared, places in repeats_among(trials, GREYS, ["stimulus"])
    ]
    lines = [{name: _line(takes, name) for name in POLARITIES} for _, takes in groups]
    gains = [{name: line[0] for name, line in each.items()} for each in lines]
    notes = length_notes(tallies)
    if any(np.isnan(log_contrast(trial)) for trial in trials):
        notes.append("A grey of 0 has no log contrast, so its takes are left out of the gain.")
    headlines = {"Grey pairs": str(len({tuple(t.conditions[n] for n in GREYS) for t in trials}))}
    headlines |= held_at(groups[0][0])
    for name, gain in gains[0].items():
        if np.isfinite(gain):
            headlines[f"{name.upper()} gain"] = f"{gain:.3g} events/px/ln"
    contrasts = [_by_contrast(*group, fits) for group, fits in zip(groups, lines, strict=True)]
    return Result(
        {
            "curves": [curve.to_json() for curve in curves],
            "gains": plain(
                [{"conditions": s} | g for (s, _), g in zip(groups, gains, strict=True)]
            ),
        },
        headlines,
        [
            *_by_grey(curves),
            grid(
                "By contrast",
                "Events per pixel against the edge's log contrast, with the gains' lines.",
                contrasts,
            ),
        ],
        [table_of("By grey pair", SECOND, curves)],
        notes,
    )


def log_contrast(trial: Trial) -> float:
    """|ln(second / first)|. NaN if a grey is 0."""
    first, second = (trial.number(name) for name in GREYS)
    return round(abs(float(np.log(second / first))), 9) if first and second else np.nan


def _per_pixel(takes: Sequence[Tally], polarity: str) -> Series:
    """A point for each pair of greys. An edge and its reverse are not repeats."""
    pairs = grouped(((t.trial, t) for t in takes if np.isfinite(log_contrast(t.trial))), GREYS)
    edges = [[tally for _, tally in repeats] for repeats in pairs.values()]
    edges.sort(key=lambda edge: log_contrast(edge[0].trial))
    events = [Estimate.of([t.counts(polarity)[-1] / t.pixels for t in edge]) for edge in edges]
    x = [log_contrast(edge[0].trial) for edge in edges]
    y, low, high = ([getattr(each, end) for each in events] for end in ("mean", "low", "high"))
    paths = [typical(edge) for edge in edges]
    return Series(polarity.upper(), x, y, low, high, "points", polarity, takes=paths)


def _line(takes: Sequence[Tally], polarity: str) -> tuple[float, float]:
    """The slope and the intercept. An edge with no contrast shows only noise."""
    series = _per_pixel(takes, polarity)
    x, y = np.asarray(series.x), np.asarray(series.y)
    slope, intercept = (
        np.polyfit(x[x > 0], y[x > 0], 1) if len(set(x[x > 0])) > 1 else (np.nan, np.nan)
    )
    return float(slope), float(intercept)


def _by_contrast(
    shared: Shared, takes: Sequence[Tally], lines: dict[str, tuple[float, float]]
) -> Plot:
    series = []
    for polarity, line in lines.items():
        series.append(points := _per_pixel(takes, polarity))
        if np.isfinite(line[0]):
            x = np.asarray(points.x)
            series.append(Series("", x[x > 0], np.polyval(line, x[x > 0]), style="guide"))
    return Plot(label(shared, "Events by contrast"), "Log contrast", "Events per pixel", series)


def _by_grey(curves: Sequence[Curve]) -> list[Figure]:
    def plot(title: str, channel: str) -> Plot:
        names = (label(curve.shared).replace("first grey", "From") for curve in curves)
        series = [c.counts(channel, name=name) for c, name in zip(curves, names, strict=True)]
        return Plot(title, SECOND, COUNT, series)

    ending = "against the second grey, for each first grey, with 95% intervals over repeats."
    figures = [grid("By grey", f"The region's events {ending}", [plot("All pixels", "all")])]
    if colours := curves[0].channels[:-1]:
        plots = [plot(channel, channel) for channel in colours]
        figures.append(grid("By channel", f"Each channel's events {ending}", plots))
    return figures
