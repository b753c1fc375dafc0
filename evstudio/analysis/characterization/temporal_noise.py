"""Temporal noise: how often pixels fire before a still scene (El Arja 3.5.4)."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.counting import PixelCounts, channel_masks, count_pixels
from evstudio.analysis.characterization.hot_pixels import find_hot
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import ColourLayout, Region, Sensor


@dataclass(frozen=True, eq=False)
class Noise:
    """The dicts are keyed by channel name and "all", and cover only the region.

    Their rates are means per pixel with the hot pixels left out: NaN where that leaves none.
    `rate_map_hz` covers the whole sensor and both polarities. `hot` is false outside the region.
    """

    sensor: Sensor
    region: Region
    duration_s: float
    rate_map_hz: NDArray[np.float64]
    hot: NDArray[np.bool_]
    rate_hz: dict[str, float]
    on_rate_hz: dict[str, float]
    off_rate_hz: dict[str, float]
    hot_pixels: dict[str, list[list[int]]]

    @classmethod
    def from_counts(
        cls, counts: PixelCounts, duration_s: float, region: Region | None = None
    ) -> Self:
        """The noise of events counted elsewhere, such as a live camera's."""
        if not duration_s > 0:
            raise InputError(f"A rate needs a duration above zero, not {duration_s} s.")
        sensor, both = counts.sensor, counts.on + counts.off
        region = region or Region(0, 0, sensor.width, sensor.height)
        inside = region.mask(sensor)
        # The whole sensor says what is ordinary, so that a small region is judged as well.
        hot = find_hot(both, sensor) & inside
        channels = channel_masks(sensor)

        def mean_rates(image: NDArray[np.int64]) -> dict[str, float]:
            ordinary = {name: image[mask & inside & ~hot] for name, mask in channels.items()}
            return {
                name: float(values.mean()) / duration_s if len(values) else math.nan
                for name, values in ordinary.items()
            }

        return cls(
            sensor=sensor,
            region=region,
            duration_s=duration_s,
            rate_map_hz=both / duration_s,
            hot=hot,
            rate_hz=mean_rates(both),
            on_rate_hz=mean_rates(counts.on),
            off_rate_hz=mean_rates(counts.off),
            hot_pixels={
                name: np.argwhere(hot & mask)[:, ::-1].tolist() for name, mask in channels.items()
            },
        )

    def to_json(self) -> dict[str, object]:
        """All but the images, ready for `json.dumps`. NaN becomes None."""

        def known(rates: dict[str, float]) -> dict[str, float | None]:
            return {name: None if math.isnan(rate) else rate for name, rate in rates.items()}

        return {
            "duration_s": self.duration_s,
            "region": [self.region.x, self.region.y, self.region.width, self.region.height],
            "colour": self.sensor.colour,
            "simulated": self.sensor.simulated,
            "rate_hz": known(self.rate_hz),
            "on_rate_hz": known(self.on_rate_hz),
            "off_rate_hz": known(self.off_rate_hz),
            "hot_pixels": self.hot_pixels,
        }


def noise(
    recording: Recording,
    start: int | None = None,
    stop: int | None = None,
    region: Region | None = None,
    progress: Progress = SILENT,
    colour: ColourLayout | Literal["mono"] | None = None,
) -> Noise:
    """Rates and hot pixels for `start <= t < stop`. `colour` replaces the recording's layout."""
    sensor = recording.sensor
    if colour:
        sensor = replace(sensor, colour=None if colour == "mono" else colour)
    if region:
        region.mask(sensor)  # refuses a region that does not fit, before the long pass
    counts, duration_s = count_pixels(recording, start, stop, progress)
    counts.sensor = sensor
    return Noise.from_counts(counts, duration_s, region)
