"""Classify: train on the labelled part of the recording, and see predictions on all of it."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification import Model, Recipe, train
from evstudio.analysis.selection import Classes
from evstudio.recordings.safe_files import whole_file
from evstudio.widgets.classify.neuron_view import NeuronView
from evstudio.widgets.common import dialogs, wording
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.parts import Button, Facts, hint, row, section, tool
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.common.workspace import Workspace

MODEL_SUFFIX = ".model"


class ClassifyWorkspace(Workspace):
    """The model stays when another recording is opened, so that it can be tried there."""

    NAME = "classify"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        actions = bench.actions
        self.recipe = bench.preferences.remembered("recipe", Recipe())
        self.model: Value[Model | None] = Value(None, self)
        self.predicted: Value[NDArray[np.uint8] | None] = Value(None, self)
        self._job: Job | None = None
        self._data = hint()
        self.form = Form(self.recipe)
        self._neurons = NeuronView()
        self.scores = Facts()
        self._scores_note = hint()
        self._model_section = section("Model", self._neurons, self.scores, self._scores_note)
        train_button = Button(actions["train"], primary=True)
        switch = tool(actions["predictions"], "wide")
        self.lay_out(
            section("FEAST", self._data, self.form, row(train_button, switch)),
            self._model_section,
            section(
                "Files",
                row(Button(actions["open_model"]), Button(actions["save_model"])),
                Button(actions["save_predictions"]),
            ),
        )
        bench.on_each(
            {
                "train": self._train,
                "predictions": self._overlay,
                "open_model": self._open_model,
                "save_model": self._save_model,
                "save_predictions": self._save_predictions,
            }
        )
        bench.whole.changed.connect(self._forget_predictions)
        bench.jobs.changed.connect(self._enable)
        follow(self._enable, bench.whole, self.model, self.predicted)
        follow(self._show_data, bench.document.labels)
        follow(self._show_model, self.model, bench.theme)

    def _train(self) -> None:
        bench = self.bench
        recording, labels = bench.whole.get(), bench.document.labels.get()
        if recording is None:
            return
        if labels.tracks and not labels.complete:
            self._ask_for_complete_range()
            return
        bench.notice.set(None)
        work = partial(train, [(recording, labels)], self.recipe.get())
        self._job = bench.jobs.start(
            "Training", lambda progress: work(progress=progress), self._adopt
        )
        self._enable()

    def _ask_for_complete_range(self) -> None:
        document = self.bench.document
        starts, stops = zip(*(track.span for track in document.labels.get().tracks), strict=True)
        span = min(starts), max(stops)

        def mark_and_train() -> None:
            document.edit("Mark complete", document.labels.get().with_complete(*span))
            self._train()

        seconds = wording.seconds_between(*span, self.bench.playhead.bounds[0])
        question = (
            f"No time is marked as completely labelled. Is every object labelled in {seconds}? "
            "If not, mark a range in Label."
        )
        self.bench.notice.set(Notice(question, "warning", ("Yes, train", mark_and_train)))

    def _adopt(self, model: Model) -> None:
        self.model.set(model)
        self._forget_predictions()
        self.bench.actions["predictions"].trigger()

    def _forget_predictions(self) -> None:
        self.predicted.set(None)
        self.bench.actions["predictions"].setChecked(False)
        self._overlay()

    def _overlay(self) -> None:
        """Show or hide the predictions as the switch says, making them first if needed."""
        bench = self.bench
        recording, model, predicted = bench.whole.get(), self.model.get(), self.predicted.get()
        switch = bench.actions["predictions"]
        if not (switch.isChecked() and recording and model):
            bench.predictions.set(None)
        elif predicted is None:
            switch.setChecked(False)
            self._job = bench.jobs.start(
                "Predicting", partial(model.predict, recording), self._show
            )
            self._enable()
        else:
            bench.predictions.set(Classes.stored(model.classes, recording, predicted))

    def _show(self, predicted: NDArray[np.uint8]) -> None:
        self.predicted.set(predicted)
        self.bench.actions["predictions"].setChecked(True)
        self._overlay()

    def _enable(self) -> None:
        bench = self.bench
        ready = bench.whole.get() and not bench.jobs.is_running(self._job)
        bench.enable(ready, "train")
        bench.enable(not bench.jobs.is_running(self._job), "open_model")
        bench.enable(ready and self.model.get(), "predictions")
        bench.enable(self.model.get(), "save_model")
        bench.enable(self.predicted.get() is not None, "save_predictions")

    def _show_data(self) -> None:
        labels = self.bench.document.labels.get()
        complete = wording.duration(sum(stop - start for start, stop in labels.complete))
        self._data.setText(
            f"Learns {', '.join(labels.classes)} from the {complete} marked complete."
            if labels.tracks and labels.complete
            else "Label some objects and mark that time complete, then train on it."
        )

    def _show_model(self) -> None:
        model = self.model.get()
        self._model_section.setHidden(model is None)
        if model:
            self._neurons.show_neurons(model.neurons, self.bench.theme.get().data)
            scores = model.training_scores
            self.scores.set(
                {
                    name.capitalize(): f"{getattr(scores, name):.3f}"
                    for name in ("informedness", "sensitivity", "specificity")
                }
            )
            data = "simulated training data" if model.simulated else "training data"
            self._scores_note.setText(f"Scores on the {data}. New data will score lower.")

    def _open_model(self) -> None:
        start, kinds = dialogs.beside_recording(self.bench), f"Models (*{MODEL_SUFFIX})"
        if path := dialogs.ask_to_open(self, "Open a model", start, kinds):
            self._adopt(Model.load(path))

    def _save_model(self) -> None:
        model, start = self.model.get(), dialogs.beside_recording(self.bench, MODEL_SUFFIX)
        path = dialogs.ask_to_save(self, "Save the model", start, {MODEL_SUFFIX: "Model"})
        if model and path:
            model.save(path, overwrite=True)
            self.bench.tell(f"Saved {path}.")

    def _save_predictions(self) -> None:
        predicted, start = (
            self.predicted.get(),
            dialogs.beside_recording(self.bench, "-classes.npy"),
        )
        path = dialogs.ask_to_save(self, "Save the predictions", start, {".npy": "NumPy array"})
        if predicted is not None and path:
            with whole_file(path, overwrite=True) as draft, draft.open("wb") as file:
                np.save(file, predicted)
            self.bench.tell(f"Saved {path}.")
