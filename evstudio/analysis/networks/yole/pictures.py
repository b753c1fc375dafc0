"""Surfaces at some moments with their objects, held in memory for training."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous import LeakyLayer
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe
from evstudio.analysis.networks.yole.moments import moments_of, objects_at
from evstudio.jobs.progress import Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Region

MAX_BYTES, MAX_PICTURES = 2**29, 20_000
LEVELS = 255
READ_US = 100_000
SPEEDS = (0.5, 1, 2)
"""A surface with τ times these shows what the scene would look like at these speeds."""
PHASES = ((0, 0), (1, 0), (0, 1), (1, 1))
"""Without so many columns and rows, a colour sensor has each layout of its filters."""


@dataclass(frozen=True, eq=False)
class Picture:
    """`cells` are rows × columns × planes, with the ceiling at `LEVELS`.

    `objects` are rows of x, y, w, h and class, in cells from the picture's corner.
    """

    cells: NDArray[np.uint8]
    objects: NDArray[np.float64]


def pictures_of(examples: Examples, recipe: FcYoleRecipe, progress: Progress) -> list[Picture]:
    """However much data there is, they take about `MAX_BYTES` at most."""
    most = min(MAX_BYTES // math.prod(recipe.surface.shape(examples.sensor)), MAX_PICTURES)
    moments = moments_of(examples, most, max(recipe.memory_us // 32, 1), plain_share=0.5)
    views = list(product(PHASES if recipe.colours else PHASES[:1], SPEEDS))
    total, first = sum(map(len, moments.values())), 0
    pictures: dict[int, Picture] = {}
    for place, times in moments.items():
        example = examples.items[place]
        objects = objects_at(example, examples.classes, times)
        with example.open() as recording:
            for turn in range(min(len(views), len(times))):
                phase, speed = views[(first + turn) % len(views)]
                surfaces = _surfaces(recording, times[turn :: len(views)], recipe, phase, speed)
                for n, cells in zip(count(turn, len(views)), surfaces, strict=False):
                    progress.report(len(pictures) / total)
                    objects[n][:, :2] -= phase
                    objects[n][:, :4] /= recipe.surface.shrink
                    pictures[first + n] = Picture(cells, objects[n])
        first += len(times)
    return [pictures[number] for number in range(total)]


def _surfaces(
    recording: Recording,
    times: Sequence[int],
    recipe: FcYoleRecipe,
    phase: tuple[int, int],
    speed: float,
) -> Iterator[NDArray[np.uint8]]:
    """Events that the surface would long have forgotten are not read."""
    surface, sensor = recipe.surface, recording.sensor
    region = Region(*phase, sensor.width - phase[0], sensor.height - phase[1])
    layer = LeakyLayer(replace(surface, tau_us=surface.tau_us * speed), sensor.cropped(region))
    reached = recording.t_first
    for t in times:
        for start in range(max(t - round(2 * speed * recipe.memory_us), reached), t, READ_US):
            events = recording.events(start, min(start + READ_US, t))
            layer.add(events.cropped(region) if any(phase) else events)
        reached = t
        levels = layer.at(t) * np.float32(LEVELS / surface.ceiling)
        yield np.rint(levels).astype(np.uint8).transpose(1, 2, 0).copy()
