"""The moments that a detector learns from, and the objects at each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.examples import Example, Examples
from evstudio.jobs.errors import InputError
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Span

type Moments = dict[int, list[int]]
"""Times in order, by the example's place."""

_Stretch = tuple[int, int, int]
"""An example's place, and a span of it."""


def with_places(examples: Examples) -> Examples:
    """With only the classes that have tracks, and without the periods, which say not where."""
    items = tuple(replace(each, spans=_outside_periods(each)) for each in examples)
    tracked = {track.class_name for each in items for track in each.labels.tracks}
    if not tracked:
        raise InputError(
            f"A detector learns from circles or boxes, and the labels of {examples.name} are "
            "periods. Draw tracks in the Label workspace."
        )
    return Examples(items, tuple(name for name in examples.classes if name in tracked))


def moments_of(examples: Examples, most: int, apart_us: int, plain_share: float) -> Moments:
    """About `most`. The `plain_share` lies evenly over all spans, the rest where each class is.

    So an object that is in view for seconds of an hour is not missed.
    """
    seen: dict[str, list[_Stretch]] = defaultdict(list)
    for place, example in enumerate(examples):
        for name, spans in _in_view(example).items():
            seen[name] += [(place, *span) for span in _shared(_merged(spans), example.spans)]
    chosen = set()
    for name in examples.classes:
        if not seen[name]:
            raise InputError(
                f'The complete ranges of {examples.name} hold no object of the class "{name}", '
                "outside periods. Mark a range complete in which it moves, or remove its tracks."
            )
        share = (1 - plain_share) / len(examples.classes)
        chosen |= set(_spread(seen[name], max(int(share * most), 1), apart_us))
    whole = [(place, *span) for place, each in enumerate(examples) for span in each.spans]
    chosen |= set(_spread(whole, int(plain_share * most), apart_us))
    moments: Moments = defaultdict(list)
    for place, t in sorted(chosen):
        moments[place].append(t)
    return moments


def objects_at(
    example: Example, classes: Sequence[str], times: Sequence[int]
) -> list[NDArray[np.float64]]:
    """For each time, rows of x, y, w, h and class from 0. The picture's corner lies at 0, 0."""
    rows: list[list[tuple[float, ...]]] = [[] for _ in times]
    for track in example.labels.tracks:
        first, last = track.span
        for n in range(bisect_left(times, first), bisect_right(times, last)):
            if found := track.outline_at(times[n]):
                _, x, y, across, down = found
                number = classes.index(track.class_name)
                rows[n].append((x + 0.5, y + 0.5, 2 * across, 2 * down, number))
    return [np.array(each, np.float64).reshape(-1, 5) for each in rows]


def _in_view(example: Example) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = defaultdict(list)
    for track in example.labels.tracks:
        shown = [(a.t, b.t - bool(b.outside)) for a, b in track.stretches()]
        if not (last := track.keyframes[-1]).outside:
            shown.append((last.t, last.t))
        spans[track.class_name] += shown
    return spans


def _outside_periods(example: Example) -> tuple[Span, ...]:
    periods = _merged((each.start, each.stop) for each in example.labels.periods)
    starts = [example.spans[0][0], *(stop + 1 for _, stop in periods)]
    stops = [*(start - 1 for start, _ in periods), example.spans[-1][1]]
    return tuple(_shared(zip(starts, stops, strict=True), example.spans))


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    return Labels(complete=tuple(spans)).complete


def _shared(spans: Iterable[Span], others: Sequence[Span]) -> Iterator[Span]:
    for start, last in spans:
        for other_start, other_last in others:
            if max(start, other_start) <= min(last, other_last):
                yield max(start, other_start), min(last, other_last)


def _spread(stretches: list[_Stretch], most: int, apart_us: int) -> Iterator[tuple[int, int]]:
    """One at a random place in each equal part: a regular beat could fall in with the data's."""
    places, starts, lasts = np.array(stretches, np.int64).T
    ends = np.cumsum(lasts + 1 - starts)
    count = min(most, max(int(ends[-1]) // apart_us, len(stretches)))
    parts = np.arange(count) + np.random.default_rng(0).random(count)
    along = (parts / max(count, 1) * ends[-1]).astype(np.int64).clip(max=ends[-1] - 1)
    which = ends.searchsorted(along, "right")
    times = lasts[which] + 1 - (ends[which] - along)
    return zip(places[which].tolist(), times.tolist(), strict=True)
