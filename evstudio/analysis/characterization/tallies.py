"""Takes reduced to their totals, sorted into repeats, and named in figures and in JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.counting import Counted, counted_takes
from evstudio.analysis.characterization.figures import Plot, Series
from evstudio.analysis.characterization.repeats import Estimate, grouped, varying
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.trials import Condition, Scope, Trial
from evstudio.jobs.progress import Progress
from evstudio.recordings.sensor import Region

POLARITIES = {"on": 1, "off": 0}
"""Their places along an axis of polarities."""

PREFIXES = {None: "", "on": "on_", "off": "off_"}
"""Of the JSON keys for both polarities, and for each."""

MAX_PLOTS = 9

Shared = dict[str, Condition]
"""The conditions that set one group of repeats apart from the others."""


@dataclass(frozen=True, eq=False)
class Tally:
    """`events` is [channel, polarity], over all pixels of the region. `pixels` counts those."""

    trial: Trial
    channels: tuple[str, ...]
    events: NDArray[np.int64]
    seconds: float
    pixels: int

    @classmethod
    def of(cls, trial: Trial, counted: Counted) -> Self:
        pixels = counted.region.width * counted.region.height
        return cls(trial, counted.channels, counted.totals(), counted.seconds, pixels)

    def counts(self, polarity: str | None = None) -> NDArray[np.int64]:
        """Each channel's events of a polarity, or of both."""
        return self.events[:, POLARITIES[polarity]] if polarity else self.events.sum(axis=1)

    def rates_hz(self, polarity: str | None = None) -> NDArray[np.float64]:
        return self.counts(polarity) / self.seconds


def tallies_of(trials: Sequence[Trial], scope: Scope, progress: Progress) -> list[Tally]:
    return [Tally.of(*take) for take in counted_takes(trials, scope, progress)]


def repeats_among(
    trials: Sequence[Trial], axes: Sequence[str] = (), following: Sequence[str] = ()
) -> list[tuple[Shared, list[int]]]:
    """The takes' places, in groups that differ only along `axes`.

    Conditions in `following` change with the axes. They count only where they differ at one point.
    """
    numbered = [(trial, place) for place, trial in enumerate(trials)]
    names = varying(trials, (*axes, *following))
    for takes in grouped(numbered, (*axes, *names)).values():
        names += varying((trial for trial, _ in takes), names)
    return [
        (
            {name: value for name, value in zip(names, key, strict=True) if value is not None},
            [place for _, place in takes],
        )
        for key, takes in grouped(numbered, names).items()
    ]


def groups_in_turn(
    trials: Sequence[Trial],
    progress: Progress,
    axes: Sequence[str] = (),
    following: Sequence[str] = (),
) -> Iterator[tuple[Shared, list[Trial], Progress]]:
    """The groups of `repeats_among`, each with its share of the progress."""
    done = 0
    for shared, places in repeats_among(trials, axes, following):
        part = progress.part(done / len(trials), (done + len(places)) / len(trials))
        done += len(places)
        yield shared, [trials[place] for place in places], part


def of_repeats[Found](
    trials: Sequence[Trial],
    scope: Scope,
    progress: Progress,
    judge: Callable[[Callable[[Progress], Iterable[Counted]], Progress], Found],
) -> Iterator[tuple[Shared, Found, Path]]:
    """For each group of repeats: its conditions, what `judge` finds, and its first take.

    `judge` may go through the counts more than once. They come one at a time, from the cache.
    """
    pixels = SamePixels()
    for shared, repeats, share in groups_in_turn(trials, progress):

        def takes(part: Progress, repeats: list[Trial] = repeats) -> Iterable[Counted]:
            return (counted for _, counted in counted_takes(repeats, scope, part, pixels))

        yield shared, judge(takes, share), repeats[0].path


def label(shared: Mapping[str, Condition], otherwise: str = "") -> str:
    """Such as "red-to-blue, threshold 0.2, 300 lux"."""
    forms = {"stimulus": "{}", "scene": "{}", "lux": "{} lux", "exposure_us": "exposure {} µs"}
    words = []
    for name, value in shared.items():
        text = value if isinstance(value, str) else f"{value:,g}"
        words.append(forms[name].format(text) if name in forms else f"{spoken(name)} {text}")
    return ", ".join(words) or otherwise


def spoken(condition: str) -> str:
    sides = {"threshold_on": "ON threshold", "threshold_off": "OFF threshold"}
    return sides.get(condition, condition.replace("_", " "))


def held_at(shared: Mapping[str, Condition]) -> dict[str, str]:
    """The headline that says which of several groups of takes the others are of."""
    return {"At": label(shared)} if shared else {}


def typical(tallies: Sequence[Tally]) -> Path:
    """The take whose rate is nearest to the mean."""
    rates = np.array([tally.rates_hz()[-1] for tally in tallies])
    return tallies[int(np.abs(rates - rates.mean()).argmin())].trial.path


def by_channel(channels: Sequence[str], values: NDArray[Any]) -> JsonValue:
    """What is not finite becomes None."""
    listed = np.where(np.isfinite(values), values, np.array(None)).tolist()
    return dict(zip(channels, listed, strict=True))


def intervals(channels: Sequence[str], estimate: Estimate) -> JsonValue:
    """Each channel's [low, high]."""
    return by_channel(channels, np.column_stack([estimate.low, estimate.high]))


def columns_for(plots: int) -> int:
    return plots if plots < 4 else 2 if plots == 4 else 3


def pixel_map(
    title: str,
    image: NDArray[Any],
    region: Region,
    scale_label: str,
    take: Path | None,
    series: Sequence[Series] = (),
) -> Plot:
    """An image of the region, on the sensor's own axes."""
    left, top = region.x - 0.5, region.y - 0.5
    return Plot(
        title,
        "x (px)",
        "y (px)",
        series,
        image=image.astype(np.float32),
        extent=(left, left + region.width, top, top + region.height),
        scale_label=scale_label,
        square=True,
        take=take,
    )
