"""A classification dataset, turned into one for detection."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from evstudio.jobs.errors import InputError
from evstudio.jobs.executor import run_batch
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import SPLITS, Split, held_out
from evstudio.recordings.labels import MAX_CLASSES
from evstudio.recordings.names import in_natural_order
from evstudio.recordings.sensor import Sensor
from evstudio.simulation.datasets import check_free, whole_folder
from evstudio.simulation.shifted.sample import Sample, write_sample
from evstudio.simulation.shifted.settings import Composition
from evstudio.simulation.shifted.sources import Classed, Source, files_by_side, read_source


@dataclass(frozen=True)
class Composed:
    """Each side's `samples`, and how many `sources` they hold. `notes` say what was left out."""

    samples: dict[Split, int]
    sources: dict[Split, int]
    classes: tuple[str, ...]
    events: int
    simulated: bool
    notes: list[str]

    @property
    def summary(self) -> str:
        samples, sources = self.samples, self.sources
        return (
            f"Composed {samples['train']:,} samples for training and {samples['test']:,} for the "
            f"test, from {sources['train']:,} and {sources['test']:,} "
            f"{'simulated' if self.simulated else 'real'} recordings."
        )


def compose(
    source: str | Path,
    out: str | Path,
    plan: Composition | None = None,
    progress: Progress = SILENT,
    scheduler: str | None = None,
) -> Composed:
    """Fill the new or empty folder `out` from a folder per class. A failure leaves nothing.

    No recording serves both `train` and `test`, whether as an object or as a fragment.
    """
    plan, dataset, out = plan or Composition(), Path(source).absolute(), Path(out)
    if not source or not dataset.is_dir():
        raise InputError(f'"{source}" is no folder. Composing needs one of recordings by class.')
    if out.resolve().is_relative_to(dataset.resolve()):
        raise InputError(f"{out} is in the dataset: choose a folder outside it.")
    check_free(out)
    files, notes = files_by_side(dataset, plan, progress.part(0, 0))
    counts = _counts(files, plan)
    needed = {
        side: files[side][: counts[side] * (plan.objects + plan.fragments)] for side in SPLITS
    }
    sources = _usable(needed, dataset, plan, notes, scheduler, progress.part(0, 0.25))
    samples = {side: list(_deal(side, sources[side], counts[side], plan)) for side in SPLITS}
    classes = in_natural_order({each.class_name for side in SPLITS for each in sources[side]})
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{dataset} has more than the limit of {MAX_CLASSES} classes.")
    events: list[int] = []

    def finished(_: int, outcome: int | InputError) -> None:
        if isinstance(outcome, InputError):
            raise outcome
        events.append(outcome)

    every = [*samples["train"], *samples["test"]]
    with whole_folder(out) as draft:
        work = partial(write_sample, draft.absolute(), plan, classes)
        run_batch(work, every, finished, scheduler, progress.part(0.25, 1), writes=draft.absolute())
    used = {
        side: len({each for sample in group for each in (*sample.objects, *sample.fragments)})
        for side, group in samples.items()
    }
    simulated = any(sample.simulated for sample in every)
    return Composed(counts, used, classes, sum(events), simulated, notes)


def _counts(files: dict[Split, list[Classed]], plan: Composition) -> dict[Split, int]:
    recordings = sum(map(len, files.values()))
    total, share = plan.samples or recordings, plan.test or len(files["test"]) / recordings
    tested = held_out(total, share)
    return {"train": total - tested, "test": tested}


def _usable(
    files: dict[Split, list[Classed]],
    dataset: Path,
    plan: Composition,
    notes: list[str],
    scheduler: str | None,
    progress: Progress,
) -> dict[Split, list[Source]]:
    """Adds a note for each file that is left out."""
    every, field = [*files["train"], *files["test"]], Sensor(*plan.sides)
    outcomes: dict[int, Source | InputError] = {}
    work, reads = partial(read_source, plan.box_window_us), [path for path, _ in every]
    run_batch(work, every, outcomes.__setitem__, scheduler, progress, reads=reads)
    sources: dict[Split, list[Source]] = {"train": [], "test": []}
    side_of: dict[str, Split] = {}
    for place, found in sorted(outcomes.items()):
        name = reads[place].relative_to(dataset)
        side: Split = "train" if place < len(files["train"]) else "test"
        if isinstance(found, InputError):
            notes.append(f"Skipped {name}. {found}")
        elif (size := found.region).width > field.width or size.height > field.height:
            raise InputError(
                f"The object in {name} covers {size.width}×{size.height} pixels, and the field "
                f"is {field.width}×{field.height}. Choose a larger size."
            )
        elif side_of.setdefault(found.fingerprint, side) != side:
            notes.append(f"Left {name} out of the test: it also trains.")
        else:
            sources[side].append(found)
    if not all(sources.values()):
        raise InputError(f"Too few recordings in {dataset.name} can be used. {notes[-1]}")
    return sources


def _deal(side: Split, sources: list[Source], count: int, plan: Composition) -> Iterator[Sample]:
    """Each source is an object once before any is one twice."""
    rng, shape = np.random.default_rng([plan.seed, SPLITS.index(side)]), (count, plan.objects)
    objects = rng.permutation(np.arange(count * plan.objects) % len(sources)).reshape(shape)
    fragments = rng.integers(len(sources), size=(count, plan.fragments))
    for number, (whole, cut) in enumerate(zip(objects, fragments, strict=True), 1):
        place, seed = Path(side, f"{side}-{number:06}.aedat4"), int(rng.integers(2**63))
        yield Sample(place, seed, [sources[n] for n in whole], [sources[n] for n in cut])
