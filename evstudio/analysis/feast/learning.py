"""FEAST's learning rule: a winner that moves, and thresholds that keep all neurons in use."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.decay import NEGLIGIBLE
from evstudio.jobs.kernels import float_kernel

THRESHOLD_RISE = 0.001
THRESHOLD_FALL = 0.003

TOGETHER = 4
"""So many neurons are compared in one sweep over a patch."""


@float_kernel
def adapt(
    patches: NDArray[np.float32],
    weights: NDArray[np.float32],
    thresholds: NDArray[np.float64],
    eta: float,
) -> int:
    """Learn from each patch in turn, and give the number that no neuron took.

    With d = patch / |patch|, the neuron with the largest w·d among those with w·d ≥ θ wins. Its w
    becomes (1 − η) w + η d, at unit length, and its θ rises. With no winner, every θ falls.
    `weights` has a multiple of `TOGETHER` rows; those without a threshold are padding.
    """
    pixels = weights.shape[1]
    products = np.empty(len(weights), np.float32)
    misses = 0
    for i in range(len(patches)):
        square = np.float32(0)
        for k in range(pixels):
            square += patches[i, k] * patches[i, k]
        scale = 1 / math.sqrt(square)
        for group in range(len(weights) // TOGETHER):
            n = group * TOGETHER
            a = b = c = d = np.float32(0)
            for k in range(pixels):
                a += patches[i, k] * weights[n, k]
                b += patches[i, k] * weights[n + 1, k]
                c += patches[i, k] * weights[n + 2, k]
                d += patches[i, k] * weights[n + 3, k]
            products[n], products[n + 1], products[n + 2], products[n + 3] = a, b, c, d

        winner, best = -1, -2.0
        for n in range(len(thresholds)):
            similarity = products[n] * scale
            if similarity >= thresholds[n] and similarity > best:
                winner, best = n, similarity
        if winner < 0:
            for n in range(len(thresholds)):
                thresholds[n] -= THRESHOLD_FALL
            misses += 1
            continue

        keep, take = np.float32(1 - eta), np.float32(eta * scale)
        square = np.float32(0)
        for k in range(pixels):
            mixed = keep * weights[winner, k] + take * patches[i, k]
            weights[winner, k] = mixed if abs(mixed) > np.float32(NEGLIGIBLE) else np.float32(0)
            square += mixed * mixed
        shrink = np.float32(1 / math.sqrt(square))
        for k in range(pixels):
            weights[winner, k] *= shrink
        thresholds[winner] += THRESHOLD_RISE
    return misses
