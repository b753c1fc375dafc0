"""Filters, from events to the events kept, on simulated events at two sensor sizes."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import dv_processing as dv
import eventcv
import numpy as np

from benchmarks.data import sample_events
from benchmarks.timing import Row, race
from evstudio import Events, Region, Sensor
from evstudio.analysis import filters
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch

WINDOW_US = 10_000
PERIOD_US = 1_000
WINDOW_EVENTS = 42_000
HD = Sensor(1280, 720)


def rows() -> Iterator[Row]:
    for events in (sample_events(), _tiled(sample_events())):
        middle = len(events) // 2
        for part in (events, events[middle : middle + WINDOW_EVENTS]):
            yield from _races(part)


def _tiled(events: Events) -> Events:
    """Twelve stretches of the sample, playing at once in the tiles of a larger sensor."""
    tile, t = np.divmod(events.t - events.t[0], (events.t[-1] - events.t[0]) // 12 + 1)
    x, y = events.x + tile % 4 * 311, events.y + tile // 4 * 230
    order = np.argsort(t, kind="stable")
    return Events(t[order], x[order], y[order], events.p[order], HD)


def _races(events: Events) -> Iterator[Row]:
    sensor = events.sensor
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.aedat4")
        with Aedat4Writer(path, sensor) as writer:
            writer.write(Batch(events))
        stream = eventcv.load(str(path))
        store = dv.io.MonoCameraRecording(str(path)).getEventsTimeRange(
            events.t[0], events.t[-1] + 1
        )

    def with_dv(kind: Callable[..., Any], *settings: object) -> Callable[[], object]:
        def run() -> object:
            one = kind(*settings)
            one.accept(store)
            return one.generateEvents()

        return run

    def row(name: str, ours: Callable[[], object], *peers: Any) -> Row:
        work = f"{name} filter, {sensor.width}×{sensor.height}, {len(events):,} events"
        named = dict(zip(("eventcv", "dv-processing"), peers, strict=False))
        return race(work, len(events), ours, named, 2, 3 if len(events) > 1e6 else 40)

    size, window = (sensor.width, sensor.height), timedelta(microseconds=WINDOW_US)
    yield row(
        "Background-activity",
        lambda: filters.background_activity(events, WINDOW_US),
        lambda: stream.background_activity_filter(WINDOW_US),
        with_dv(dv.noise.BackgroundActivityNoiseFilter, size, window),
    )
    yield row(
        "Refractory",
        lambda: filters.refractory(events, PERIOD_US),
        lambda: stream.refractory_filter(PERIOD_US, refresh="all"),
    )
    yield row(
        "Polarity",
        lambda: filters.of_polarity(events, "on"),
        lambda: stream.filter_polarity(True),
        with_dv(dv.EventPolarityFilter, True),
    )
    box = (sensor.width // 8, sensor.height // 8, sensor.width * 3 // 4, sensor.height * 3 // 4)
    yield row(
        "Region",
        lambda: filters.in_region(events, Region(*box)),
        lambda: stream.crop(*box),
        with_dv(dv.EventRegionFilter, box),
    )
