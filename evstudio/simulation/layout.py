"""Which takes a source gives, and where in the dataset each goes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import SPLITS, held_out
from evstudio.simulation.pictures import SUFFIXES, find_images
from evstudio.simulation.plan import Simulation
from evstudio.simulation.scenes.table import SCENES

MAX_TAKES = 2_000_000


@dataclass(frozen=True)
class PlannedTake:
    """`source` is a scene's name or a file's path. `place` is within the dataset."""

    kind: Literal["scene", "video", "image"]
    source: str
    place: Path


def plan_takes(source: str | Path, plan: Simulation, progress: Progress) -> list[PlannedTake]:
    """A string that names a scene is that scene, even where a file has that name."""
    if isinstance(source, str) and source in SCENES:
        names = [Path(f"{source}-{number:03}.aedat4") for number in range(1, plan.takes + 1)]
        return [PlannedTake("scene", source, place) for place in _split(names, plan)]
    path = Path(source).absolute()
    if not source or not (path.is_file() or path.is_dir()):
        raise InputError(f'"{source}" is no file, folder or scene. Scenes: {", ".join(SCENES)}.')
    files = _images(path, progress) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{source} holds no images ({', '.join(SUFFIXES)}).")
    if len(files) * plan.takes > MAX_TAKES:
        raise InputError(f"That would be more than the limit of {MAX_TAKES:,} takes.")
    places = [file.relative_to(path if path.is_dir() else path.parent) for file in files]
    if plan.test and any(place.parts[0].lower() in SPLITS for place in places):
        raise InputError(f"{source} is already split into train and test: give no test share.")
    stems = Counter(str(place.with_suffix("")).lower() for place in places)
    places = [
        place if stems[str(place.with_suffix("")).lower()] > 1 else place.with_suffix("")
        for place in places
    ]
    # Files are split, not takes, so that no picture is on both sides.
    endings = [f"-{number:03}" for number in range(1, plan.takes + 1)] if plan.takes > 1 else [""]
    return [
        PlannedTake(
            "image" if file.suffix.lower() in SUFFIXES else "video",
            str(file),
            place.parent / f"{place.name}{ending}.aedat4",
        )
        for file, place in zip(files, _split(places, plan), strict=True)
        for ending in endings
    ]


def _images(folder: Path, progress: Progress) -> list[Path]:
    images = []
    for parts in find_images(folder):
        progress.check()
        images.append(folder.joinpath(*parts))
    return sorted(images)


def _split(places: list[Path], plan: Simulation) -> list[Path]:
    """Draw the test share from each folder, leaving at least one of it on either side."""
    if not plan.test:
        return places
    folders = defaultdict(list)
    for place in places:
        folders[place.parent].append(place)
    rng, tested = np.random.default_rng(plan.seed), set[Path]()
    for members in folders.values():
        count = held_out(len(members), plan.test)
        tested.update(members[index] for index in rng.permutation(len(members))[:count])
    if not tested:
        raise InputError("A test share needs at least two takes of a scene, or images in a folder.")
    return [SPLITS[place in tested] / place for place in places]
