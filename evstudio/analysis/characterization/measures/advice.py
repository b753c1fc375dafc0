"""The setting of a sweep that has the best SNR within a budget of events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import JsonValue

from evstudio.analysis.characterization.figures import Figure, Plot, Result, Series, Table
from evstudio.analysis.characterization.pairs import Pair, pairs_of
from evstudio.analysis.characterization.repeats import plain, varying
from evstudio.analysis.characterization.settings import Advice
from evstudio.analysis.characterization.tallies import label, typical
from evstudio.analysis.characterization.trials import Scope, Trial, settings_of
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.meta import read_meta

METHOD = (
    "Each setting's SNR is 10 log10(moving rate / still rate), over the region. Its signal is the "
    "moving rate less the still one. A setting qualifies if its moving rate is within the budget, "
    "and its signal is above five Poisson deviations and keeps a set share of the sweep's "
    "strongest. Without that share, a sensor that is nearly blind would win by being silent. The "
    "advice is the qualifying setting with the highest SNR."
)

DEVIATIONS = 5
COLOURS = {"best": "#1fa187", "qualifies": "off", "over budget": "on", "weak signal": "#8a93a3"}


@dataclass(frozen=True, eq=False)
class Candidate:
    """`share` is of the sweep's strongest signal, and `verdict` is a key of `COLOURS`."""

    pair: Pair
    snr_db: float
    rate_hz: float
    share: float
    verdict: str

    @property
    def name(self) -> str:
        """A nominal threshold stands for the biases that make it."""
        shared = self.pair.shared
        told = {
            n: v for n, v in shared.items() if "threshold" not in shared or n not in ("On", "Off")
        }
        return label(told, "the only setting")


def signal_hz(pair: Pair) -> float:
    """The moving rate less the still one, or 0 if chance could explain that."""
    moving, still = (float(rate.mean[-1]) for rate in pair.rates_hz())
    moving_s, still_s = (sum(tally.seconds for tally in side) for side in (pair.moving, pair.still))
    deviation = (moving / moving_s + still / still_s) ** 0.5
    return moving - still if moving - still > DEVIATIONS * deviation else 0


def judged(pairs: Sequence[Pair], settings: Advice) -> list[Candidate]:
    signals = [signal_hz(pair) for pair in pairs]
    candidates = []
    for pair, signal in zip(pairs, signals, strict=True):
        rate, share = float(pair.rates_hz()[0].mean[-1]), signal / (max(signals) or 1)
        verdict = "qualifies" if signal and share >= settings.least_signal else "weak signal"
        verdict = "over budget" if rate > settings.budget_hz else verdict
        candidates.append(Candidate(pair, float(pair.snr().mean[-1]), rate, share, verdict))
    qualifying = [each for each in candidates if each.verdict == "qualifies"]
    best = max(qualifying, key=lambda each: each.snr_db, default=None)
    return [replace(each, verdict="best") if each is best else each for each in candidates]


def measure(trials: Sequence[Trial], settings: Advice, scope: Scope, progress: Progress) -> Result:
    moving = [trial for trial in trials if trial.conditions.get("scene") == "moving"]
    if unlike := [name for name in varying(moving) if name in ("stimulus", "lux")]:
        raise InputError(
            f"Settings are compared on one scene, but the takes differ in {unlike[0]}."
        )
    biases = {trial.path: settings_of(read_meta(trial.path)).biases for trial in trials}
    # Takes that were recorded by hand tell their biases only in their meta files.
    told = [
        replace(
            t,
            conditions={n: "/".join(map(str, v)) for n, v in biases[t.path].items()}
            | dict(t.conditions),
        )
        for t in trials
    ]
    pairs, notes = pairs_of(told, scope, progress)
    pairs.sort(key=lambda pair: pair.moving[0].trial.number("threshold") or 0)
    candidates = judged(pairs, settings)
    best = next((each for each in candidates if each.verdict == "best"), None)
    values: dict[str, JsonValue] = {
        "biases": None,
        "best": None,
        "budget_hz": settings.budget_hz,
        "least_signal": settings.least_signal,
        "settings": [_to_json(each) for each in candidates],
    }
    if best:
        take = typical(best.pair.moving)
        values |= {"biases": plain(biases[take] or None), "best": _to_json(best)}
        headlines = {
            "Best": best.name,
            "SNR": best.pair.in_words()[-1],
            "Rate": f"{best.rate_hz:,.0f} events/s",
            "Signal kept": f"{best.share:.0%}",
        }
        if not biases[take]:
            notes.append(f"The meta file of {take.name} holds no biases, so none can be applied.")
    else:
        headlines = {"Best": "none qualifies"}
        notes.append(_why_none(candidates, settings))
    if len(pairs) == 1:
        notes.append("There is only one setting, and nothing to compare it with.")
    if any(pair.bounds()[-1] == "lower" for pair in pairs):
        notes.append(
            "≥ marks a bound, from stills with no event. Longer ones would rank it better."
        )
    rows: list[list[str | float | None]] = [
        [c.name, c.pair.in_words()[-1], c.rate_hz, 100 * c.share, c.verdict] for c in candidates
    ]
    headers = ["Setting", "SNR", "Moving (events/s)", "Signal kept (%)", "Verdict"]
    return Result(
        values,
        headlines,
        [_figure(candidates, settings)],
        [Table("Verdicts", headers, rows)],
        notes,
    )


def _to_json(candidate: Candidate) -> JsonValue:
    return candidate.pair.to_json() | {
        "signal_share": candidate.share,
        "verdict": candidate.verdict,
    }


def _why_none(candidates: Sequence[Candidate], settings: Advice) -> str:
    if not any(each.share for each in candidates):
        return "At no setting does the moving scene give more events than the still one."
    least = min(c.rate_hz for c in candidates if c.share and c.share >= settings.least_signal)
    return (
        f"No setting meets the budget of {settings.budget_hz:,.0f} events/s and keeps "
        f"{settings.least_signal:.0%} of the signal. That takes {np.ceil(least):,.0f} events/s."
    )


def _figure(candidates: Sequence[Candidate], settings: Advice) -> Figure:
    series, shown = [], [each for each in candidates if each.rate_hz]
    for verdict, colour in COLOURS.items():
        if chosen := [each for each in shown if each.verdict == verdict]:
            snrs = [each.pair.snr() for each in chosen]
            series.append(
                Series(
                    f"Best: {chosen[0].name}" if verdict == "best" else verdict.capitalize(),
                    [each.rate_hz for each in chosen],
                    [each.snr_db for each in chosen],
                    [snr.low[-1] for snr in snrs],
                    [snr.high[-1] for snr in snrs],
                    "points",
                    colour,
                    takes=[typical(each.pair.moving) for each in chosen],
                    names=[each.name for each in chosen],
                )
            )
    # A budget far above every rate would squeeze the points together.
    if shown and settings.budget_hz < 10 * max(each.rate_hz for each in shown):
        ends = [min(c.snr_db for c in shown) - 1, max(c.snr_db for c in shown) + 1]
        series.append(Series("Budget", [settings.budget_hz] * 2, ends, style="guide", dashed=True))
    plot = Plot("SNR against event rate", "Moving rate (events/s)", "SNR (dB)", series, log_x=True)
    caption = "Each setting's SNR, with its 95% interval, against the events that it costs."
    return Figure("Advice", caption, [plot])
