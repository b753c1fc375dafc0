"""How far each part of the picture has moved from one step to the next."""

import numpy as np

from evstudio.analysis.classification.rings.edges import Floats
from evstudio.jobs import lanes
from evstudio.jobs.kernels import float_kernel, kernel
from evstudio.jobs.lanes import LANES

TILE = 8
REACH = 5
_SCENE_WEIGHT = 0.15
"""A straight edge does not show motion along itself, so each tile leans to the whole scene's."""


def flow_between(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Per tile, the shift (x, y) that matches it and its neighbours best, and how clearly."""
    height, width = before.shape
    padded = np.zeros((height + 2 * REACH, width + LANES), np.float32)
    padded[REACH:-REACH, REACH : REACH + width] = before
    costs = _costs(padded, after, TILE, REACH)
    flat = box_means(costs.reshape(*costs.shape[:2], -1), 3)
    clearness = flat.mean(axis=2) - 1.5 * flat.min(axis=2)
    flat += np.float32(_SCENE_WEIGHT) * flat.mean(axis=(0, 1))
    return _least(flat.reshape(costs.shape)), np.maximum(clearness, 0)


@float_kernel
def box_means(tiles: Floats, side: int) -> Floats:
    """Of each tile's values, over a square of tiles. The outer ones go on beyond the edge."""
    rows, columns, count = tiles.shape
    means, line = np.zeros_like(tiles), np.empty((columns, count), np.float32)
    share = np.float32(1 / side**2)
    for row in range(rows):
        line[:] = 0
        for offset in range(side):
            other = min(max(row + offset - side // 2, 0), rows - 1)
            for column in range(columns):
                for k in range(count):
                    line[column, k] += tiles[other, column, k]
        for column in range(columns):
            for offset in range(side):
                other = min(max(column + offset - side // 2, 0), columns - 1)
                for k in range(count):
                    means[row, column, k] += share * line[other, k]
    return means


@float_kernel
def _costs(padded: Floats, after: Floats, tile: int, reach: int) -> Floats:
    """Σ (after − shifted before)², by tile and shift. A lane holds each shift across."""
    (height, width), stride, side = after.shape, padded.shape[1], 2 * reach + 1
    costs = np.empty((height // tile, width // tile, side, side), np.float32)
    line, minus = np.empty(LANES, np.float32), lanes.repeat(np.float32(-1))
    for row in range(height // tile):
        for column in range(width // tile):
            for down in range(side):
                even = odd = lanes.zeros()
                for y in range(row * tile, (row + 1) * tile):
                    new, old = y * width, (y + side - 1 - down) * stride
                    for x in range(column * tile, (column + 1) * tile, 2):
                        a = lanes.add_scaled(after, new + x, minus, lanes.load(padded, old + x))
                        b = lanes.load(padded, old + x + 1)
                        b = lanes.add_scaled(after, new + x + 1, minus, b)
                        even, odd = lanes.multiply_add(a, a, even), lanes.multiply_add(b, b, odd)
                lanes.store(line, 0, lanes.multiply_add(even, lanes.repeat(np.float32(1)), odd))
                for across in range(side):
                    costs[row, column, down, across] = line[side - 1 - across]
    return costs


@kernel
def _least(costs: Floats) -> Floats:
    """The shift of least cost, refined by a parabola along each axis. None if all are equal."""
    rows, columns, side, _ = costs.shape
    shifts = np.zeros((rows, columns, 2), np.float32)
    for row in range(rows):
        for column in range(columns):
            cost = costs[row, column]
            y = x = side // 2
            for down in range(1, side - 1):
                for across in range(1, side - 1):
                    if cost[down, across] < cost[y, x]:
                        y, x = down, across
            sides = (cost[y, x - 1], cost[y, x + 1], x), (cost[y - 1, x], cost[y + 1, x], y)
            for axis, (low, high, place) in enumerate(sides):
                bend = max(low + high - 2 * cost[y, x], abs(low - high) / 2, 1e-9)
                shifts[row, column, axis] = place - side // 2 + (low - high) / bend / 2
    return shifts


@float_kernel
def carried(planes: Floats, shifts: Floats, tile: int) -> Floats:
    """Each tile of the planes, read bilinearly from where it was before the shift, or else zero."""
    count, height, width = planes.shape
    result = np.zeros_like(planes)
    source, target = planes.reshape(-1), result.reshape(-1)
    one, line = np.uint64(1), np.uint64(width)
    for row in range(height // tile):
        for column in range(width // tile):
            back_x, back_y = -shifts[row, column, 0], -shifts[row, column, 1]
            dx, dy = int(np.floor(back_x)), int(np.floor(back_y))
            right, low = np.float32(back_x - dx), np.float32(back_y - dy)
            left, end = max(column * tile, -dx), min((column + 1) * tile, width - 1 - dx)
            for k in range(count):
                for y in range(max(row * tile, -dy), min((row + 1) * tile, height - 1 - dy)):
                    start = (k * height + y) * width
                    for place in range(start + left, start + end):
                        at = np.uint64(place + dy * width + dx)
                        a, b = source[at], source[at + one]
                        c, d = source[at + line], source[at + line + one]
                        upper, lower = a + right * (b - a), c + right * (d - c)
                        target[np.uint64(place)] = upper + low * (lower - upper)
    return result
