"""Spatial uniformity: counts by column, row and pixel under a sweeping edge (El Arja 3.5.3)."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.counting import Counted, channel_places
from evstudio.analysis.characterization.curves import grid
from evstudio.analysis.characterization.evenness import Evenness
from evstudio.analysis.characterization.figures import Figure, Plot, Result, Series, Table
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    Shared,
    by_channel,
    label,
    of_repeats,
    pixel_map,
)
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress

METHOD = (
    "Events are counted by column, row and pixel, without hot pixels. Non-uniformity is σ / mean "
    "of the pixels' counts, within each channel, over the part that the edge swept, and less the "
    "counting noise. For one take that noise is Poisson: σ² = variance − mean. With repeats it is "
    "measured: σ² is the covariance of different takes, which is the same for Poisson counts and "
    "stays right for the more regular ones of a clean edge. Its 95% interval is the jackknife's. "
    "A single take whose variance is under 0.8 of its mean gives an uncorrected upper bound."
)

LINES = {"columns": "x", "rows": "y"}


@dataclass(frozen=True, eq=False)
class Group:
    shared: Shared
    evenness: Evenness
    take: Path | None = None

    @property
    def stimulus(self) -> str:
        return label({n: v for n, v in self.shared.items() if n == "stimulus"}, "All takes")

    @property
    def setting(self) -> str:
        return label({n: v for n, v in self.shared.items() if n != "stimulus"})


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    groups = [Group(*group) for group in of_repeats(trials, scope, progress, Evenness.of)]
    return _result(sorted(groups, key=_threshold))


def from_counts(counted: Counted, settings: Parameters) -> Result:
    return _result([Group({}, Evenness.of(lambda _: [counted]))])


def _threshold(group: Group) -> float:
    value = group.shared.get("threshold", 0)
    return 0 if isinstance(value, str) else value


def _result(groups: Sequence[Group]) -> Result:
    first, several = groups[0].evenness, len(groups) > 1
    spreads = np.array([group.evenness.spread.mean[-1] for group in groups])
    bounded = np.array([group.evenness.bounded[-1] for group in groups])
    headlines = {}
    for name, at in POLARITIES.items():
        known = spreads[np.isfinite(spreads[:, at]), at]
        ends = dict.fromkeys(f"{100 * end(known):.1f}" for end in (min, max) if len(known))
        words = " to ".join(ends) + "%" if ends else "too few events"
        headlines[f"{name.upper()} non-uniformity"] = "≤ " * bool(bounded[:, at].any()) + words
    headlines |= {"Conditions": str(len(groups))} if several else {"Swept": str(first.swept)}
    notes = []
    if bounded.any():
        notes.append(
            "Some single takes are more regular than Poisson counts, so their noise is unknown and "
            "their figures are upper bounds, with no correction. Repeats measure the noise."
        )
    if hot := max(group.evenness.hot_pixels for group in groups):
        notes.append(f"Hot pixels are left out: {'up to ' if several else ''}{hot}.")
    each = [_to_json(group) for group in groups]
    return Result(
        {key: value for key, value in each[0].items() if "non_uniformity" in key}
        | {"groups": list(each)},
        headlines,
        _compared(groups) if several else _alone(groups[0]),
        [_table(groups)],
        notes,
        {"counts": first.image},
    )


def _to_json(group: Group) -> dict[str, JsonValue]:
    even, spread = group.evenness, group.evenness.spread
    values: dict[str, JsonValue] = {
        "conditions": dict(group.shared),
        "repeats": spread.repeats,
        "region": list(astuple(even.region)),
        "swept": list(astuple(even.swept)),
    }
    numbers = {
        "non_uniformity": spread.mean,
        "non_uniformity_interval": np.stack([spread.low, spread.high], axis=-1),
        "non_uniformity_is_bound": even.bounded,
        "poisson_non_uniformity": even.poisson,
        "raw_non_uniformity": even.raw,
    }
    for name, at in POLARITIES.items():
        values |= {f"{name}_{k}": by_channel(even.channels, v[:, at]) for k, v in numbers.items()}
        for lines in LINES:
            counts = getattr(even, lines).mean[:, at].round(2).tolist()
            values[f"{name}_{lines}"] = dict(zip(even.channels, counts, strict=True))
    return values


def _table(groups: Sequence[Group]) -> Table:
    rows = [
        [
            label(group.shared, "all takes"),
            name.upper(),
            *(None if np.isnan(v) else 100 * v for v in group.evenness.spread.mean[:, at].tolist()),
        ]
        for group in groups
        for name, at in POLARITIES.items()
    ]
    channels = [f"{name} (%)" for name in groups[0].evenness.channels]
    return Table("Non-uniformity", ["Conditions", "Polarity", *channels], rows)


def _profile(even: Evenness, lines: str, channel: str, polarity: str) -> Series:
    """A colour has every second line. Their sum is averaged by tile, or it would zigzag."""
    estimate, at = getattr(even, lines), (even.channels.index(channel), POLARITIES[polarity])
    ends = np.array([estimate.mean[at], estimate.low[at], estimate.high[at]])
    points = np.vstack([getattr(even.region, LINES[lines]) + np.arange(ends.shape[1]), ends])
    if channel != "all":
        _, rows, columns = channel_places(even.sensor.cropped(even.region))[channel]
        points = points[:, rows if lines == "rows" else columns]
    elif even.sensor.colour and points.shape[1] > 1:
        points = (points[:, :-1:2] + points[:, 1::2]) / 2
    x, y, low, high = points
    return Series(channel, x, y, low, high, "curve", channel)


def _profiles(title: str, lines: str, series: Sequence[Series], take: Path | None) -> Plot:
    return Plot(title, f"{LINES[lines]} (px)", f"Events per {lines[:-1]}", series, take=take)


def _map(title: str, group: Group, image: NDArray[np.float32], scale: str) -> Plot:
    even, part = group.evenness, group.evenness.swept
    x = np.array([0, 1, 1, 0, 0]) * part.width + part.x - 0.5
    y = np.array([0, 0, 1, 1, 0]) * part.height + part.y - 0.5
    outline = [Series("", x, y, style="guide", dashed=True)] if part != even.region else []
    return pixel_map(title, image, even.region, scale, group.take, outline)


def _alone(group: Group) -> list[Figure]:
    even, spread = group.evenness, group.evenness.spread
    places = np.arange(len(even.channels))
    bars = [
        Series(
            name.upper(),
            places,
            100 * spread.mean[:, at],
            100 * spread.low[:, at],
            100 * spread.high[:, at],
            "bars",
            name,
        )
        for name, at in POLARITIES.items()
    ]
    summary = Plot(
        "By channel", "Channel", "Non-uniformity (%)", bars, even.channels, take=group.take
    )
    colours = even.channels[:-1] or even.channels
    profiles = [
        _profiles(
            f"{name.upper()} by {lines[:-1]}",
            lines,
            [_profile(even, lines, channel, name) for channel in colours],
            group.take,
        )
        for name in POLARITIES
        for lines in LINES
    ]
    return [
        grid(
            "Summary",
            "Each pixel's events, and their σ / mean over the swept part, less the counting noise.",
            [_map("Each pixel", group, even.image, "Events per take"), summary],
        ),
        grid("Profiles", "Each channel's events in each column and row of a take.", profiles),
    ]


def _compared(groups: Sequence[Group]) -> list[Figure]:
    stimuli: dict[str, list[Group]] = {}
    for group in groups:
        stimuli.setdefault(group.stimulus, []).append(group)

    def profiles(lines: str, polarities: Sequence[str]) -> list[Plot]:
        return [
            _profiles(
                stimulus,
                lines,
                [_named(g, lines, p) for g in alike for p in polarities],
                alike[0].take,
            )
            for stimulus, alike in stimuli.items()
        ]

    ending = "of a take, over all channels, with 95% intervals over repeats."
    setting = f", at {groups[0].setting}" if groups[0].setting else ""
    maps = [
        _map(stimulus, alike[0], alike[0].evenness.deviations(), "Events less mean")
        for stimulus, alike in stimuli.items()
    ]
    return [
        Figure(
            "Summary",
            "σ / mean of the swept pixels' counts, less counting noise, with 95% intervals.",
            [_summary(groups, list(stimuli), name) for name in POLARITIES],
        ),
        grid("Columns, ON", f"ON events in each column {ending}", profiles("columns", ["on"])),
        grid("Columns, OFF", f"OFF events in each column {ending}", profiles("columns", ["off"])),
        grid(
            "Rows",
            f"ON and, dashed, OFF events in each row {ending}",
            profiles("rows", list(POLARITIES)),
        ),
        grid("Maps", f"Each pixel's events less its channel's mean{setting}.", maps),
    ]


def _named(group: Group, lines: str, polarity: str) -> Series:
    series = _profile(group.evenness, lines, "all", polarity)
    colour, dashed = None if group.setting else polarity, lines == "rows" and polarity == "off"
    return replace(series, name=group.setting or polarity.upper(), colour=colour, dashed=dashed)


def _summary(groups: Sequence[Group], stimuli: list[str], polarity: str) -> Plot:
    bars = []
    for setting in dict.fromkeys(group.setting for group in groups):
        alike = [group for group in groups if group.setting == setting]
        spreads = [group.evenness.spread for group in alike]
        mean, low, high = (
            [100 * getattr(spread, end)[-1, POLARITIES[polarity]] for spread in spreads]
            for end in ("mean", "low", "high")
        )
        places = [stimuli.index(group.stimulus) for group in alike]
        takes = [group.take for group in alike if group.take]
        bars.append(
            Series(
                setting, places, mean, low, high, "bars", None if setting else polarity, takes=takes
            )
        )
    return Plot(f"{polarity.upper()} events", "Stimulus", "Non-uniformity (%)", bars, stimuli)
