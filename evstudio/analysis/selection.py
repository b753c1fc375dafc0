"""A source narrowed to some pixels, with its events' classes attached."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Region, Sensor
from evstudio.recordings.streams import EventSource, Frame


@dataclass(frozen=True)
class Classes:
    """The names of classes 1, 2, …, and how to find the classes of a time window's events."""

    names: tuple[str, ...]
    of: Callable[[Events], NDArray[np.uint8]]

    @classmethod
    def stored(
        cls, names: tuple[str, ...], recording: Recording, numbers: NDArray[np.uint8]
    ) -> "Classes":
        """From one class number for each event of the recording."""

        def look_up(events: Events) -> NDArray[np.uint8]:
            first = recording.index_of(int(events.t[0])) if len(events) else 0
            return numbers[first : first + len(events)]

        return cls(names, look_up)


class Selection:
    """An `EventSource` with only the events inside `region` and not in `hidden_channels`."""

    def __init__(
        self,
        source: EventSource,
        region: Region | None = None,
        hidden_channels: Collection[str] = (),
        classes: Classes | None = None,
    ) -> None:
        self._source = source
        self._classes = classes
        sensor = source.sensor
        hidden = [place for place, name in enumerate(sensor.channels) if name in hidden_channels]
        kept = ~np.isin(sensor.channel_map(), hidden)
        if region:
            kept &= region.mask(sensor)
        self._kept = None if kept.all() else kept

    @property
    def sensor(self) -> Sensor:
        return self._source.sensor

    @property
    def t_first(self) -> int:
        return self._source.t_first

    @property
    def t_last(self) -> int:
        return self._source.t_last

    def events(self, start: int | None = None, stop: int | None = None) -> Events:
        events = self._source.events(start, stop)
        if self._classes:
            events = events.with_classes(self._classes.of(events))
        return events if self._kept is None else events[self._kept[events.y, events.x]]

    def frame_at(self, t: int) -> Frame | None:
        return self._source.frame_at(t)
