"""A tile's patch of input, as it goes into a matrix product.

Winograd's F(2×2, 3×3) gives the four sums of a tile with 16 products a channel instead of 36:
Aᵀ[(G w Gᵀ) ⊙ (Bᵀ d B)]A, for the weights w and the 4×4 patch d.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.stages import Memory
from evstudio.jobs.kernels import inlined
from evstudio.jobs.lanes import LANES, load, minus, multiply_add, plus, repeat, store

type Lanes = Any
type Four = tuple[Lanes, Lanes, Lanes, Lanes]

_G = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])


def winograd_weights(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """G w Gᵀ, over the last two axes."""
    return np.asarray(_G @ weights @ _G.T, np.float32)


@inlined
def _read(memory: Memory, place: int, rates: int, now: np.float32) -> Lanes:
    """The values at `now` if their rates lie `rates` further on, or else as they are stored."""
    if rates:
        return multiply_add(load(memory, place + rates), repeat(now), load(memory, place))
    return load(memory, place)


@inlined
def copy_patch(
    memory: Memory,
    source: tuple[int, int],
    target: int,
    shape: tuple[int, int],
    rates: int,
    now: np.float32,
) -> None:
    """`source` is the first place and the step to the next row. The rows fill whole vectors."""
    first, line = source
    rows, length = shape
    for row in range(rows):
        for i in range(0, length, LANES):
            lanes = _read(memory, first + row * line + i, rates, now)
            store(memory, target + row * length + i, lanes)


@inlined
def _spread(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Four:
    """Bᵀ."""
    return minus(a, c), plus(b, c), minus(c, b), minus(b, d)


@inlined
def _spread_row(memory: Memory, place: int, step: int, rates: int, now: np.float32) -> Four:
    return _spread(
        _read(memory, place, rates, now),
        _read(memory, place + step, rates, now),
        _read(memory, place + 2 * step, rates, now),
        _read(memory, place + 3 * step, rates, now),
    )


@inlined
def spread_patch(
    memory: Memory,
    source: tuple[int, int],
    target: tuple[int, int],
    pitch: int,
    rates: int,
    now: np.float32,
) -> None:
    """Bᵀ d B. `target` is the first place and the step to the next of the 16."""
    first, line = source
    start, plane = target
    for channel in range(0, pitch, LANES):
        a = _spread_row(memory, first + channel, pitch, rates, now)
        b = _spread_row(memory, first + channel + line, pitch, rates, now)
        c = _spread_row(memory, first + channel + 2 * line, pitch, rates, now)
        d = _spread_row(memory, first + channel + 3 * line, pitch, rates, now)
        place = start + channel
        _store(memory, place, 4 * plane, _spread(a[0], b[0], c[0], d[0]))
        _store(memory, place + plane, 4 * plane, _spread(a[1], b[1], c[1], d[1]))
        _store(memory, place + 2 * plane, 4 * plane, _spread(a[2], b[2], c[2], d[2]))
        _store(memory, place + 3 * plane, 4 * plane, _spread(a[3], b[3], c[3], d[3]))


@inlined
def _store(memory: Memory, place: int, step: int, four: Four) -> None:
    store(memory, place, four[0])
    store(memory, place + step, four[1])
    store(memory, place + 2 * step, four[2])
    store(memory, place + 3 * step, four[3])


@inlined
def _fold(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, Lanes]:
    """Aᵀ."""
    return plus(plus(a, b), c), minus(minus(b, c), d)


@inlined
def _fold_row(memory: Memory, place: int, step: int) -> tuple[Lanes, Lanes]:
    return _fold(
        load(memory, place),
        load(memory, place + step),
        load(memory, place + 2 * step),
        load(memory, place + 3 * step),
    )


@inlined
def fold_sums(memory: Memory, first: int, count: int, plane: int) -> None:
    """Aᵀ m A for `count` places on each of 4×4 planes, into the top left 2×2 of them."""
    for place in range(first, first + count, LANES):
        a = _fold_row(memory, place, plane)
        b = _fold_row(memory, place + 4 * plane, plane)
        c = _fold_row(memory, place + 8 * plane, plane)
        d = _fold_row(memory, place + 12 * plane, plane)
        for column in range(2):
            upper, lower = _fold(a[column], b[column], c[column], d[column])
            store(memory, place + column * plane, upper)
            store(memory, place + (4 + column) * plane, lower)
