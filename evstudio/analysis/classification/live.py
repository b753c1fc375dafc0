"""A model that keeps up with a running camera, by skipping when it must."""

import time
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.counting import count_in_words
from evstudio.analysis.classification.examples import on_sensor
from evstudio.analysis.classification.model import BoxModel, EventModel, Model, RecordingModel
from evstudio.analysis.classification.sightings import Sightings
from evstudio.analysis.membership import classes_of
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import EventSource, Frame

MAX_LAG_US = 250_000
"""Further behind than this, all but the last `CATCH_UP_US` are skipped."""
CATCH_UP_US = 50_000
KEPT_US, MAX_EVENTS = 5_000_000, 8_000_000
SUMMARY_US = 1_000_000


class Running(EventSource, Protocol):
    now: int
    """All events before this time have come."""


@dataclass(frozen=True)
class Status:
    """Of the last second. `latency_us` is the longest time from an event's arrival to its class.

    `events` counts those of each class, and `verdict` is a whole-recording model's class.
    `objects` are those that a detector has counted since it began.
    """

    latency_us: int = 0
    skipped_share: float = 0
    events: dict[str, int] = field(default_factory=dict)
    verdict: str | None = None
    lacks_frame: bool = False
    objects: dict[str, int] = field(default_factory=dict)

    def facts(self, view_step: int = 1) -> dict[str, str]:
        """In words. A camera that is too fast to watch passes on one event in `view_step`."""
        facts = {
            "Latency": f"{self.latency_us / 1000:.0f} ms",
            "Skipped": f"{self.skipped_share:.0%} of the time",
            "Sees": f"one event in {view_step}" * (view_step > 1),
            "Events a second": ", ".join(f"{n:,} {name}" for name, n in self.events.items() if n),
            "Counted": count_in_words(self.objects) if self.objects else "",
            "Class": "none, as the model needs camera frames" if self.lacks_frame else self.verdict,
        }
        return {name: fact for name, fact in facts.items() if fact}


@dataclass(frozen=True)
class _Step:
    events: Events
    counts: NDArray[np.intp]
    stop: int
    length_us: int
    skipped_us: int
    latency_us: int


class LiveModel:
    """An `EventSource` of what the model has seen, with its classes. Skipped time is empty.

    One thread calls `step` again and again, while any others read.
    """

    def __init__(self, model: Model[Any], camera: Running) -> None:
        model.check(camera.sensor)
        self.model, self.camera = model, camera
        self.now = camera.now
        self._predictor = model.predictor(self.sensor) if isinstance(model, EventModel) else None
        self._sightings = (
            Sightings(model, self.sensor, KEPT_US) if isinstance(model, BoxModel) else None
        )
        self._verdict: str | None = None
        self._lacks_frame = False
        self._steps: tuple[_Step, ...] = ()

    @property
    def sensor(self) -> Sensor:
        return self.camera.sensor

    @property
    def found(self) -> Labels:
        """A detector's objects of the last seconds."""
        return self._sightings.found if self._sightings else Labels()

    @property
    def t_first(self) -> int:
        return next((int(step.events.t[0]) for step in self._steps if step.events), 0)

    @property
    def t_last(self) -> int:
        return next((int(step.events.t[-1]) for step in reversed(self._steps) if step.events), 0)

    def events(self, start: int | None = None, stop: int | None = None) -> Events:
        steps = (step for step in self._steps if start is None or step.stop > start)
        return Events.join([step.events.between(start, stop) for step in steps], self.sensor)

    def frame_at(self, t: int) -> Frame | None:
        return self.camera.frame_at(t)

    def step(self) -> Status:
        """Take in what has come since the last step."""
        began, stop = time.perf_counter(), self.camera.now
        if stop <= self.now:
            return self._status()
        start = stop - CATCH_UP_US if stop - self.now > MAX_LAG_US else self.now
        events = self.camera.events(start, stop)
        counts = np.zeros(len(self.model.classes) + 1, np.intp)
        if self._predictor:
            events = events.with_classes(classes := self._predictor.classify(events))
            counts = np.bincount(classes, minlength=len(counts))
        elif sightings := self._sightings:
            if start > self.now:
                sightings.skip()
            sightings.add(events, stop)
            events = events.with_classes(classes_of(events, sightings.found))
        elif isinstance(model := self.model, RecordingModel):
            self._judge(model, stop)
        latency_us = stop - start + round(1e6 * (time.perf_counter() - began))
        self._keep(_Step(events, counts, stop, stop - self.now, start - self.now, latency_us))
        self.now = stop
        return self._status()

    def _judge(self, model: RecordingModel[Any], stop: int) -> None:
        recent = on_sensor(self.camera.events(stop - model.duration_us, stop), model.sensor)
        frame = self.frame_at(stop - model.duration_us // 2) or self.frame_at(stop)
        self._lacks_frame = model.uses_frames and frame is None
        scores = model.scores_with([recent], frame) if recent and not self._lacks_frame else None
        self._verdict = None if scores is None else model.classes[int(scores.argmax())]

    def _keep(self, new: _Step) -> None:
        steps = [step for step in self._steps if step.stop > new.stop - KEPT_US]
        held = np.cumsum([len(step.events) for step in reversed(steps)])
        self._steps = (*steps[np.count_nonzero(held > MAX_EVENTS) :], new)

    def _status(self) -> Status:
        steps = [step for step in self._steps if step.stop > self.now - SUMMARY_US]
        if not steps:
            return Status()
        counts = np.sum([step.counts for step in steps], axis=0)
        return Status(
            max(step.latency_us for step in steps),
            sum(step.skipped_us for step in steps) / sum(step.length_us for step in steps),
            dict(zip(self.model.classes, counts[1:].tolist(), strict=True))
            if self._predictor
            else {},
            self._verdict,
            self._lacks_frame,
            self._sightings.counts if self._sightings else {},
        )
