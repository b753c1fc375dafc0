"""Which of a stage's tiles are due."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evstudio.analysis.asynchronous.stages import Memory, Pairs, Stage
from evstudio.jobs.kernels import inlined, leaf_kernel
from evstudio.jobs.lanes import LANES, below, load, repeat

ALL_MOVING = np.float32(np.inf)
"""As a time, it lies after all tiles but those at rest."""


@inlined
def nearly_all(count: int, stage: Stage) -> bool:
    """Whether so many tiles are too many to be worth telling from the rest."""
    return bool(4 * count > 3 * stage.tile_rows * stage.tile_columns)


@leaf_kernel
def touch_all(memory: Memory, stage: Stage) -> int:
    for row in range(stage.tile_rows):
        start = stage.due + row * stage.due_line
        memory[start : start + stage.tile_columns] = -np.inf
    return int(stage.tile_rows * stage.tile_columns)


@leaf_kernel
def touch(memory: Memory, pairs: Pairs, before: Stage, stage: Stage) -> int:
    """Make the tiles due that read what the stage before has recomputed, and count them."""
    due, line, touched = stage.due, stage.due_line, 0
    for i in range(before.listed, before.listed + before.count):
        y, x = pairs[np.uint64(i), 0], pairs[np.uint64(i), 1]
        moving = memory[np.uint64(before.due + y * before.due_line + x)] < np.inf
        mark = np.float32(-1 if moving else -np.inf)
        rows, columns = np.uint64(stage.feeds_rows + y), np.uint64(stage.feeds_columns + x)
        left, right = pairs[columns, 0], pairs[columns, 1]
        for row in range(pairs[rows, 0], pairs[rows, 1]):
            for column in range(left, right):
                place = np.uint64(due + row * line + column)
                touched += memory[place] >= 0
                memory[place] = min(memory[place], mark)
    return touched


@leaf_kernel
def list_due(memory: Memory, pairs: Pairs, stage: Stage, time: np.float32) -> None:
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
def count_moving(memory: Memory, stage: Stage) -> int:
    due = memory[stage.due : stage.due + stage.tile_rows * stage.due_line]
    count = 0
    for i in range(len(due)):
        count += due[i] < ALL_MOVING
    return count
