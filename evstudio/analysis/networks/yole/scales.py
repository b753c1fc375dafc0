"""The surface that suits some labelled objects."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.yole.plan import OBJECT
from evstudio.analysis.classification.yole.recipe import MAX_MEMORY_US, MAX_SHRINK, FcYoleRecipe
from evstudio.analysis.networks.yole.moments import moments_of, objects_at
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress

MOMENTS = 200
WINDOW_US = 20_000
CEILING_PER_PIXEL = 2
EVENTS_PER_TAU = 0.5
"""What a cell of an object gets on average while it loses one. So only the outline builds up."""


def filled_in(recipe: FcYoleRecipe, examples: Examples, progress: Progress) -> FcYoleRecipe:
    """With the surface and the flips decided."""
    colours = bool(examples.sensor.colour) if recipe.colours is None else recipe.colours
    if colours and not examples.sensor.colour:
        raise InputError(f'Not all of {examples.name} is in colour: turn "colours" off.')
    sizes_px, rates = _sizes_and_rates(examples, progress)
    if not rates.any():
        raise InputError(f"No event lies on a track in the complete ranges of {examples.name}.")
    # With colour, a cell holds whole tiles of the filters.
    tile = 2 if colours else 1
    tiles = int(np.median(sizes_px) / OBJECT / tile)
    shrink = recipe.shrink or min(tile * max(tiles, 1), MAX_SHRINK)
    pixels = max(shrink / tile, 1) ** 2
    ceiling = recipe.ceiling or round(CEILING_PER_PIXEL * pixels)
    tau_us = EVENTS_PER_TAU / (typical(rates) / 2 * pixels)  # Each polarity has half.
    tau_us = recipe.tau_us or round(min(max(tau_us, 1), MAX_MEMORY_US // ceiling))
    return recipe.changed(
        colours=colours,
        shrink=shrink,
        ceiling=min(ceiling, MAX_MEMORY_US // tau_us),
        tau_us=tau_us,
        flips=[*examples.shapes.values()] == ["circle"] if recipe.flips is None else recipe.flips,
    )


def typical(amounts: ArrayLike) -> float:
    """The median with each weighed by its root, so that objects at rest hardly count."""
    amounts = np.asarray(amounts, np.float64)
    return float(np.quantile(amounts, 0.5, weights=np.sqrt(amounts), method="inverted_cdf"))


def _sizes_and_rates(
    examples: Examples, progress: Progress
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of objects at some moments: the size, and the events per pixel and µs."""
    moments = moments_of(examples, MOMENTS, WINDOW_US, plain_share=0)
    sizes_px, rates = [], []
    for done, (place, times) in enumerate(moments.items()):
        example = examples.items[place]
        with example.open() as recording:
            for t, objects in zip(times, objects_at(example, examples.classes, times), strict=True):
                progress.report(done / len(moments))
                start = max(t - WINDOW_US // 2, recording.t_first)
                stop = min(t + WINDOW_US // 2, recording.t_last + 1)
                events = recording.events(start, stop)
                for x, y, w, h, _ in objects:
                    inside = abs(events.x + 0.5 - x) <= w / 2
                    inside &= abs(events.y + 0.5 - y) <= h / 2
                    sizes_px.append(np.sqrt(w * h))
                    rates.append(inside.sum() / (w * h * (stop - start)))
    return np.array(sizes_px), np.array(rates)
