"""A source seen through filters, with its events' classes attached."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.filters.chain import Chain, listed_pixels, prepare
from evstudio.analysis.filters.downsampling import shrunk_frame
from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.membership import classes_of
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import EventSource, Frame


@dataclass(frozen=True)
class Classes:
    """The names of classes 1, 2, …, and how to find the classes of a time window's events."""

    names: tuple[str, ...]
    of: Callable[[Events], NDArray[np.uint8]]

    @classmethod
    def labelled(cls, labels: Labels) -> Classes:
        return cls(labels.classes, lambda events: classes_of(events, labels))

    @classmethod
    def stored(
        cls, names: tuple[str, ...], recording: Recording, numbers: NDArray[np.uint8]
    ) -> Classes:
        """From one class number for each event of the recording."""

        def look_up(events: Events) -> NDArray[np.uint8]:
            first = recording.index_of(int(events.t[0])) if len(events) else 0
            return numbers[first : first + len(events)]

        return cls(names, look_up)


class Selection:
    """An `EventSource` whose every window holds what a run over the whole stream keeps there.

    `hot` is the recording's `hot_mask`; without it, hot pixels stay. Events get their classes
    first, at their own pixels.
    """

    def __init__(
        self,
        source: EventSource,
        filters: Filters = Filters(),
        classes: Classes | None = None,
        hot: NDArray[np.bool_] | None = None,
    ) -> None:
        self.source, self.filters = source, filters
        self._classes = classes
        self._masks = hot, listed_pixels(filters, source)
        self._sensor = Chain(filters, source.sensor, *self._masks).sensor
        self._last_frame: tuple[Frame | None, Frame | None] = (None, None)

    @classmethod
    def of(
        cls,
        recording: Recording,
        filters: Filters = Filters(),
        classes: Classes | None = None,
        progress: Progress = SILENT,
    ) -> Selection:
        """With every filter in force: this finds the hot pixels, and refuses what does not fit."""
        return cls(recording, filters, classes, prepare(filters, recording, progress))

    @property
    def sensor(self) -> Sensor:
        return self._sensor

    @property
    def t_first(self) -> int:
        return self.source.t_first

    @property
    def t_last(self) -> int:
        return self.source.t_last

    def events(self, start: int | None = None, stop: int | None = None) -> Events:
        reach_us = self.filters.reach_us
        events = self.source.events(None if start is None else start - reach_us, stop)
        if self._classes:
            events = events.with_classes(self._classes.of(events))
        # A chain for each window, as they come in any order and from any thread.
        events = Chain(self.filters, self.source.sensor, *self._masks)(events)
        return events.between(start) if reach_us else events

    def frame_at(self, t: int) -> Frame | None:
        frame, last = self.source.frame_at(t), self._last_frame
        if frame is not last[0]:
            self._last_frame = last = frame, frame and shrunk_frame(frame, self.filters.downsample)
        return last[1]
