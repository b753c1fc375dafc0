"""A detector's looks at labelled recordings, each set against the tracks at that time."""

import heapq
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.average_precision import BoxTally, Truth
from evstudio.analysis.classification.boxes import BOX, Boxes, corners_of_boxes
from evstudio.analysis.classification.examples import Example
from evstudio.analysis.classification.model import BoxModel
from evstudio.analysis.classification.slices import APART_US
from evstudio.analysis.rectangles import Floats, area, corners_of
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.tracks import Span, Track

LOW_SCORE = 0.01
"""Average precision follows the boxes down to this score."""
LEAST_IN_VIEW = 0.5
"""An object with a smaller share of its box on the sensor is ignored."""
MAX_LOOKS = 10_000_000

_NO_BOXES = np.empty(0, BOX)


class BoxScorer:
    """`classes` begin with the model's own."""

    def __init__(self, model: BoxModel[Any], classes: tuple[str, ...], max_moments: int) -> None:
        self.tally = BoxTally(len(classes), model.min_score)
        self._model, self._classes, self._max_moments = model, classes, max_moments

    def add(self, example: Example, progress: Progress) -> list[tuple[int, int, str]]:
        """Count its looks. Gives the worst moments: how much is wrong, when, and in words."""
        runs = [_times(span, self._model.step_us) for span in example.spans]
        if (total := sum(map(len, runs))) > MAX_LOOKS:
            raise InputError(
                f"The complete ranges of {example.path.name} take {total:,} looks, and the limit "
                f"is {MAX_LOOKS:,}. Mark less of it complete."
            )
        objects, worst = _Objects(example, self._classes), list[tuple[int, int, str]]()
        with example.open() as recording:
            looks = (look for times in runs for look in self._looks(recording, times))
            for done, (t, boxes) in enumerate(looks):
                progress.report(done / total)
                corners = _clipped(corners_of_boxes(boxes), example.sensor)
                counts = self.tally.add(corners, boxes["class"], boxes["score"], objects.at(t))
                self._note(worst, t, counts)
        return worst

    def _looks(self, recording: Recording, times: range) -> Iterator[tuple[int, Boxes]]:
        """In a silence the stepper does not look, and so finds nothing."""
        steps = self._steps(recording, times)
        step = next(steps, None)
        for t in times:
            while step and step[0] < t:
                step = next(steps, None)
            yield step if step and step[0] == t else (t, _NO_BOXES)

    def _steps(self, recording: Recording, times: range) -> Iterator[tuple[int, Boxes]]:
        model, last = self._model, times[-1]
        stepper = model.stepper(recording.sensor, min_score=min(LOW_SCORE, model.min_score))
        for events in recording.chunks(times[0] - model.step_us - model.warm_up_us, last + 1):
            yield from stepper.add(events)
        yield from stepper.add(Events.empty(recording.sensor), until=last)
        if last % model.step_us:
            yield from ((last, boxes) for _, boxes in stepper.finish())

    def _note(self, worst: list[tuple[int, int, str]], t: int, counts: NDArray[np.int64]) -> None:
        """Keep the worst of moments that lie close together, and not many in all."""
        np.fill_diagonal(counts, 0)
        if not (wrong := int(counts.sum())):
            return
        if worst and t - worst[-1][1] < APART_US:
            if wrong <= worst[-1][0]:
                return
            worst.pop()
        if len(worst) > 2 * self._max_moments:
            worst[:] = heapq.nlargest(self._max_moments, worst, key=itemgetter(0))
        worst.append((wrong, t, self._in_words(counts)))

    def _in_words(self, wrong: NDArray[np.int64]) -> str:
        """The commonest kind of mistake."""
        true, predicted = divmod(int(wrong.argmax()), len(wrong))
        count, names = int(wrong.max()), ("background", *self._classes)
        what = f"taken for {names[predicted]}" if predicted else "missed"
        others = int(wrong.sum()) - count
        more = f", and {others:,} more wrong" * bool(others)
        return f"{names[true]} {what}{f' {count:,} times' * (count > 1)}{more}"


class _Objects:
    """An example's tracks, at times that never go back."""

    def __init__(self, example: Example, classes: Iterable[str]) -> None:
        self._sensor, self._numbers = example.sensor, {name: n for n, name in enumerate(classes, 1)}
        self._waiting = sorted(example.labels.tracks, key=lambda track: -track.span[0])
        self._present: list[Track] = []

    def at(self, t: int) -> Truth:
        while self._waiting and self._waiting[-1].span[0] <= t:
            self._present.append(self._waiting.pop())
        self._present = [track for track in self._present if t <= track.span[1]]
        rows = [
            (*found[1:], self._numbers[track.class_name], bool(found[0].occluded))
            for track in self._present
            if (found := track.outline_at(t))
        ]
        table = np.array(rows, np.float64).reshape(-1, 6)
        whole = corners_of(table[:, :4])
        corners = _clipped(whole, self._sensor)
        ignored = (table[:, 5] > 0) | (area(corners) < LEAST_IN_VIEW * area(whole))
        return Truth(corners, table[:, 4].astype(np.uint8), ignored)


def _times(span: Span, step_us: int) -> range:
    """The multiples of the step after a span's start. A span with none gets a look at its end."""
    start, last = span
    return range((start // step_us + 1) * step_us, last + 1, step_us) or range(last, last + 1)


def _clipped(corners: Floats, sensor: Sensor) -> Floats:
    return corners.clip(-0.5, np.array([sensor.width, sensor.height] * 2) - 0.5)
