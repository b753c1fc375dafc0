"""A network trained on labelled recordings alone, beside one adapted to unlabelled ones."""

from functools import partial
from operator import attrgetter
from pathlib import Path

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from evstudio.analysis.classification.recipe_files import read_recipe
from evstudio.analysis.networks.adaptation.comparison import Comparison, compare
from evstudio.analysis.networks.recipe import NetworkRecipe
from evstudio.widgets.classify.train_panel import CAPTIONS
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.form import editor
from evstudio.widgets.common.parts import Button, Table, column, form_layout, hint, row
from evstudio.widgets.common.value import Value, follow

PRESET = "da4event"
ADVICE = (
    "Teach a network on labelled recordings (the source, usually simulated) to work on unlabelled "
    "ones (the target). It is compared with one that is not adapted, on the target's test folder "
    "if there is one."
)


class AdaptPage(QFrame):
    """It trains the chosen recipe if that is a network's, and else the preset."""

    def __init__(self, bench: Bench, trainer: Trainer) -> None:
        super().__init__()
        self.setObjectName("ground")
        self._bench, self._trainer = bench, trainer
        self.target: Value[Path | None] = Value(None, self)
        self.preset = Value(read_recipe(PRESET), self)
        self.comparison: Value[Comparison | None] = Value(None, self)
        self.view, self._about, self._caption = FigureView(), hint(), hint()
        self.table = Table(("", "Source only", "Adapted"), rows=5)
        choices = {
            "Source": self._folder_button("Source", trainer.folder),
            "Target": self._folder_button("Target", self.target),
            "Method": editor(self.preset, "adaptation", CAPTIONS),
        }
        left = column(form_layout(choices, 52), Button(bench.actions["adapt"], primary=True), None)
        top = row(left, column(self._about, self.table, None), spacing=18)
        self.setLayout(whole := column(top, self.view, self._caption))
        whole.setContentsMargins(14, 12, 14, 8)
        for layout, place, stretch in ((top, 0, 2), (top, 1, 3), (whole, 1, 1)):
            layout.setStretch(place, stretch)
        bench.on("adapt", self._adapt)
        bench.jobs.changed.connect(self._enable)
        follow(self._enable, trainer.folder, trainer.recipe, self.target)
        follow(self._show, self.comparison, bench.theme)

    def _folder_button(self, name: str, folder: Value[Path | None]) -> QWidget:
        button = QPushButton()
        button.setAccessibleName(name)

        def choose() -> None:
            start = folder.get() or dialogs.beside_recording(self._bench)
            folder.set(dialogs.ask_for_folder(self, f"{name} dataset", start) or folder.get())

        def show() -> None:
            path = folder.get()
            button.setText(path.name.replace("&", "&&") if path else "Choose a folder…")

        button.clicked.connect(choose)
        follow(show, folder)
        return button

    def _recipe(self) -> tuple[NetworkRecipe, str]:
        own, preset = self._trainer.recipe.get(), self.preset.get()
        assert isinstance(preset, NetworkRecipe)
        if isinstance(own, NetworkRecipe):
            return own.changed(adaptation=preset.adaptation), self._trainer.recipe_name
        return preset, PRESET

    def _adapt(self) -> None:
        source, target = self._trainer.saved_data(), self.target.get()
        if source and target:
            recipe, name = self._recipe()
            work = partial(compare, source, target, recipe, name=name)
            self._trainer.train("Adapting", work, attrgetter("adapted"), self.comparison.set)

    def _enable(self) -> None:
        trainer = self._trainer
        self._bench.enable(trainer.folder.get() and self.target.get() and not trainer.busy, "adapt")
        self._about.setText(f"{ADVICE} Both networks follow the recipe {self._recipe()[1]}.")

    def _show(self) -> None:
        comparison = self.comparison.get()
        self.table.setVisible(comparison is not None)
        self.table.fill(comparison.rows() if comparison else ())
        self.view.show_figure(comparison.figure if comparison else None, self._bench.theme.get())
        self._caption.setText(
            " ".join([comparison.figure.caption, *comparison.notes[:3]]) if comparison else ""
        )
