"""Linear and ELM read-outs, fitted by weighted ridge regression (El Arja 4.4.9 and 4.4.10).

hidden = Hidden.random(width, 100, seed)              # or None, for a linear read-out
sums = RidgeSums(width, class_weights, hidden)
sums.add(features, classes)                           # as often as needed
arrays = {**sums.solve(0.03).to_arrays(), ...}        # see `Readout.layout`
Readout.from_arrays(arrays, elm=True).decide(features)
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.classification.training import Arrays
from evstudio.analysis.feast.matching import in_groups, multiply
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import float_kernel, one_blas_thread
from evstudio.jobs.lanes import LANES

MAX_SUMS = 2**28

_GAIN = 2
"""The spread of a hidden neuron's input, which must reach the sigmoid's bends."""


@dataclass(frozen=True, eq=False)
class Hidden:
    """An ELM's fixed layer: z / √(1 + z²) of z = w·x + b, with a row of `weights` per neuron."""

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]

    @classmethod
    def random(cls, features: int, neurons: int, seed: int, length: float = 1) -> Self:
        """For rows of features whose Euclidean length is about `length`."""
        rng = np.random.default_rng(seed)
        weights = rng.standard_normal((neurons, features), np.float32) * np.float32(_GAIN / length)
        return cls(weights, rng.standard_normal(neurons, np.float32))

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return _expand(_rows(features, self.weights), self._groups, self.biases)

    @cached_property
    def _groups(self) -> NDArray[np.float32]:
        return in_groups(self.weights)


@dataclass(frozen=True, eq=False)
class Readout:
    """One row of `weights` and one bias per class. A row's result never depends on its block."""

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]
    hidden: Hidden | None = None

    def scores(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Rows × classes: w·x + b, which is near 1 for a row's class and near 0 for others."""
        inputs = self.hidden(features) if self.hidden else features
        return _scores(_rows(inputs, self.weights), self.weights, self.biases)

    def decide(self, features: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Each row's class with the highest score."""
        return _highest(self.scores(features))

    def to_arrays(self) -> Arrays:
        arrays = {"readout_weights": self.weights, "readout_biases": self.biases}
        if self.hidden:
            arrays |= {"hidden_weights": self.hidden.weights, "hidden_biases": self.hidden.biases}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, elm: bool = False) -> Self:
        hidden = Hidden(arrays["hidden_weights"], arrays["hidden_biases"]) if elm else None
        return cls(arrays["readout_weights"], arrays["readout_biases"], hidden)

    @staticmethod
    def layout(
        features: int, classes: int, hidden: int = 0
    ) -> dict[str, tuple[DTypeLike, tuple[int, ...]]]:
        """Its part of `Model.layout`. `hidden` counts an ELM's neurons."""
        shapes = {"readout_weights": (classes, hidden or features), "readout_biases": (classes,)}
        if hidden:
            shapes |= {"hidden_weights": (hidden, features), "hidden_biases": (hidden,)}
        return {name: (np.float32, shape) for name, shape in shapes.items()}


def _rows(features: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    if features.shape[1:] != weights.shape[1:]:
        raise InputError(f"This read-out takes rows of {weights.shape[1]} features.")
    return np.ascontiguousarray(features, np.float32)


@float_kernel
def _expand(
    features: NDArray[np.float32], groups: NDArray[np.float32], biases: NDArray[np.float32]
) -> NDArray[np.float32]:
    block = np.zeros((18, features.shape[1]), np.float32)
    products = np.empty((len(block), len(groups) * LANES), np.float32)
    outputs = np.empty((len(features), len(biases)), np.float32)
    for start in range(0, len(features), len(block)):
        count = min(len(block), len(features) - start)
        for i in range(count):
            for k in range(features.shape[1]):
                block[i, k] = features[start + i, k]
        multiply(block, count, groups, products)
        for i in range(count):
            for n in range(len(biases)):
                z = products[i, n] + biases[n]
                outputs[start + i, n] = z / np.sqrt(np.float32(1) + z * z)
    return outputs


@float_kernel
def _scores(
    features: NDArray[np.float32], weights: NDArray[np.float32], biases: NDArray[np.float32]
) -> NDArray[np.float32]:
    # A library's matrix product may round a row differently in another block, and this does not.
    scores = np.empty((len(features), len(weights)), np.float32)
    for i in range(len(features)):
        for number in range(len(weights)):
            score = biases[number]
            for k in range(weights.shape[1]):
                score += weights[number, k] * features[i, k]
            scores[i, number] = score
    return scores


@float_kernel
def _highest(scores: NDArray[np.float32]) -> NDArray[np.uint8]:
    classes = np.zeros(len(scores), np.uint8)
    for i in range(len(scores)):
        for number in range(1, scores.shape[1]):
            if scores[i, number] > scores[i, classes[i]]:
                classes[i] = number
    return classes


class RidgeSums:
    """XᵀWX and XᵀWY, block by block, so that memory does not grow with the events.

    X holds the features, or what `hidden` makes of them, and a last column of ones. Y is one-hot,
    and W gives each row its class's weight. Solve at any time, and go on adding.
    """

    def __init__(
        self, features: int, class_weights: NDArray[np.float64], hidden: Hidden | None = None
    ) -> None:
        self._roots, self._hidden = np.sqrt(class_weights), hidden
        self.xwx = _squares(1, features, hidden)[0]
        self.xwy = np.zeros((len(self.xwx), len(class_weights)))

    def add(self, features: NDArray[np.float32], classes: NDArray[np.uint8]) -> None:
        x = _design(features, self._hidden)
        x *= self._roots[classes, None]
        with one_blas_thread():
            self.xwx += x.T @ x
            self.xwy += x.T @ np.diag(self._roots)[classes]

    def solve(self, regularisation: float) -> Readout:
        """(XᵀWX + λI)⁻¹ XᵀWY, with the biases free.

        λ is `regularisation` times the mean of the diagonal, and so independent of the number of
        events and of the features' scale.
        """
        scale = self.xwx.diagonal()[:-1].mean() or 1
        return self._solved(np.append(np.full(len(self.xwx) - 1, regularisation * scale), 0))

    def opium(self, penalty: float) -> Readout:
        """Where OPIUM stands after the rows so far, from zero weights and θ = I / `penalty`."""
        return self._solved(np.full(len(self.xwx), penalty))

    def _solved(self, penalties: NDArray[np.float64]) -> Readout:
        with one_blas_thread():
            solution = np.linalg.solve(self.xwx + np.diag(penalties), self.xwy).astype(np.float32)
        return Readout(np.ascontiguousarray(solution[:-1].T), solution[-1].copy(), self._hidden)


class ClassSums:
    """XᵀX of each class apart, so that the class weights can be chosen afterwards.

    `squares` is all its state, for a stage to keep.
    """

    def __init__(self, features: int, classes: int, hidden: Hidden | None = None) -> None:
        self._features, self._hidden = features, hidden
        self.squares = _squares(classes, features, hidden)

    @property
    def counts(self) -> NDArray[np.float64]:
        """The rows of each class."""
        return self.squares[:, -1, -1]

    def add(self, features: NDArray[np.float32], classes: NDArray[np.uint8]) -> None:
        with one_blas_thread():
            for number in np.unique(classes):
                x = _design(features[classes == number], self._hidden)
                self.squares[number] += x.T @ x

    def weighted(self, class_weights: NDArray[np.float64]) -> RidgeSums:
        sums = RidgeSums(self._features, class_weights, self._hidden)
        for number, weight in enumerate(class_weights):
            sums.xwx += weight * self.squares[number]
            sums.xwy[:, number] = weight * self.squares[number, -1]
        return sums


def _squares(count: int, features: int, hidden: Hidden | None) -> NDArray[np.float64]:
    inputs = len(hidden.biases) if hidden else features
    if count * (inputs + 1) ** 2 > MAX_SUMS:
        raise InputError(f"A read-out of {inputs:,} inputs needs over 2 GiB: use fewer neurons.")
    return np.zeros((count, inputs + 1, inputs + 1))


def _design(features: NDArray[np.float32], hidden: Hidden | None) -> NDArray[np.float64]:
    inputs = hidden(features) if hidden else features
    x = np.empty((len(inputs), inputs.shape[1] + 1))
    x[:, :-1], x[:, -1] = inputs, 1
    return x
