"""What the model makes of the open recording: classes, errors and objects."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject

from evstudio.analysis.classification.box_table import write_boxes
from evstudio.analysis.classification.counting import by_class, count_in_words
from evstudio.analysis.classification.event_classes import write_event_classes
from evstudio.analysis.classification.model import BoxModel, EventModel, ObjectModel, RecordingModel
from evstudio.analysis.classification.objects import as_labelled, find_objects, objects_to_draw
from evstudio.analysis.classification.verdicts import verdicts
from evstudio.analysis.selection import Classes
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Track
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.common.workspace import Workspace

SWITCHES = ("predictions", "errors")
CHUNK = 1_000_000
OUTLINED = " The outlines are the model's."


class Predictions(QObject):
    """They are made when first asked for. `words` say what the model found, or why it cannot.

    A classifier predicts `classes`, and a detector `boxes`. `objects` are the counted ones.
    """

    def __init__(self, bench: Bench, workspace: Workspace) -> None:
        super().__init__(bench)
        self._bench, self._workspace = bench, workspace
        self.classes: Value[NDArray[np.uint8] | None] = Value(None, self)
        self.boxes: Value[Labels | None] = Value(None, self)
        self.objects: Value[Labels | None] = Value(None, self)
        self.words = Value("", self)
        self._fits = False
        self._predicting: Job | None = None
        self._counting: Job | None = None
        for name in SWITCHES:
            bench.on(name, partial(self._switch, name))
        bench.on_each(
            {"count": self._count, "to_labeler": self._to_labeler, "save_predictions": self._save}
        )
        bench.jobs.changed.connect(self._enable)
        follow(self._forget, bench.whole, bench.model)
        follow(self._colour, self.classes, self.boxes, bench.document.labels)
        follow(self._outline, self.objects, workspace.active, bench.live)

    def show(self, name: str) -> None:
        """Turn one of `SWITCHES` on."""
        if not self._bench.actions[name].isChecked():
            self._bench.actions[name].trigger()

    def _switch(self, name: str) -> None:
        for other in set(SWITCHES) - {name}:
            self._bench.actions[other].setChecked(False)
        if self._shown() == "errors" and self.objects.get():  # They go by the labels' outlines.
            self.objects.set(None)
            self.words.set(self.words.get().removesuffix(OUTLINED))
        self._predict()
        self._colour()

    def _forget(self) -> None:
        for job in (self._predicting, self._counting):
            if job:
                job.cancel()
        self._predicting = self._counting = None
        self.classes.set(None)
        self.boxes.set(None)
        self.objects.set(None)
        self.words.set("")
        recording, model = self._bench.whole.get(), self._bench.model.get()
        self._fits = False
        if isinstance(model, RecordingModel):
            self._switch_off()
        try:
            if recording and model:
                model.check(recording.sensor)
                self._fits = True
                self._predict()
        except InputError as error:
            self.words.set(explain(error))
        self._enable()

    def _predict(self) -> None:
        bench, recording, model = self._bench, self._bench.whole.get(), self._bench.model.get()
        if not recording or bench.jobs.is_running(self._predicting):
            return
        if isinstance(model, RecordingModel):
            self._predicting = bench.jobs.start(
                "Predicting",
                lambda _: model.predict(recording),
                lambda name: self.words.set(f"It takes this recording for “{name}”."),
            )
        elif isinstance(model, EventModel) and self._shown() and self.classes.get() is None:
            work = partial(model.predict, recording)
            self._predicting = bench.jobs.start("Predicting", work, self.classes.set)
            self._predicting.if_given_up = self._switch_off
        elif isinstance(model, BoxModel) and self._shown() and self.boxes.get() is None:
            detect = partial(objects_to_draw, model, recording, None, None)
            self._predicting = bench.jobs.start("Detecting", detect, self.boxes.set)
            self._predicting.if_given_up = self._switch_off

    def _shown(self) -> str | None:
        return next((name for name in SWITCHES if self._bench.actions[name].isChecked()), None)

    def _switch_off(self) -> None:
        for name in SWITCHES:
            self._bench.actions[name].setChecked(False)

    def _colour(self) -> None:
        bench, predicted = self._bench, self._predicted() if self._shown() else None
        if predicted and self._shown() == "errors":
            predicted = verdicts(predicted, bench.document.labels.get())
        bench.predictions.set(predicted)
        self._outline()
        self._enable()

    def _predicted(self) -> Classes | None:
        recording, model = self._bench.whole.get(), self._bench.model.get()
        if isinstance(model, BoxModel) and (boxes := self.boxes.get()):
            shapes = tuple(as_labelled(model, boxes.tracks))
            return Classes.labelled(boxes.model_copy(update={"tracks": shapes}))
        if recording and model and (classes := self.classes.get()) is not None:
            return Classes.stored(model.classes, recording, classes)
        return None

    def _count(self) -> None:
        bench, recording, model = self._bench, self._bench.whole.get(), self._bench.model.get()
        if not (recording and isinstance(model, ObjectModel)):
            return

        def arrive(tracks: Sequence[Track]) -> None:
            self.words.set(f"Counted {count_in_words(by_class(model.classes, tracks))}.{OUTLINED}")
            self.objects.set(Labels(classes=model.classes, tracks=tuple(tracks)))

        if (boxes := self.boxes.get()) and not bench.playhead.selection.get():
            arrive(boxes.tracks)
            return
        work = partial(find_objects, model, recording, *bench.playhead.window())
        self._counting = bench.jobs.start("Counting", lambda each: work(progress=each), arrive)
        self._enable()

    def _outline(self) -> None:
        shown = self._workspace.active.get() and not self._bench.live.get()
        boxes = self.boxes.get() if self._shown() == "predictions" else None
        self._bench.found.set((self.objects.get() or boxes) if shown else None)

    def _to_labeler(self) -> None:
        self._switch_off()
        self._colour()
        for name in ("go_label", "propose_predicted"):
            self._bench.actions[name].trigger()

    def _save(self) -> None:
        if isinstance(model := self._bench.model.get(), BoxModel):
            self._save_boxes(model)
        else:
            self._save_classes()

    def _save_boxes(self, model: BoxModel[Any]) -> None:
        bench, recording = self._bench, self._bench.whole.get()
        start, kinds = dialogs.beside_recording(bench, "-boxes.csv"), {".csv": "Table"}
        path = dialogs.ask_to_save(self._workspace, "Save the predictions", start, kinds)
        if recording and path:
            steps = partial(model.predict_steps, recording)
            bench.jobs.start(
                "Saving the boxes",
                lambda progress: write_boxes(path, steps(progress), model.classes, overwrite=True),
                lambda _: bench.tell(f"Saved {path}."),
            )

    def _save_classes(self) -> None:
        classes, start = self.classes.get(), dialogs.beside_recording(self._bench, "-classes.npy")
        kinds = {".npy": "NumPy array"}
        path = dialogs.ask_to_save(self._workspace, "Save the predictions", start, kinds)
        if classes is not None and path and (model := self._bench.model.get()):
            chunks = np.array_split(classes, len(classes) // CHUNK + 1)
            self._bench.jobs.start(
                "Saving the classes",
                lambda _: write_event_classes(path, chunks, len(model.classes), overwrite=True),
                lambda _: self._bench.tell(f"Saved {path}."),
                needs_recording=False,
            )

    def _enable(self) -> None:
        bench = self._bench
        ready = self._fits and isinstance(bench.model.get(), ObjectModel)
        bench.enable(ready, "predictions", "to_labeler")
        bench.enable(ready and bench.document.labels.get().classes, "errors")
        bench.enable(ready and not bench.jobs.is_running(self._counting), "count")
        bench.enable(self.classes.get() is not None or self.boxes.get(), "save_predictions")
