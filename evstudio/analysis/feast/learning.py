"""FEAST's learning rule: a winner that moves, and thresholds that keep all neurons in use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.decay import NEGLIGIBLE
from evstudio.jobs import lanes
from evstudio.jobs.kernels import kernel, leaf_kernel
from evstudio.jobs.lanes import LANES

THRESHOLD_RISE = 0.001
THRESHOLD_FALL = 0.003

_BARRED = np.float32(-2)
"""Below any similarity: stands for a neuron whose threshold is not reached."""


@kernel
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
    own = weights.copy()  # numba aligns its arrays for vector loads, and numpy does not
    limits, eligible = np.full(len(own), np.float32(np.inf)), np.empty(len(own), np.float32)
    for n in range(neurons):
        limits[n] = thresholds[n]
    one, stay = np.float32(1), np.float32(1 - eta)
    move = one - stay
    overlap, misses = np.float32(2) * stay * move, 0
    for patch in range(0, patches.size, patches.shape[1]):
        for n in range(0, len(own), LANES):
            low = _eight_products(patches, patch, own, n * pixels)
            high = _eight_products(patches, patch, own, (n + 8) * pixels)
            products, limit = lanes.pair_sums(low, high), lanes.load(limits, n)
            lanes.store(eligible, n, lanes.reaching(products, limit, lanes.repeat(_BARRED)))

        winner = lanes.argmax(eligible, 0, len(eligible))
        if eligible[winner] == _BARRED:
            for n in range(neurons):
                thresholds[n] -= THRESHOLD_FALL
                limits[n] = thresholds[n]
            misses += 1
            continue

        # w and d have unit length, so the mixture's length follows from their similarity.
        length = np.sqrt(one - overlap * (one - eligible[winner]))
        keep, take = lanes.repeat(stay / length), lanes.repeat(move / length)
        for k in range(0, pixels, LANES):
            mixed = lanes.multiply_add(take, lanes.load(patches, patch + k), lanes.zeros())
            mixed = lanes.multiply_add(keep, lanes.load(own, winner * pixels + k), mixed)
            lanes.store(own, winner * pixels + k, lanes.flushed(mixed, lanes.repeat(NEGLIGIBLE)))
        thresholds[winner] += THRESHOLD_RISE
        limits[winner] = thresholds[winner]
    for k in range(0, own.size, LANES):
        lanes.store(weights, k, lanes.load(own, k))
    return misses


@leaf_kernel
def _eight_products(
    patches: NDArray[np.float32], patch: int, weights: NDArray[np.float32], first: int
) -> Any:
    """The patch times eight neurons, each as two halves. Eight sums keep the multipliers busy."""
    pixels = weights.shape[1]
    a = b = c = d = e = f = g = h = lanes.zeros()
    for k in range(0, pixels, LANES):
        values, at = lanes.load(patches, patch + k), first + k
        a = lanes.multiply_add(values, lanes.load(weights, at), a)
        b = lanes.multiply_add(values, lanes.load(weights, at + pixels), b)
        c = lanes.multiply_add(values, lanes.load(weights, at + 2 * pixels), c)
        d = lanes.multiply_add(values, lanes.load(weights, at + 3 * pixels), d)
        e = lanes.multiply_add(values, lanes.load(weights, at + 4 * pixels), e)
        f = lanes.multiply_add(values, lanes.load(weights, at + 5 * pixels), f)
        g = lanes.multiply_add(values, lanes.load(weights, at + 6 * pixels), g)
        h = lanes.multiply_add(values, lanes.load(weights, at + 7 * pixels), h)
    low = lanes.pair_sums(lanes.pair_sums(a, b), lanes.pair_sums(c, d))
    high = lanes.pair_sums(lanes.pair_sums(e, f), lanes.pair_sums(g, h))
    return lanes.pair_sums(low, high)
