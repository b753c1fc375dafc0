"""Every representation. A line here, and its name in the settings, make a view and an export."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations import counting, memory, surfaces, timestamps
from evstudio.analysis.representations.discounted import dist
from evstudio.analysis.representations.histograms import hats
from evstudio.analysis.representations.settings import RepresentationName, Tuning
from evstudio.analysis.representations.voxels import voxel_grid
from evstudio.recordings.events import Events

Look = Literal["polarity", "signed", "amount", "time", "rank", "bits", "bins", "cells"]
"""What the values mean, which decides how they are drawn."""


@dataclass(frozen=True)
class Representation:
    """`function` takes events, then any of `Tuning`'s fields and `start`, `stop` or `t`, by name.

    One that remembers events from before its window has a `surface`, which does so for a stream.
    """

    title: str
    about: str
    function: Callable[..., NDArray[Any]]
    look: Look
    surface: type[memory.Surface] | None = None

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The fields of `Tuning` that it uses, beside the window."""
        return tuple(name for name in self._arguments if name in Tuning.model_fields)

    def lead_us(self, tuning: Tuning) -> int:
        """How long before a window its events begin to matter."""
        if self.surface:
            return self.surface.REACH_TAUS * tuning.tau_us
        return tuning.burst_us if "burst_us" in self.fields else 0

    def tensor(self, events: Events, tuning: Tuning, start: int, stop: int) -> NDArray[np.float32]:
        """[channel, y, x] for the window `start <= t < stop`, from its events and its lead's."""
        known = dict(tuning, start=start, stop=stop, t=stop - 1)
        values = self.function(events, **{name: known[name] for name in self._arguments})
        return values.astype(np.float32, copy=False).reshape(-1, *values.shape[-2:])

    @cached_property
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)[1:]


REPRESENTATIONS: dict[RepresentationName, Representation] = {
    "time-surface": Representation(
        "Time surface",
        "Each pixel's latest event, fading exponentially.",
        surfaces.time_surface,
        "polarity",
        memory.TimeSurface,
    ),
    "counts": Representation(
        "Counts", "How many events each pixel gave.", counting.event_counts, "amount"
    ),
    "brightness-increment": Representation(
        "Brightness increment",
        "The change of log intensity: ON less OFF events, times the contrast threshold.",
        counting.brightness_increment,
        "signed",
    ),
    "voxel-grid": Representation(
        "Voxel grid", "Polarities summed in a stack of bins.", voxel_grid, "bins"
    ),
    "linear-surface": Representation(
        "Linear surface",
        "Each pixel's latest event, fading evenly to nothing in τ.",
        surfaces.linear_surface,
        "polarity",
        memory.LinearSurface,
    ),
    "accumulating-surface": Representation(
        "Accumulating surface",
        "The sum of all of a pixel's polarities, each fading exponentially.",
        memory.accumulating_surface,
        "signed",
        memory.AccumulatingSurface,
    ),
    "leaky-surface": Representation(
        "Leaky surface",
        "Each event adds 1, and every pixel loses 1 per τ.",
        memory.leaky_surface,
        "amount",
        memory.LeakySurface,
    ),
    "sae": Representation(
        "SAE",
        "Surface of active events: when each pixel last fired.",
        timestamps.active_events,
        "time",
    ),
    "fsae": Representation(
        "FSAE",
        "Filtered SAE: the mean time of the events that follow a pause.",
        timestamps.filtered_surface,
        "time",
    ),
    "iets": Representation(
        "IETS",
        "Inceptive event time surface: the mean time of the events that open a burst.",
        timestamps.inceptive_surface,
        "time",
    ),
    "dist": Representation(
        "DiST",
        "Discounted sorted timestamps: pixels in the order that they fired, with noise set back.",
        dist,
        "rank",
    ),
    "hats": Representation(
        "HATS",
        "Histograms of averaged time surfaces: where each cell's events had their forerunners.",
        hats,
        "cells",
    ),
    "tbr": Representation(
        "TBR",
        "Temporal binary representation: one bit for each time bin in which a pixel fired.",
        counting.temporal_binary,
        "bits",
    ),
}
