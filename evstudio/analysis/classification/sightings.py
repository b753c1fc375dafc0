"""The objects that a detector has seen lately in a running stream, and how many so far."""

from collections import Counter
from typing import Any

from evstudio.analysis.classification.counting import by_class
from evstudio.analysis.classification.model import BoxModel
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.tracks import Track

HELD_US = 1_000_000
"""An object in sight is drawn on where it last was, as a view may be ahead of the detector."""


class Sightings:
    """`found` reaches `kept_us` back, so memory does not grow with the stream."""

    def __init__(self, model: BoxModel[Any], sensor: Sensor, kept_us: int) -> None:
        self._classes, self._kept_us = model.classes, kept_us
        self._detector = model.detector(sensor)
        self._linker = self._detector.linker()
        self._ended: list[Track] = []
        self._counted: Counter[str] = Counter()
        self.found = Labels(classes=model.classes)
        self.counts = dict.fromkeys(model.classes, 0)

    def skip(self) -> None:
        """Time is left out here. The objects are still sought after it."""
        self._detector.skip()

    def add(self, events: Events, now: int) -> None:
        """All events before `now` have come."""
        linker, since = self._linker, now - self._kept_us
        ended = [track for step in self._detector.add(events, now) for track in linker.add(*step)]
        self._counted.update(by_class(self._classes, ended))
        self._ended = [track for track in (*self._ended, *ended) if track.span[1] > since]
        linker.forget_before(since)
        in_sight = linker.current
        going = [
            _held(track, now + HELD_US) if track.id in in_sight else track
            for track in linker.unfinished()
        ]
        more = by_class(self._classes, going)
        self.counts = {name: self._counted[name] + count for name, count in more.items()}
        self.found = self.found.model_copy(update={"tracks": (*self._ended, *going)})


def _held(track: Track, until: int) -> Track:
    last = track.keyframes[-1].model_copy(update={"t": until})
    return track.model_copy(update={"keyframes": (*track.keyframes, last)})
