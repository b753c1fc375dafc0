"""The open recording's labels, with undo and autosave."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from evstudio.jobs.errors import EXPECTED
from evstudio.recordings.label_file import LabelFile
from evstudio.recordings.label_merging import joined
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Track
from evstudio.widgets.common.value import Value

AUTOSAVE_DELAY_MS = 300
WATCH_MS = 700

Change = tuple[Labels, Labels]


class LabelDocument(QObject):
    """`shown` is what views draw: the labels, or what a drag in progress would make of them.

    `problem` says why the labels cannot be edited, if their file could not be read.
    """

    saved = Signal()
    corrected = Signal(int, object, object)
    """A person has placed a keyframe: the track's id, the time, and the edit's token."""
    rewound = Signal()
    """A gesture must stop: an edit is about to be undone or redone, or another file loaded."""
    tracks_rewound = Signal(object)
    """The ids of the tracks that this has changed. Work on them must stop."""
    _written = Signal(object)

    def __init__(self, warn: Callable[[str], None], parent: QObject) -> None:
        super().__init__(parent)
        self.labels = Value(Labels(), self)
        self.shown = Value(Labels(), self)
        self.selected: Value[int | None] = Value(None, self)
        self.problem = Value("", self)
        self.history = QUndoStack(self)
        self._warn = warn
        self._file: LabelFile | None = None
        self._saved = self.labels.get()
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_DELAY_MS)
        self._timer.timeout.connect(self._autosave)
        # A busy disk can take seconds. While this thread writes, the file is its own.
        self._writer = ThreadPoolExecutor(1, "labels")
        self._writing: tuple[Labels, Future[str | None]] | None = None
        self._written.connect(self._finish_if_written, Qt.ConnectionType.QueuedConnection)
        self._latest: list[Change] | None = None
        # Network shares send no word of a change, so the file is looked at.
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self._take_outside_edits)
        self._watch.start()

    def load(self, file: LabelFile | None, labels: Labels, problem: str = "") -> None:
        self.save()
        self._file, self._saved = file, labels
        self._latest = None
        self.rewound.emit()
        self.tracks_rewound.emit({track.id for track in self.labels.get().drawn})
        self.history.clear()
        self.selected.set(None)
        self.problem.set(problem)
        self._take(labels)

    @property
    def dragging(self) -> bool:
        return self.shown.get() != self.labels.get()

    def selected_track(self) -> Track | None:
        return self.shown.get().track(self.selected.get())

    def edit(self, name: str, labels: Labels, continuing: object = None) -> object:
        """Make one undoable change, and give a token for it.

        With the token of the latest change, this one becomes part of the same step.
        """
        self.shown.set(self.labels.get())
        if self._file is None:
            self._warn(self.problem.get() or "Open a recording to label it.")
        elif labels != self.labels.get():
            change = self.labels.get(), labels
            if self._latest is not None and continuing is self._latest:
                self._latest.append(change)
                self._apply(*change)
            else:
                self._latest = [change]
                self.history.push(_Edit(name, self._apply, self._latest))
            return self._latest
        return continuing

    def correct(self, name: str, track: Track, t: int, continuing: object = None) -> object:
        """An edit that placed the keyframe at `t`. The tracker may go on from it."""
        step = self.edit(name, self.labels.get().with_track(track), continuing)
        self.corrected.emit(track.id, t, step)
        return step

    def go_back_or_forth(self, steps: int) -> None:
        """Undo with −1, and redo with 1."""
        self._latest = None
        self.rewound.emit()
        before = self.labels.get()
        self.history.setIndex(self.history.index() + steps)
        after = {track.id: track for track in self.labels.get().drawn}
        self.tracks_rewound.emit({old.id for old in before.drawn if after.get(old.id) != old})

    def save(self) -> None:
        """When this returns, the labels are on disk."""
        self._timer.stop()
        with suppress(*EXPECTED):  # An autosave that has failed is tried again.
            self._finish_writing()
        self._autosave()
        self._finish_writing()

    def shutdown(self) -> None:
        self._watch.stop()
        self._writer.submit(lambda: None).result()  # The thread has nothing left to signal then.
        self.history.blockSignals(True)  # It would signal from its destructor.

    def _autosave(self) -> None:
        labels = self.labels.get()
        if self._writing:
            self._timer.start()
        elif self._file and labels != self._saved:
            self._writing = labels, self._writer.submit(self._file.save, labels)
            self._writing[1].add_done_callback(self._written.emit)

    def _finish_if_written(self) -> None:
        if self._writing and self._writing[1].done():
            self._finish_writing()

    def _finish_writing(self) -> None:
        if self._writing:
            (labels, outcome), self._writing = self._writing, None
            note = outcome.result()
            self._saved = labels
            self.saved.emit()
            if note:
                self._warn(note)

    def _take_outside_edits(self) -> None:
        ours = self.labels.get()
        if self._file is None or self._writing or self.dragging:
            return
        try:
            labels = self._file.refreshed(ours)
        except EXPECTED:
            return  # An editor may be halfway through it. Saving leaves such a file alone.
        if labels is not ours:
            if self._saved == ours:
                self._saved = labels
            self._take(labels)
            if labels.model_copy(update={"recording": ours.recording}) != ours:
                self._warn("The labels were changed elsewhere, and those changes are taken in.")

    def _apply(self, before: Labels, after: Labels) -> None:
        """An undo takes back its own change only, and not what came from outside since."""
        now = self.labels.get()
        self._take(after if now == before else joined(before, after, now))

    def _take(self, labels: Labels) -> None:
        if not self._timer.isActive():
            self._timer.start()
        self.shown.set(labels)
        self.labels.set(labels)


class _Edit(QUndoCommand):
    def __init__(
        self, name: str, apply: Callable[[Labels, Labels], None], changes: list[Change]
    ) -> None:
        super().__init__(name)
        self._apply, self._changes = apply, changes

    def redo(self) -> None:
        for before, after in _end_to_end(self._changes):
            self._apply(before, after)

    def undo(self) -> None:
        for before, after in reversed(_end_to_end(self._changes)):
            self._apply(after, before)


def _end_to_end(changes: list[Change]) -> list[Change]:
    """Changes that follow each other directly count as one."""
    whole = changes[:1]
    for before, after in changes[1:]:
        if before is whole[-1][1]:
            before = whole.pop()[0]
        whole.append((before, after))
    return whole
