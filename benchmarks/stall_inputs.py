"""Simulated inputs for `stalls`, made without the kernels whose first use is to be measured."""

import subprocess
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from evstudio import Events, Keyframe, Labels, Sensor, Track
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch

KEYFRAMES = 50
MODEL = "noise.model"


@dataclass(frozen=True)
class Input:
    width: int
    height: int
    seconds: int
    events_per_s: int
    tracks: int
    files: int

    def __str__(self) -> str:
        return (
            f"{self.width}×{self.height}, {self.seconds} s, {self.seconds * self.events_per_s:,} "
            f"events, {self.tracks} tracks of {KEYFRAMES} keyframes, {self.files:,} files"
        )


INPUTS = {
    "usual": Input(346, 260, 6, 500_000, 20, 300),
    "large": Input(1280, 720, 60, 500_000, 200, 3000),
}


def write_input(folder: Path, size: Input) -> Path:
    """A labelled recording of noise, in the first subfolder of a folder of short ones."""
    (folder / "long").mkdir(parents=True)
    rng, sensor = np.random.default_rng(0), Sensor(size.width, size.height)
    _write_noise(
        path := folder / "long" / "long.aedat4", sensor, size.seconds, size.events_per_s, rng
    )
    _write_noise(short := folder / "short-0.aedat4", sensor, 1, 100, rng)
    for number in range(1, size.files - 1):
        (folder / f"short-{number}.aedat4").write_bytes(short.read_bytes())
    tracks = tuple(_track(number + 1, size, rng) for number in range(size.tracks))
    proposals = (_track(size.tracks + 1, size, rng),)
    complete = ((0, size.seconds * 10**6),)
    labels = Labels(classes=("disc",), complete=complete, tracks=tracks, proposals=proposals)
    labels.write(Labels.beside(path))
    return path


def write_classes(folder: Path) -> Path:
    """A dataset of whole recordings of noise, in two class folders."""
    rng = np.random.default_rng(0)
    for name, number in product("ab", range(10)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        _write_noise(folder / name / f"{number}.aedat4", Sensor(34, 34), 1, 2000, rng)
    return folder


def _write_noise(
    path: Path, sensor: Sensor, seconds: int, count: int, rng: np.random.Generator
) -> None:
    t, x, y, p = (rng.integers(0, top, count) for top in (10**6, sensor.width, sensor.height, 2))
    t.sort()
    with Aedat4Writer(path, sensor) as writer:
        for second in range(seconds):
            writer.write(Batch(Events(t + second * 10**6, x, y, p, sensor)))


def write_model(home: Path) -> None:
    """Trained on noise, in another process. It is there to be opened and run."""
    path = write_input(home / "training", Input(100, 100, 1, 30_000, 5, 2))
    command = [sys.executable, "-m", "evstudio", "train", path, "--out", home / MODEL]
    subprocess.run([*command, "--recipe", "feast"], check=True, stdout=subprocess.DEVNULL)


def _track(number: int, size: Input, rng: np.random.Generator) -> Track:
    start, length = rng.uniform(0, 0.75), 0.25
    times = np.linspace(start, start + length, KEYFRAMES) * size.seconds * 1e6
    places = rng.uniform(0, (size.width, size.height)) + rng.normal(0, 2, (KEYFRAMES, 2)).cumsum(0)
    keyframes = (
        Keyframe(t=int(t), x=x, y=y, r=15) for t, (x, y) in zip(times, places, strict=True)
    )
    return Track(id=number, class_name="disc", keyframes=tuple(keyframes))
