"""Biases: the settings of a sensor's analogue circuits, and what a DAVIS's mean."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from evstudio.jobs.errors import InputError

Levels = tuple[int, ...]
"""One bias's setting: (coarse, fine), or one level."""
Biases = Mapping[str, Levels]

COARSE_PA = (11, 94, 756, 6_054, 48_437, 387_500, 3_100_000, 24_800_000)
"""libcaer's full-scale currents. jAER numbers the coarse steps the other way round."""

THRESHOLD_PER_LOG_RATIO = 0.7 / (0.7**2 * 20)
"""κn / κp² divided by the amplifier's gain, as jAER has it."""


@dataclass(frozen=True)
class BiasSpec:
    """One bias of one kind of camera. `ranges` holds the least and greatest of each level.

    `everyday` marks those that shape the events; the others are folded away.
    """

    name: str
    about: str
    kind: Literal["coarse-fine", "voltage", "level"]
    ranges: tuple[tuple[int, int], ...]
    default: Levels
    everyday: bool = False

    def check(self, levels: Levels) -> None:
        fits = len(levels) == len(self.ranges) and all(
            low <= level <= high for level, (low, high) in zip(levels, self.ranges, strict=True)
        )
        if not fits:
            allowed = " and ".join(f"{low} to {high}" for low, high in self.ranges)
            raise InputError(f"The bias {self.name} takes {allowed}, not {list(levels)}.")


def coarse_fine(name: str, about: str, default: Levels, everyday: bool = False) -> BiasSpec:
    return BiasSpec(name, about, "coarse-fine", ((0, 7), (0, 255)), default, everyday)


DAVIS_PIXEL_BIASES = (
    coarse_fine("Diff", "The change amplifier, which thresholds are relative to.", (4, 39), True),
    coarse_fine("On", "The ON comparator. More current raises the threshold.", (5, 255), True),
    coarse_fine("Off", "The OFF comparator. Less current raises the threshold.", (4, 1), True),
    coarse_fine("Photoreceptor", "More current makes pixels faster.", (2, 58), True),
    coarse_fine(
        "PhotoreceptorSourceFollower", "Less current filters out noise and flicker.", (1, 16), True
    ),
    coarse_fine("Refractory", "More current shortens the pause after an event.", (4, 25), True),
)
"""Named as in dv-processing, with libcaer's defaults."""


def current_pa(levels: Levels) -> float:
    coarse, fine = levels
    return COARSE_PA[coarse] * fine / 255


def levels_for(pa: float) -> Levels:
    """The setting whose current is nearest, in proportion."""
    options = [
        (coarse, min(max(round(255 * pa / full), 1), 255)) for coarse, full in enumerate(COARSE_PA)
    ]
    return min(options, key=lambda levels: abs(math.log(current_pa(levels) / pa)))


def thresholds(biases: Biases) -> tuple[float, float] | None:
    """A DAVIS's nominal ON and OFF thresholds, k·ln(I / I_diff), in log intensity.

    OFF is negative. None for other cameras, and where a current is zero.
    """
    found = [biases.get(name, ()) for name in ("Diff", "On", "Off")]
    if any(len(levels) != 2 or not levels[1] for levels in found):
        return None
    diff, on, off = map(current_pa, found)
    return THRESHOLD_PER_LOG_RATIO * math.log(on / diff), THRESHOLD_PER_LOG_RATIO * math.log(
        off / diff
    )


def with_threshold(biases: Biases, threshold: float) -> dict[str, Levels]:
    """With On and Off set for nominal thresholds of +`threshold` and −`threshold`."""
    if thresholds(biases) is None:
        raise InputError("A threshold needs a DAVIS whose Diff, On and Off biases are above zero.")
    diff = current_pa(biases["Diff"])
    most = THRESHOLD_PER_LOG_RATIO * math.log(min(COARSE_PA[-1] / diff, diff / current_pa((0, 1))))
    if not 0 < threshold <= most:
        raise InputError(f"With this Diff bias, the threshold can be above 0 and up to {most:.2f}.")
    ratio = math.exp(threshold / THRESHOLD_PER_LOG_RATIO)
    return {**biases, "On": levels_for(diff * ratio), "Off": levels_for(diff / ratio)}
