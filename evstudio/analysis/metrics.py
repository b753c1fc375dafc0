"""How well predicted classes match the true ones (El Arja 4.4.3)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError


def confusion(
    truth: NDArray[np.uint8], predicted: NDArray[np.uint8], classes: int
) -> NDArray[np.int64]:
    """Counts by true class (row) and predicted class (column). `classes` includes background."""
    if truth.shape != predicted.shape:
        raise InputError(f"{len(truth)} true classes cannot score {len(predicted)} predictions.")
    if max(truth.max(initial=0), predicted.max(initial=0)) >= classes:
        raise InputError(f"Class numbers must lie below {classes}.")
    pairs = truth.astype(np.intp) * classes + predicted
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


@dataclass(frozen=True, eq=False)
class Scores:
    """What follows from a confusion matrix. A score that no event decides is NaN.

    Each class is scored against all others. `sensitivity`, `specificity` and `informedness` are
    means over the classes that occur, except background: with one class, just that class's.
    """

    confusion: NDArray[np.int64]

    @property
    def events(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return _ratio(self.confusion.trace(), self.events)

    @property
    def sensitivity(self) -> float:
        return self._mean("sensitivity")

    @property
    def specificity(self) -> float:
        return self._mean("specificity")

    @property
    def informedness(self) -> float:
        """Sensitivity + specificity − 1: 1 is perfect, and 0 is chance however rare the class."""
        return self._mean("informedness")

    def of_class(self, number: int) -> dict[str, float]:
        """Sensitivity TP / (TP + FN), specificity TN / (TN + FP), and informedness."""
        hits, members = self.confusion[number, number], self.confusion[number].sum()
        false_alarms, others = self.confusion[:, number].sum() - hits, self.events - members
        sensitivity, specificity = _ratio(hits, members), _ratio(others - false_alarms, others)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "informedness": sensitivity + specificity - 1,
        }

    def to_json(self) -> dict[str, object]:
        """Ready for `json.dumps`. NaN becomes None."""
        names = "accuracy", "sensitivity", "specificity", "informedness"
        scores = {name: getattr(self, name) for name in names}
        known = {name: None if math.isnan(score) else score for name, score in scores.items()}
        return {"events": self.events, **known, "confusion": self.confusion.tolist()}

    def _mean(self, name: str) -> float:
        present = [n for n in range(1, len(self.confusion)) if self.confusion[n].any()]
        return _ratio(sum(self.of_class(number)[name] for number in present), len(present))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
