"""Labels for stretches of time: complete ranges, periods, and the whole recording's class."""

from PySide6.QtWidgets import QLineEdit, QWidget

from evstudio.recordings.labels import Period
from evstudio.recordings.tracks import Span
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import Button, Table, column, form_layout, hint, row, tool
from evstudio.widgets.common.value import follow
from evstudio.widgets.label.brush import Brush


class TimePanel(QWidget):
    def __init__(self, bench: Bench, brush: Brush) -> None:
        super().__init__()
        self._bench, self._brush = bench, brush
        self._document, self._playhead = bench.document, bench.playhead
        self._listed: tuple[Span | Period, ...] = ()
        self.ranges = Table(("Time", "Marked as"), rows=2)
        self.ranges.itemSelectionChanged.connect(self._enable)
        self.recording_class = QLineEdit(placeholderText="Its class, if it has one")
        self.recording_class.editingFinished.connect(self._set_recording_class)
        self.recording_class.returnPressed.connect(self.recording_class.clearFocus)
        actions = bench.actions
        marks = [Button(actions[name]) for name in ("mark_complete", "label_period")]
        self.setLayout(
            column(
                hint(
                    "Training uses only complete time, where every object is labelled. "
                    "Shift-drag the timeline for a part."
                ),
                row(*marks, tool(actions["remove_range"]), spacing=4),
                self.ranges,
                form_layout({"Recording": self.recording_class}, label_width=40),
            )
        )
        bench.on_each(
            {
                "mark_complete": self._mark_complete,
                "label_period": self._label_period,
                "remove_range": self._remove,
            }
        )
        follow(self._list, self._document.labels, bench.recording)
        follow(self._enable, bench.labelling, self._playhead.selection)

    def _list(self) -> None:
        labels, origin = self._document.labels.get(), self._playhead.bounds[0]
        if not self.recording_class.hasFocus():
            self.recording_class.setText(labels.recording_class or "")
        self._listed = (*labels.complete, *labels.periods)
        rows = [(span, "complete") for span in labels.complete]
        rows += [((period.start, period.stop), period.class_name) for period in labels.periods]
        self.ranges.fill((wording.seconds_between(*span, origin), name) for span, name in rows)
        self._enable()

    def _enable(self) -> None:
        bench, selection = self._bench, self._playhead.selection.get()
        active = bench.labelling.get() and bench.recording.get()
        tracks = self._document.labels.get().tracks
        bench.enable(active and (selection or tracks), "mark_complete")
        bench.enable(active and selection, "label_period")
        bench.enable(active and self.ranges.selected_row() is not None, "remove_range")

    def _mark_complete(self) -> None:
        track = self._document.selected_track()
        span = self._playhead.selection.get() or (track.span if track else self._playhead.bounds)
        if span[0] < span[1]:
            self._document.edit("Mark complete", self._document.labels.get().with_complete(*span))
        else:
            self._bench.tell("Shift-drag a range on the timeline, or give the track two keyframes.")

    def _label_period(self) -> None:
        if span := self._playhead.selection.get():
            period = Period(class_name=self._brush.class_name.get(), start=span[0], stop=span[1])
            self._document.edit("Label period", self._document.labels.get().with_period(period))

    def _remove(self) -> None:
        labels, place = self._document.labels.get(), self.ranges.selected_row()
        if place is not None:
            gone = self._listed[place]
            rest = (
                labels.without_period(gone)
                if isinstance(gone, Period)
                else labels.without_complete(gone)
            )
            self._document.edit("Remove range", rest)

    def _set_recording_class(self) -> None:
        labels, name = self._document.labels.get(), self.recording_class.text().strip() or None
        if name != labels.recording_class:
            self._document.edit(
                "Class recording", labels.model_copy(update={"recording_class": name})
            )
