"""FEAST and the per-event classifier, beside eventcv's FEAST."""

import tempfile
from functools import partial
from pathlib import Path

import eventcv
import numpy as np

import evstudio
from benchmarks.data import sample_events
from benchmarks.timing import race
from evstudio.analysis.classification import Recipe, train
from evstudio.analysis.feast import Feast
from evstudio.simulation.discs import write_sample

TAU_US = 100_000


def _both(events, neurons):
    """Our layer and the peer's, each with its events, and each fitted once."""
    columns = np.stack([events.x, events.y, events.t, events.p], axis=1)
    size = events.sensor.width, events.sensor.height
    stream = eventcv.from_numpy(columns, sensor_size=size, time_unit="us")
    peer = eventcv.FEAST(neurons, patch=11, tau_us=TAU_US, per_polarity=False)
    peer.fit(stream)
    return Feast(neurons, radius=5, tau_us=TAU_US).fit(events), peer, stream


def _model():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.aedat4")
        labels = write_sample(path, seconds=1, seed=1)
        with evstudio.open(path) as recording:
            return train([(recording, labels)], Recipe(neurons=32))


def _classify(model, events):
    return model.predictor(events.sensor).classify(events)


def rows():
    # The peer would need minutes for the whole sample. 20,000 events are a camera's packet or two.
    for neurons, count, target in ((16, 500_000, 40), (16, 20_000, 40), (120, 200_000, 60)):
        events = sample_events()[:count]
        ours, peer, stream = _both(events, neurons)
        for step, ratio in (("transform", target), ("fit", 10)):
            yield race(
                f"FEAST {step}, {neurons} neurons, {count:,} events",
                count,
                partial(getattr(ours, step), events),
                {"eventcv": partial(getattr(peer, step), stream)},
                target=ratio,
                rounds=3,
            )
    model = _model()
    for count in (300_000, 20_000):
        events = sample_events()[:count]
        _, peer, stream = _both(events, 32)
        yield race(
            f"Whole per-event classifier, 32 neurons, {count:,} events",
            count,
            partial(_classify, model, events),
            {"eventcv, transform alone": partial(peer.transform, stream)},
            target=20,
            rounds=3,
        )
