"""The state that all workspaces share. Widgets follow its values, and never each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence

from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.membership import classes_of
from evstudio.analysis.pictures.display import Display
from evstudio.analysis.selection import Classes, Selection
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.jobs.progress import Progress
from evstudio.recordings.label_file import LabelFile, OtherRecording
from evstudio.recordings.labels import Labels, Span
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import CHANNELS, Region
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common import theme
from evstudio.widgets.common.jobs import Job, Jobs
from evstudio.widgets.common.label_document import LabelDocument
from evstudio.widgets.common.playhead import Playhead
from evstudio.widgets.common.preferences import Look, Pace, Preferences
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.value import Value, follow

FIRST_LOOK_US = 100_000
"""A recording opens this far in, since at its very start there is nothing to draw yet."""


@dataclass(frozen=True)
class Notice:
    """A message for the user, perhaps with a button: its text and what it does."""

    text: str
    level: Literal["info", "warning", "error"] = "info"
    button: tuple[str, Callable[[], object]] | None = None


class Bench(QObject):
    """Views draw `shown` at `moment`: the live camera if there is one, else the recording."""

    opened = Signal()
    """Another file was opened, as opposed to the same one again with new settings."""

    def __init__(self, actions: Mapping[str, QAction], parent: QObject) -> None:
        super().__init__(parent)
        self.actions = actions
        self.preferences = Preferences()
        self.look = self.preferences.remembered("look", Look())
        self.display = self.preferences.remembered("display", Display())
        self.spacetime = self.preferences.remembered("spacetime", SpaceTimeSettings())
        self.playhead = Playhead(self.preferences.remembered("pace", Pace()), self)
        self.theme = Value(theme.DARK, self)
        self.jobs = Jobs(self)
        self.document = LabelDocument(self.warn, self)
        self.notice: Value[Notice | None] = Value(None, self)
        self.read_out = Value("", self)

        self.recording: Value[Recording | None] = Value(None, self)
        self.live: Value[EventSource | None] = Value(None, self)
        self.live_time = Value(0, self)
        self.region: Value[Region | None] = Value(None, self)
        self.hidden_channels: Value[frozenset[str]] = Value(frozenset(), self)
        self.predictions: Value[Classes | None] = Value(None, self)

        self.shown: Value[EventSource | None] = Value(None, self)
        self.moment = Value(0, self)
        self.labels = Value(Labels(), self)
        self.class_names: tuple[str, ...] = ()
        self._opening: Job | None = None
        self._warned: list[str] = []

        follow(self._pick_theme, self.look)
        follow(self._pick_moment, self.playhead.time, self.live_time, self.live)
        follow(self._pick_labels, self.document.shown, self.live)
        follow(
            self._select,
            *(self.recording, self.live, self.region, self.hidden_channels),
            *(self.predictions, self.document.labels),
        )

    def on(self, action: str, slot: Callable[[], object]) -> None:
        self.actions[action].triggered.connect(lambda: slot())

    def on_each(self, slots: Mapping[str, Callable[[], object]]) -> None:
        for action, slot in slots.items():
            self.on(action, slot)

    def keys(self, action: str) -> str:
        """An action's shortcut, to name in a hint."""
        return self.actions[action].shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def enable(self, enabled: object, *actions: str) -> None:
        for action in actions:
            self.actions[action].setEnabled(bool(enabled))

    def overlaid(self) -> bool:
        """Whether predictions colour the views."""
        return self.predictions.get() is not None and self.live.get() is None

    def tell(self, message: str) -> None:
        self.notice.set(Notice(message))

    def warn(self, message: str) -> None:
        self.notice.set(Notice(message, "warning"))

    def warn_of_damage(self) -> None:
        """Say what is wrong with the recording, if reading has found more than was said."""
        recording = self.recording.get()
        if recording and recording.warnings != self._warned:
            self._warn_about(recording)

    def open(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        """Open a recording in the background. If that fails, the present one stays."""

        def read(progress: Progress) -> tuple[Recording, Span]:
            recording = open_recording(path.absolute())
            return recording, (recording.t_first, recording.t_last)

        def arrive(opened: tuple[Recording, Span]) -> None:
            self._adopt(*opened)
            then()

        if self._opening:
            self._opening.cancel()
        self._opening = self.jobs.start(f"Opening {path.name}", read, arrive)

    def shutdown(self) -> None:
        self.playhead.pause()
        self.jobs.shutdown()
        self.document.history.blockSignals(True)  # It would signal from its destructor.
        self.preferences.sync()

    def _adopt(self, recording: Recording, bounds: Span) -> None:
        self.document.save()
        self.jobs.cancel_for_recording()
        self.notice.set(None)
        self.predictions.set(None)
        before = self.recording.get()
        again = before and (before.path, before.fingerprint) == (
            recording.path,
            recording.fingerprint,
        )
        if not again:
            self.region.set(None)
            first, last = bounds
            self.playhead.reset(bounds, first + min(FIRST_LOOK_US, (last - first) // 2))
        self._warn_about(recording)
        if not again or self.document.problem.get():
            self._load_labels(LabelFile(recording))
        self.recording.set(recording)
        if not again:
            self.opened.emit()

    def _warn_about(self, recording: Recording) -> None:
        self._warned = recording.warnings
        if self._warned:
            self.warn(" ".join(self._warned))

    def _load_labels(self, file: LabelFile, accept_other: bool = False) -> None:
        try:
            self.document.load(file, file.read(accept_other))
        except OtherRecording:
            problem = f"{file.path.name} was drawn on another recording."
            self.document.load(None, Labels(), problem)
            button = ("Use it anyway", lambda: self._load_labels(file, accept_other=True))
            self.notice.set(Notice(problem, "warning", button))
        except EXPECTED as error:
            problem = f"{explain(error)} It is left as it is, and labelling is off."
            self.document.load(None, Labels(), problem)
            self.warn(problem)

    def _pick_theme(self) -> None:
        self.theme.set(theme.DARK if self.look.get().theme == "dark" else theme.LIGHT)

    def _pick_moment(self) -> None:
        self.moment.set((self.live_time if self.live.get() else self.playhead.time).get())

    def _pick_labels(self) -> None:
        self.labels.set(Labels() if self.live.get() else self.document.shown.get())

    def _select(self) -> None:
        source = self.live.get() or self.recording.get()
        region = self.region.get()
        if source and region and not region.fits(source.sensor):
            self.region.set(None)
            return
        classes = self._classes()
        self.class_names = classes.names if classes else ()
        hidden = self.hidden_channels.get()
        channels = tuple(name for name in CHANNELS if name not in hidden) if hidden else None
        filters = Filters(channels=channels, region=region)
        self.shown.set(source and Selection(source, filters, classes))

    def _classes(self) -> Classes | None:
        if self.live.get():
            return None
        labels = self.document.labels.get()
        labelled = Classes(labels.classes, lambda events: classes_of(events, labels))
        return self.predictions.get() or (labelled if labels.tracks else None)
