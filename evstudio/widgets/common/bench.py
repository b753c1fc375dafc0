"""The state that all workspaces share. Widgets follow its values, and never each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence

from evstudio.analysis.classification.model import BoxModel, Model, ObjectModel
from evstudio.analysis.filters import hot_mask, shrunk_labels
from evstudio.analysis.filters.chain import listed_pixels
from evstudio.analysis.filters.settings import Filters
from evstudio.analysis.palette import Rgb
from evstudio.analysis.pictures.display import Display
from evstudio.analysis.pictures.modes import Mode
from evstudio.analysis.rates import Rates, rate_overview
from evstudio.analysis.selection import Classes, Selection
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.recordings.label_file import LabelFile, OtherRecording
from evstudio.recordings.labels import Labels
from evstudio.recordings.orientation import Orientation
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import EventSource
from evstudio.widgets.common import theme
from evstudio.widgets.common.jobs import Job, Jobs
from evstudio.widgets.common.label_document import LabelDocument
from evstudio.widgets.common.opener import Opened, Opener
from evstudio.widgets.common.playhead import Playhead
from evstudio.widgets.common.preferences import Look, Pace, Preferences
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.value import Value, follow


@dataclass(frozen=True)
class Notice:
    """A message for the user, perhaps with a button: its text and what it does."""

    text: str
    level: Literal["info", "warning", "error"] = "info"
    button: tuple[str, Callable[[], object]] | None = None


class Bench(QObject):
    """Views draw `shown` at `moment`: the live camera if there is one, else the recording.

    While a large file is being indexed, `recording` is its beginning and `whole` is None.
    A model's `predictions` colour the recording, and `live_classes` name those of the camera's
    events. The objects that it has `found`, or `live_found`, are drawn in place of the labels.
    A class has its colour by its place in `class_order`.
    """

    opened = Signal()
    """Another file was opened, as opposed to the same one again with new settings."""
    asked_to_open = Signal(object)
    """The path of a recording or a folder, for the window to open."""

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
        self.opener = Opener(self.jobs, self._adopt, self)
        self.document = LabelDocument(self.warn, self)
        self.notice: Value[Notice | None] = Value(None, self)
        self.read_out = Value("", self)
        self.labelling = Value(False, self)
        self.dataset: Value[Path | None] = Value(None, self)

        self.recording: Value[Recording | None] = Value(None, self)
        self.whole: Value[Recording | None] = Value(None, self)
        self.overview: Value[Rates | None] = Value(None, self)
        self.live: Value[EventSource | None] = Value(None, self)
        self.live_time = Value(0, self)
        self.region: Value[Region | None] = Value(None, self)
        self.filters = Value(Filters(), self)
        self.hot: Value[NDArray[np.bool_] | None] = Value(None, self)
        self.model: Value[Model[Any] | None] = Value(None, self)
        self.predictions: Value[Classes | None] = Value(None, self)
        self.found: Value[Labels | None] = Value(None, self)
        self.live_found = Value(Labels(), self)
        self.live_classes: Value[tuple[str, ...]] = Value((), self)

        self.shown: Value[EventSource | None] = Value(None, self)
        self.moment = Value(0, self)
        self.labels = Value(Labels(), self)
        self.class_names: tuple[str, ...] = ()
        self.class_order: Value[tuple[str, ...]] = Value((), self)
        self._earlier_classes: Value[tuple[str, ...]] = Value((), self)
        self._hot_search: Job | None = None
        self._warned: list[str] = []

        self.opener.unfinished.connect(self._offer_the_rest)
        follow(self._pick_theme, self.look)
        follow(self._pick_moment, self.playhead.time, self.live_time, self.live)
        follow(self._pick_labels, self.document.shown, self.live, self.filters)
        follow(self._pick_labels, self.found, self.live_found, self.model, self._earlier_classes)
        self.dataset.changed.connect(lambda: self._earlier_classes.set(()))
        follow(self._find_hot_pixels, self.whole, self.filters)
        follow(
            self._select,
            *(self.recording, self.live, self.region, self.filters, self.hot),
            *(self.predictions, self.live_classes, self.document.labels, self.class_order),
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

    def chain(self) -> Filters:
        """The filters, with the region of interest. Channels apply to a colour sensor only."""
        source, filters = self.live.get() or self.recording.get(), self.filters.get()
        channels = filters.channels if source and source.sensor.colour else None
        return filters.changed(region=self.region.get(), channels=channels)

    def rescaled(self) -> bool:
        """Whether the views show merged pixels, on which nothing can be drawn by hand."""
        return self.filters.get().downsample > 1

    def overlaid(self) -> bool:
        """Whether predictions colour the views."""
        return bool((self.live_classes if self.live.get() else self.predictions).get())

    def class_number(self, name: str) -> int:
        """The number that gives a class its colour."""
        return (*self.class_order.get(), name).index(name) + 1

    def class_colour(self, name: str) -> Rgb:
        return self.theme.get().data.of_class(self.class_number(name))

    def lacks(self, mode: Mode) -> str:
        """Why the 2D pane cannot show this mode now, if it cannot."""
        source, model = self.shown.get(), self.model.get()
        if mode.needs_colour and not (source and source.sensor.colour):
            return "Needs a colour layout."
        has = {
            "network": model and model.has_representation,
            "detector": isinstance(model, BoxModel),
        }
        if mode.needs_model and not has[mode.needs_model]:
            return f"Needs a {mode.needs_model} from Classify."
        return ""

    def tell(self, message: str) -> None:
        self.notice.set(Notice(message))

    def warn(self, message: str) -> None:
        self.notice.set(Notice(message, "warning"))

    def shutdown(self) -> None:
        self.playhead.pause()
        self.jobs.shutdown()
        self.document.shutdown()
        self.preferences.close()

    def _adopt(self, opened: Opened) -> None:
        recording = opened.recording
        self.document.save()
        self.jobs.cancel_for_recording()
        self.notice.set(None)
        for derived in (self.predictions, self.found, self.whole, self.overview, self.hot):
            derived.set(None)
        before = self.recording.get()
        again = before is not None and _identity(before) == _identity(recording)
        same_pixels = before is not None and again and _pixels(before) == _pixels(recording)
        bounds = recording.t_first, recording.t_last
        if again and bounds[0] == self.playhead.bounds[0]:
            self.playhead.bounds = bounds
            self.playhead.seek(self.playhead.time.get())
        else:
            self.playhead.reset(bounds, opened.first_look)
        self._warn_about(recording)
        if not same_pixels:
            self.region.set(None)
        if not same_pixels or self.document.problem.get():
            self._earlier_classes.set(self.class_order.get())
            self._load_labels(opened.file, opened.labels)
        self.recording.set(recording)
        self.whole.set(None if recording.partial else recording)
        self._count(recording)
        if not again:
            self.opened.emit()

    def _offer_the_rest(self, path: Path) -> None:
        problem = f"Indexing was cancelled, so this is only the beginning of {path.name}."
        button = "Read the rest", partial(self.opener.open, path)
        self.notice.set(Notice(problem, "warning", button))

    def _count(self, recording: Recording) -> None:
        job = self.jobs.start("Counting events", partial(rate_overview, recording), self._counted)
        button = "Count again", partial(self._count, recording)
        notice = Notice("Counting was cancelled, so the timeline shows no rates.", button=button)
        job.if_given_up = partial(self.notice.set, notice)

    def _counted(self, overview: Rates) -> None:
        self.overview.set(overview)
        recording = self.recording.get()
        if recording and recording.warnings != self._warned:  # Reading has found more damage.
            self._warn_about(recording)

    def _find_hot_pixels(self) -> None:
        recording = self.whole.get()
        wanted = recording and self.filters.get().hot_pixels and self.hot.get() is None
        if self._hot_search and not wanted:
            self._hot_search.cancel()
            self._hot_search = None
        if recording and wanted and not self.jobs.is_running(self._hot_search):
            work = partial(hot_mask, recording)
            self._hot_search = self.jobs.start("Finding hot pixels", work, self.hot.set)
            self._hot_search.if_given_up = partial(self.filters.change, hot_pixels=False)

    def _warn_about(self, recording: Recording) -> None:
        self._warned = recording.warnings
        if self._warned:
            self.warn(" ".join(self._warned))

    def _load_labels(
        self, file: LabelFile, read: Labels | None = None, accept_other: bool = False
    ) -> None:
        """What was `read` ahead may lack the edits that have been saved since."""
        try:
            self.document.load(file, file.refreshed(read) if read else file.read(accept_other))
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
        recorded = self.found.get() or self.document.shown.get()
        labels = self.live_found.get() if self.live.get() else recorded
        self.class_order.set(order := self._in_known_order(labels.classes))
        if order != labels.classes:
            labels = labels.model_copy(update={"classes": order})
        factor = self.filters.get().downsample
        self.labels.set(shrunk_labels(labels, factor) if self.rescaled() else labels)

    def _in_known_order(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """So a class keeps its colour from take to take, and has that of its predictions."""
        model = self.model.get()
        known = model.classes if isinstance(model, ObjectModel) else self._earlier_classes.get()
        order = tuple(dict.fromkeys((*known, *classes)))
        return order if len(order) <= max(len(known), len(theme.DARK.data.classes)) else classes

    def _select(self) -> None:
        source = self.live.get() or self.recording.get()
        region = self.region.get()
        if source and region and not region.fits(source.sensor):
            self.region.set(None)
            return
        if source and self._drop_unfit_mask(source):
            return
        classes = self._classes()
        self.class_names = classes.names if classes else self.live_classes.get()
        hot = None if self.live.get() else self.hot.get()
        self.shown.set(source and Selection(source, self.chain(), classes, hot))

    def _drop_unfit_mask(self, source: EventSource) -> bool:
        try:
            listed_pixels(self.filters.get(), source)
        except EXPECTED as error:
            self.warn(f"{explain(error)} The mask is off.")
            self.filters.change(mask=None)
            return True
        return False

    def _classes(self) -> Classes | None:
        if self.live.get():
            return None
        labels = self.document.labels.get()
        tracks = tuple(track for track in labels.tracks if not track.hidden)
        classes = self._in_known_order(labels.classes)
        seen = labels.model_copy(update={"classes": classes, "tracks": tracks, "periods": ()})
        return self.predictions.get() or (Classes.labelled(seen) if tracks else None)


def _identity(recording: Recording) -> tuple[Path, str]:
    return recording.path, recording.fingerprint


def _pixels(recording: Recording) -> tuple[tuple[int, int], Orientation]:
    return recording.sensor.shape, recording.meta.orientation
