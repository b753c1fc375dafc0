"""From events, and from a file, to a finished image."""

from collections.abc import Iterator

import dv_processing as dv
import eventcv
import numpy as np

import evstudio
from benchmarks.data import sample_events, sample_file
from benchmarks.timing import Row, best_seconds, race
from evstudio.analysis.pictures import Display, draw
from evstudio.analysis.representations import time_surface

TAU_US = 25_000
WINDOW_EVENTS = 42_000


def rows() -> Iterator[Row]:
    yield _time_surface()
    yield _scrubbing()


def _time_surface() -> Row:
    events, path = sample_events(), str(sample_file())
    store = dv.io.MonoCameraRecording(path).getEventsTimeRange(events.t[0], events.t[-1] + 1)
    stream = eventcv.load(path)

    def with_dv() -> object:
        surface = dv.TimeSurface((events.sensor.width, events.sensor.height))
        surface.accept(store)
        return surface.generateFrame()

    peers = {"dv-processing": with_dv, "eventcv": lambda: stream.tsurf(tau_ms=TAU_US / 1000)}
    return race("Time surface", len(events), lambda: time_surface(events, TAU_US), peers, 2)


def _scrubbing() -> Row:
    path = str(sample_file())
    recording, in_dv, in_eventcv = (
        evstudio.open(path),
        dv.io.MonoCameraRecording(path),
        eventcv.open(path),
    )
    first, last = recording.t_first, recording.t_last
    window_us = WINDOW_EVENTS * (last - first) // recording.count
    starts = np.random.default_rng(0).integers(first, last - window_us, 100).tolist()
    display = Display(tau_us=window_us // 5, frames=False)
    visualizer = dv.visualization.EventVisualizer((recording.sensor.width, recording.sensor.height))

    def ours() -> None:
        for start in starts:
            draw(recording, start + window_us, display)

    def with_dv() -> None:
        for start in starts:
            visualizer.generateImage(in_dv.getEventsTimeRange(start, start + window_us))

    def with_eventcv() -> None:
        for start in starts:
            in_eventcv.slice(t0_us=start, t1_us=start + window_us).redblue().numpy()

    own, *others = best_seconds(ours, with_dv, with_eventcv)
    seconds, name = min(zip(others, ("dv-processing", "eventcv"), strict=True))
    work = "Random window of 42,000 events to a finished image"
    return Row(work, "images/s", len(starts) / own, name, len(starts) / seconds, 2)
