"""Classify: train models, compare them, and see what they make of recordings and the camera."""

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar

from evstudio.widgets.classify.adapt_page import AdaptPage
from evstudio.widgets.classify.learning_page import LearningPage
from evstudio.widgets.classify.live import LiveRun
from evstudio.widgets.classify.model_panel import ModelPanel
from evstudio.widgets.classify.predictions import Predictions
from evstudio.widgets.classify.runs_page import RunsPage
from evstudio.widgets.classify.scores_page import ScoresPage
from evstudio.widgets.classify.sweep_page import SweepPage
from evstudio.widgets.classify.train_panel import TrainPanel
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import Tabs, buttons, column, framed, row
from evstudio.widgets.common.workspace import Workspace
from evstudio.widgets.record.session import Session

EVENTS = "Events"


class ClassifyWorkspace(Workspace):
    NAME = "classify"

    def __init__(self, bench: Bench, camera: Session) -> None:
        super().__init__(bench)
        self.trainer = trainer = Trainer(bench)
        self.predictions = Predictions(bench, self)
        self.live = LiveRun(bench, camera, self.active)
        self.train_panel = TrainPanel(bench, trainer)
        self.model_panel = ModelPanel(bench, trainer, self.predictions, self.live)
        self.panels = Tabs(
            {"Data and recipe": column(self.train_panel), "Model": column(self.model_panel)}
        )
        train = bench.actions["train"]
        self.lay_out(column(buttons(train, bench.actions["sweep"], primary=train), self.panels))

        self.learning, self.scores = LearningPage(bench, trainer), ScoresPage(bench, trainer)
        self.runs, self.adapt = RunsPage(bench, trainer), AdaptPage(bench, trainer)
        self.sweep = SweepPage(bench, trainer, self.train_panel)
        self._pages = {
            "Learning": self.learning,
            "Scores": self.scores,
            "Runs": self.runs,
            "Sweep": self.sweep,
            "Adapt": self.adapt,
        }
        self.page = self._stack = QStackedWidget()
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.addTab(EVENTS)
        for name, page in self._pages.items():
            self.tabs.addTab(name)
            self._stack.addWidget(page)
        self.strip = framed(row(self.tabs, None), "strip", (8, 4))
        self.strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.tabs.currentChanged.connect(self._show_tab)
        self._show_tab()

        trainer.began.connect(lambda: self.turn_to("Learning"))
        trainer.evaluated.connect(lambda: self.turn_to("Scores"))
        self.sweep.began.connect(lambda: self.turn_to("Sweep"))
        self.adapt.comparison.changed.connect(lambda: self.turn_to("Adapt"))
        bench.on("adopt_best", lambda: self.panels.turn_to("Data and recipe"))
        self.scores.visited.connect(self._show_errors)
        bench.model.changed.connect(self._show_model)
        for name in ("predictions", "errors", "count", "recomputed", "run_live"):
            bench.on(name, lambda: self.turn_to(EVENTS))

    @property
    def busy(self) -> bool:
        return self.learning.busy or self.runs.busy

    def turn_to(self, name: str) -> None:
        self.tabs.setCurrentIndex([EVENTS, *self._pages].index(name))

    def shutdown(self) -> None:
        for part in (self.live, self.learning, self.runs, self.sweep):
            part.shutdown()

    def _show_tab(self) -> None:
        page = self._pages.get(self.tabs.tabText(self.tabs.currentIndex()))
        if page:
            self._stack.setCurrentWidget(page)
        self.shows_page.set(page is not None)
        self.uses_timeline.set(page in (None, self.learning))

    def _show_model(self) -> None:
        self.panels.turn_to("Model")
        if self.bench.actions["predictions"].isEnabled():
            self.predictions.show("predictions")
            self.turn_to(EVENTS)
        elif self.trainer.scored.get():
            self.turn_to("Scores")

    def _show_errors(self) -> None:
        self.predictions.show("errors")
        self.turn_to(EVENTS)
