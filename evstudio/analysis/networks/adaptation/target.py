"""The dataset to adapt to: its training side without labels, and its test folder with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evstudio.analysis.classification.examples import Example, Examples, fits
from evstudio.analysis.classification.gathering import Gathering
from evstudio.analysis.networks.recipe import NetworkRecipe
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import files_by_split, training_files
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording
from evstudio.recordings.sensor import Sensor


@dataclass(frozen=True)
class Target:
    """`notes` name the files that were left out."""

    unlabelled: tuple[Example, ...]
    test: Examples | None
    notes: Sequence[str]

    def check_against(self, source: Examples) -> None:
        learnt = {each.fingerprint for each in source}
        everything = (*self.unlabelled, *(self.test or ()))
        for each in everything:
            if each.fingerprint in learnt:
                raise InputError(
                    f"{each.path.name} is in both the source and the target: give two datasets "
                    "that share no recording."
                )
        check_sizes(everything, source.sensor)


def check_sizes(target: Sequence[Example], source: Sensor) -> None:
    for each in target:
        if not fits(own := each.sensor, source):
            raise InputError(
                f"The target's {each.path.name} is {own.width}×{own.height} and the source is "
                f"{source.width}×{source.height}: simulate, crop or downsample to one size."
            )


def read_target(path: Path | str, progress: Progress = SILENT) -> Target:
    path = Path(path).absolute()
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    unlabelled, notes = _unlabelled(training_files(path), progress.part(0, 0.8))
    if len(unlabelled) < 2:
        cause = f" {notes[0]}" if notes else ""
        raise InputError(f"{path.name} needs two or more recordings to adapt to.{cause}")
    files = files_by_split(path, progress)["test"]
    found = Gathering(files, path, "recording", progress.part(0.8, 1))
    found.leave_out(unlabelled)
    test = Examples.of(found.examples) if found.examples else None
    return Target(unlabelled, test, notes + found.notes)


def check_method(recipe: NetworkRecipe) -> None:
    if recipe.adaptation == "relative-rotation" and not recipe.frames:
        raise InputError(
            'Relative rotation compares events with camera frames. Turn "frames" on, or choose '
            "rotation."
        )


def _unlabelled(files: Sequence[Path], progress: Progress) -> tuple[tuple[Example, ...], list[str]]:
    """No label file is opened. The order is the content's, since a path may name the class."""
    found: dict[str, Example] = {}
    notes = []
    for done, file in enumerate(files):
        part = progress.part(done / len(files), (done + 1) / len(files))
        part.report(0, "Reading the target")
        try:
            recording = open_recording(file, progress=part)
        except EXPECTED as error:
            notes.append(f"Skipped {file.name}. {explain(error)}")
            continue
        with recording:
            notes += recording.warnings
            if not recording.count:
                notes.append(f"Skipped {file.name}: it holds no events.")
                continue
            spans = ((recording.t_first, recording.t_last),)
            key = recording.fingerprint
            found[key] = Example(file, recording.sensor, key, spans, Labels())
    return tuple(found[key] for key in sorted(found)), notes
