"""One step: which tiles each stage recomputes, and whether it carries rates.

Rates double a tile's cost and spare those tiles whose lines still hold. Changes of slope spread
from layer to layer, so rates pay in the first layers and for short steps. Counts decide.
"""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.due import (
    ALL_MOVING,
    count_moving,
    list_due,
    nearly_all,
    touch,
    touch_all,
)
from evstudio.analysis.asynchronous.intake import update_surface
from evstudio.analysis.asynchronous.leaky import Cells, Columns
from evstudio.analysis.asynchronous.stages import Memory, Pairs, Stage
from evstudio.analysis.asynchronous.team import (
    Board,
    give_way,
    is_open,
    pieces_done,
    post,
    take_piece,
)
from evstudio.jobs.kernels import leaf_kernel, spliced

_PAUSE = 32
"""Steps after rates did not pay, before they are tried again: a try costs one step twice."""


@leaf_kernel
def advance(
    memory: Memory,
    pairs: Pairs,
    stages: NDArray[np.void],
    cells: Cells,
    events: Columns,
    clock: tuple[int, float, float, bool],
    dense: bool,
    output: NDArray[np.float32],
    board: Board,
    threads: int,
    thread: tuple[int, int],
) -> int:
    """Run a step, fill `output`, and return the work that it took, in products of vectors.

    `clock` is the time in µs and in τ from the origin, the τ by which that has moved, and whether
    time has. `thread` is the caller's number and its scratch. Number 0 leads, and the others help.
    """
    (t, taus, shift, later), (number, scratch) = clock, thread
    now = np.float32(taus)
    if number:
        while is_open(board):
            if not take_piece(memory, pairs, stages, board, scratch, now):
                give_way()
        return 0
    update_surface(memory, pairs, stages, cells, events, t, now, np.float32(shift))
    work = 0
    for index in range(1, len(stages)):
        stage: Stage = stages[index]
        _plan(memory, pairs, stages[index - 1], stage, now, later, dense)
        if stage.count:
            pieces = post(board, stage, index, threads)
            while pieces_done(board) < pieces:
                if not take_piece(memory, pairs, stages, board, scratch, now):
                    give_way()
            work += stage.work * stage.count << stage.carries
    _read_output(memory, stages[-1], now, output)
    return work


@spliced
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
    if dense or nearly_all(before.count, before):
        touched = touch_all(memory, stage)
    else:
        touched = touch(memory, pairs, before, stage)
    list_due(memory, pairs, stage, now)
    if stage.carries:
        if not before.carries or 2 * stage.count > count_moving(memory, stage):
            stage.carries, stage.pause = 0, _PAUSE
            list_due(memory, pairs, stage, ALL_MOVING)
    elif stage.pause:
        stage.pause -= 1
    elif later and before.carries and 4 * touched < stage.count:
        stage.carries = 1
        start = stage.values + stage.rates
        memory[start : start + stage.rows * stage.line] = 0
        list_due(memory, pairs, stage, ALL_MOVING)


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
