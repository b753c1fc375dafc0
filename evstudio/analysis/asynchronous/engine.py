"""A stack of layers on the leaky surface, brought up to date step by step."""

import operator
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.layers import EngineName, Stack
from evstudio.analysis.asynchronous.layout import Layout
from evstudio.analysis.asynchronous.leaky import LeakyLayer
from evstudio.analysis.asynchronous.schedule import advance
from evstudio.analysis.asynchronous.surface import Surface
from evstudio.analysis.asynchronous.team import CLOSED
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import CORES
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

_ERA_TAUS = 2
"""The origin of time moves up in steps of so many τ, since float32 counts from it."""

_THREAD_WORK = 500_000
"""The work that repays waking a thread. A step is expected to take as much as the one before."""

_MAX_THREADS = 8

# Not `side_by_side`: waiting for a helper to come back to Python would take much of a step.
_helpers = ThreadPoolExecutor(_MAX_THREADS - 1, thread_name_prefix="engine")


class Engine:
    """Follows one stream. "dense" recomputes every cell at every step, and "async" what it must."""

    def __init__(
        self, stack: Stack, surface: Surface, sensor: Sensor, name: EngineName = "async"
    ) -> None:
        if name not in get_args(EngineName):
            raise InputError(f"{name} is not an engine: use {' or '.join(get_args(EngineName))}.")
        self._leaky = LeakyLayer(surface, sensor)
        self._surface, self._sensor, self._dense = surface, sensor, name == "dense"
        self._layout = Layout(stack, surface.shape(sensor), min(CORES, _MAX_THREADS))
        self._work = 0
        self._shape = self._layout.stages[["channels", "rows", "columns"]][-1].item()
        self._first_t: int | None = None
        self._t, self._era = 0, 0.0

    def step(self, events: Events, t: int) -> NDArray[np.float32]:
        """The last layer's output at `t`, after these events, at [channel, row, column]."""
        t = operator.index(t)
        self._leaky.admit(events, t)
        if self._first_t is None:
            self._first_t = t
        tau_us = self._surface.tau_us
        era, rest_us = divmod(float(t - self._first_t), _ERA_TAUS * tau_us)
        now = rest_us / tau_us
        clock = t, now, _ERA_TAUS * (era - self._era), t > self._t
        self._t, self._era = t, era

        layout, output = self._layout, np.empty(self._shape, np.float32)
        state = layout.memory, layout.pairs, layout.stages, self._leaky.cells
        columns, board = (events.t, events.x, events.y, events.p), np.zeros(2, np.int64)
        threads = min(max(self._work // _THREAD_WORK, 1), len(layout.scratch))
        step = *state, columns, clock, self._dense, output, board, threads
        try:
            for number in range(1, threads):
                _helpers.submit(advance, *step, (number, layout.scratch[number]))
            self._work = advance(*step, (0, layout.scratch[0]))
        finally:
            board[0] = CLOSED
        return output

    def recomputed(self) -> NDArray[np.float32]:
        """For each pixel, the share of the layers that the last step redid there.

        A pixel belongs to the tile whose input is centred nearest to it.
        """
        layout, shrink = self._layout, self._surface.shrink
        places = [np.arange(side) // shrink + 0.0 for side in self._sensor.shape]
        layers = np.zeros(self._sensor.shape, np.float32)
        for part, stage in zip(layout.parts, layout.stages[1:].view(np.recarray), strict=True):
            done = np.zeros((stage.tile_rows, stage.tile_columns), np.float32)
            done[*layout.pairs[stage.listed : stage.listed + stage.count].T] = 1 + part.pooled
            for axis in (1, 0):
                span, step = part.window(axis)
                tiles = (places[axis] + part.padding[axis] - (span - 1) / 2) / step
                done = done.take(np.floor(tiles + 0.5).astype(np.intp), axis, mode="clip")
                places[axis] = tiles * stage.side + (stage.side - 1) / 2
            layers += done
        layers /= max(sum(1 + part.pooled for part in layout.parts), 1)
        return layers
