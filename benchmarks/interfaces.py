"""`python -m benchmarks.interfaces [JOB ...]` times each main job as a command and in Python.

The inputs are a small and a large simulated take. With `--seconds 40` the large one is ten times as
long as `evstudio simulate` makes them, and the run takes twice as long.

Each figure is one run, with an empty cache. A command's time includes its start. Python's does not:
the job has run once before, on the small take. Peaks count only once the kernels are compiled.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import evstudio
from evstudio import analysis

SMALL_SECONDS = 1
CENTRE = 173, 130


@dataclass(frozen=True)
class Take:
    """What a job is given. Its output goes to `out`, with a suffix of its own."""

    scene: str
    seconds: float
    seed: int
    folder: Path
    out: Path

    @property
    def file(self) -> Path:
        return self.folder / str(self.seconds) / f"{self.scene}-001.aedat4"

    @property
    def model(self) -> Path:
        """One for both takes, so that only their length differs."""
        return self.folder / "model"

    @cached_property
    def track(self) -> evstudio.Track:
        """The labelled track that comes nearest the sensor's centre, drawn only there."""
        labels = evstudio.Labels.read(evstudio.Labels.beside(self.file))
        places = [(track, keyframe) for track in labels.tracks for keyframe in track.keyframes]
        track, keyframe = min(places, key=lambda place: place[1].distance(*CENTRE))
        return track.with_keyframes([keyframe])

    @property
    def drawn(self) -> evstudio.Keyframe:
        return self.track.keyframes[0]

    def open(self) -> evstudio.Recording:
        return evstudio.open(self.file)


def _simulate(take: Take) -> None:
    from evstudio.simulation.datasets import simulate
    from evstudio.simulation.plan import Simulation

    simulate(take.scene, take.out, Simulation(seconds=take.seconds, seed=take.seed))


def _info(take: Take) -> None:
    from evstudio.recordings.summary import summarise

    summarise(take.open())


def _filter(take: Take) -> None:
    filters = analysis.filters.Filters(hot_pixels=True, refractory_us=1000, background_us=10_000)
    evstudio.convert(take.open(), f"{take.out}.aedat4", filters=filters)


def _export_labels(take: Take) -> None:
    labels = evstudio.read_labels(recording := take.open())
    analysis.exchange.export_labels(recording, labels, f"{take.out}.npz")


def _train(take: Take) -> None:
    _, model = analysis.classification.run(analysis.classification.read_dataset(take.file))
    model.save(take.out)


def _predict(take: Take) -> None:
    for _ in analysis.classification.load_model(take.model).predict_chunks(take.open()):
        pass


def _evaluate(take: Take) -> None:
    model = analysis.classification.load_model(take.model)
    analysis.classification.evaluate(model, analysis.classification.read_test(take.file, model)[0])


def _count(take: Take) -> None:
    model = analysis.classification.load_model(take.model)
    analysis.classification.count_objects(model, take.open())


JOBS: dict[str, tuple[str, Callable[[Take], object]]] = {
    "simulate": (
        "simulate {0.scene} --seconds {0.seconds} --seed {0.seed} --out {0.out}",
        _simulate,
    ),
    "info": ("info {0.file}", _info),
    "convert": (
        "convert {0.file} {0.out}.h5",
        lambda take: evstudio.convert(take.open(), f"{take.out}.h5"),
    ),
    "filters": (
        "convert {0.file} {0.out}.aedat4 --hot-pixels --refractory-us 1000 --background-us 10000",
        _filter,
    ),
    "export": (
        "export {0.file} --out {0.out}.npy --window-us 200000",
        lambda take: analysis.representations.export_tensors(
            take.open(), f"{take.out}.npy", analysis.representations.Tensors(window_us=200_000)
        ),
    ),
    "render": (
        "render {0.file} --out {0.out}.mp4 --no-labels",
        lambda take: analysis.video.export_video(take.open(), f"{take.out}.mp4"),
    ),
    "track": (
        "track {0.file} --at {0.drawn.t} --circle {0.drawn.x},{0.drawn.y},{0.drawn.r} "
        "--out {0.out}.json",
        lambda take: analysis.tracking.follow(take.open(), take.track),
    ),
    "noise": (
        "characterize noise {0.file}",
        lambda take: analysis.characterization.noise(take.open()),
    ),
    "labels": ("labels export {0.file} --out {0.out}.npz", _export_labels),
    "train": ("train {0.file} --out {0.out}", _train),
    "predict": ("predict {0.model} {0.file} --out {0.out}.npy", _predict),
    "evaluate": ("evaluate {0.model} {0.file}", _evaluate),
    "count": ("count {0.model} {0.file}", _count),
}
"""Each job's command, and the same in Python."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    max_rss: int

    def __str__(self) -> str:
        peak_mb = self.max_rss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return f"{self.seconds:.2f} ({self.cpu_seconds:.2f}) | {peak_mb:.0f}"


def _cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    return sum(os.times()[:4])


def _as_command(command: str, take: Take) -> Cost:
    arguments = [sys.executable, "-m", "evstudio", *(part.format(take) for part in command.split())]
    start, cpu_start = time.perf_counter(), _cpu_seconds()
    subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu_start, peak)


def _in_python(name: str, take: Take) -> Cost:
    start, cpu_start = time.perf_counter(), _cpu_seconds()
    JOBS[name][1](take)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu_start, peak)


def _cleanly[What](measure: Callable[[What, Take], Cost], what: What, take: Take) -> Cost:
    """With an empty cache, and with no output left behind."""
    with tempfile.TemporaryDirectory(dir=take.folder) as scratch:
        os.environ["EVSTUDIO_HOME"] = scratch
        return measure(what, replace(take, out=Path(scratch, "out")))


def _in_fresh_process[What](
    measure: Callable[[What, Take], Cost], what: What, *takes: Take
) -> list[Cost]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return [pool.submit(_cleanly, measure, what, take).result() for take in takes]


def _prepare(small: Take, large: Take) -> None:
    os.environ["EVSTUDIO_HOME"] = str(small.folder / "home")
    for take in (small, large):
        if not take.file.exists():
            _as_command(JOBS["simulate"][0], replace(take, out=take.file.parent))
    if not small.model.exists():
        _as_command(JOBS["train"][0], replace(small, out=small.model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--scene", default="two-classes-occlusion", help="one with circles")
    parser.add_argument("--seconds", type=int, default=20, help="of the large take")
    parser.add_argument("--seed", type=int, default=4711)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the takes for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / f"{options.scene}-{options.seed}"
        folder.mkdir(parents=True, exist_ok=True)
        small, large = (
            Take(options.scene, seconds, options.seed, folder, out=folder)
            for seconds in (SMALL_SECONDS, options.seconds)
        )
        _prepare(small, large)
        print("| Job | Take, s | Command, s (CPU) | Peak, MB | Python, s (CPU) | Peak, MB |")
        print("|---|--:|--:|--:|--:|--:|")
        for name in options.jobs or JOBS:
            # Python goes first, as it compiles any kernel that is not yet on disk.
            _, *in_python = _in_fresh_process(_in_python, name, small, small, large)
            commands = _in_fresh_process(_as_command, JOBS[name][0], small, large)
            for take, command, function in zip((small, large), commands, in_python, strict=True):
                print(f"| {name} | {take.seconds} | {command} | {function} |", flush=True)


if __name__ == "__main__":
    main()
