"""How soon a model knows a recording's class (Cannici, figure 4.8)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.classification.evaluation import evaluate
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.model import Model, RecordingModel
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress

SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.6, 0.8)
"""The lengths to try, as shares of the median duration. The longest duration follows them."""


@dataclass(frozen=True)
class LatencyCurve:
    """The last of the `accuracies` is that on the whole recordings."""

    latencies_ms: tuple[float, ...]
    accuracies: tuple[float, ...]
    chance: float

    @property
    def figure(self) -> Figure:
        lengths = self.latencies_ms
        chance = [self.chance] * len(lengths)
        series = [
            Series("Model", lengths, self.accuracies),
            Series("Chance", lengths, chance, style="guide", dashed=True),
        ]
        title = "Accuracy by latency"
        caption = "From the start of each recording alone. Chance names the commonest class."
        plot = Plot(title, "Latency (ms)", "Accuracy", series, log_x=True)
        return Figure(title, caption, [plot])

    def to_json(self) -> dict[str, object]:
        return {
            "latencies_ms": list(self.latencies_ms),
            "accuracies": list(self.accuracies),
            "chance": self.chance,
        }


def accuracy_by_latency(
    model: Model[Any], examples: Examples, progress: Progress = SILENT
) -> LatencyCurve:
    """The accuracy from only the start of each example, at up to ten lengths."""
    if not isinstance(model, RecordingModel):
        raise InputError(
            "Accuracy by latency needs a model of whole recordings. This one finds objects as "
            "events come."
        )
    lengths_us = _lengths_us(examples)
    ends = np.cumsum([0, *lengths_us]) / sum(lengths_us)
    results = []
    for done, length_us in enumerate(lengths_us):
        starts = replace(examples, items=tuple(_start_of(each, length_us) for each in examples))
        results.append(evaluate(model, starts, progress.part(ends[done], ends[done + 1])))
    return LatencyCurve(
        tuple(length_us / 1000 for length_us in lengths_us),
        tuple(result.scores["accuracy"] or 0.0 for result in results),
        results[-1].chance["accuracy"] or 0.0,
    )


def _lengths_us(examples: Examples) -> list[int]:
    """The shares are rounded to two significant digits."""
    durations_us = [each.spans[0][1] + 1 - each.spans[0][0] for each in examples]
    rounded = (int(float(f"{share * np.median(durations_us):.2g}")) for share in SHARES)
    return sorted({*rounded, max(durations_us)} - {0})


def _start_of(example: Example, length_us: int) -> Example:
    start, last = example.spans[0]
    return replace(example, spans=((start, min(last, start + length_us - 1)),))
