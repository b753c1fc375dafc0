"""The sensor model, beside eventcv's `simulate` on the same frames."""

from functools import partial

import eventcv
import numpy as np

from benchmarks.timing import Row, best_seconds
from evstudio import Events, Sensor
from evstudio.simulation import PixelModel, events_from_frames
from evstudio.simulation.scenes.table import make_scene

MODEL = PixelModel(mismatch=0.15, shot_noise_hz=0, leak_hz=0.1, hot_pixels=0)
"""The same pixel for both. Shot noise is left out, since their laws for it differ."""
PEER = {"sigma_thres": 0.03, "shot_noise_rate_hz": 0, "leak_rate_hz": 0.1, "cutoff_hz": 3000}


def _frames(sensor, count, fps):
    scene = make_scene("discs", sensor)
    lights = (scene.light(index * 10**6 // fps).transpose(1, 2, 0) for index in range(count))
    return np.array([(255 * light ** (1 / 2.2)).astype(np.uint8) for light in lights], order="C")


def _ours(frames, sensor, fps, threshold):
    shots = ((index * 10**6 // fps, frame) for index, frame in enumerate(frames))
    return Events.join(list(events_from_frames(shots, sensor, MODEL, threshold=threshold)), sensor)


def rows():
    for sensor, count, fps, upsample, target in (
        (Sensor(346, 260), 100, 200, "adaptive", 10),
        (Sensor(1280, 720), 8, 200, "adaptive", 10),
        (Sensor(346, 260), 100, 200, "off", None),
    ):
        frames = _frames(sensor, count, fps)
        peer = partial(eventcv.simulate, frames, fps=fps, upsample=upsample, **PEER)
        # The peer gives more events at one threshold, so ours is lowered until the rates meet.
        wanted, threshold = len(peer()), 0.2
        for _ in range(3):
            threshold *= len(_ours(frames, sensor, fps, threshold)) / wanted
        ours = partial(_ours, frames, sensor, fps, threshold)
        own_s, peer_s = best_seconds(ours, peer, rounds=2)
        yield Row(
            f"Simulator, {sensor.width}×{sensor.height}, "
            f"{len(ours()):,} events to the peer's {wanted:,}",
            "frames/s",
            count / own_s,
            "eventcv" if upsample == "adaptive" else "eventcv, upsampling off",
            count / peer_s,
            target,
        )
