"""Filters that judge each event alone, by its pixel or its polarity."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.filters.keeping import kept
from evstudio.analysis.filters.settings import Filters, Polarity
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Region, Sensor


def without_pixels(events: Events, mask: NDArray[np.bool_]) -> Events:
    """Drop the events of the pixels where the image `mask` is true, such as the hot ones."""
    if mask.shape != events.sensor.shape or mask.dtype != bool:
        raise InputError(f"The mask must be a boolean image of shape {events.sensor.shape}.")
    return kept(events, _outside(events.x, events.y, mask))


def in_region(events: Events, region: Region) -> Events:
    """The events inside the region. Unlike a crop, this leaves them where they are."""
    region.check(events.sensor)
    box = np.array([region.x, region.y, region.width, region.height], np.uint16)
    return kept(events, _inside(events.x, events.y, box))


def in_channels(events: Events, channels: Collection[str]) -> Events:
    """The events of these colour channels."""
    return without_pixels(events, other_channels(events.sensor, channels))


def of_polarity(events: Events, polarity: Polarity) -> Events:
    if Filters(polarity=polarity).polarity == "both":
        return events
    return kept(events, events.p if polarity == "on" else ~events.p)


def other_channels(sensor: Sensor, channels: Collection[str]) -> NDArray[np.bool_]:
    """An image that is true at the pixels that belong to none of these channels."""
    Filters(channels=tuple(channels))  # Checks the names.
    if not sensor.colour:
        raise InputError(
            "Channels cannot be chosen on a monochrome sensor. "
            "If it has colour filters, state their layout with --colour."
        )
    tile = np.array([name not in channels for name in sensor.channels])[sensor.channel_tile()]
    tiles = np.tile(tile, (sensor.height // 2 + 1, sensor.width // 2 + 1))
    return np.ascontiguousarray(tiles[: sensor.height, : sensor.width])


@kernel
def _outside(
    x: NDArray[np.uint16], y: NDArray[np.uint16], mask: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    outside = np.empty(len(x), np.bool_)
    for i in range(len(x)):
        outside[i] = not mask[y[i], x[i]]
    return outside


@kernel
def _inside(
    x: NDArray[np.uint16], y: NDArray[np.uint16], box: NDArray[np.uint16]
) -> NDArray[np.bool_]:
    """0 <= x − left < width, and the same for y. A negative difference wraps to a large one."""
    left, top, width, height = box
    inside = np.empty(len(x), np.bool_)
    for i in range(len(x)):
        inside[i] = (np.uint16(x[i] - left) < width) & (np.uint16(y[i] - top) < height)
    return inside
