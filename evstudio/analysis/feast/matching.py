"""Inference: the neuron most like each event's patch. Thresholds play no part."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.feast.surface import TimeSurface, gather, row_length
from evstudio.jobs import lanes
from evstudio.jobs.kernels import kernel, shares, side_by_side
from evstudio.jobs.lanes import LANES
from evstudio.recordings.events import Events

_BLOCK = 48
"""So many patches stay in the first-level cache beside one group of neurons."""


class Banks:
    """Sets of neurons that each give every event a winner. Neurons are numbered through them."""

    def __init__(self, banks: Sequence[NDArray[np.float32]]) -> None:
        groups = [in_groups(weights) for weights in banks]
        self._groups = np.concatenate(groups)
        self._lanes = np.cumsum([0, *(LANES * len(each) for each in groups)])
        self._firsts = np.cumsum([0, *map(len, banks)])

    def winners(self, events: Events, surface: TimeSurface) -> NDArray[np.uint16]:
        """Take the events into the surface. Gives banks × events: the argmax of w · patch."""
        winners = np.empty((len(self._firsts) - 1, len(events)), np.uint16)
        banks = self._groups, self._lanes, self._firsts

        def match(job: tuple[slice, TimeSurface]) -> None:
            share, own = job
            # Catching up costs little beside matching, and leaves the same bits in the surface.
            if share.start:
                own.advance(events[: share.start])
            part = events[share]
            own.clock.admit(part)
            stream = part.t, part.x, part.y, part.p, own.values, own.clock.origin
            own.clock.origin = _match(
                *stream, own.radius, own.tau_us, own.mosaic, *banks, winners, share.start
            )

        # A share must be worth waking a thread and copying the surface.
        *others, last = shares(len(events), at_least=4_096 + surface.values.size // 32)
        side_by_side(match, [(last, surface), *((share, surface.copy()) for share in others)])
        return winners


def in_groups(weights: NDArray[np.float32]) -> NDArray[np.float32]:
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
    mosaic: tuple[int, int, int],
    groups: NDArray[np.float32],
    bank_lanes: NDArray[np.int64],
    bank_firsts: NDArray[np.int64],
    winners: NDArray[np.uint16],
    offset: int,
) -> int:
    groups = groups.copy()  # numba aligns its arrays for vector loads, and numpy does not
    patches = np.zeros((_BLOCK, row_length(radius)), np.float32)
    every = np.ones(_BLOCK, np.bool_)
    products = np.empty((_BLOCK, len(groups) * LANES), np.float32)
    for start in range(0, len(t), _BLOCK):
        block = slice(start, start + _BLOCK)
        columns = t[block], x[block], y[block], p[block]
        origin = gather(*columns, every, surface, origin, radius, tau_us, mosaic, patches)
        count = min(_BLOCK, len(t) - start)
        multiply(patches, count, groups, products)
        for bank in range(len(winners)):
            lane, width = bank_lanes[bank], bank_lanes[bank + 1] - bank_lanes[bank]
            for i in range(count):
                winner = lanes.argmax(products, i * products.shape[1] + lane, width)
                winners[bank, offset + start + i] = bank_firsts[bank] + winner
    return origin


@kernel
def multiply(
    patches: NDArray[np.float32],
    count: int,
    groups: NDArray[np.float32],
    products: NDArray[np.float32],
) -> None:
    """products[i, n] = patch i · neuron n. Each load of a group's weights serves six patches.

    Both arrays must have rows up to the next multiple of six. More sums than that would not fit
    the registers of AVX2.
    """
    length, pixels, neurons = patches.shape[1], groups.shape[1], products.shape[1]
    for first in range(0, neurons, LANES):
        for i in range(0, count, 6):
            a = b = c = d = e = f = lanes.zeros()
            for pixel in range(pixels):
                weights = lanes.load(groups, first * pixels + pixel * LANES)
                a = lanes.add_scaled(patches, i * length + pixel, weights, a)
                b = lanes.add_scaled(patches, (i + 1) * length + pixel, weights, b)
                c = lanes.add_scaled(patches, (i + 2) * length + pixel, weights, c)
                d = lanes.add_scaled(patches, (i + 3) * length + pixel, weights, d)
                e = lanes.add_scaled(patches, (i + 4) * length + pixel, weights, e)
                f = lanes.add_scaled(patches, (i + 5) * length + pixel, weights, f)
            lanes.store(products, i * neurons + first, a)
            lanes.store(products, (i + 1) * neurons + first, b)
            lanes.store(products, (i + 2) * neurons + first, c)
            lanes.store(products, (i + 3) * neurons + first, d)
            lanes.store(products, (i + 4) * neurons + first, e)
            lanes.store(products, (i + 5) * neurons + first, f)
