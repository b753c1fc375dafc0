"""Inference: the neuron most like each event's patch. Thresholds play no part."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast import lanes
from evstudio.analysis.feast.lanes import LANES
from evstudio.analysis.feast.surface import TimeSurface, gather, row_length
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.recordings.events import Events

_BLOCK = 64
"""So many patches stay in the first-level cache beside one group of neurons."""


def winners_of(
    events: Events, surface: TimeSurface, weights: NDArray[np.float32]
) -> NDArray[np.uint16]:
    """Take the events into the surface, and give each one's argmax over neurons of w · patch."""
    groups = _in_groups(weights)
    winners = np.empty(len(events), np.uint16)

    def match(job: tuple[slice, TimeSurface]) -> None:
        share, own = job
        # Catching up costs little beside matching, and leaves the very same bits in the surface.
        own.advance(events[: share.start])
        part = events[share]
        own.clock.admit(part)
        state = own.values, own.clock.origin, own.radius, own.tau_us
        own.clock.origin = _match(part.t, part.x, part.y, part.p, *state, groups, winners[share])

    # A share must be worth waking a thread and copying the surface.
    *others, last = shares(len(events), at_least=4_096 + surface.values.size // 32)
    side_by_side(match, [(last, surface), *((share, surface.copy()) for share in others)])
    return winners


def _in_groups(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """The weights by group, pixel and lane. Copies fill the last group; they lose every tie."""
    neurons = len(weights)
    filled = np.minimum(np.arange(neurons + -neurons % LANES), neurons - 1)
    groups = weights[filled].reshape(len(filled) // LANES, LANES, -1)
    return np.ascontiguousarray(groups.transpose(0, 2, 1), np.float32)


@kernel
def _match(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    surface: NDArray[np.float32],
    origin: int,
    radius: int,
    tau_us: float,
    groups: NDArray[np.float32],
    winners: NDArray[np.uint16],
) -> int:
    groups = groups.copy()  # numba aligns its arrays for vector loads, and numpy does not
    patches = np.zeros((_BLOCK, row_length(radius)), np.float32)
    every = np.ones(_BLOCK, np.bool_)
    products = np.empty((_BLOCK, len(groups) * LANES), np.float32)
    for start in range(0, len(t), _BLOCK):
        block = slice(start, start + _BLOCK)
        origin = gather(
            t[block], x[block], y[block], p[block], every, surface, origin, radius, tau_us, patches
        )
        count = min(_BLOCK, len(t) - start)
        _multiply(patches, count, groups, products)
        for i in range(count):
            winners[start + i] = lanes.argmax(products, i * products.shape[1], products.shape[1])
    return origin


@kernel
def _multiply(
    patches: NDArray[np.float32],
    count: int,
    groups: NDArray[np.float32],
    products: NDArray[np.float32],
) -> None:
    """products[i, n] = patch i · neuron n. Each load of a group's weights serves four patches."""
    length, pixels, neurons = patches.shape[1], groups.shape[1], products.shape[1]
    for first in range(0, neurons, LANES):
        for i in range(0, count, 4):
            a = b = c = d = lanes.zeros()
            for pixel in range(pixels):
                weights = lanes.load(groups, first * pixels + pixel * LANES)
                a = lanes.add_scaled(patches, i * length + pixel, weights, a)
                b = lanes.add_scaled(patches, (i + 1) * length + pixel, weights, b)
                c = lanes.add_scaled(patches, (i + 2) * length + pixel, weights, c)
                d = lanes.add_scaled(patches, (i + 3) * length + pixel, weights, d)
            lanes.store(products, i * neurons + first, a)
            lanes.store(products, (i + 1) * neurons + first, b)
            lanes.store(products, (i + 2) * neurons + first, c)
            lanes.store(products, (i + 3) * neurons + first, d)
