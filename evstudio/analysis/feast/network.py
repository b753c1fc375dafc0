"""A layer of FEAST neurons."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from operator import call
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evstudio.analysis.feast.learning import adapt
from evstudio.analysis.feast.matching import Banks
from evstudio.analysis.feast.surface import TimeSurface, row_length
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import side_by_side
from evstudio.jobs.lanes import LANES
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

MAX_NEURONS = 4_096
MAX_RADIUS = 32

_FIT_BLOCK_VALUES = 600_000
_TRANSFORM_BLOCK = 1_000_000


class Feast:
    """Neurons that compete for the patch of the time surface around each event.

    `weights` is neurons × side × side, each neuron of unit length, with side = 2 · radius + 1.
    `fit` and `transform` take their events as a whole stream. To go chunk by chunk, hand each
    call the same `surface(sensor)`: any chunking gives the same result. For `colour`, see
    `TimeSurface`.
    """

    def __init__(
        self,
        neurons: int = 16,
        radius: int = 5,
        tau_us: float = 100_000,
        eta: float = 0.001,
        seed: int = 0,
        colour: bool = False,
    ) -> None:
        for name, value, low, high in (
            ("neurons", neurons, 1, MAX_NEURONS),
            ("radius", radius, 1, MAX_RADIUS),
            ("tau_us", tau_us, 1, 10**12),
            ("eta", eta, 0, 0.25),
        ):
            if not low <= value <= high:
                raise InputError(f"{name} must be from {low} to {high:,}, not {value}.")
        self.radius, self.tau_us, self.eta, self.colour = radius, tau_us, eta, colour
        rng = np.random.default_rng(seed)
        side = 2 * radius + 1
        weights = rng.standard_normal((neurons, side, side), np.float32)
        weights /= np.linalg.norm(weights, axis=(1, 2), keepdims=True)
        self.weights: NDArray[np.float32] = weights
        self.thresholds = rng.random(neurons)
        self.seen = 0
        self.missed = 0
        """How many of the `seen` patches no neuron took."""

    @classmethod
    def with_weights(cls, weights: ArrayLike, tau_us: float, colour: bool = False) -> Self:
        """A layer that was trained before, ready to `transform`."""
        array = np.array(weights, np.float32)
        if array.ndim != 3 or array.shape[1] != array.shape[2] or array.shape[1] % 2 == 0:
            raise InputError("Weights must be neurons × side × side, with an odd side.")
        if not np.all(np.abs(array) <= 1.001):
            raise InputError("Weights must lie between −1 and 1.")
        feast = cls(len(array), array.shape[1] // 2, tau_us, colour=colour)
        feast.weights = array
        return feast

    def surface(self, sensor: Sensor) -> TimeSurface:
        """The state of a new stream."""
        return TimeSurface(sensor, self.radius, self.tau_us, self.colour)

    def fit(
        self, events: Events, surface: TimeSurface | None = None, progress: Progress = SILENT
    ) -> Self:
        """Learn from each event in turn, on top of what was learnt before."""
        surface = self._own(surface, events)
        size = _FIT_BLOCK_VALUES // row_length(self.radius)
        # Fresh memory for each block would cost more in page faults than its patches do.
        rooms = cycle(np.empty((2, _FIT_BLOCK_VALUES), np.float32))
        # Learning waits for the first block, so that one is short.
        patches = surface.patches_into(next(rooms), events[: size // 2])
        for start in range(size // 2, len(events), size):
            progress.report(start / len(events))
            # Learning goes event by event, so the other core prepares the next block meanwhile.
            steps: list[Callable[[], Any]] = [
                partial(self.learn, patches),
                partial(surface.patches_into, next(rooms), events[start : start + size]),
            ]
            _, patches = side_by_side(call, steps)
        return self.learn(patches)

    def learn(self, patches: NDArray[np.float32]) -> Self:
        """Learn from rows of `TimeSurface.patches`, which the caller may choose and shuffle."""
        if patches.shape[1:] != (row_length(self.radius),):
            raise InputError(f"These are not patches of radius {self.radius}.")
        neurons, side, _ = self.weights.shape
        pixels = side * side
        rows = np.zeros((neurons + -neurons % LANES, pixels + -pixels % LANES), np.float32)
        rows[:neurons, :pixels] = self.weights.reshape(neurons, pixels)
        patches = np.ascontiguousarray(patches, np.float32)
        self.missed += adapt(patches, rows, self.thresholds, float(self.eta))
        self.seen += len(patches)
        self.weights = rows[:neurons, :pixels].reshape(neurons, side, side).copy()
        return self

    def transform(
        self, events: Events, surface: TimeSurface | None = None, progress: Progress = SILENT
    ) -> NDArray[np.uint16]:
        """Each event's winner: the number of the neuron most like its patch."""
        surface = self._own(surface, events)
        banks = Banks([self.weights])
        winners = np.empty(len(events), np.uint16)
        for start in range(0, len(events), _TRANSFORM_BLOCK):
            progress.report(start / len(events))
            block = slice(start, start + _TRANSFORM_BLOCK)
            winners[block] = banks.winners(events[block], surface)[0]
        return winners

    def _own(self, surface: TimeSurface | None, events: Events) -> TimeSurface:
        if surface and (surface.radius, surface.tau_us) != (self.radius, self.tau_us):
            raise InputError("This surface has another radius or time constant than the neurons.")
        if surface and surface.mosaic[0] != self.colour:
            raise InputError("The surface and the neurons must both be in colour, or neither.")
        return surface or self.surface(events.sensor)
