"""One step: which tiles each stage recomputes, and whether it carries rates.

Rates double a tile's cost and spare those tiles whose lines still hold. Changes of slope spread
from layer to layer, so rates pay in the first layers and for short steps. Counts decide.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.leaky import Cells, Columns, raise_cell
from evstudio.analysis.asynchronous.patches import Memory
from evstudio.analysis.asynchronous.stages import Stage
from evstudio.analysis.asynchronous.team import Board, is_open, pieces_done, post, take_piece
from evstudio.analysis.asynchronous.tiles import Pairs
from evstudio.analysis.asynchronous.vectors import below, if_above, least, spliced
from evstudio.analysis.feast.lanes import LANES, load, repeat, store, zeros
from evstudio.jobs.kernels import leaf_kernel

_PAUSE = 32
"""Steps after rates did not pay, before they are tried again: a try costs one step twice."""

_ALL_MOVING = np.float32(np.inf)
"""As a time, it lies after all tiles but those at rest."""

_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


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
            take_piece(memory, pairs, stages, board, scratch, now)
        return 0
    _add_events(memory, stages[0], cells, events, t, now, np.float32(shift))
    _list(memory, pairs, stages[0], _ALL_MOVING if shift else now)
    _find_zeros(memory, pairs, stages[0], now)
    work = 0
    for index in range(1, len(stages)):
        stage: Stage = stages[index]
        _plan(memory, pairs, stages[index - 1], stage, now, later, dense)
        if stage.count:
            pieces = post(board, stage, index, threads)
            while pieces_done(board) < pieces:
                take_piece(memory, pairs, stages, board, scratch, now)
            work += stage.work * stage.count << stage.carries
    _read_output(memory, stages[-1], now, output)
    return work


@leaf_kernel
def _add_events(
    memory: Memory,
    surface: Stage,
    cells: Cells,
    events: Columns,
    t: int,
    now: np.float32,
    shift: np.float32,
) -> None:
    """Move the surface's lines to a new origin, and start one from the exact level at each event.

    The shift is a whole number, so subtracting it does not round.
    """
    values, line, pitch = surface.values, surface.line, surface.pitch
    if shift:
        origins = memory[values : values + surface.rows * line]
        for i in range(len(origins)):
            origins[i] = max(origins[i] - shift, np.float32(0))
    due, due_line, levels, leak = surface.due, surface.due_line, cells[0], cells[4]
    times, x, y, p = events
    for i in range(len(times)):
        plane, row, column = raise_cell(cells, times[i], x[i], y[i], p[i])
        origin = levels[plane, row, column] - (t - times[i]) * leak + now
        memory[np.uint64(values + row * line + column * pitch + plane)] = origin
        memory[np.uint64(due + row * due_line + column)] = -1


@leaf_kernel
def _find_zeros(memory: Memory, pairs: Pairs, surface: Stage, now: np.float32) -> None:
    """A level falls by 1 per τ, and so it reaches 0 at the time that equals its line's origin."""
    moment, resting, falling = repeat(now), repeat(np.float32(np.inf)), repeat(np.float32(-1))
    planes, lanes = repeat(np.float32(surface.channels)), load(_LANE_NUMBERS, 0)
    for i in range(surface.listed, surface.listed + surface.count):
        y, x = pairs[np.uint64(i), 0], pairs[np.uint64(i), 1]
        place = surface.values + y * surface.line + x * surface.pitch
        origins = load(memory, place)  # With those of the next cells, for which the same holds.
        store(memory, place, if_above(origins, moment, origins, zeros()))
        store(memory, place + surface.rates, if_above(origins, moment, falling, zeros()))
        due = if_above(planes, lanes, if_above(origins, moment, origins, resting), resting)
        memory[np.uint64(surface.due + y * surface.due_line + x)] = least(due)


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
