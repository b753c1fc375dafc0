"""Opening a recording in the background: its beginning at once, and all of it once indexed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from evstudio.analysis.rates import first_look
from evstudio.jobs.errors import EXPECTED
from evstudio.jobs.progress import Progress
from evstudio.recordings.label_file import LabelFile
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording, remember
from evstudio.recordings.reading import Ambiguous
from evstudio.recordings.recording import Recording
from evstudio.widgets.common.jobs import Job, Jobs


class Opened(NamedTuple):
    """With what would hold the interface up. `labels` are None if their file is at fault."""

    recording: Recording
    first_look: int
    file: LabelFile
    labels: Labels | None

    @classmethod
    def of(cls, recording: Recording) -> Opened:
        file, labels = LabelFile(recording), None
        with suppress(*EXPECTED):
            labels = file.read()
        return cls(recording, first_look(recording), file, labels)


class Opener(QObject):
    """If opening fails, nothing is adopted, and the present recording stays."""

    asked = Signal(object, object)
    """The path, and the `Ambiguous` that the user must settle through `reread`."""
    unfinished = Signal(object)
    """The path of a recording whose indexing the user cancelled."""

    def __init__(self, jobs: Jobs, adopt: Callable[[Opened], None], parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._adopt = adopt
        self._job: Job | None = None

    def open(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        self._start(path.absolute(), True, then)

    def reread(self, path: Path, **reading: Any) -> None:
        """Remember these fields of `Reading` for the file, and open it with them."""
        work = partial(remember, path, **reading)
        self._jobs.start(f"Checking {path.name}", work, lambda _: self.open(path))

    def _start(self, path: Path, preview: bool, then: Callable[[], object]) -> None:
        def read(progress: Progress) -> Opened | Ambiguous:
            try:
                recording = open_recording(path, progress=progress, preview=preview)
            except Ambiguous as question:
                return question
            return Opened.of(recording)

        def arrive(result: Opened | Ambiguous) -> None:
            if isinstance(result, Ambiguous):
                self.asked.emit(path, result)
                return
            self._adopt(result)
            if result.recording.partial:
                self._start(path, False, lambda: None)
            then()

        # An index goes on being built until another recording has really opened.
        if self._job and preview:
            self._job.cancel()
        job = self._jobs.start(f"{'Opening' if preview else 'Indexing'} {path.name}", read, arrive)
        self._job = job if preview else None
        if not preview:
            job.if_given_up = partial(self.unfinished.emit, path)
