"""Means over repeated takes, with their confidence intervals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.figures import Series
from evstudio.analysis.characterization.trials import Condition, Conditions, Trial

CONFIDENCE = 0.95

_SIDES = "threshold_on", "threshold_off"


@dataclass(frozen=True, eq=False)
class Estimate:
    """mean ± t(0.975, n − 1) · s / √n. One repeat has no interval: its ends are NaN."""

    mean: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    repeats: int

    @classmethod
    def of(cls, values: ArrayLike) -> Estimate:
        """Over the first axis."""
        samples = np.asarray(values, np.float64)
        count, mean = len(samples), samples.mean(axis=0)
        if count < 2:
            return cls(mean, mean * np.nan, mean * np.nan, count)
        reach = (
            scipy.special.stdtrit(count - 1, (1 + CONFIDENCE) / 2)
            * samples.std(axis=0, ddof=1)
            / count**0.5
        )
        return cls(mean, mean - reach, mean + reach, count)

    def to_json(self) -> JsonValue:
        return plain({"mean": self.mean, "low": self.low, "high": self.high, "n": self.repeats})


def grouped[Item](
    items: Iterable[tuple[Trial, Item]], names: Sequence[str]
) -> dict[tuple[Condition | None, ...], list[tuple[Trial, Item]]]:
    """By the values of these conditions, in order of first appearance."""
    groups = defaultdict(list)
    for trial, item in items:
        groups[tuple(trial.conditions.get(name) for name in names)].append((trial, item))
    return dict(groups)


def varying(trials: Iterable[Trial], besides: Iterable[str] = ()) -> list[str]:
    """The conditions in which these differ. Takes that differ in one are not repeats.

    The ON and OFF thresholds count only if no other condition tells them apart.
    """
    every = [trial.conditions for trial in trials]
    names = dict.fromkeys(name for each in every for name in each if name != "seconds")
    others = [name for name in names if name not in _SIDES]
    sided = [each for each in every if each.keys() & _SIDES]
    implied = _kinds(sided, others) == _kinds(sided, names)
    passed_over = {*besides, *(_SIDES if implied else ())}
    return [name for name in names if name not in passed_over and _kinds(every, [name]) > 1]


def _kinds(every: Iterable[Conditions], names: Collection[str]) -> int:
    return len({tuple(map(conditions.get, names)) for conditions in every})


def series_over(
    name: str, points: Mapping[float, Sequence[tuple[Trial, float]]], **look: Any
) -> Series:
    """For each x, the mean of its repeats. A point opens the take that is nearest to it."""
    xs = sorted(points)
    estimates = [Estimate.of([value for _, value in points[x]]) for x in xs]
    takes = [
        min(points[x], key=lambda each: abs(each[1] - estimate.mean))[0].path
        for x, estimate in zip(xs, estimates, strict=True)
    ]
    y, low, high = (
        [float(getattr(each, end)) for each in estimates] for end in ("mean", "low", "high")
    )
    return Series(name, xs, y, low, high, takes=takes, **look)


def plain(value: Any) -> JsonValue:
    """Arrays and their numbers as JSON holds them. What is not finite becomes None."""
    if isinstance(value, Estimate):
        return value.to_json()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
