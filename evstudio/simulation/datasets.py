"""A scene, a video or images, turned into a dataset of simulated recordings."""

import importlib.metadata
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from evstudio.jobs.errors import InputError
from evstudio.jobs.executor import run_batch
from evstudio.jobs.libraries import load_ffmpeg
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.label_file import LabelFile
from evstudio.recordings.labels import Labels
from evstudio.recordings.meta import Meta
from evstudio.recordings.opening import open_recording
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch
from evstudio.simulation.layout import PlannedTake, plan_takes
from evstudio.simulation.pictures import picture_light, read_picture
from evstudio.simulation.pixel_model import (
    NO_FRAMES,
    USUAL_MODEL,
    USUAL_SETTINGS,
    VIRTUAL_DAVIS346,
    PixelModel,
)
from evstudio.simulation.plan import Simulation
from evstudio.simulation.scenes.image import ImageScene
from evstudio.simulation.scenes.motion import saccades
from evstudio.simulation.scenes.scene import Scene
from evstudio.simulation.scenes.table import make_scene
from evstudio.simulation.sensor_model import SensorModel

SCENE_SECONDS = 4.0
SACCADE_US = 100_000
"""Each of the three, as in Cannici 5.5.1."""

_VERSION = importlib.metadata.version("evstudio")


@dataclass(frozen=True)
class SimulatedTake:
    """`seed` is the take's own, which its scene and its sensor were given."""

    path: Path
    events: int
    threshold: float
    seed: int
    labelled: bool


def simulate(
    source: str | Path,
    out: str | Path,
    plan: Simulation | None = None,
    model: PixelModel = USUAL_MODEL,
    progress: Progress = SILENT,
    scheduler: str | None = None,
    notes: dict[str, JsonValue] | None = None,
) -> list[SimulatedTake]:
    """Fill the new or empty folder `out` from a scene's name, a video, an image or a folder.

    If it fails or is cancelled, nothing is left. `scheduler` is a Dask cluster's address.
    `notes` join the facts in each take's meta file.
    """
    plan, out = plan or Simulation(), Path(out)
    takes = plan_takes(source, plan, progress)
    sensor, made = sensor_for(takes[0], plan), dict[int, SimulatedTake]()

    def finished(index: int, outcome: SimulatedTake | InputError) -> None:
        if isinstance(outcome, InputError):
            raise outcome
        made[index] = replace(outcome, path=out / takes[index].place)

    with whole_folder(out) as draft:
        work = partial(_make_take, draft.absolute(), sensor, plan, model, notes or {})
        reads = [Path(take.source) for take in takes if take.kind != "scene"]
        items = list(enumerate(takes))
        run_batch(work, items, finished, scheduler, progress, reads=reads, writes=draft.absolute())
    return [made[index] for index in range(len(takes))]


def _make_take(
    folder: Path,
    sensor: Sensor,
    plan: Simulation,
    model: PixelModel,
    notes: dict[str, JsonValue],
    numbered: tuple[int, PlannedTake],
    progress: Progress,
) -> SimulatedTake:
    index, take = numbered
    seed, threshold = take_draws(plan, index)
    batches, labels = take_stream(take, sensor, plan, model, seed, threshold, progress)
    path = folder / take.place
    count = _write(path, sensor, batches, frames=take.kind == "scene")
    facts = {
        "kind": take.kind,
        "source": take.source,
        "seed": seed,
        "threshold": threshold,
        "plan": plan.model_dump(),
        "model": model.model_dump(),
        "evstudio": _VERSION,
        **notes,
    }
    Meta(simulated=True, take={"simulation": facts}).write(Meta.beside(path))
    if labels:
        save_true_labels(path, labels)
    return SimulatedTake(path, count, threshold, seed, bool(labels))


def take_draws(plan: Simulation, index: int) -> tuple[int, float]:
    """The seed and the threshold of the take at this place in the plan."""
    rng = np.random.default_rng([plan.seed, index])
    return int(rng.integers(2**31)), round(rng.uniform(*plan.thresholds), 4)


def sensor_for(first: PlannedTake, plan: Simulation) -> Sensor:
    if first.kind == "scene":
        return plan.sensor(VIRTUAL_DAVIS346.width, VIRTUAL_DAVIS346.height, usually_colour=True)
    path = Path(first.source)
    if first.kind == "video":
        load_ffmpeg()
        from evstudio.simulation.video import video_size  # FFmpeg is slow to load.

        return plan.sensor(*video_size(path))
    return plan.sensor(*read_picture(path).size)


def take_stream(
    take: PlannedTake,
    sensor: Sensor,
    plan: Simulation,
    model: PixelModel,
    seed: int,
    threshold: float,
    progress: Progress,
) -> tuple[Iterable[Batch], Labels | None]:
    if take.kind == "video":
        from evstudio.simulation.video import events_from_frames, video_frames

        frames = video_frames(Path(take.source), sensor, plan.seconds, progress)
        return map(Batch, events_from_frames(frames, sensor, model, seed, threshold)), None
    scene: Scene
    if take.kind == "scene":
        scene = make_scene(take.source, sensor, seed)
        seconds, settings = plan.seconds or SCENE_SECONDS, USUAL_SETTINGS
    else:
        light = picture_light(read_picture(Path(take.source)), sensor)
        scene = ImageScene(light, sensor, saccades(plan.saccade_px, SACCADE_US))
        seconds, settings = plan.seconds or 3 * SACCADE_US / 1e6, NO_FRAMES
    stop = max(round(seconds * 1e6 / scene.tick_us), 1) * scene.tick_us
    watching = SensorModel(scene, sensor, seed, model, threshold, settings)
    return watching.run(stop, progress), scene.labels(stop)


def _write(path: Path, sensor: Sensor, batches: Iterable[Batch], frames: bool) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A cluster tries again what a dead worker had begun.
    count = 0
    with Aedat4Writer(path, sensor, frames=frames) as writer:
        for batch in batches:
            writer.write(batch)
            count += len(batch.events)
    return count


def save_true_labels(path: Path, labels: Labels) -> None:
    with open_recording(path) as recording:
        file = LabelFile(recording)
        file.save(labels)
    if not file.path.exists():  # They went to the spare place, which would not follow the take.
        Labels.spare(path).unlink(missing_ok=True)
        raise InputError(f"The labels of {path.name} could not be written. Is the disk full?")


def check_free(out: Path) -> None:
    if not out.exists():
        if not out.parent.is_dir():
            raise InputError(f"The folder {out.parent} does not exist.")
    elif not out.is_dir() or any(not entry.name.startswith(".") for entry in out.iterdir()):
        raise InputError(f"{out} already exists. Give a new or an empty folder.")


@contextmanager
def whole_folder(out: Path) -> Iterator[Path]:
    """A hidden draft folder, whose content moves up into `out` only on success."""
    check_free(out)
    if new := not out.exists():
        out.mkdir()
    try:
        with tempfile.TemporaryDirectory(prefix=".evstudio-", dir=out) as draft:
            yield Path(draft)
            entries = list(Path(draft).iterdir())
            if taken := [entry.name for entry in entries if (out / entry.name).exists()]:
                raise InputError(f"{out / taken[0]} has appeared meanwhile, and is not replaced.")
            for entry in entries:
                entry.rename(out / entry.name)
    except BaseException:
        if new:
            with suppress(OSError):
                out.rmdir()
        raise
