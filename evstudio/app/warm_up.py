"""Compiling the kernels before they are needed. Run as a program, this uses each of them once.

Compiling holds the GIL, so it happens in another process, which fills numba's cache on disk.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import evstudio
from evstudio.jobs.installation import child
from evstudio.jobs.progress import Progress
from evstudio.recordings.folders import user_folder

STEPS = ("simulator", "views", "tracker", "measures", "classifier", "detector")


def is_needed() -> bool:
    try:
        return not _stamp().exists()
    except OSError:  # With no cache folder, it would be done again at every start.
        return False


def run(progress: Progress) -> None:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        subprocess.Popen(**child(__name__, folder)) as process,
    ):
        try:
            while True:
                begun = [step for step in STEPS if Path(folder, step).exists()] or [STEPS[0]]
                progress.report((len(begun) - 1) / len(STEPS), begun[-1])
                try:
                    if process.wait(0.1) == 0:
                        _stamp().touch()
                    return
                except subprocess.TimeoutExpired:
                    continue
        finally:
            process.kill()


def _stamp() -> Path:
    """Named after everything that makes numba compile again."""
    package = Path(evstudio.__file__).parent
    changed = max(path.stat().st_mtime for path in package.rglob("*.py"))
    key = f"{package} {changed} {sys.version} {version('numba')}"
    return user_folder("cache") / f"compiled-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def _use_kernels(folder: Path) -> Iterator[None]:
    """Yields after each of `STEPS`."""
    import numpy as np

    from evstudio.analysis import (
        asynchronous,
        characterization,
        classification,
        pictures,
        rates,
        traces,
        tracking,
    )
    from evstudio.analysis.filters import Filters
    from evstudio.analysis.pictures.modes import MODES
    from evstudio.simulation.discs import write_sample

    path = folder / "sample.aedat4"
    labels = write_sample(path, seconds=0.2)
    yield
    with evstudio.open(path) as recording:
        rates.rate_overview(recording)
        for mode in (name for name, mode in MODES.items() if not mode.needs_model):
            pictures.draw(recording, recording.t_last, pictures.Display(mode=mode))
        yield
        first = labels.tracks[0].keyframes[0]
        tracking.snap(recording, recording.t_last // 2, first.x, first.y)
        tracking.follow(recording, labels.tracks[0].with_keyframes([first]))
        yield
        traces.trace_overview(recording)
        Filters(hot_pixels=True, refractory_us=10, background_us=10).start(recording)(
            recording.events()
        )
        characterization.noise(recording)
        yield
        # One class for each half will do, as only the kernels matter.
        middle, whole = recording.t_last // 2, classification.Example.whole
        halves = whole(recording, "a", (0, middle)), whole(recording, "b", (middle, 2 * middle))
        for items in [classification.Example.of(recording, labels)], halves:
            examples = classification.Examples.of(items)
            model = classification.train(examples)
            classification.evaluate(model, examples)
            if isinstance(model, classification.EventModel):
                classification.count_objects(model, recording)
        yield
        # The engine's kernels are the same for every network.
        surface, sensor = asynchronous.Surface(10_000), recording.sensor
        weights = np.ones((1, surface.shape(sensor)[0], 3, 3), np.float32)
        stack = asynchronous.Conv(weights, np.zeros(1, np.float32)), asynchronous.MaxPool()
        asynchronous.Engine(stack, surface, sensor).step(recording.events(), recording.t_last)
        asynchronous.LeakyLayer(surface, sensor).add(recording.events()).at(recording.t_last)
        yield


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    scratch = Path(sys.argv[1])
    steps = _use_kernels(scratch)
    for name in STEPS:
        (scratch / name).touch()
        next(steps)
