"""What measures start from: events per pixel, and the pixels of each colour channel."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.trials import Scope, Sitting, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Region, Sensor
from evstudio.recordings.streams import EventSource

SAMPLE_EVENTS = 24_000


def channel_masks(sensor: Sensor) -> dict[str, NDArray[np.bool_]]:
    """The pixels of each colour channel by its name, then those of "all"."""
    channel = sensor.channel_map()
    masks = {name: channel == place for place, name in enumerate(sensor.channels)}
    return masks | {"all": np.ones(sensor.shape, np.bool_)}


@dataclass(frozen=True, eq=False)
class Counted:
    """All that the measures of counts keep of a take.

    `counts` is [polarity, y, x] over the whole sensor, OFF first. `sample` is an even choice of the
    region's events, as rows of seconds from the start, x and y. Of a thinned source, one event in
    `step` was counted.
    """

    sensor: Sensor
    region: Region
    seconds: float
    counts: NDArray[Any]
    sample: NDArray[np.float32]
    step: int = 1

    @classmethod
    def of(cls, sitting: Sitting, progress: Progress = SILENT) -> Self:
        counts, sample = _tally(
            sitting.chunks(progress), sitting.sensor, sitting.region, sitting.start
        )
        return cls(sitting.sensor, sitting.region, sitting.seconds, counts, sample)

    @classmethod
    def of_source(
        cls, source: EventSource, start: int, stop: int, scope: Scope = Scope(), step: int = 1
    ) -> Self:
        """Of `start <= t < stop`, such as a live camera's last second."""
        if stop <= start:
            raise InputError(f"The range from {start} to {stop} µs must end after it starts.")
        sensor = scope.applied_to(source.sensor)
        region = scope.region or Region(0, 0, sensor.width, sensor.height)
        region.check(sensor)
        counts, sample = _tally([source.events(start, stop)], sensor, region, start)
        return cls(sensor, region, (stop - start) / 1e6, counts, sample, step)

    @property
    def exposure_s(self) -> float:
        """What a count is divided by to give a rate."""
        return self.seconds / self.step

    @property
    def channels(self) -> tuple[str, ...]:
        return *self.sensor.channels, "all"

    @property
    def inside(self) -> NDArray[Any]:
        """The region's part of `counts`."""
        return self.counts[window(self.region)]

    def totals(self) -> NDArray[np.int64]:
        """The region's counts, as [channel, polarity] in the order of `channels`."""
        return channel_sums(self.inside, self.sensor.cropped(self.region))

    def plus(self, other: Counted) -> Self:
        """As if the two were one take. It keeps this one's sample."""
        counts = np.add(self.counts, other.counts, dtype=np.int64)
        return replace(self, counts=counts, seconds=self.seconds + other.seconds)


def count_pixels(recording: Recording, progress: Progress = SILENT) -> NDArray[np.int64]:
    """Each pixel's events in the whole recording, as an image."""
    counts = np.zeros((2, *recording.sensor.shape), np.uint32)
    span_us = max(recording.t_last - recording.t_first, 1)
    for events in recording.chunks():
        _count(events.x, events.y, events.p, counts)
        progress.report((int(events.t[-1]) - recording.t_first) / span_us)
    return np.asarray(counts.sum(axis=0, dtype=np.int64))


def counted_takes(
    trials: Sequence[Trial], scope: Scope, progress: Progress, pixels: SamePixels | None = None
) -> Iterator[tuple[Trial, Counted]]:
    """Each take's counts, from the cache where it has them. They all cover the same pixels.

    Calls that share `pixels` hold their takes to the same pixels too.
    """
    pixels = pixels or SamePixels()
    for trial, counted in digests(trials, scope, progress, Counted.of):
        pixels.check(trial, counted.sensor, counted.region)
        yield trial, counted


def window(region: Region) -> tuple[Any, slice, slice]:
    """The index of a region in an array whose last axes are y and x."""
    return np.s_[..., region.y : region.y + region.height, region.x : region.x + region.width]


def channel_places(sensor: Sensor) -> dict[str, tuple[Any, slice, slice]]:
    """The index of each colour channel's pixels, or of "all" on a monochrome sensor."""
    if not sensor.colour:
        return {"all": np.s_[..., :, :]}
    tile = sensor.channel_tile()
    places = {int(tile[y, x]): np.s_[..., y::2, x::2] for y, x in np.ndindex(2, 2)}
    return {name: places[number] for number, name in enumerate(sensor.channels)}


def channel_sums(images: NDArray[Any], sensor: Sensor) -> NDArray[np.int64]:
    """Sums over the last two axes. The first axis of the result is the channels, then "all"."""
    sums = [images[at].sum(axis=(-2, -1), dtype=np.int64) for at in channel_places(sensor).values()]
    return np.array([*sums, sum(sums)] if sensor.colour else sums)


def _tally(
    chunks: Iterable[Events], sensor: Sensor, region: Region, start: int
) -> tuple[NDArray[Any], NDArray[np.float32]]:
    counts = np.zeros((2, *sensor.shape), np.uint32)
    sample, filled, stride = np.empty((SAMPLE_EVENTS, 3), np.float32), 0, 1
    box = region.x, region.y, region.x + region.width, region.y + region.height
    for events in chunks:
        _count(events.x, events.y, events.p, counts)
        filled, stride = _sample(events.t, events.x, events.y, start, box, sample, filled, stride)
    return counts.astype(np.min_scalar_type(counts.max())), sample[:filled]


@kernel
def _count(
    x: NDArray[np.uint16], y: NDArray[np.uint16], p: NDArray[np.bool_], counts: NDArray[np.uint32]
) -> None:
    """32 bits fit the processor's cache better, and hold five days of a pixel at 10 kHz."""
    flat, height, width = counts.reshape(-1), counts.shape[1], counts.shape[2]
    for i in range(len(x)):
        flat[np.uint64((p[i] * height + y[i]) * width + x[i])] += 1


@kernel
def _sample(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    start: int,
    box: tuple[int, int, int, int],
    sample: NDArray[np.float32],
    filled: int,
    stride: int,
) -> tuple[int, int]:
    """Keep one event in `stride`, and a third of those whenever `sample` is full.

    An even stride could fall in step with the colour tile.
    """
    left, top, right, bottom = box
    i = stride // 2
    while i < len(t):
        if left <= x[i] < right and top <= y[i] < bottom:
            sample[filled, 0] = (t[i] - start) / 1e6
            sample[filled, 1], sample[filled, 2] = x[i], y[i]
            filled += 1
            if filled == len(sample):
                filled, stride = filled // 3, stride * 3
                for row in range(filled):
                    for column in range(3):
                        sample[row, column] = sample[3 * row, column]
        i += stride
    return filled, stride
