"""The model in hand, and what can be done with it."""

from PySide6.QtWidgets import QLayout, QWidget

from evstudio.analysis.classification.model import BoxModel
from evstudio.analysis.classification.table import METHODS
from evstudio.widgets.classify.live import LiveRun
from evstudio.widgets.classify.predictions import Predictions
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import Facts, buttons, column, framed, hint, section
from evstudio.widgets.common.value import follow

SUFFIX = ".model"
MOST_NAMED = 12


class ModelPanel(QWidget):
    def __init__(
        self, bench: Bench, trainer: Trainer, predictions: Predictions, live: LiveRun
    ) -> None:
        super().__init__()
        self._bench, self._trainer = bench, trainer
        self.facts, self.found, self.live_facts = Facts(), hint(role=""), Facts()
        self._advice = hint("Train a model, or open one.")
        self._no_camera = hint("Connect a camera in Record first.")

        def line(*names: str) -> QLayout:
            return buttons(*(bench.actions[name] for name in names))

        self._recomputed = framed(line("recomputed"))
        self.setLayout(
            column(
                column(
                    self._advice,
                    self.facts,
                    line("evaluate", "next_mistake"),
                    line("open_model", "save_model"),
                ),
                section(
                    "This recording",
                    line("predictions", "errors"),
                    line("count", "to_labeler"),
                    self.found,
                    line("save_predictions"),
                    self._recomputed,
                ),
                section("Camera", line("run_live"), self._no_camera, self.live_facts),
                None,
                spacing=12,
            )
        )
        bench.on_each({"open_model": self._open, "save_model": self._save})
        bench.on("recomputed", self._switch_map)
        follow(self._offer_map, bench.model, bench.display)
        follow(self._show, bench.model, trainer.scored)
        follow(lambda: self._tell(predictions.words.get()), predictions.words)
        follow(lambda: self.live_facts.set(live.facts.get()), live.facts)
        bench.actions["run_live"].enabledChanged.connect(self._no_camera.setHidden)

    def _tell(self, words: str) -> None:
        self.found.setText(words)
        self.found.setHidden(not words)

    def _offer_map(self) -> None:
        action = self._bench.actions["recomputed"]
        action.setEnabled(isinstance(self._bench.model.get(), BoxModel))
        self._recomputed.setVisible(action.isEnabled())
        action.setChecked(self._bench.display.get().mode == "recomputed")

    def _switch_map(self) -> None:
        display, model = self._bench.display, self._bench.model.get()
        if isinstance(model, BoxModel) and display.get().mode != "recomputed":
            display.change(mode="recomputed", window_us=model.step_us)
        else:
            display.change(mode="time-surface")

    def _show(self) -> None:
        model, scored = self._bench.model.get(), self._trainer.scored.get()
        self._bench.enable(model, "save_model")
        self._advice.setHidden(model is not None)
        self.facts.setHidden(model is None)
        if model:
            few, sensor = len(model.classes) <= MOST_NAMED, model.sensor
            facts = {
                "Model": self._trainer.model_name,
                "Method": METHODS[model.recipe.METHOD].title,
                "Classes": ", ".join(model.classes) if few else str(len(model.classes)),
                "Trained on": f"{sensor.width}×{sensor.height}" + ", simulated" * sensor.simulated,
            }
            if scored:
                name = "Training score" if scored.evaluation.seen else "Test score"
                facts[name] = scored.evaluation.summary
            self.facts.set(facts)

    def _open(self) -> None:
        start, kinds = dialogs.beside_recording(self._bench), f"Models (*{SUFFIX})"
        if path := dialogs.ask_to_open(self, "Open a model", start, kinds):
            self._trainer.load(path, path.name)

    def _save(self) -> None:
        model, start = self._bench.model.get(), dialogs.beside_recording(self._bench, SUFFIX)
        if folder := self._trainer.folder.get():
            start = folder.parent / f"{folder.name}{SUFFIX}"
        path = dialogs.ask_to_save(self, "Save the model", start, {SUFFIX: "Model"})
        if model and path:
            self._bench.jobs.start(
                "Saving the model",
                lambda _: model.save(path, overwrite=True),
                lambda _: self._bench.tell(f"Saved {path}."),
                needs_recording=False,
            )
