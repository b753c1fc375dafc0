"""A stack as a table of stages, with the memory that they work in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.layers import (
    Conv,
    MaxPool,
    Pair,
    Shape,
    Stack,
    check_size,
    shapes_of,
)
from evstudio.analysis.asynchronous.patches import winograd_weights
from evstudio.analysis.asynchronous.product import ROWS, WIDTHS
from evstudio.analysis.asynchronous.stages import STAGE, Stage
from evstudio.jobs.lanes import LANES

_TILE_WORK = 100
"""What a tile costs beside its products."""


@dataclass(frozen=True)
class Part:
    """The layers of one stage, and the shape that they give."""

    layer: Conv | MaxPool
    pooled: bool
    winograd: bool
    shape: Shape

    @property
    def padding(self) -> Pair:
        return self.layer.padding if isinstance(self.layer, Conv) else (0, 0)

    @property
    def reach(self) -> int:
        """The side of a tile, before any pooling."""
        return 2 if self.pooled or self.winograd else 1

    def window(self, axis: int) -> tuple[int, int]:
        """A tile's cells of input along an axis, and the step to the next tile's."""
        stride = self.layer.stride[axis]
        return self.layer.size[axis] + (self.reach - 1) * stride, self.reach * stride


class Layout:
    """`memory` holds all floats, and `pairs` the lists of tiles and the ranges between stages."""

    def __init__(self, stack: Stack, shape: Shape, threads: int) -> None:
        self.parts = list(_parts(stack, shape))
        self.stages = np.zeros(len(self.parts) + 1, STAGE)
        self._size = 0
        self._contents: list[tuple[int, NDArray[np.floating]]] = []
        self._pairs: list[NDArray[np.int32]] = []

        stages = self.stages.view(np.recarray)
        convolved = bool(stack) and isinstance(stack[0], Conv)
        self._add_output(stages[0], shape, shape[0] if convolved else _whole(shape[0]), 1, 0)
        stages[0].carries = True
        scratch = 0
        for index, part in enumerate(self.parts, 1):
            before, stage = stages[index - 1], stages[index]
            side = 1 if part.pooled else part.reach
            self._add_output(stage, part.shape, _whole(part.shape[0]), side, index)
            self._link(before, stage, part)
            scratch = max(scratch, self._add_work(before, stage, part))
        self.scratch = [self._reserve(scratch) for _ in range(threads)]

        spare = np.zeros(self._size + LANES, np.float32)
        self.memory = spare[-spare.ctypes.data // 4 % LANES :]  # Vectors then fill cache lines.
        while self._contents:
            place, values = self._contents.pop()
            self.memory[place : place + values.size] = values.ravel()
        self.pairs = np.concatenate(self._pairs)
        self._pairs.clear()

    def _reserve(self, size: int) -> int:
        place = self._size
        self._size += _whole(int(size))
        check_size("The network", self._size)
        return place

    def _put(self, values: NDArray[np.floating]) -> int:
        place = self._reserve(values.size)
        self._contents.append((place, values))
        return place

    def _put_pairs(self, pairs: NDArray[np.integer]) -> int:
        self._pairs.append(pairs.astype(np.int32))
        return sum(map(len, self._pairs[:-1]))

    def _add_output(self, stage: Stage, shape: Shape, pitch: int, side: int, index: int) -> None:
        stage.channels, stage.rows, stage.columns = shape
        above, left = self.parts[index].padding if index < len(self.parts) else (0, 0)
        # The last tile of an odd side reads one cell further, and a patch up to a vector.
        stage.pitch, stage.line = pitch, (shape[2] + 2 * left + 1) * pitch
        size = _whole((shape[1] + 2 * above + 1) * int(stage.line) + LANES)
        stage.values = self._reserve(2 * size) + above * stage.line + left * pitch
        stage.rates = size

        rows, columns = -(-shape[1] // side), -(-shape[2] // side)
        stage.side, stage.tile_rows, stage.tile_columns = side, rows, columns
        due = np.full((rows, _whole(columns)), np.inf, np.float32)
        due[:, :columns] = -np.inf
        stage.due, stage.due_line = self._put(due), due.shape[1]
        stage.listed = self._put_pairs(np.zeros((rows * columns, 2), np.int32))

    def _link(self, before: Stage, stage: Stage, part: Part) -> None:
        for axis, name in enumerate(("rows", "columns")):
            span, step = part.window(axis)
            starts = np.arange(stage[f"tile_{name}"]) * step - part.padding[axis]
            first = starts.clip(0, before[name]) // before.side
            stop = -(-(starts + span).clip(0, before[name]) // before.side)
            stage[f"reads_{name}"] = self._put_pairs(np.stack([first, stop], 1))
            theirs = np.arange(before[f"tile_{name}"])
            fed = [ends.searchsorted(theirs, "right") for ends in (stop, first)]
            stage[f"feeds_{name}"] = self._put_pairs(np.stack(fed, 1))
        (rows, down), (columns, across) = part.window(0), part.window(1)
        above, left = part.padding
        stage.corner = before.values - above * before.line - left * before.pitch
        stage.down, stage.across = down * before.line, across * before.pitch
        stage.patch_rows, stage.patch_line = rows, _whole(columns * before.pitch)
        stage.patch = before.pitch if part.winograd else rows * stage.patch_line

    def _add_work(self, before: Stage, stage: Stage, part: Part) -> int:
        """Returns the size of the scratch that the stage needs."""
        layer, bias = part.layer, np.zeros(stage.pitch)
        stage.chunk = 4 * ROWS
        scratch = stage.chunk * stage.patch
        if isinstance(layer, MaxPool):
            stage.pool_rows, stage.pool_columns = layer.size
            stage.sums_step, stage.sums_down = stage.patch, stage.patch_line
            stage.sums_across, stage.slope = stage.pitch, 1
        else:
            stage.pool_rows = stage.pool_columns = 2 if part.pooled else 1
            bias[: stage.channels], stage.slope = layer.bias, layer.slope
            self._add_weights(before, stage, layer, part.winograd)
            if part.winograd:
                # A vector apart, or all planes would compete for the same sets of the cache.
                stage.grid, stage.grid_across = 4, scratch + LANES
                stage.grid_down = 4 * stage.grid_across
                scratch = 4 * stage.grid_down
            else:
                stage.grid, stage.grid_down = part.reach, layer.stride[0] * stage.patch_line
                stage.grid_across = layer.stride[1] * before.pitch
            stage.sums, stage.sums_step = scratch, stage.pitch
            stage.sums_across = stage.chunk * stage.pitch + LANES
            stage.sums_down = stage.grid * stage.sums_across
            scratch += stage.grid * stage.sums_down
        stage.bias = self._put(bias)
        stage.work = stage.grid**2 * stage.runs * stage.run * stage.pitch // LANES + _TILE_WORK
        return int(scratch)

    def _add_weights(self, before: Stage, stage: Stage, layer: Conv, winograd: bool) -> None:
        """They go in the order of their use: [panel, product, term, output within the panel]."""
        if winograd:
            stage.runs, stage.run = 1, before.channels
            weights = winograd_weights(layer.weights).transpose(2, 3, 1, 0)
        else:
            rows, columns = layer.size
            stage.runs, stage.run = rows, (columns - 1) * before.pitch + before.channels
            weights = layer.weights.transpose(2, 3, 1, 0)
            weights = np.pad(weights, [(0, 0), (0, 0), (0, before.pitch - before.channels), (0, 0)])
            weights = weights.reshape(rows, -1, stage.channels)[:, : stage.run]
        weights = weights.reshape(-1, stage.channels)
        weights = np.pad(weights, [(0, 0), (0, stage.pitch - stage.channels)])
        vectors = stage.pitch // LANES
        stage.width = max(width for width in WIDTHS if vectors % width == 0)
        panels = weights.reshape(len(weights), -1, stage.width * LANES)
        stage.weights = self._put(panels.transpose(1, 0, 2))
        stage.weights_step = stage.run * stage.width * LANES if winograd else 0


def _whole(floats: int) -> int:
    """Rounded up to whole vectors."""
    return -(-floats // LANES) * LANES


def _parts(stack: Stack, shape: Shape) -> Iterator[Part]:
    shapes = shapes_of(stack, shape)
    place = 0
    while place < len(stack):
        layer, pooled, winograd = stack[place], False, False
        if isinstance(layer, Conv):
            # The stage pools before it activates, which only a rising activation allows.
            pooled = layer.slope >= 0 and list(stack[place + 1 : place + 2]) == [MaxPool()]
            wide = layer.weights.shape[1] >= LANES and place > 0
            winograd = wide and layer.size == (3, 3) and layer.stride == (1, 1)
        place += 1 + pooled
        yield Part(layer, pooled, winograd, shapes[place])
