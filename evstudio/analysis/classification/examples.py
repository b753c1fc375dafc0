"""Labelled data. It holds paths and labels, not events, so it can travel to another process."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.recipe import Task
from evstudio.analysis.membership import classes_of
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.labels import MAX_CLASSES, Labels
from evstudio.recordings.names import in_natural_order
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame
from evstudio.recordings.tracks import Span

Shape = Literal["circle", "box"]

HOW_TO_MARK = (
    'Choose "Mark complete" in the Label workspace where every object is labelled, or run '
    "`evstudio labels complete`."
)


@dataclass(frozen=True)
class Example:
    """The `spans` of one recording that count, each with both ends included.

    With a `class_name` it is one span with that class as a whole. Else `labels` class its events.
    """

    path: Path
    sensor: Sensor
    fingerprint: str
    spans: tuple[Span, ...]
    labels: Labels
    class_name: str | None = None

    @classmethod
    def of(cls, recording: Recording, labels: Labels) -> Self:
        """The complete ranges."""
        first, last = recording.t_first, recording.t_last
        spans = tuple(
            (max(start, first), min(stop, last))
            for start, stop in labels.complete
            if start <= last and stop >= first
        )
        return cls(recording.path, recording.sensor, recording.fingerprint, spans, labels)

    @classmethod
    def whole(cls, recording: Recording, class_name: str, span: Span | None = None) -> Self:
        """A recording, or a stretch of it, with one class."""
        spans = (span or (recording.t_first, recording.t_last),)
        facts = recording.path, recording.sensor, recording.fingerprint
        return cls(*facts, spans, Labels(), class_name)

    def open(self) -> Recording:
        return open_recording(self.path)

    def middle_frame(self) -> Frame | None:
        with self.open() as recording:
            return frame_amid(recording, self.spans[0][0], self.spans[-1][1])

    def chunks(self, sensor: Sensor | None = None) -> Iterator[Events]:
        """The events of its spans, `on_sensor` if one is given."""
        with self.open() as recording:
            for start, last in self.spans:
                for events in recording.chunks(start, last + 1):
                    yield on_sensor(events, sensor) if sensor else events


def frame_amid(recording: Recording, first: int, last: int) -> Frame | None:
    """The camera frame that is nearest to the middle of these times."""
    times, middle = recording.frame_times, (first + last) // 2
    return recording.frame_at(times[abs(times - middle).argmin()]) if len(times) else None


def fits(own: Sensor, wanted: Sensor) -> bool:
    """Whether the sizes agree. One that was inferred from events yields to a larger one."""
    inside = own.width <= wanted.width and own.height <= wanted.height
    return own.shape == wanted.shape or (own.inferred and inside)


def on_sensor(events: Events, sensor: Sensor) -> Events:
    """The same events at the size of a sensor that theirs `fits`."""
    own = events.sensor
    if not fits(own, sensor):
        raise InputError(
            f"Events of a {own.width}×{own.height} sensor do not fit one of "
            f"{sensor.width}×{sensor.height}."
        )
    sized = replace(own, width=sensor.width, height=sensor.height)
    return Events.trusted(events.t, events.x, events.y, events.p, sized, events.classes)


@dataclass(frozen=True)
class Examples:
    """Examples of one task, whose classes are joined by name.

    Events' classes count from 1, after background. Whole recordings' classes count from 0.
    """

    items: tuple[Example, ...]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        """With the classes that occur. Examples with no span play no part."""
        given = tuple(examples)
        if not given:
            raise InputError("There is no labelled recording.")
        items = tuple(example for example in given if example.spans)
        if given[0].class_name is not None:
            classes = in_natural_order({str(example.class_name) for example in items})
        else:
            classes = _event_classes(given, items)
        if len(classes) > MAX_CLASSES:
            raise InputError(f"{_named(items)} have more than the limit of {MAX_CLASSES} classes.")
        return cls(items, classes)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.items)

    @property
    def task(self) -> Task:
        return "event" if self.items[0].class_name is None else "recording"

    @property
    def name(self) -> str:
        """To use in a message."""
        return _named(self.items)

    @cached_property
    def sensor(self) -> Sensor:
        """As large as the largest, in colour if all are, and simulated if any is."""
        sensors = [example.sensor for example in self.items]
        return Sensor(
            max(sensor.width for sensor in sensors),
            max(sensor.height for sensor in sensors),
            sensors[0].colour if all(sensor.colour for sensor in sensors) else None,
            inferred=all(sensor.inferred for sensor in sensors),
            simulated=any(sensor.simulated for sensor in sensors),
        )

    @cached_property
    def fingerprint(self) -> str:
        """Of the events and labels that count, wherever the files lie."""
        digest = hashlib.sha256(repr(self.classes).encode())
        for each in self.items:
            facts = each.fingerprint, each.sensor.shape, each.sensor.colour, each.spans
            digest.update(repr((facts, each.class_name)).encode())
            counting = {"tracks", "periods", "recording"}
            digest.update(each.labels.model_dump_json(include=counting).encode())
        return digest.hexdigest()[:16]

    @property
    def numbers(self) -> NDArray[np.uint8]:
        """Each whole recording's class."""
        places = {name: number for number, name in enumerate(self.classes)}
        return np.array([places[str(example.class_name)] for example in self.items], np.uint8)

    @property
    def shapes(self) -> dict[str, Shape]:
        """For each class that has tracks, the shape of most of them."""
        drawn = Counter((it.class_name, it.shape) for each in self for it in each.labels.tracks)
        return {
            name: "circle" if drawn[name, "circle"] > drawn[name, "box"] else "box"
            for name, _ in drawn
        }

    def check_one_size(self) -> None:
        """For methods that need it."""
        for example in self.items:
            if not fits(own := example.sensor, self.sensor):
                raise InputError(
                    f"{example.path.name} is {own.width}×{own.height} and other recordings reach "
                    f"{self.sensor.width}×{self.sensor.height}: this recipe needs one size."
                )

    def walk[State](
        self, new_state: Callable[[Sensor], State], warm_up_us: int, progress: Progress = SILENT
    ) -> Iterator[tuple[State, Events, NDArray[np.bool_], NDArray[np.uint8]]]:
        """Each span in chunks, after the events of the `warm_up_us` before it.

        Yields the example's state, a chunk, which of its events count, and their classes.
        """
        total_us = sum(last + 1 - start for each in self.items for start, last in each.spans)
        done_us = 0
        for example in self.items:
            joined = example.labels.model_copy(update={"classes": self.classes})
            with example.open() as recording:
                state, reached = new_state(recording.sensor), recording.t_first
                for start, last in example.spans:
                    for events in recording.chunks(max(start - warm_up_us, reached), last + 1):
                        progress.report((done_us + max(int(events.t[0]) - start, 0)) / total_us)
                        yield state, events, events.t >= start, classes_of(events, joined)
                    reached, done_us = last + 1, done_us + last + 1 - start

    def count_events(self, progress: Progress = SILENT) -> NDArray[np.int64]:
        """By class, background first. Refuses data in which a class has none."""
        counts = np.zeros(len(self.classes) + 1, np.int64)
        for _, _, _, classes in self.walk(lambda _: None, 0, progress):
            counts += np.bincount(classes, minlength=len(counts))
        ranges = f"The complete ranges of {self.name}"
        if not counts.any():
            raise InputError(f"{ranges} hold no events.")
        if not counts[0]:
            raise InputError(f"{ranges} hold no background: every event lies in a shape.")
        for name, count in zip(self.classes, counts[1:], strict=True):
            if not count:
                raise InputError(
                    f'{ranges} hold no event of the class "{name}". Mark a range complete in '
                    "which it moves, or remove its tracks."
                )
        return counts


def _event_classes(given: tuple[Example, ...], items: tuple[Example, ...]) -> tuple[str, ...]:
    if not any(each.labels.tracks or each.labels.periods for each in given):
        raise InputError(
            f"No object is labelled in {_named(given)}: draw a track in the Label workspace."
        )
    if not items and any(each.labels.complete for each in given):
        raise InputError(
            f"The complete ranges of {_named(given)} hold no events. Their times are µs on the "
            "recording's own clock."
        )
    if not items:
        raise InputError(f"No time range is complete in {_named(given)}. {HOW_TO_MARK}")
    used = {track.class_name for each in items for track in each.labels.tracks}
    used |= {period.class_name for each in items for period in each.labels.periods}
    if not used:
        raise InputError(f"No recording with tracks has a complete range. {HOW_TO_MARK}")
    listed = dict.fromkeys(name for each in items for name in each.labels.classes)
    return tuple(name for name in listed if name in used)


def _named(items: tuple[Example, ...]) -> str:
    paths = {example.path for example in items}
    return items[0].path.name if len(paths) == 1 else f"these {len(paths)} recordings"
