"""The linear read-out, fitted by weighted ridge regression (El Arja 4.4.9 and 4.4.10)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import float_kernel


@dataclass(frozen=True, eq=False)
class Readout:
    """One row of `weights` and one bias per class, background first."""

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]

    def decide(self, features: NDArray[np.float32]) -> NDArray[np.uint8]:
        """For each row x, the class with the largest w·x + b."""
        return _decide(features, self.weights, self.biases)


@float_kernel
def _decide(
    features: NDArray[np.float32], weights: NDArray[np.float32], biases: NDArray[np.float32]
) -> NDArray[np.uint8]:
    # A library's matrix product may round a row differently in another block, and this does not.
    classes = np.zeros(len(features), np.uint8)
    for i in range(len(features)):
        best = np.float32(0)
        for number in range(len(weights)):
            score = biases[number]
            for k in range(weights.shape[1]):
                score += weights[number, k] * features[i, k]
            if number == 0 or score > best:
                classes[i], best = number, score
    return classes


class RidgeSums:
    """XᵀWX and XᵀWY, block by block, so that memory does not grow with the events.

    X has a last column of ones, Y is one-hot, and W gives each row its class's weight.
    """

    def __init__(self, features: int, class_weights: NDArray[np.float64]) -> None:
        self._roots = np.sqrt(class_weights)
        self._xwx = np.zeros((features + 1, features + 1))
        self._xwy = np.zeros((features + 1, len(class_weights)))

    def add(self, features: NDArray[np.float32], classes: NDArray[np.uint8]) -> None:
        x = np.empty((len(features), len(self._xwx)))
        x[:, -1] = self._roots[classes]
        np.multiply(features, self._roots[classes, None], out=x[:, :-1])
        self._xwx += x.T @ x
        self._xwy += x.T @ np.diag(self._roots)[classes]

    def solve(self, regularisation: float) -> Readout:
        """(XᵀWX + λI)⁻¹ XᵀWY, with the biases free.

        λ is `regularisation` times the mean of the diagonal, and so independent of the number of
        events and of the features' scale.
        """
        penalty = np.full(len(self._xwx), regularisation * self._xwx.diagonal()[:-1].mean())
        penalty[-1] = 0
        solution = np.linalg.solve(self._xwx + np.diag(penalty), self._xwy).astype(np.float32)
        return Readout(np.ascontiguousarray(solution[:-1].T), solution[-1].copy())
