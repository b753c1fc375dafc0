"""Latency and jitter: from an edge on the trigger input to each pixel's first event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.delays import Delays, delays_of
from evstudio.analysis.characterization.figures import (
    Figure,
    Plot,
    Result,
    Series,
    Table,
    by_conditions,
)
from evstudio.analysis.characterization.repeats import Estimate, plain, series_over
from evstudio.analysis.characterization.settings import Steps
from evstudio.analysis.characterization.step_responses import (
    check_alike,
    hot_among,
    step_responses,
)
from evstudio.analysis.characterization.tallies import (
    POLARITIES,
    Shared,
    groups_in_turn,
    held_at,
    label,
    pixel_map,
)
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.sensor import Region

METHOD = (
    "A delay runs from a trigger edge to a pixel's first event of the step's polarity. Events of "
    "that polarity after the opposite edges give the background: of the shares F that have fired "
    "by a time, the response is 1 − (1 − F) / (1 − F_background). The latency is its median. "
    "Jitter is 1.4826 / √2 times the median change of a pixel's delay from one edge to the next. "
    "The spread is 1.4826 times the median absolute deviation of the pixels' own latencies, less "
    "the jitter's part in it. Both are standard deviations where delays are normal."
)

QUANTITIES = {"latency_us": "Latency", "jitter_us": "Jitter", "spread_us": "Spread"}
MAX_GROUPS = 8
BINS = 60
LATE = 0.8
"""Responses that are still coming after this share of the window are cut short by it."""


@dataclass(frozen=True, eq=False)
class Group:
    """Repeats. `delays` are by channel and polarity, and `pixels_us` is the first take's map."""

    shared: Shared
    delays: dict[str, dict[str, list[tuple[Trial, Delays]]]]
    region: Region
    pixels_us: NDArray[np.float32]
    inverted: bool

    def estimate(self, channel: str, polarity: str, quantity: str) -> Estimate:
        return Estimate.of([getattr(each, quantity) for _, each in self.delays[channel][polarity]])


def measure(trials: Sequence[Trial], settings: Steps, scope: Scope, progress: Progress) -> Result:
    groups, notes = [], list[str]()
    for shared, takes, part in groups_in_turn(trials, progress, following=["stimulus"]):
        if group := _group(shared, takes, settings, scope, part, notes):
            groups.append(group)
    if not groups:
        raise InputError(notes[0])
    first = groups[0]
    if any(group.inverted for group in groups):
        notes.append("The trigger is inverted: it rises as the light falls.")
    headlines = held_at(first.shared) | {
        f"{polarity.upper()} {title.lower()}": _in_words(first.estimate("all", polarity, quantity))
        for quantity, title in QUANTITIES.items()
        for polarity in first.delays["all"]
    }
    return Result(
        _json(first) | {"groups": [_json(group) for group in groups]},
        headlines,
        [*_trends(groups), *_histograms(groups), _pixels(first)],
        [_table(groups)],
        list(dict.fromkeys(notes)),
        {f"{name}_latencies_us": first.pixels_us[side] for name, side in POLARITIES.items()},
    )


def _group(
    shared: Shared,
    trials: Sequence[Trial],
    settings: Steps,
    scope: Scope,
    progress: Progress,
    notes: list[str],
) -> Group | None:
    found = list(digests(trials, scope, progress, step_responses, settings.window_us, timed=True))
    notes += [
        f"{trial.path.name} has no trigger edges, so it gives no latency. Wire the light's "
        "signal to the camera's trigger input."
        for trial, take in found
        if not take
    ]
    takes = [(trial, take) for trial, take in found if take]
    if not takes:
        return None
    check_alike(takes)
    good = ~hot_among([take for _, take in takes])
    delays: dict[str, dict[str, list[tuple[Trial, Delays]]]] = {}
    maps = []
    for trial, take in takes:
        measured, name = delays_of(take, good), trial.path.name
        for (channel, polarity), each in measured.items():
            delays.setdefault(channel, {}).setdefault(polarity, []).append((trial, each))
        if take.timing and measured:
            maps.append(np.where(good, take.timing.pixels_us, np.float32(np.nan)))
        if silent := [side.upper() for side in POLARITIES if ("all", side) not in measured]:
            notes.append(
                f"No burst of {' or '.join(silent)} events follows the trigger edges of {name} "
                f"within {take.window_us} µs. Raise the contrast, and check that the trigger is "
                "the light's."
            )
        if any(each.quantile(0.99) > LATE * take.window_us for each in measured.values()):
            notes.append(
                f"Pixels of {name} still answer as the window of {take.window_us} µs ends, so its "
                "latency reads low. Lengthen the window, or flash more slowly."
            )
    if "all" not in delays:
        return None
    ordered = {
        name: delays[name] for name in (*takes[0][1].sensor.channels, "all") if name in delays
    }
    return Group(shared, ordered, takes[0][1].region, maps[0], any(t.inverted for _, t in takes))


def _trends(groups: Sequence[Group]) -> list[Figure]:
    figures = []
    for name, x_label in ("lux", "Light (lux)"), ("contrast", "Step (log contrast)"):
        placed = [(g, x) for g in groups if isinstance(x := g.shared.get(name), int | float)]
        if len({x for _, x in placed}) < 2:
            continue
        plots = []
        for quantity, title in QUANTITIES.items():
            lines: dict[tuple[str, str], dict[float, list[tuple[Trial, float]]]] = defaultdict(dict)
            for group, x in placed:
                rest = label({k: v for k, v in group.shared.items() if k != name})
                for polarity, repeats in group.delays["all"].items():
                    lines[rest, polarity][x] = [(t, getattr(d, quantity)) for t, d in repeats]
            series = [
                series_over(
                    f"{polarity.upper()} {rest}".strip(), points, colour=None if rest else polarity
                )
                for (rest, polarity), points in list(lines.items())[:MAX_GROUPS]
            ]
            log_x = name == "lux" and min(x for _, x in placed) > 0
            plots.append(Plot(title, x_label, f"{title} (µs)", series, log_x=log_x))
        caption = (
            "The median delay, its jitter from edge to edge, and its spread over pixels, with 95% "
            "intervals over repeats."
        )
        figures.append(Figure(f"Against {name}", caption, plots, 3))
    return figures


def _histograms(groups: Sequence[Group]) -> list[Figure]:
    first = groups[0]
    channels = list(first.delays)[:-1] or ["all"]
    title = f"Channels, {label(first.shared)}" if first.shared else "Delays"
    figures = [_delays(title, [(name, name, first.delays[name]) for name in channels], False)]
    if len(groups) > 1:
        lines = [(label(g.shared, "other"), None, g.delays["all"]) for g in groups[:MAX_GROUPS]]
        figures.insert(0, _delays("Delays", lines, True))
    return figures


def _delays(
    title: str,
    lines: Sequence[tuple[str, str | None, dict[str, list[tuple[Trial, Delays]]]]],
    log_x: bool,
) -> Figure:
    plots = []
    for polarity in POLARITIES:
        shown = [(name, hue, by[polarity]) for name, hue, by in lines if polarity in by]
        if not shown:
            continue
        every = [each for *_, repeats in shown for _, each in repeats]
        low = max(0.9 * min(each.quantile(0.005) for each in every), 1)
        high = 1.1 * max(each.quantile(0.99) for each in every) + 1
        even = np.arange(round(low) - 0.5, high + 1, np.ceil((high - low) / BINS))
        walls = np.geomspace(low, high, BINS + 1) if log_x else even
        series = []
        for name, colour, repeats in shown:
            shares = 100 * np.mean([np.diff(each.share_by(walls)) for _, each in repeats], axis=0)
            outline = walls.repeat(2), np.r_[0, shares.repeat(2), 0]
            series.append(Series(name, *outline, style="curve", colour=colour))
        take = shown[0][2][0][0].path
        plots.append(
            Plot(polarity.upper(), "Delay (µs)", "Responses (%)", series, log_x=log_x, take=take)
        )
    caption = "Delays from a trigger edge to each pixel's first event, without the background."
    return Figure(title, caption, plots, len(plots))


def _pixels(group: Group) -> Figure:
    plots = [
        pixel_map(
            polarity.upper(),
            group.pixels_us[POLARITIES[polarity]],
            group.region,
            "Latency (µs)",
            repeats[0][0].path,
        )
        for polarity, repeats in group.delays["all"].items()
    ]
    caption = (
        "Each pixel's own latency in one take. Blank pixels are hot, or answered fewer than three "
        "edges. A slope from row to row is the read-out's queue."
    )
    title = f"Pixels, {label(group.shared)}" if group.shared else "Pixels"
    return Figure(title, caption, plots, len(plots))


def _in_words(estimate: Estimate) -> str:
    reach = float(estimate.high - estimate.mean)
    words = f"{estimate.mean:,.0f}" + f" ± {reach:,.0f}" * (reach >= 0.5) + " µs"
    return words if np.isfinite(estimate.mean) else "too few edges"


def _table(groups: Sequence[Group]) -> Table:
    rows = [
        [
            label(group.shared),
            channel,
            polarity.upper(),
            *(_in_words(group.estimate(channel, polarity, each)) for each in QUANTITIES),
            f"{group.estimate(channel, polarity, 'answered').mean:.0%}",
        ]
        for group in groups
        for channel, polarities in group.delays.items()
        for polarity in polarities
    ]
    headers = "Channel", "Polarity", *QUANTITIES.values(), "Steps answered"
    return by_conditions("Latency and jitter", headers, rows)


def _json(group: Group) -> dict[str, JsonValue]:
    channels = {
        channel: {
            polarity: {q: group.estimate(channel, polarity, q) for q in (*QUANTITIES, "answered")}
            for polarity in polarities
        }
        for channel, polarities in group.delays.items()
    }
    return {
        "conditions": plain(group.shared),
        "inverted": group.inverted,
        "channels": plain(channels),
    }
