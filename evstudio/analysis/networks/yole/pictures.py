"""Surfaces at some moments with their objects, held in memory for training."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.asynchronous import LeakyLayer
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe
from evstudio.analysis.networks.yole.moments import moments_of, objects_at
from evstudio.jobs.progress import Progress

MAX_BYTES, MAX_PICTURES = 2**29, 20_000
LEVELS = 255
READ_US = 100_000
SPEEDS = (0.5, 1, 2)
"""A surface with τ times these shows what the scene would look like at these speeds."""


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
    total, pictures = sum(map(len, moments.values())), list[Picture]()
    for place, times in moments.items():
        example = examples.items[place]
        surfaces = _surfaces(example, times, recipe, len(pictures))
        for cells, objects in zip(
            surfaces, objects_at(example, examples.classes, times), strict=True
        ):
            progress.report(len(pictures) / total)
            objects[:, :4] /= recipe.surface.shrink
            pictures.append(Picture(cells, objects))
    return pictures


def _surfaces(
    example: Example, times: Sequence[int], recipe: FcYoleRecipe, first: int
) -> Iterator[NDArray[np.uint8]]:
    """At each speed in turn. What a surface would have forgotten is not read."""
    surface = recipe.surface
    with example.open() as recording:
        surfaces = [replace(surface, tau_us=surface.tau_us * speed) for speed in SPEEDS]
        layers = [LeakyLayer(each, recording.sensor) for each in surfaces]
        reached = [recording.t_first] * len(SPEEDS)
        for number, t in enumerate(times, first):
            n = number % len(SPEEDS)
            start = max(t - round(2 * SPEEDS[n] * recipe.memory_us), reached[n])
            for part in range(start, t, READ_US):
                layers[n].add(recording.events(part, min(part + READ_US, t)))
            reached[n] = t
            levels = layers[n].at(t) * np.float32(LEVELS / surface.ceiling)
            yield np.rint(levels).astype(np.uint8).transpose(1, 2, 0).copy()
