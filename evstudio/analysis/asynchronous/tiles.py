"""e-conv and e-max-pool on a stage's listed tiles (Cannici 3.3.2–3).

A convolution is linear, so the rates pass through the same product as the values (Eq. 3.7). Tiles
are computed from their inputs and never from their own past, so no error can build up.
"""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.patches import Lanes, copy_patch, fold_sums, spread_patch
from evstudio.analysis.asynchronous.product import ROWS, multiply
from evstudio.analysis.asynchronous.stages import Memory, Pairs, Stage
from evstudio.jobs.kernels import inlined, leaf_kernel, spliced
from evstudio.jobs.lanes import (
    LANES,
    below,
    if_above,
    larger,
    least,
    load,
    minus,
    multiply_add,
    over,
    plus,
    repeat,
    store,
    times,
    zeros,
)

_NEVER = np.float32(1e30)
"""When a tile is due that moves along its lines for good. Only one at rest is due at ∞."""


@spliced
def recompute(
    memory: Memory,
    pairs: Pairs,
    stages: NDArray[np.void],
    index: int,
    share: tuple[int, int],
    scratch: int,
    now: np.float32,
) -> None:
    """Recompute the stage's listed tiles from the share's start to its stop."""
    before: Stage = stages[index - 1]
    stage: Stage = stages[index]
    start, stop = share
    each = 1 + stage.carries
    for first in range(start, stop, stage.chunk // each):
        last = min(first + stage.chunk // each, stop)
        tiles = pairs[stage.listed + first : stage.listed + last]
        _renew(memory, pairs, before, stage, tiles, now)
        _gather(memory, before, stage, tiles, scratch, now)
        _multiply(memory, stage, len(tiles) * each, scratch)
        if stage.carries:
            _settle_lines(memory, stage, tiles, scratch + stage.sums, now)
        else:
            _settle_values(memory, stage, tiles, scratch + stage.sums)


@leaf_kernel
def _renew(
    memory: Memory, pairs: Pairs, before: Stage, stage: Stage, tiles: Pairs, now: np.float32
) -> None:
    """The tiles hold good up to now, and those whose inputs have all come to rest for good."""
    due, line, resting = before.due, before.due_line, repeat(np.float32(np.inf))
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        place = np.uint64(stage.due + y * stage.due_line + x)
        moving = int(memory[place] > -np.inf)
        if not moving:
            rows, columns = np.uint64(stage.reads_rows + y), np.uint64(stage.reads_columns + x)
            left, right = pairs[columns, 0], pairs[columns, 1]
            for column in range(left, right, LANES):
                inside = (1 << min(right - column, LANES)) - 1
                for row in range(pairs[rows, 0], pairs[rows, 1]):
                    moving |= below(load(memory, due + row * line + column), resting) & inside
        memory[place] = now if moving else np.inf


@leaf_kernel
def _gather(
    memory: Memory, before: Stage, stage: Stage, tiles: Pairs, scratch: int, now: np.float32
) -> None:
    """A patch of values for each tile, and then one of rates if the stage carries them."""
    carries, line, pitch, patch = stage.carries, before.line, before.pitch, stage.patch
    corner, down, across, second = stage.corner, stage.down, stage.across, before.rates
    rates = second if before.carries and not carries else 0
    winograd, plane = stage.grid == 4, stage.grid_across
    shape = stage.patch_rows, stage.patch_line
    for row in range(len(tiles) << carries):
        tile = row >> carries
        first = corner + tiles[tile, 0] * down + tiles[tile, 1] * across + (row & carries) * second
        if winograd:
            spread_patch(memory, (first, line), (scratch + row * patch, plane), pitch, rates, now)
        else:
            copy_patch(memory, (first, line), scratch + row * patch, shape, rates, now)


@leaf_kernel
def _multiply(memory: Memory, stage: Stage, rows: int, scratch: int) -> None:
    grid, pitch, patch, patch_line = stage.grid, stage.pitch, stage.patch, stage.patch_line
    if not grid:
        return
    shape = (rows + ROWS - 1) // ROWS, stage.runs, stage.run, stage.width
    weights = stage.weights
    for panel in range(0, pitch, stage.width * LANES):
        for i in range(grid):
            for j in range(grid):
                inputs = scratch + i * stage.grid_down + j * stage.grid_across
                sums = scratch + stage.sums + i * stage.sums_down + j * stage.sums_across + panel
                multiply(memory, (inputs, patch, patch_line), weights, (sums, pitch), shape)
                weights += stage.weights_step
        if not stage.weights_step:
            weights += stage.runs * stage.run * stage.width * LANES
    if grid == 4:
        fold_sums(memory, scratch + stage.sums, rows * pitch, stage.sums_across)


@leaf_kernel
def _settle_values(memory: Memory, stage: Stage, tiles: Pairs, sums: int) -> None:
    """Pool, add the bias and activate. The result holds good for this moment alone."""
    side, rows, columns, pitch = stage.side, stage.rows, stage.columns, stage.pitch
    values, line, bias, slope = stage.values, stage.line, stage.bias, repeat(stage.slope)
    step, down, across = stage.sums_step, stage.sums_down, stage.sums_across
    pool_rows, pool_columns = stage.pool_rows, stage.pool_columns
    for cell in range(side * side):
        for tile in range(len(tiles)):
            y, x = tiles[tile, 0] * side + cell // 2, tiles[tile, 1] * side + cell % 2
            if y >= rows or x >= columns:
                continue
            first = sums + tile * step + cell // 2 * down + cell % 2 * across
            for channel in range(0, pitch, LANES):
                place = first + channel
                best = load(memory, place)
                if pool_rows == 2 and pool_columns == 2:
                    lower = larger(load(memory, place + down), load(memory, place + down + across))
                    best = larger(larger(best, load(memory, place + across)), lower)
                elif pool_rows * pool_columns > 1:
                    for i in range(pool_rows):
                        for j in range(pool_columns):
                            best = larger(best, load(memory, place + i * down + j * across))
                best = plus(best, load(memory, bias + channel))
                best = if_above(best, zeros(), best, times(best, slope))
                store(memory, values + y * line + x * pitch + channel, best)


@inlined
def _sooner(wait: Lanes, gap: Lanes, speed: Lanes) -> Lanes:
    """`wait`, or the time until the gap closes at this speed."""
    closed = if_above(speed, zeros(), over(gap, speed), wait)
    return if_above(wait, closed, closed, wait)


@inlined
def _winner(
    memory: Memory, stage: Stage, first: int, now: Lanes, wait: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The line that is highest in a pool now, and `wait` cut short where another overtakes it."""
    origin, rate = load(memory, first), load(memory, first + stage.sums_step)
    best = multiply_add(rate, now, origin)
    for chosen in range(2):
        for i in range(stage.pool_rows):
            for j in range(stage.pool_columns):
                place = first + i * stage.sums_down + j * stage.sums_across
                its_origin, its_rate = load(memory, place), load(memory, place + stage.sums_step)
                value = multiply_add(its_rate, now, its_origin)
                if chosen:
                    wait = _sooner(wait, minus(best, value), minus(its_rate, rate))
                else:
                    origin = if_above(value, best, its_origin, origin)
                    rate = if_above(value, best, its_rate, rate)
                    best = larger(value, best)
    return origin, rate, wait


@leaf_kernel
def _settle_lines(memory: Memory, stage: Stage, tiles: Pairs, sums: int, now: np.float32) -> None:
    """The same for lines. They hold good until a winner is overtaken or a value crosses zero."""
    side, moment, one = stage.side, repeat(now), repeat(np.float32(1))
    for tile in range(len(tiles)):
        wait = repeat(_NEVER)
        for cell in range(side * side):
            y, x = tiles[tile, 0] * side + cell // 2, tiles[tile, 1] * side + cell % 2
            if y >= stage.rows or x >= stage.columns:
                continue
            first = sums + 2 * tile * stage.sums_step
            first += cell // 2 * stage.sums_down + cell % 2 * stage.sums_across
            target = stage.values + y * stage.line + x * stage.pitch
            for channel in range(0, stage.pitch, LANES):
                origin, rate, wait = _winner(memory, stage, first + channel, moment, wait)
                origin = plus(origin, load(memory, stage.bias + channel))
                value = multiply_add(rate, moment, origin)
                if stage.slope != 1:
                    sign = if_above(value, zeros(), one, minus(zeros(), one))
                    wait = _sooner(wait, times(sign, value), minus(zeros(), times(sign, rate)))
                factor = if_above(value, zeros(), one, repeat(stage.slope))
                store(memory, target + channel, times(origin, factor))
                store(memory, target + channel + stage.rates, times(rate, factor))
        memory[stage.due + tiles[tile, 0] * stage.due_line + tiles[tile, 1]] += least(wait)
