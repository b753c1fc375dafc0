"""The engine's slow, plain twin in float64, and seeded stacks and streams."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evstudio import Events
from evstudio.analysis.asynchronous import Conv, MaxPool

EPOCH_US = 1_700_000_000_000_000


class PlainSurface:
    """Cannici Eq. 3.1–2: every cell leaks at every event."""

    def __init__(self, surface, sensor):
        self.surface, self.t = surface, None
        self.levels = np.zeros(surface.shape(sensor))

    def step(self, events, t):
        surface = self.surface
        planes = events.channel() * surface.colours
        if surface.polarities:
            planes = 2 * planes + events.p
        for time, x, y, plane in zip(events.t, events.x, events.y, planes, strict=True):
            self._leak(int(time))
            cell = plane, y // surface.shrink, x // surface.shrink
            self.levels[cell] = min(self.levels[cell] + 1, surface.ceiling)
        self._leak(t)
        return self.levels

    def _leak(self, t):
        if self.t is not None:
            self.levels = np.maximum(self.levels - (t - self.t) / self.surface.tau_us, 0)
        self.t = t


def plain_network(stack, values):
    values = values.astype(np.float64)
    for layer in stack:
        if isinstance(layer, Conv):
            values = np.pad(values, [(0, 0), *((side, side) for side in layer.padding)])
        down, across = layer.stride
        windows = sliding_window_view(values, layer.size, (1, 2))[:, ::down, ::across]
        if isinstance(layer, Conv):
            sums = np.einsum("cyxij,ocij->oyx", windows, layer.weights, optimize=True)
            sums += layer.bias[:, None, None]
            values = np.where(sums < 0, sums * layer.slope, sums)
        else:
            values = windows.max((3, 4))
    return values


def assert_close(output, expected, scale=None):
    assert output.dtype == np.float32
    scale = scale or max(abs(expected).max(), 1)
    np.testing.assert_allclose(output, expected, rtol=0, atol=1e-5 * scale, strict=False)
    assert output.shape == expected.shape


def conv(rng, inputs, outputs, size=(3, 3), slope=0.1, stride=(1, 1), padding=(1, 1)):
    weights = rng.normal(size=(outputs, inputs, *size)) / np.sqrt(inputs * np.prod(size))
    bias = rng.normal(0, 0.2, outputs)
    return Conv(weights.astype(np.float32), bias.astype(np.float32), slope, stride, padding)


def detector(planes, seed=0):
    rng = np.random.default_rng(seed)
    body = conv(rng, planes, 16), MaxPool(), conv(rng, 16, 32), MaxPool(), conv(rng, 32, 24)
    return [*body, conv(rng, 24, 7, (1, 1), slope=1, padding=(0, 0))]


def random_stack(rng, shape):
    """Up to five layers of any shape, half of them the common ones that have paths of their own."""

    def pair(least, most):
        return tuple(rng.integers(least, most + 1, 2).tolist())

    stack, values = [], np.zeros(shape)
    for _ in range(rng.integers(1, 6)):
        sizes = len(values), rng.choice([1, 5, 16, 16, 24, 32, 64])
        slope = rng.choice([0, 0.1, 0.1, 1, -0.5, 2])
        layer = (
            conv(rng, *sizes, slope=slope, padding=pair(0, 2)),
            conv(rng, *sizes, pair(1, 5), slope, pair(1, 3), pair(0, 4)),
            MaxPool(),
            MaxPool(pair(1, 4), pair(1, 3)),
        )[rng.choice(4, p=[0.35, 0.25, 0.25, 0.15])]
        if (np.array(values.shape[1:]) >= layer.size).all():
            stack.append(layer)
            values = plain_network([layer], values)
    return stack


def moody_steps(rng, sensor, tau_us, moods=8):
    """Events and times: bursts, trickles, ticks of the clock, and silences of up to hours."""
    t = EPOCH_US
    yield Events.empty(sensor), t
    for _ in range(moods):
        steps, most, taus = (
            (1, 300, 0),
            (2, 40, 0.7),
            (40, 1, 0.002),
            (40, 0, 0.004),
            (10, 1, 0.1),
            (1, 0, rng.choice([1, 3, 1e7])),
        )[rng.integers(6)]
        for _ in range(steps):
            count, last = rng.integers(most // 2, most + 1), t + int(rng.random() * taus * tau_us)
            # A third of them lie on the borders.
            x, y = (
                rng.integers(-side // 10, side + side // 10, count).clip(0, side - 1)
                for side in (sensor.width, sensor.height)
            )
            times = np.sort(rng.integers(t, last + 1, count))
            yield Events(times, x, y, rng.integers(0, 2, count), sensor), last
            t = last
