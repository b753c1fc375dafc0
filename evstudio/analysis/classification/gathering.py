"""From a dataset's files to its examples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from evstudio.analysis.characterization.figures import listed
from evstudio.analysis.classification.examples import Example
from evstudio.analysis.classification.recipe import Task
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import class_of
from evstudio.recordings.formats.table import format_of
from evstudio.recordings.label_file import read_labels
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording
from evstudio.recordings.reading import Ambiguous
from evstudio.recordings.recording import Recording

_PROSE = ("readme", "license", "licence", "notes")
_MOST_NAMED = 10


class Gathering:
    """The examples in some files of a dataset. Without a task, their labels decide.

    `notes` say what was left out, and what is wrong with the files that were used.
    """

    def __init__(
        self, files: Sequence[Path], dataset: Path, task: Task | None, progress: Progress
    ) -> None:
        self.examples: list[Example] = []
        self.notes: list[str] = []
        self._dataset = dataset
        self._labelled = dict(_label_files(files, progress))
        self._clips = any(labels.periods for labels in self._labelled.values())
        self.task = task or self._task_of(files)
        self._unreadable: dict[Path, Exception] = {}
        self._skipped: dict[str, list[str]] = defaultdict(list)
        for done, file in enumerate(files):
            progress.report(done / len(files), "Reading the dataset")
            self._add(file, progress.part(done / len(files), (done + 1) / len(files)))
        self._settle_unreadable()
        for reason, names in self._skipped.items():
            subject = "it" if len(names) == 1 else "each"
            self.notes.append(f"Skipped {listed(names, _MOST_NAMED)}: {subject} {reason}.")

    def leave_out(self, training: Iterable[Example]) -> None:
        """For a test: drop the recordings that also train."""
        learnt = {each.fingerprint for each in training}
        twice = dict.fromkeys(each.path for each in self.examples if each.fingerprint in learnt)
        self.examples = [each for each in self.examples if each.path not in twice]
        for file in twice:
            self.notes.append(f"Left {self._named(file)} out of the test: it also trains.")

    def _task_of(self, files: Sequence[Path]) -> Task:
        if any(labels.tracks for labels in self._labelled.values()):
            return "event"
        return "recording" if self._clips or any(map(self._class_of, files)) else "event"

    def _class_of(self, file: Path) -> str | None:
        stated = self._labelled[file].recording_class if file in self._labelled else None
        # Beside clips, folders name subjects or days rather than classes.
        if self._clips or file == self._dataset:
            return stated
        return class_of(file, self._dataset, stated)

    def _add(self, file: Path, progress: Progress) -> None:
        has_labels = file in self._labelled
        if not (has_labels or (self.task == "recording" and self._class_of(file))):
            self._skip(file, "has no labels")
            return
        try:
            recording = open_recording(file, progress=progress)
        except EXPECTED as error:
            self._unreadable[file] = error
            if has_labels or isinstance(error, Ambiguous) or not format_of(file).tabular:
                self._refuse(file)
            return
        with recording:
            self.examples += self._examples_in(recording)
            self.notes += recording.warnings

    def _examples_in(self, recording: Recording) -> list[Example]:
        file = recording.path
        labels = read_labels(recording) if file in self._labelled else Labels()
        if not recording.count:
            return self._skip(file, "holds no events")
        if self.task == "event":
            example = Example.of(recording, labels)
            if not example.spans:
                self._skip(file, "has no events in a complete range")
            return [example]  # `Examples.of` leaves it out, or says how to mend it.
        if labels.periods:
            first, last = recording.t_first, recording.t_last
            inside = [each for each in labels.periods if each.start <= last and each.stop >= first]
            if outside := len(labels.periods) - len(inside):
                self.notes.append(f"Skipped {outside} periods that lie outside {file.name}.")
            return [
                Example.whole(recording, each.class_name, (each.start, each.stop))
                for each in inside
            ]
        name = self._class_of(file)
        return [Example.whole(recording, name)] if name else self._skip(file, "has no class")

    def _settle_unreadable(self) -> None:
        """A table may be anything. It is a damaged recording if the others are of its format."""
        used = {example.path.suffix.lower() for example in self.examples}
        for file in self._unreadable:
            if file.suffix.lower() in used and not file.stem.lower().startswith(_PROSE):
                self._refuse(file)
            self._skip(file, "is not a recording")

    def _refuse(self, file: Path) -> None:
        error = self._unreadable[file]
        raise InputError(f"Cannot use {self._named(file)}. {explain(error)}") from error

    def _skip(self, file: Path, reason: str) -> list[Example]:
        self._skipped[reason].append(self._named(file))
        return []

    def _named(self, file: Path) -> str:
        return file.name if file == self._dataset else str(file.relative_to(self._dataset))


def _label_files(files: Sequence[Path], progress: Progress) -> Iterator[tuple[Path, Labels]]:
    for file in files:
        progress.check()
        if (path := Labels.find(file)).exists():
            yield file, Labels.read(path)
