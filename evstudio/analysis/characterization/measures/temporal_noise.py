"""Counts and rates against the threshold and against the light (El Arja 3.5.4)."""

from collections.abc import Sequence

import numpy as np
from pydantic import JsonValue

from evstudio.analysis.characterization.curves import (
    COUNT,
    RATE,
    Curve,
    curves_over,
    grid,
    length_notes,
    table_of,
)
from evstudio.analysis.characterization.figures import Figure, Plot, Result
from evstudio.analysis.characterization.tallies import label, tallies_of
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress

METHOD = (
    "All events in the region are counted, by channel and polarity, and a rate is that count over "
    "the take's duration. Each point is a mean over repeats, with a 95% Student interval. Along a "
    "curve only the nominal threshold changes, or only the light."
)

AXES = {"threshold": "Nominal threshold (log contrast)", "lux": "Light (lux)"}
SWEEPS = {"threshold": "Threshold sweep", "lux": "Light sweep"}
FOLLOWING = {"threshold": ("Diff", "On", "Off"), "lux": ()}


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    for trial in trials:
        if all(trial.number(axis) is None for axis in AXES):
            raise InputError(f"Give {trial.path.name} the condition `threshold` or `lux`.")
    tallies = tallies_of(trials, scope, progress)
    found = {axis: curves_over(tallies, axis, following=FOLLOWING[axis]) for axis in AXES}
    # A point of one sweep is no curve of the other. Before either has two points, all are shown.
    swept = {axis: [c for c in curves if len(c.points) > 1] for axis, curves in found.items()}
    shown = {a: curves for a, curves in (swept if any(swept.values()) else found).items() if curves}
    values: dict[str, JsonValue] = {
        axis: [curve.to_json() for curve in curves] for axis, curves in found.items()
    }
    headlines = {}
    for axis, curves in shown.items():
        if len(curves) > 1:
            headlines[SWEEPS[axis]] = label(curves[0].shared, "the first takes")
        for x in min(curves[0].points), max(curves[0].points):
            rate = np.mean([tally.rates_hz()[-1] for tally in curves[0].points[x]])
            headlines[f"At {label({axis: x})}"] = f"{rate:,.0f} events/s"
    return Result(
        values,
        headlines,
        [figure for axis, curves in shown.items() for figure in _figures(axis, curves)],
        [table_of(f"By {axis}", AXES[axis], curves) for axis, curves in shown.items()],
        length_notes(tallies),
    )


def _figures(axis: str, curves: Sequence[Curve]) -> list[Figure]:
    common = {
        n: v for n, v in curves[0].shared.items() if all(c.shared.get(n) == v for c in curves)
    }
    at = f", at {label(common)}" if common else ""
    log_x = axis == "lux" and all(min(curve.points) > 0 for curve in curves)
    counts, rates = [], []
    for curve in curves:
        title = label({n: v for n, v in curve.shared.items() if n not in common})
        counts.append(
            Plot(title or "Counts", AXES[axis], COUNT, curve.counts_by_channel(), log_x=log_x)
        )
        rates.append(
            Plot(title or "Rates", AXES[axis], RATE, curve.rates_by_polarity(), log_x=log_x)
        )
    ending = f"in the region{at}, with 95% intervals over repeats."
    return [
        grid(f"Count by {axis}", f"Each channel's events {ending}", counts),
        grid(f"Rate by {axis}", f"Each polarity's event rate {ending}", rates),
    ]
