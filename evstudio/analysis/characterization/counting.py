"""What measures start from: events per pixel, and the pixels of each colour channel."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor


class PixelCounts:
    """Each pixel's `on` and `off` events so far, as images. Feed it a file or a camera."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor = sensor
        self._counts = np.zeros((2, *sensor.shape), np.int64)
        self.off: NDArray[np.int64] = self._counts[0]
        self.on: NDArray[np.int64] = self._counts[1]

    def add(self, events: Events) -> None:
        if events.sensor.shape != self.sensor.shape:
            raise InputError("Events of different sensor sizes cannot be counted together.")
        _count(events.x, events.y, events.p, self._counts)


@kernel
def _count(
    x: NDArray[np.uint16], y: NDArray[np.uint16], p: NDArray[np.bool_], counts: NDArray[np.int64]
) -> None:
    for i in range(len(x)):
        counts[np.uint8(p[i]), y[i], x[i]] += 1


def count_pixels(
    recording: Recording,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress = SILENT,
) -> tuple[PixelCounts, float]:
    """The counts of events with `start <= t < stop`, and the seconds of recording in that range."""
    name, t_first, t_last = recording.path.name, recording.t_first, recording.t_last
    if not recording.count:
        raise InputError(f"{name} holds no events, so its duration and its rates are unknown.")
    if t_first == t_last:
        raise InputError(f"All events of {name} lie at {t_first} µs: a rate needs a duration.")
    if start is not None and stop is not None and stop <= start:
        raise InputError(f"The range from {start} to {stop} µs must end after it starts.")
    first = t_first if start is None else max(start, t_first)
    end = t_last + 1 if stop is None else min(stop, t_last + 1)
    duration_us = min(end, t_last) - first
    if duration_us <= 0:
        raise InputError(
            f"The time range lies outside {name}, which runs from {t_first} to {t_last} µs."
        )
    counts = PixelCounts(recording.sensor)
    for events in recording.chunks(first, end):
        counts.add(events)
        if len(events):
            progress.report((int(events.t[-1]) - first) / duration_us)
    return counts, duration_us / 1e6


def channel_masks(sensor: Sensor) -> dict[str, NDArray[np.bool_]]:
    """The pixels of each colour channel by its name, then those of "all"."""
    channel = sensor.channel_map()
    masks = {name: channel == place for place, name in enumerate(sensor.channels)}
    return masks | {"all": np.ones(sensor.shape, np.bool_)}
