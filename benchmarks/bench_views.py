"""From events to a representation, and from a file to a finished image.

Every call ends in a NumPy array. Before it is timed, each peer's is checked to hold the events.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import dv_processing as dv
import eventcv
import numpy as np
from tonic.functional import to_averaged_timesurface_numpy

import evstudio
from benchmarks.data import sample_events
from benchmarks.timing import Row, best_seconds, race
from evstudio import Events, Sensor
from evstudio.analysis.pictures import Display, draw
from evstudio.analysis.representations import hats, time_surface, voxel_grid
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch

TAU_US = 25_000
WINDOW_EVENTS = (5_000, 42_000)
HD = Sensor(1280, 720)


def rows() -> Iterator[Row]:
    for events in (sample_events(), _enlarged(sample_events())):
        middle = len(events) // 2
        windows = [events[middle : middle + count] for count in WINDOW_EVENTS]
        with tempfile.TemporaryDirectory() as folder:
            for part in (*windows, events):
                path = _saved(part, Path(folder, f"{len(part)}.aedat4"))
                yield _voxel_grid(part, path)
                yield _time_surface(part, path)
            yield from (_scrubbing(path, count) for count in WINDOW_EVENTS)
        # tonic would take minutes over the whole recording.
        yield from map(_hats, windows)


def _enlarged(events: Events) -> Events:
    """The same scene on a larger sensor: each event lands somewhere in its enlarged pixel."""
    within = np.random.default_rng(0).random((2, len(events)))
    x = (events.x + within[0]) * HD.width // events.sensor.width
    y = (events.y + within[1]) * HD.height // events.sensor.height
    return Events(events.t, x, y, events.p, HD)


def _saved(events: Events, path: Path) -> str:
    with Aedat4Writer(path, events.sensor) as writer:
        writer.write(Batch(events))
    return str(path)


def _named(work: str, sensor: Sensor, count: int) -> str:
    return f"{work}, {sensor.width}×{sensor.height}, {count:,} events"


def _race(work: str, events: Events, ours: Callable, peers: dict[str, Callable]) -> Row:
    rounds = 5 if len(events) > 1e6 else 30
    return race(_named(work, events.sensor, len(events)), len(events), ours, peers, 2, rounds)


def _pixels_fired(events: Events) -> np.ndarray:
    fired = np.zeros(events.sensor.shape, bool)
    fired[events.y, events.x] = True
    return fired


def _voxel_grid(events: Events, path: str) -> Row:
    stream, span_us = eventcv.load(path), int(events.t[-1] - events.t[0]) + 1

    def with_eventcv() -> np.ndarray:
        # By default it would take only the last 30 ms.
        return stream.voxel(bins=9, window_us=span_us).numpy()

    assert np.allclose(with_eventcv(), voxel_grid(events), atol=0.02)
    peers = {"eventcv": with_eventcv}
    return _race("Voxel grid", events, lambda: voxel_grid(events), peers)


def _time_surface(events: Events, path: str) -> Row:
    store = dv.io.MonoCameraRecording(path).getEventsTimeRange(events.t[0], events.t[-1] + 1)
    stream, surface = eventcv.load(path), dv.TimeSurface(events.sensor.shape[::-1])

    def with_dv() -> np.ndarray:
        """Only scales the latest times to 8 bits, with no exponential and no polarity."""
        surface.reset()
        surface.accept(store)
        return surface.generateFrame().image

    def with_eventcv() -> np.ndarray:
        """Gives a plane for each polarity."""
        return stream.tsurf(tau_us=TAU_US).numpy()

    assert np.allclose(with_eventcv().max(axis=0), abs(time_surface(events, TAU_US)), atol=1e-4)
    assert len(store) == len(events)
    assert with_dv()[_pixels_fired(events[len(events) // 2 :])].all()
    peers = {"dv-processing": with_dv, "eventcv": with_eventcv}
    return _race("Time surface", events, lambda: time_surface(events, TAU_US), peers)


def _hats(events: Events) -> Row:
    # tonic subtracts coordinates, so they must be signed, and it holds times as float32.
    array = events.to_array().astype([(name, np.int64) for name in "txyp"])
    array["t"] -= array["t"][0]
    size = (events.sensor.width, events.sensor.height, 2)

    def with_tonic() -> np.ndarray:
        return to_averaged_timesurface_numpy(array, size, 10, 7, 10**9, TAU_US, "exp")

    # It takes seconds and has nothing to warm up, so it runs once.
    begun = time.perf_counter()
    histograms = with_tonic()
    seconds = time.perf_counter() - begun
    assert np.count_nonzero(histograms) >= np.count_nonzero(hats(events, TAU_US, 10, 3)) > 0
    (own,) = best_seconds(lambda: hats(events, TAU_US, 10, 3))
    work, millions = _named("HATS", events.sensor, len(events)), len(events) / 1e6
    return Row(work, "M events/s", millions / own, "tonic", millions / seconds, 100)


def _scrubbing(path: str, count: int) -> Row:
    """The same windows in each round, so evstudio's come from its cache, as in scrubbing."""
    in_dv, in_eventcv = dv.io.MonoCameraRecording(path), eventcv.open(path)
    with evstudio.open(path) as recording:
        first, last, sensor = recording.t_first, recording.t_last, recording.sensor
        display = Display(tau_us=count * (last - first) // recording.count // 5, frames=False)
        window_us = 5 * display.tau_us
        starts = np.random.default_rng(0).integers(first, last - window_us, 30).tolist()
        visualizer = dv.visualization.EventVisualizer((sensor.width, sensor.height))

        def ours(start: int) -> np.ndarray:
            return draw(recording, start + window_us - 1, display).image

        def with_dv(start: int) -> np.ndarray:
            return visualizer.generateImage(in_dv.getEventsTimeRange(start, start + window_us))

        def with_eventcv(start: int) -> np.ndarray:
            return in_eventcv.slice(t0_us=start, t1_us=start + window_us).redblue().numpy()

        fired = _pixels_fired(recording.events(starts[0], starts[0] + window_us))
        assert np.array_equal((with_dv(starts[0]) != 255).any(axis=2), fired)
        assert np.array_equal((with_eventcv(starts[0]) != 255).any(axis=0), fired)
        own, *others = best_seconds(
            *(
                lambda image=image: sum(image(start).size for start in starts)
                for image in (ours, with_dv, with_eventcv)
            )
        )
    seconds, name = min(zip(others, ("dv-processing", "eventcv"), strict=True))
    work = _named("Random window to a finished image", sensor, count)
    return Row(work, "images/s", len(starts) / own, name, len(starts) / seconds, 2)
