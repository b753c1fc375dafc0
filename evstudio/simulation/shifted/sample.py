"""One sample: objects at random places, with fragments and noise around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import Events
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.labels import Labels
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import Region, Sensor
from evstudio.recordings.streams import Batch
from evstudio.recordings.tracks import Keyframe, Track
from evstudio.simulation.datasets import save_true_labels
from evstudio.simulation.shifted.settings import FRAME_US, Composition
from evstudio.simulation.shifted.sources import MAX_EVENTS, Source

FRAGMENT_PX = 8
TRIES = 200
"""At placing a sample's objects."""


@dataclass(frozen=True)
class Sample:
    """`place` is within the dataset."""

    place: Path
    seed: int
    objects: Sequence[Source]
    fragments: Sequence[Source]

    @property
    def simulated(self) -> bool:
        return any(source.simulated for source in (*self.objects, *self.fragments))


def write_sample(
    folder: Path, plan: Composition, classes: tuple[str, ...], sample: Sample, progress: Progress
) -> int:
    """The recording, its labels and its meta file. Gives the number of events."""
    origin = "simulated recordings" if sample.simulated else "real recordings"
    sensor = Sensor(*plan.sides, name=f"Composed from {origin}", simulated=sample.simulated)
    rng, last = np.random.default_rng(sample.seed), max(each.last_us for each in sample.objects)
    noise = round(plan.noise * last / FRAME_US)
    if noise + sum(each.count for each in sample.objects) > MAX_EVENTS:
        raise InputError(f"A sample would hold more than the limit of {MAX_EVENTS:,} events.")
    placed = list(zip(sample.objects, _places(sample.objects, sensor, rng), strict=True))
    parts = [_columns(source.events(), at) for source, at in placed]
    fragments: list[JsonValue] = []
    for source in sample.fragments:
        progress.check()
        piece = _fragment(source.events(), rng)
        at = _anywhere(piece.sensor.width, piece.sensor.height, sensor, rng)
        parts.append(_columns(piece.between(None, last + 1), at))
        fragments.append(_facts(source, at))
    parts.append(rng.integers(0, (last + 1, sensor.width, sensor.height, 2), (noise, 4)))
    rows = np.concatenate(parts)
    t, x, y, p = rows[rows[:, 0].argsort(kind="stable")].T

    path = folder / sample.place
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # A cluster tries again what a dead worker had begun.
    with Aedat4Writer(path, sensor) as writer:
        writer.write(Batch(Events(t, x, y, p, sensor)))
    facts: dict[str, JsonValue] = {
        "from": origin,
        "objects": [_facts(source, at) for source, at in placed],
        "fragments": fragments,
        "noise_events": noise,
        "plan": plan.model_dump(),
    }
    meta = Meta(camera=sensor.name, simulated=sensor.simulated, take={"composition": facts})
    meta.write(Meta.beside(path))
    tracks = tuple(_track(number, *each) for number, each in enumerate(placed, 1))
    shown = max(each.first_us for each in sample.objects), last
    save_true_labels(path, Labels(classes=classes, complete=(shown,), tracks=tracks))
    return len(t)


def _anywhere(width: int, height: int, sensor: Sensor, rng: np.random.Generator) -> Region:
    x, y = rng.integers((sensor.width - width + 1, sensor.height - height + 1)).tolist()
    return Region(x, y, width, height)


def _places(objects: Sequence[Source], sensor: Sensor, rng: np.random.Generator) -> list[Region]:
    """The largest first, each drawn evenly from the places that the earlier ones leave free."""
    sizes = [(each.region.width, each.region.height) for each in objects]
    order = sorted(range(len(sizes)), key=lambda number: -sizes[number][0] * sizes[number][1])
    for _ in range(TRIES):
        taken: dict[int, Region] = {}
        for number in order:
            width, height = sizes[number]
            free = np.ones((sensor.height - height + 1, sensor.width - width + 1), np.bool_)
            for other in taken.values():
                top, left = max(other.y - height + 1, 0), max(other.x - width + 1, 0)
                free[top : other.y + other.height, left : other.x + other.width] = False
            if not free.any():
                break
            y, x = divmod(int(rng.choice(np.flatnonzero(free))), free.shape[1])
            taken[number] = Region(x, y, width, height)
        else:
            return [taken[number] for number in range(len(sizes))]
    raise InputError(
        f"{len(sizes)} objects of up to {'×'.join(map(str, sizes[order[0]]))} pixels do not fit "
        f"side by side in {sensor.width}×{sensor.height}. Choose a larger size, or fewer objects."
    )


def _fragment(events: Events, rng: np.random.Generator) -> Events:
    """Around one of the events, so that it is not empty."""
    sensor, chosen = events.sensor, rng.integers(len(events))
    width, height = min(FRAGMENT_PX, sensor.width), min(FRAGMENT_PX, sensor.height)
    x = min(max(int(events.x[chosen]) - width // 2, 0), sensor.width - width)
    y = min(max(int(events.y[chosen]) - height // 2, 0), sensor.height - height)
    return events.cropped(Region(x, y, width, height))


def _columns(events: Events, at: Region) -> NDArray[np.int64]:
    return np.column_stack([events.t, events.x + at.x, events.y + at.y, events.p])


def _facts(source: Source, at: Region) -> JsonValue:
    names = {"file": str(source.path), "fingerprint": source.fingerprint}
    return {**names, "class": source.class_name, "at": [at.x, at.y, at.width, at.height]}


def _track(number: int, source: Source, at: Region) -> Track:
    keyframes = tuple(
        Keyframe(
            t=t,
            x=at.x + (left + right) / 2,
            y=at.y + (top + bottom) / 2,
            w=right - left + 1,
            h=bottom - top + 1,
        )
        for t, left, top, right, bottom in source.boxes.tolist()
    )
    return Track(id=number, class_name=source.class_name, shape="box", keyframes=keyframes)
