"""A small read-out with one hidden layer, for rings and for events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.special import softmax

from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.training import Arrays
from evstudio.jobs import lanes
from evstudio.jobs.kernels import float_kernel, one_blas_thread
from evstudio.jobs.lanes import LANES
from evstudio.jobs.progress import SILENT, Progress

HIDDEN = 2 * LANES
_BATCH = 256
_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Network:
    """scores = second · max(first · x, 0), where the last column of each holds its biases."""

    first: Floats
    second: Floats

    @classmethod
    def among(cls, arrays: Arrays, name: str) -> Self:
        return cls(arrays[f"{name}_first"], arrays[f"{name}_second"])

    def arrays(self, name: str) -> Arrays:
        return {f"{name}_first": self.first, f"{name}_second": self.second}

    @staticmethod
    def layout(
        name: str, inputs: int, outputs: int
    ) -> dict[str, tuple[DTypeLike, tuple[int, ...]]]:
        return {
            f"{name}_first": (np.float32, (HIDDEN, inputs + 1)),
            f"{name}_second": (np.float32, (outputs, HIDDEN + 1)),
        }

    def scores(self, rows: Floats) -> Floats:
        """Each class's log-probability, up to a constant per row."""
        return _scores(np.ascontiguousarray(rows, np.float32), self.first, self.second)

    @classmethod
    def fit(
        cls,
        rows: Floats,
        classes: NDArray[np.uint8],
        shares: NDArray[np.float64],
        updates: int,
        penalty: float,
        noise: float | Floats,
        seed: int,
        progress: Progress = SILENT,
    ) -> Self:
        """Adam on the cross-entropy, as if the classes came in these `shares`.

        `penalty` on the squared weights and `noise` on the standardised rows keep it smooth.
        """
        rng = np.random.default_rng(seed)
        mean, spread = rows.mean(axis=0), rows.std(axis=0) + np.float32(1e-3)
        chances = (shares / np.bincount(classes, minlength=len(shares)).clip(1))[classes]
        batches = rng.choice(len(rows), (updates, _BATCH), p=chances / chances.sum())
        jitter = noise * rng.standard_normal((16 * _BATCH, rows.shape[1]), np.float32)
        shapes = (HIDDEN, rows.shape[1] + 1), (len(shares), HIDDEN + 1)
        layers = [rng.standard_normal(shape, np.float32) / shape[1] ** 0.5 / 2 for shape in shapes]
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        x, hidden = (np.ones((_BATCH, shape[1]), np.float32) for shape in shapes)
        with one_blas_thread():
            for done, batch in enumerate(batches):
                progress.report(done / updates)
                start = rng.integers(len(jitter) - _BATCH)
                x[:, :-1] = (rows[batch] - mean) / spread + jitter[start : start + _BATCH]
                hidden[:, :-1] = np.maximum(x @ layers[0].T, 0)
                errors = softmax(hidden @ layers[1].T, axis=1)
                errors[np.arange(_BATCH), classes[batch]] -= 1
                blame = (errors @ layers[1] * (hidden > 0))[:, :-1]
                rate = _RATE * min(1 - done / updates, (done + 1) / 50)
                for k, slope in enumerate((blame.T @ x, errors.T @ hidden)):
                    slope /= _BATCH
                    slope[:, :-1] += penalty * layers[k][:, :-1]
                    means[k] += 0.1 * (slope - means[k])
                    squares[k] += 0.01 * (slope * slope - squares[k])
                    layers[k] -= rate * means[k] / (np.sqrt(squares[k]) + 1e-6)
                    layers[k][abs(layers[k]) < 1e-9] = 1e-9  # Processors crawl on denormals.
        first, second = layers
        first[:, :-1] /= spread
        first[:, -1] -= (first[:, :-1] * mean).sum(axis=1)
        return cls(first, second)


@float_kernel
def _scores(rows: Floats, first: Floats, second: Floats) -> Floats:
    """A library's matrix product may round a row differently in another block, and this does not.

    Each load of weights serves two rows. An odd last row is taken twice.
    """
    (count, inputs), units = rows.shape, len(first)
    weights = first.T.copy()
    scores, hidden = np.empty((count, len(second)), np.float32), np.empty((2, units), np.float32)
    for one in range(0, count, 2):
        other = min(one + 1, count - 1)
        a = c = lanes.load(weights, inputs * units)
        b = d = lanes.load(weights, inputs * units + LANES)
        for k in range(inputs):
            low, high = lanes.load(weights, k * units), lanes.load(weights, k * units + LANES)
            a = lanes.add_scaled(rows, one * inputs + k, low, a)
            b = lanes.add_scaled(rows, one * inputs + k, high, b)
            c = lanes.add_scaled(rows, other * inputs + k, low, c)
            d = lanes.add_scaled(rows, other * inputs + k, high, d)
        lanes.store(hidden, 0, a)
        lanes.store(hidden, LANES, b)
        lanes.store(hidden, units, c)
        lanes.store(hidden, units + LANES, d)
        for row in range(one, other + 1):
            for number in range(len(second)):
                total = second[number, units]
                for unit in range(2 * LANES):
                    total += second[number, unit] * max(hidden[row - one, unit], np.float32(0))
                scores[row, number] = total
    return scores
