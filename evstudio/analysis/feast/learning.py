"""FEAST's learning rule: a winner that moves, and thresholds that keep all neurons in use."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast import lanes
from evstudio.analysis.feast.decay import NEGLIGIBLE
from evstudio.jobs.kernels import float_kernel

THRESHOLD_RISE = 0.001
THRESHOLD_FALL = 0.003

_BARRED = np.float32(-2)
"""Below any similarity: stands for a neuron whose threshold is not reached."""


@float_kernel
def adapt(
    patches: NDArray[np.float32],
    weights: NDArray[np.float32],
    thresholds: NDArray[np.float64],
    eta: float,
) -> int:
    """Learn from each patch d in turn, and give the number that no neuron took.

    The neuron with the largest w·d among those with w·d ≥ θ wins. Its w becomes (1 − η) w + η d,
    at unit length, and its θ rises. With no winner, every θ falls. Rows of `weights` beyond the
    thresholds pad it to whole lanes.
    """
    neurons, pixels = len(thresholds), weights.shape[1]
    products = np.empty(len(weights), np.float32)
    eligible = np.full(len(weights), _BARRED)
    misses = 0
    for i in range(len(patches)):
        # Eight sums at once keep the multipliers busy, where one would wait for each addition.
        for group in range((neurons + 7) // 8):
            n = 8 * group
            a = b = c = d = e = f = g = h = np.float32(0)
            for k in range(pixels):
                a += patches[i, k] * weights[n, k]
                b += patches[i, k] * weights[n + 1, k]
                c += patches[i, k] * weights[n + 2, k]
                d += patches[i, k] * weights[n + 3, k]
                e += patches[i, k] * weights[n + 4, k]
                f += patches[i, k] * weights[n + 5, k]
                g += patches[i, k] * weights[n + 6, k]
                h += patches[i, k] * weights[n + 7, k]
            products[n], products[n + 1], products[n + 2], products[n + 3] = a, b, c, d
            products[n + 4], products[n + 5], products[n + 6], products[n + 7] = e, f, g, h
        for n in range(neurons):
            eligible[n] = products[n] if products[n] >= thresholds[n] else _BARRED

        winner = lanes.argmax(eligible, 0, len(eligible))
        if eligible[winner] == _BARRED:
            for n in range(neurons):
                thresholds[n] -= THRESHOLD_FALL
            misses += 1
            continue

        # w and d have unit length, so the mixture's length follows from their similarity.
        scale = 1 / math.sqrt(1 - 2 * eta * (1 - eta) * (1 - products[winner]))
        keep, take = np.float32((1 - eta) * scale), np.float32(eta * scale)
        for k in range(pixels):
            mixed = keep * weights[winner, k] + take * patches[i, k]
            weights[winner, k] = mixed if abs(mixed) > np.float32(NEGLIGIBLE) else np.float32(0)
        thresholds[winner] += THRESHOLD_RISE
    return misses
