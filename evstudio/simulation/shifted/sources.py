"""The recordings that samples are composed from, and the side that each serves."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import Split, class_of, files_by_split, held_out
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording
from evstudio.recordings.sensor import Region
from evstudio.simulation.shifted.framing import RADIUS_PX, boxes_over_time
from evstudio.simulation.shifted.settings import USUAL_TEST, Composition

MAX_SECONDS, MAX_EVENTS = 60, 20_000_000

type Classed = tuple[Path, str]


@dataclass(frozen=True, eq=False)
class Source:
    """Its object stays within `region`. `boxes` count from there, and from the first event."""

    path: Path
    class_name: str
    fingerprint: str
    simulated: bool
    count: int
    region: Region
    boxes: NDArray[np.int64]

    @property
    def first_us(self) -> int:
        return int(self.boxes[0, 0])

    @property
    def last_us(self) -> int:
        return int(self.boxes[-1, 0])

    def events(self) -> Events:
        """Those of the region, on the clock of `boxes`."""
        with open_recording(self.path) as recording:
            own = recording.events().cropped(self.region)
            return Events.trusted(own.t - recording.t_first, own.x, own.y, own.p, own.sensor)


def read_source(window_us: int, file: Classed, progress: Progress) -> Source:
    with open_recording(file[0], progress=progress) as recording:
        if not recording.count:
            raise InputError("It holds no events.")
        seconds = (recording.t_last - recording.t_first) / 1e6
        if recording.count > MAX_EVENTS or seconds > MAX_SECONDS:
            raise InputError(f"The limits are {MAX_SECONDS} s and {MAX_EVENTS:,} events.")
        events, fingerprint = recording.events(), recording.fingerprint
    if not len(boxes := boxes_over_time(events, window_us)):
        raise InputError("Its events form no object. A longer box window may find one.")
    sensor = events.sensor
    start = np.maximum(boxes[:, 1:3].min(0) - RADIUS_PX, 0)
    stop = np.minimum(boxes[:, 3:].max(0) + RADIUS_PX + 1, (sensor.width, sensor.height))
    region = Region(*start.tolist(), *(stop - start).tolist())
    return Source(
        *file,
        fingerprint,
        sensor.simulated,
        len(events),
        region,
        boxes - (events.t[0], *start, *start),
    )


def files_by_side(
    dataset: Path, plan: Composition, progress: Progress
) -> tuple[dict[Split, list[Classed]], list[str]]:
    """Each side's files, shuffled so that any start has the classes in proportion. Then notes.

    Without a test folder, a share of each class's recordings is set aside for the test.
    """
    files, rng = files_by_split(dataset, progress), np.random.default_rng(plan.seed)
    train, test = (_by_class(files[side], dataset, rng, progress) for side in ("train", "test"))
    used = {file for side in (train, test) for each in side.values() for file in each}
    left = (file for group in files.values() for file in group if file not in used)
    notes = [f"Skipped {file.relative_to(dataset)}: it has no class or no split." for file in left]
    if not train:
        raise InputError(
            f"{dataset} holds no recordings to train on that have a class: put each in a folder "
            "named after its class."
        )
    if not test:
        for name, members in train.items():
            count = held_out(len(members), plan.test or USUAL_TEST)
            test[name], train[name] = members[:count], members[count:]
    if not any(test.values()):
        raise InputError(f"{dataset} needs two recordings of a class, to keep one for the test.")
    return {"train": _interleaved(train), "test": _interleaved(test)}, notes


def _by_class(
    files: list[Path], dataset: Path, rng: np.random.Generator, progress: Progress
) -> dict[str, list[Path]]:
    classes = defaultdict(list)
    for place in rng.permutation(len(files)):
        progress.check()
        labels = Labels.find(file := files[place])
        stated = Labels.read(labels).recording_class if labels.exists() else None
        if name := class_of(file, dataset, stated):
            classes[name].append(file)
    return classes


def _interleaved(classes: dict[str, list[Path]]) -> list[Classed]:
    ranked = [
        (rank / len(members), (file, name))
        for name, members in classes.items()
        for rank, file in enumerate(members)
    ]
    return [file for _, file in sorted(ranked, key=lambda pair: pair[0])]
