"""Contrast thresholds, from the chance that a pixel answers a step of the light."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.figures import Result, Table, by_conditions
from evstudio.analysis.characterization.repeats import plain
from evstudio.analysis.characterization.settings import Steps
from evstudio.analysis.characterization.step_responses import (
    Responses,
    check_alike,
    step_responses,
)
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    Shared,
    groups_in_turn,
    held_at,
    label,
)
from evstudio.analysis.characterization.threshold_figures import threshold_figures
from evstudio.analysis.characterization.threshold_sweep import Curve, Sweep
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import one_blas_thread
from evstudio.jobs.progress import SILENT, Progress

METHOD = (
    "An even light steps up and down by the log contrast c. A pixel answers a step if it gives an "
    "event of the step's polarity within the response window. Its "
    "chance is b + (1 − b) Φ(ln(c / θ) / noise), where b is the chance of such an event after a "
    "step the other way, and ln θ is normal over pixels. Maximum likelihood gives the median θ, "
    "which is the 50% point, and the spread of ln θ apart from the noise. Hot pixels are left out. "
    "A pixel that misses a step keeps its old level and misses the next too, so a running square "
    "wave shows the higher of its two thresholds. Where the takes show pixels being reset, only "
    "steps that follow an answered one count, which tells ON from OFF. "
    "The refractory period must outlast the step, or the reset is not whole."
)

MAX_AGAIN = 0.05
"""More further events than this for each answer show that pixels wake before the step is over."""

MAX_NOISE = 0.1


def measure(trials: Sequence[Trial], settings: Steps, scope: Scope, progress: Progress) -> Result:
    for trial in trials:
        if not 0 < (trial.number("contrast") or 0) < np.inf:
            raise InputError(
                f"{trial.path.name} needs the condition `contrast`, above 0: ln(bright / dim)."
            )
    sweeps, stepless = [], []
    # A stimulus may be named after its contrast.
    for shared, takes, part in groups_in_turn(trials, progress, ["contrast"], ["stimulus"]):
        if sweep := _sweep(shared, takes, settings, scope, part):
            sweeps.append(sweep)
        else:
            stepless.append(label(shared))
    if not sweeps:
        raise InputError(
            f"No steps of light were found: {trials[0].path.name} has no rising and falling "
            "triggers, and no take has even bursts of ON and OFF events. Wire the light to the "
            "trigger input, or add a take of a higher contrast."
        )
    first = sweeps[0]
    notes = [note for sweep in sweeps for note in _notes(sweep)]
    notes += [f"No steps of light were found at {where}, which is left out." for where in stepless]
    return Result(
        _json(first) | {"groups": [_json(sweep) for sweep in sweeps]},
        held_at(first.shared) | _headlines(first),
        threshold_figures(sweeps),
        [_table(sweeps)],
        list(dict.fromkeys(notes)),
        {f"{name}_thresholds": _maps(sweeps, side) for name, side in POLARITIES.items()},
    )


def _sweep(
    shared: Shared, trials: Sequence[Trial], settings: Steps, scope: Scope, progress: Progress
) -> Sweep | None:
    """Takes too faint to burst get their steps from the period of the others."""
    window_us = settings.window_us
    found = list(digests(trials, scope, progress, step_responses, window_us))
    periods = [take.period_us for _, take in found if take and take.period_us]
    if periods and (faint := [trial for trial, take in found if not take]):
        period_us = float(np.median(periods))
        found += digests(faint, scope, SILENT, step_responses, window_us, period_us=period_us)
    takes = [(trial, take) for trial, take in found if take]
    if not takes:
        return None
    check_alike(takes)
    rungs: dict[float, list[tuple[Trial, Responses]]] = defaultdict(list)
    for trial, take in takes:
        rungs[float(trial.conditions["contrast"])].append((trial, take))
    contrasts = sorted(rungs)
    with one_blas_thread():
        return Sweep.of(shared, np.array(contrasts), [rungs[c] for c in contrasts])


def _maps(sweeps: Sequence[Sweep], side: int) -> NDArray[np.float32]:
    """[group, row, column], for the groups that cover the first one's region."""
    return np.array(
        [sweep.thresholds[side] for sweep in sweeps if sweep.region == sweeps[0].region]
    )


def _notes(sweep: Sweep) -> Iterator[str]:
    where = f"At {label(sweep.shared)}, the" if sweep.shared else "The"
    for polarity, curve in sweep.curves["all"].items():
        name, other = polarity.upper(), "OFF" if polarity == "on" else "ON"
        if not curve.bound:
            if np.isnan(curve.spread.mean):
                yield (
                    f"{where} contrasts lie too far apart to show the {name} spread, and they "
                    f"place its 50% point roughly. Add some near {curve.threshold.mean:.2f}."
                )
            if curve.fitted.noise > MAX_NOISE:
                yield (
                    f"{where} pixels answer one {name} step and miss the next, over a wide range "
                    "of contrasts. Noise does that, and so does a refractory period that is "
                    "shorter than the step, which makes the threshold read high."
                )
            continue
        cure = "Add higher contrasts."
        if curve.bound == f"below {sweep.contrasts[0]:.3g}":
            cure = "Add lower contrasts."
        elif curve.bound.startswith("below"):
            cure = (
                f"Below that, too few pixels gave the {other} event that arms them. Add contrasts "
                f"in between, or lower the {other} threshold."
            )
        yield f"{where} contrasts do not bracket the {name} 50% point: it is {curve.bound}. {cure}"
    if not sweep.apart and not all(curve.bound for curve in sweep.curves["all"].values()):
        yield (
            "A light that flashed before the take shows the higher of each pixel's two thresholds, "
            "for ON and OFF alike. “Each alone” is what gives that, if the two are alike and "
            "independent. To measure them apart, start the flashing within each take."
        )
    if sweep.again > MAX_AGAIN:
        yield (
            f"{where} pixels fire more than once at a step, so they wake before it is over, and "
            "the thresholds read high, by up to twice. Lengthen the refractory period."
        )
    if "bursts" in sweep.sources:
        yield "Takes without triggers have their steps from the bursts of events."
    if "period" in sweep.sources:
        yield "Takes with neither triggers nor bursts have their steps from the others' period."
    if sweep.inverted:
        yield "The trigger is inverted: it rises as the light falls."


def _in_words(curve: Curve) -> str:
    reach = float(curve.threshold.high - curve.threshold.mean)
    return curve.bound or f"{curve.threshold.mean:.3f}" + (f" ± {reach:.3f}" * (reach >= 5e-4))


def _headlines(sweep: Sweep) -> dict[str, str]:
    curves = sweep.curves["all"]
    lines = {f"{name.upper()} threshold": _in_words(curve) for name, curve in curves.items()}
    if all(sweep.nominal.values()):
        lines["Nominal"] = " / ".join(f"{value:.3f}" for value in sweep.nominal.values())
    lines |= {
        f"{name.upper()} spread": f"{curve.spread.mean:.1%}"
        for name, curve in curves.items()
        if np.isfinite(curve.spread.mean)
    }
    if not sweep.apart and np.isfinite(curves["on"].spread.mean):
        lines["Each alone"] = "{:.3f}, spread {:.1%}".format(*curves["on"].one_of_two())
    return lines


def _table(sweeps: Sequence[Sweep]) -> Table:
    rows: list[list[str | float | None]] = [
        [
            label(sweep.shared),
            channel,
            polarity.upper(),
            _in_words(curve),
            sweep.nominal[polarity],
            round(100 * float(curve.spread.mean), 1) if np.isfinite(curve.spread.mean) else None,
            None if curve.bound else round(100 * curve.fitted.noise, 1),
        ]
        for sweep in sweeps
        for channel, curves in sweep.curves.items()
        for polarity, curve in curves.items()
    ]
    headers = "Channel", "Polarity", "50% point", "Nominal", "Spread (%)", "Noise (%)"
    return by_conditions("Contrast thresholds", headers, rows)


def _json(sweep: Sweep) -> dict[str, JsonValue]:
    channels = {
        channel: {
            polarity: {
                "threshold": curve.threshold,
                "spread": curve.spread,
                "noise": None if curve.bound else curve.fitted.noise,
                "bound": curve.bound,
                "chance": curve.chance,
                "chance_every_step": curve.every,
            }
            for polarity, curve in curves.items()
        }
        for channel, curves in sweep.curves.items()
    }
    median, spread = sweep.curves["all"]["on"].one_of_two()
    return {
        "conditions": plain(sweep.shared),
        "contrasts": plain(sweep.contrasts),
        "nominal": plain(sweep.nominal),
        "steps_from": plain(sweep.sources),
        "apart": sweep.apart,
        "each_alone": None if sweep.apart else plain({"threshold": median, "spread": spread}),
        "inverted": sweep.inverted,
        "hot_pixels": sweep.hot_pixels,
        "channels": plain(channels),
    }
