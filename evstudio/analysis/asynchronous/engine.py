"""A stack of layers on the leaky surface, brought up to date step by step."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from evstudio.analysis.asynchronous.layers import Conv, EngineName, Stack
from evstudio.analysis.asynchronous.leaky import LeakyLayer
from evstudio.analysis.asynchronous.surface import Surface
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class Engine:
    def __init__(
        self, stack: Stack, surface: Surface, sensor: Sensor, name: EngineName = "async"
    ) -> None:
        self._stack, self._sensor, self._leaky = stack, sensor, LeakyLayer(surface, sensor)

    def step(self, events: Events, t: int) -> NDArray[np.float32]:
        """The last layer's output at `t`, after these events, at [channel, row, column]."""
        values = self._leaky.add(events).at(t)
        for layer in self._stack:
            down, across = layer.stride
            if isinstance(layer, Conv):
                padded = np.pad(values, [(0, 0), *((side, side) for side in layer.padding)])
                windows = sliding_window_view(padded, layer.weights.shape[2:], (1, 2))
                sums = np.tensordot(
                    layer.weights, windows[:, ::down, ::across], ((1, 2, 3), (0, 3, 4))
                )
                sums += layer.bias[:, None, None]
                values = np.where(sums < 0, sums * np.float32(layer.slope), sums)
            else:
                windows = sliding_window_view(values, layer.size, (1, 2))
                values = windows[:, ::down, ::across].max((3, 4))
        return values

    def recomputed(self) -> NDArray[np.float32]:
        """For each pixel, the share of the layers that the last step redid there."""
        return np.ones(self._sensor.shape, np.float32)
