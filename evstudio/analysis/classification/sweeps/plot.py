"""A sweep's headline score against its first field, for each combination of the others."""

import math
from collections.abc import Iterable, Mapping, Sequence

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.classification.evaluation import in_words
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.sweeps.plan import Sweep, essence, typed
from evstudio.analysis.classification.sweeps.point import Point, mean_of_known

MAX_SERIES = 8
"""More cannot be told apart, so the plot shows the best."""


_Line = dict[float, Point]


def sweep_figure(plan: Sweep, scored: Mapping[str, Point], headline: str, how: str) -> Figure:
    """`scored` is by the recipes' `essence`."""
    crossing, (first, *others) = plan.crossing(), plan.vary
    values = list(dict.fromkeys(typed(recipe, first) for recipe in crossing))
    numbers = [value for value in values if not isinstance(value, str)]
    bars = len(numbers) < len(values)
    xs = dict(zip(values, range(len(values)) if bars else numbers, strict=True))
    lines: dict[str, _Line] = {}
    for recipe in crossing:
        if point := scored.get(essence(recipe)):
            lines.setdefault(worded(recipe, others), {})[xs[typed(recipe, first)]] = point
    ranked = sorted(lines, key=lambda name: -max(point.rank for point in lines[name].values()))
    series = [
        _series(name, line, bars, plan.folds)
        for name, line in lines.items()
        if name in ranked[:MAX_SERIES]
    ]
    if (chance := mean_of_known(point.chance for point in scored.values())) is not None:
        span = (-0.5, len(values) - 0.5) if bars else (min(numbers), max(numbers))
        series.append(Series("Chance", span, (chance, chance), style="guide", dashed=True))
    score = in_words(headline)
    categories = list(map(str, values)) if bars else []
    log_x = not bars and _go_by_factors(numbers)
    plot = Plot("", plan.recipe.heading(first), score, series, categories, log_x)
    caption = f"{score} within the training data: {how}."
    if plan.folds > 1:
        caption += " Scores are their means, and the plot also shows the worst and the best."
    if len(lines) > MAX_SERIES:
        caption += f" The best {MAX_SERIES} of {len(lines)} combinations are drawn."
    return Figure("Sweep", caption, [plot])


def _series(name: str, line: _Line, bars: bool, folds: int) -> Series:
    x = sorted(line)
    y = [math.nan if (score := line[at].score) is None else score for at in x]
    low, high = zip(*(line[at].ends for at in x), strict=True) if folds > 1 else (None, None)
    return Series(name, x, y, low, high, "bars" if bars else "line")


def worded(recipe: Recipe, fields: Iterable[str]) -> str:
    """These fields' values, under the titles that the form gives them."""
    return ", ".join(f"{recipe.heading(name)} {typed(recipe, name)}" for name in fields)


def _go_by_factors(numbers: Sequence[float]) -> bool:
    """Whether they lie more evenly on a logarithmic axis."""
    middle = sorted(numbers)[len(numbers) // 2]
    return min(numbers) > 0 and middle < max(numbers) / 4
