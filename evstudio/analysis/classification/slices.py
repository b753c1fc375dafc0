"""A recording's predictions counted slice by slice, for density volumes and the worst moments."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.examples import Example
from evstudio.analysis.membership import classes_of
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events

SLICE_US = 10_000
MAX_SLICES = 1_000
"""Longer recordings get longer slices."""
MAX_PROBES = 2**15
"""On a sensor with more pixels, areas are measured on every second row and column, or fewer."""
APART_US = 200_000
"""Moments closer than this are one mistake."""


class Slices:
    """Each array has a row per slice and a column per class, background first."""

    def __init__(self, example: Example, classes: tuple[str, ...]) -> None:
        self._example, self._classes = example, classes
        total_us = sum(last + 1 - start for start, last in example.spans)
        step_us = max(SLICE_US, -(-total_us // MAX_SLICES))
        bounds = [
            (t, min(t + step_us, last + 1))
            for start, last in example.spans
            for t in range(start, last + 1, step_us)
        ]
        self._starts, stops = np.array(bounds, np.int64).T.copy()
        self._lengths_us = stops - self._starts
        self._middles = self._starts + self._lengths_us // 2
        self._true, self._predicted, self._hits = np.zeros(
            (3, len(bounds), len(classes) + 1), np.int64
        )

    def add(
        self, t: NDArray[np.int64], truth: NDArray[np.uint8], predicted: NDArray[np.uint8]
    ) -> None:
        """Events that lie in the spans."""
        per_slice = np.diff(t.searchsorted(self._starts), append=len(t))
        rows = np.repeat(np.arange(0, self._true.size, self._true.shape[1]), per_slice)
        true = rows + truth
        for counts, places in (
            (self._true, true),
            (self._predicted, rows + predicted),
            (self._hits, true[truth == predicted]),
        ):
            counts += np.bincount(places, minlength=counts.size).reshape(counts.shape)

    def volumes(self, progress: Progress = SILENT) -> NDArray[np.float64]:
        """For the predictions and for all events alike, and for each class: [[TN, FP], [FN, TP]].

        In each slice a class has a true volume, its shapes, and a false one, the rest. A volume is
        positive if the class's events are denser in it than in the whole recording (El Arja 4.4.3).
        """
        whole = self._lengths_us[:, None] * float(math.prod(self._example.sensor.shape))
        inside = self._shares_covered(progress) * whole
        sizes = np.stack([whole - inside, inside])
        everything = self._true.sum(1, keepdims=True)
        tables = []
        for found, within in (self._predicted, self._hits), (everything, self._true):
            positive = np.stack([found - within, within]) * whole.sum() > found.sum(0) * sizes
            tables.append(np.stack([(sizes * ~positive).sum(1), (sizes * positive).sum(1)], axis=1))
        return np.moveaxis(np.array(tables), -1, 1)[:, 1:]

    def worst(self) -> Iterator[tuple[int, int, str]]:
        """Distinct moments, the worst first: how many events are wrong, when, and in words."""
        wrong = (self._true - self._hits).sum(1)
        while wrong.any():
            row = int(wrong.argmax())
            yield int(wrong[row]), int(self._middles[row]), self._in_words(row)
            wrong[np.abs(self._middles - self._middles[row]) < APART_US] = 0

    def _in_words(self, row: int) -> str:
        missed, false = ((each - self._hits)[row, 1:] for each in (self._true, self._predicted))
        if missed.max() >= false.max():
            most, words = missed.max(), f"of {self._classes[missed.argmax()]} missed"
        else:
            most, words = false.max(), f"taken for {self._classes[false.argmax()]}"
        wrong = (self._true - self._hits)[row].sum()
        if most == wrong:
            return f"{most:,} events {words}"
        return f"{wrong:,} events wrong, with {most:,} {words}"

    def _shares_covered(self, progress: Progress) -> NDArray[np.float64]:
        """How much of the sensor each class covers in the middle of each slice."""
        sensor = self._example.sensor
        labels = self._example.labels.model_copy(update={"classes": self._classes})
        step = math.ceil(math.sqrt(math.prod(sensor.shape) / MAX_PROBES))
        y, x = np.mgrid[: sensor.height : step, : sensor.width : step].astype(np.uint16)
        covered = np.empty_like(self._true)
        for row, t in enumerate(self._middles):
            progress.check()
            times, on = np.full(x.size, t), np.ones(x.size, np.bool_)
            probes = Events.trusted(times, x.ravel(), y.ravel(), on, sensor)
            covered[row] = np.bincount(classes_of(probes, labels), minlength=covered.shape[1])
        return covered / int(x.size)
