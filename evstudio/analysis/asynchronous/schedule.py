"""One step: which tiles each stage recomputes, and whether it carries rates.

Rates double a tile's cost and spare those tiles whose lines still hold. Changes of slope spread
from layer to layer, so rates pay in the first layers and for short steps. Counts decide.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.leaky import Cells, cell_of, integrate
from evstudio.analysis.asynchronous.patches import Memory
from evstudio.analysis.asynchronous.stages import Stage
from evstudio.analysis.asynchronous.tiles import Pairs, recompute
from evstudio.analysis.asynchronous.vectors import below
from evstudio.analysis.feast.lanes import LANES, load, repeat
from evstudio.analysis.representations.memory import leaked
from evstudio.jobs.kernels import leaf_kernel

type Columns = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16], NDArray[np.bool_]]

_PAUSE = 32
"""Steps after rates did not pay, before they are tried again: a try costs one step twice."""

_ALL_MOVING = np.float32(np.inf)
"""As a time, it lies after all tiles but those at rest."""


@leaf_kernel
def advance(
    memory: Memory,
    pairs: Pairs,
    stages: NDArray[np.void],
    cells: Cells,
    events: Columns,
    clock: tuple[int, float, bool, bool],
    dense: bool,
    scratch: int,
    first: int,
    output: NDArray[np.float32],
) -> int:
    """Run the stages from `first` on, fill `output` and return 0.

    A stage with work for several threads is only listed, and its number returned. `clock` is the
    time in µs and in τ from the origin, whether it has moved on, and whether the origin has.
    """
    t, taus, later, new_origin = clock
    now = np.float32(taus)
    if first == 0:
        surface: Stage = stages[0]
        integrate(events[0], events[1], events[2], events[3], cells)
        for i in range(len(events[0])):
            row, column = cell_of(events[1][i], events[2][i], cells[3])
            memory[surface.due + row * surface.due_line + column] = -np.inf
        _list(memory, pairs, surface, _ALL_MOVING if new_origin else now)
        _read_surface(memory, pairs, surface, cells, t, now)
    for index in range(max(first, 1), len(stages)):
        stage: Stage = stages[index]
        _plan(memory, pairs, stages[index - 1], stage, now, later, dense)
        if stage.count >= 2 * stage.least_shared:
            return index
        recompute(memory, pairs, stages, index, np.int64(0), stage.count, scratch, now)
    _read_output(memory, stages[-1], now, output)
    return 0


@leaf_kernel
def _read_surface(
    memory: Memory, pairs: Pairs, stage: Stage, cells: Cells, t: int, now: np.float32
) -> None:
    """A cell falls by 1 per τ, and so it reaches 0 at the time that equals its line's origin."""
    levels, times, _, _, leak, _ = cells
    values, line, pitch, rates = stage.values, stage.line, stage.pitch, stage.rates
    for i in range(stage.listed, stage.listed + stage.count):
        y, x = np.uint32(pairs[i, 0]), np.uint32(pairs[i, 1])
        due = np.float32(np.inf)
        for plane in range(len(levels)):
            level = leaked(levels[plane, y, x], (t - times[plane, y, x]) * leak, True)
            origin = np.float32(level + now)
            place = values + y * line + x * pitch + plane
            memory[np.uint64(place)] = origin if level > 0 else 0
            memory[np.uint64(place + rates)] = -np.float32(level > 0)
            due = min(due, origin if level > 0 else due)
        memory[stage.due + y * stage.due_line + x] = due


@leaf_kernel
def _plan(
    memory: Memory,
    pairs: Pairs,
    before: Stage,
    stage: Stage,
    now: np.float32,
    later: bool,
    dense: bool,
) -> None:
    """List the tiles whose input has changed or whose time has come, and choose about rates."""
    if dense or 4 * before.count > 3 * before.tile_rows * before.tile_columns:
        touched = stage.tile_rows * stage.tile_columns
        for row in range(stage.tile_rows):
            start = stage.due + row * stage.due_line
            memory[start : start + stage.tile_columns] = -np.inf
    else:
        touched = _touch(memory, pairs, before, stage)
    _list(memory, pairs, stage, now)
    if stage.carries:
        if not before.carries or 2 * stage.count > _moving(memory, stage):
            stage.carries, stage.pause = 0, _PAUSE
            _list(memory, pairs, stage, _ALL_MOVING)
    elif stage.pause:
        stage.pause -= 1
    elif later and before.carries and 4 * touched < stage.count:
        stage.carries = 1
        start = stage.values + stage.rates
        memory[start : start + stage.rows * stage.line] = 0
        _list(memory, pairs, stage, _ALL_MOVING)


@leaf_kernel
def _touch(memory: Memory, pairs: Pairs, before: Stage, stage: Stage) -> int:
    """Make the tiles due that read what the stage before has recomputed, and count them."""
    due, line, touched = stage.due, stage.due_line, 0
    for i in range(before.listed, before.listed + before.count):
        rows, columns = stage.feeds_rows + pairs[i, 0], stage.feeds_columns + pairs[i, 1]
        left, right = pairs[columns, 0], pairs[columns, 1]
        for row in range(pairs[rows, 0], pairs[rows, 1]):
            for column in range(left, right):
                place = np.uint64(due + row * line + column)
                touched += memory[place] > -np.inf
                memory[place] = -np.inf
    return touched


@leaf_kernel
def _list(memory: Memory, pairs: Pairs, stage: Stage, time: np.float32) -> None:
    """List the tiles that are due before this time."""
    due, line, end = stage.due, stage.due_line, stage.listed
    for row in range(stage.tile_rows):
        for column in range(0, line, LANES):
            found = below(load(memory, due + row * line + column), repeat(time))
            while found:
                pairs[end, 0], pairs[end, 1] = row, column + trailing_zeros(found)
                found &= found - 1
                end += 1
    stage.count = end - stage.listed


@leaf_kernel
def _moving(memory: Memory, stage: Stage) -> int:
    due = memory[stage.due : stage.due + stage.tile_rows * stage.due_line]
    count = 0
    for i in range(len(due)):
        count += due[i] < _ALL_MOVING
    return count


@leaf_kernel
def _read_output(
    memory: Memory, stage: Stage, now: np.float32, output: NDArray[np.float32]
) -> None:
    values, line, pitch, rates = stage.values, stage.line, stage.pitch, stage.rates
    for y in range(stage.rows):
        for channel in range(stage.channels):
            for x in range(stage.columns):
                place = values + y * line + x * pitch + channel
                change = memory[np.uint64(place + rates)] * now if stage.carries else 0
                output[channel, y, x] = memory[np.uint64(place)] + change
