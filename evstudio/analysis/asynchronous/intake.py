"""The leaky surface as the engine's first stage.

A level falls by 1 per τ, so its line reaches 0 at the time that equals its value at the origin.
"""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.due import ALL_MOVING, count_moving, list_due, nearly_all
from evstudio.analysis.asynchronous.leaky import Cells, Columns, integrate, raise_cell
from evstudio.analysis.asynchronous.stages import Memory, Pairs, Stage
from evstudio.analysis.representations.memory import leaked
from evstudio.jobs.kernels import leaf_kernel, spliced
from evstudio.jobs.lanes import LANES, if_above, least, load, repeat, store, zeros

_FLOOD = 40
"""So many values can be read in a row in the time that an event takes to reach its own."""

_SURE_FLOODS = 8

_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


@spliced
def update_surface(
    memory: Memory,
    pairs: Pairs,
    stages: NDArray[np.void],
    cells: Cells,
    events: Columns,
    t: int,
    now: np.float32,
    shift: np.float32,
) -> None:
    """List the cells whose lines have changed. After a flood of events, only count them all."""
    surface: Stage = stages[0]
    reader: Stage = stages[min(1, len(stages) - 1)]
    area = surface.rows * surface.columns
    floods = _FLOOD * len(events[0]) // ((surface.channels + 1) * area)
    # The next stage then recomputes everything, which is a loss unless most of it moves anyway.
    if floods >= _SURE_FLOODS or (floods and nearly_all(count_moving(memory, reader), reader)):
        integrate(events, cells)
        _read_all(memory, surface, cells, t, now)
        surface.count = area
    else:
        if shift:
            _move_origin(memory, surface, shift)
        _start_lines(memory, surface, cells, events, t, now)
        list_due(memory, pairs, surface, ALL_MOVING if shift else now)
        _find_zeros(memory, pairs, surface, now)


@leaf_kernel
def _read_all(memory: Memory, surface: Stage, cells: Cells, t: int, now: np.float32) -> None:
    """Row by row. The rates' place first holds the planes one by one, as vectors can read them."""
    levels, times, _, _, leak, _ = cells
    columns, pitch, zero = surface.columns, surface.pitch, np.float32(0)
    for y in range(surface.rows):
        first, start = surface.values + y * surface.line, surface.due + y * surface.due_line
        origins, due = memory[first : first + columns * pitch], memory[start : start + columns]
        rates = memory[first + surface.rates : first + surface.rates + columns * pitch]
        due[:] = np.inf
        for plane in range(len(levels)):
            row, its_levels, its_times = rates[plane * columns :], levels[plane, y], times[plane, y]
            for x in range(columns):
                row[x] = leaked(its_levels[x], (t - its_times[x]) * leak, True)
            for x in range(columns):
                falls, origin = row[x] > 0, row[x] + now
                row[x] = origin if falls else zero
                due[x] = min(due[x], origin if falls else np.float32(np.inf))
            for x in range(columns):
                origins[np.uint64(x * pitch + plane)] = row[x]
        for i in range(len(rates)):
            rates[i] = np.float32(-1) if origins[i] > 0 else zero


@leaf_kernel
def _move_origin(memory: Memory, surface: Stage, shift: np.float32) -> None:
    """The shift is a whole number, so subtracting it does not round."""
    origins = memory[surface.values : surface.values + surface.rows * surface.line]
    for i in range(len(origins)):
        origins[i] = max(origins[i] - shift, np.float32(0))


@leaf_kernel
def _start_lines(
    memory: Memory, surface: Stage, cells: Cells, events: Columns, t: int, now: np.float32
) -> None:
    """Each event starts a new line from its cell's exact level."""
    values, line, pitch = surface.values, surface.line, surface.pitch
    due, due_line, levels, leak = surface.due, surface.due_line, cells[0], cells[4]
    times, x, y, p = events
    for i in range(len(times)):
        plane, row, column = raise_cell(cells, times[i], x[i], y[i], p[i])
        origin = levels[plane, row, column] - (t - times[i]) * leak + now
        memory[np.uint64(values + row * line + column * pitch + plane)] = origin
        memory[np.uint64(due + row * due_line + column)] = -1


@leaf_kernel
def _find_zeros(memory: Memory, pairs: Pairs, surface: Stage, now: np.float32) -> None:
    """End the listed cells' lines that have reached 0, and make each cell due when the next will.

    A cell shares its vector with its neighbours, whose lines may as well be ended along with it.
    """
    moment, resting, falling = repeat(now), repeat(np.float32(np.inf)), repeat(np.float32(-1))
    lanes = load(_LANE_NUMBERS, 0)
    for i in range(surface.listed, surface.listed + surface.count):
        y, x = pairs[np.uint64(i), 0], pairs[np.uint64(i), 1]
        place = surface.values + y * surface.line + x * surface.pitch
        lane = place & (LANES - 1)
        origins = load(memory, place - lane)
        store(memory, place - lane, if_above(origins, moment, origins, zeros()))
        store(memory, place - lane + surface.rates, if_above(origins, moment, falling, zeros()))
        due = if_above(origins, moment, origins, resting)
        due = if_above(repeat(np.float32(lane)), lanes, resting, due)
        due = if_above(repeat(np.float32(lane + surface.channels)), lanes, due, resting)
        memory[np.uint64(surface.due + y * surface.due_line + x)] = least(due)
