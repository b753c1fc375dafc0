"""What a detector finds, and the steps in which it looks at a stream."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.rectangles import Floats, corners_of
from evstudio.analysis.tracking.class_detector import Step
from evstudio.analysis.tracking.linking import Detection, Linker
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.tracks import Keyframe

BOX = np.dtype([("t", "i8"), *((name, "f4") for name in "xywh"), ("class", "u1"), ("score", "f4")])
"""A centre and a size in the sensor's pixels, as in labels. Classes count from 1."""
type Boxes = NDArray[np.void]


def corners_of_boxes(boxes: Boxes) -> Floats:
    return corners_of(np.column_stack([boxes["x"], boxes["y"], boxes["w"] / 2, boxes["h"] / 2]))


class Finder(Protocol):
    """A detector's state in one stream."""

    def look(self, events: Events, t: int) -> Boxes:
        """Take in the events since the last look, none of them later than `t`.

        Gives the boxes at `t`, the best first, with overlapping ones suppressed.
        """

    def recomputed(self) -> NDArray[np.float32]:
        """For each of the sensor's pixels, the share of the layers that the last look redid."""


class Stepper:
    """Looks at each multiple of `step_us`, so that any chunking gives the same boxes.

    A look at `t` knows the events before `t`. There is none later than `memory_us` after an event.
    """

    def __init__(self, finder: Finder, sensor: Sensor, step_us: int, memory_us: int) -> None:
        self._finder, self._sensor = finder, sensor
        self._step_us, self._memory_us = step_us, memory_us
        self._waiting: list[Events] = []
        self._next: int | None = None
        self._last_event = 0

    def add(self, events: Events, until: int | None = None) -> Iterator[tuple[int, Boxes]]:
        """The looks that these events complete. All events before `until` have come."""
        if events:
            self._waiting.append(events)
            until = max(int(events.t[-1]), until or int(events.t[-1]))
            if self._next is None:
                self._next = self._after(int(events.t[0]))
        if until is None or self._next is None or self._next > until:
            return
        left = Events.join(self._waiting, self._sensor)
        while self._next is not None and (t := self._next) <= until:
            new, left = left.between(None, t), left.between(t)
            self._waiting = [left]
            if new:
                self._last_event = int(new.t[-1])
            self._next = t + self._step_us
            if self._next - self._last_event > self._memory_us + self._step_us:
                self._next = self._after(int(left.t[0])) if left else None
            yield t, self._finder.look(new, t)

    def skip(self) -> None:
        """Time is left out of the stream here: there is no look until the next event."""
        self._next = None

    def finish(self) -> Iterator[tuple[int, Boxes]]:
        """A last look, at the last event."""
        left, self._waiting = Events.join(self._waiting, self._sensor), []
        if left and (t := int(left.t[-1])) % self._step_us:
            yield t, self._finder.look(left, t)

    def _after(self, t: int) -> int:
        return (t // self._step_us + 1) * self._step_us


class BoxDetector:
    """A `tracking.Detector` of a stepper's boxes."""

    def __init__(self, stepper: Stepper, classes: Sequence[str], step_us: int) -> None:
        self._stepper, self._classes, self._step_us = stepper, classes, step_us

    def add(self, events: Events, until: int | None = None) -> list[Step]:
        return [self._step(*look) for look in self._stepper.add(events, until)]

    def skip(self) -> None:
        self._stepper.skip()

    def finish(self) -> list[Step]:
        return [self._step(*look) for look in self._stepper.finish()]

    def linker(self) -> Linker:
        return Linker(min_detections=20, max_missed=50)

    def _step(self, t: int, boxes: Boxes) -> Step:
        return t, [
            Detection(Keyframe(t=t, x=x, y=y, w=w, h=h, by="model"), self._classes[n - 1], score)
            for _, x, y, w, h, n, score in boxes.tolist()
        ]
