"""The choice of data and recipe."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.recipe_files import presets, read_recipe
from evstudio.recordings.toml_files import write_toml
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common import dialogs, wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import column, hint, row, section, tool
from evstudio.widgets.common.value import Value, follow

RECORDING, OTHER_FOLDER = "The open recording", "Another folder…"
BEST, OTHER_RECIPE = "The best for the labels", "A recipe file…"
ABOUT_BEST = "Tracks train a classifier of events. Class folders train one of whole recordings."
CAPTIONS = {
    "grl": "Gradient reversal",
    "mmd": "MK-MMD",
    "afn": "Feature norm",
    "matrix-lstm": "Matrix-LSTM",
    "est": "EST",
    "amae": "AMAE",
    "resnet18": "ResNet-18",
    "resnet34": "ResNet-34",
    "cpu": "CPU",
    "cuda": "GPU",
    "elm": "ELM",
    "gls": "GLS",
    "stp": "STP filter",
    "time": "The end of each",
}


class TrainPanel(QWidget):
    def __init__(self, bench: Bench, trainer: Trainer) -> None:
        super().__init__()
        self._bench, self._trainer, actions = bench, trainer, bench.actions
        self._presets = presets()
        self.data, self.recipes = Choice(narrow=True), Choice(narrow=True)
        self.data.setAccessibleName("Data")
        self.recipes.setAccessibleName("Recipe")
        self.recipes.setMaxVisibleItems(30)
        self.form: Form | None = None
        self._about_data, self._about_recipe, self._form_place = hint(), hint(), column()
        choice = row(self.recipes, tool(actions["save_recipe"]), spacing=2)
        self.setLayout(
            column(
                section("Data", self.data, self._about_data, Form(trainer.holdout, None, CAPTIONS)),
                section("Recipe", choice, self._about_recipe, self._form_place),
                None,
                spacing=16,
            )
        )
        self.data.activated.connect(self._choose_data)
        self.recipes.activated.connect(self._choose_recipe)
        bench.on("save_recipe", self._save_recipe)
        bench.opened.connect(self._leave_other_folder)
        follow(self._offer_data, trainer.folder, bench.dataset, bench.document.labels)
        self.take(None, "")

    def take(self, recipe: Recipe | None, name: str) -> None:
        """Make this the recipe, with a form for its fields."""
        trainer = self._trainer
        trainer.recipe_name = name
        trainer.recipe.set(recipe)
        self.recipes.clear()
        self.recipes.addItems([*dict.fromkeys([BEST, *self._presets, name or BEST]), OTHER_RECIPE])
        self.recipes.setCurrentText(name or BEST)
        self._about_recipe.setText(self._presets.get(name, "") if recipe else ABOUT_BEST)
        self._bench.enable(recipe, "save_recipe")
        if self.form:
            self.form.hide()
            self.form.deleteLater()
        self.form = self._form_for(recipe) if recipe else None

    def _form_for(self, recipe: Recipe) -> Form:
        fields = Value(recipe)
        form = Form(fields, captions=CAPTIONS)
        fields.setParent(form)

        def pass_on() -> None:
            self._trainer.recipe.set(fields.get())
            form.show_only(form.editors.keys() - fields.get().unused())

        follow(pass_on, fields)
        self._form_place.addWidget(form)
        return form

    def _choose_recipe(self) -> None:
        name = self.recipes.currentText()
        self.recipes.setCurrentText(self._trainer.recipe_name or BEST)  # Until another is read.
        if name == OTHER_RECIPE:
            start = dialogs.beside_recording(self._bench)
            if path := dialogs.ask_to_open(self, "Open a recipe", start, "Recipes (*.toml)"):
                self.take(read_recipe(path), path.name)
        elif name == BEST:
            self.take(None, "")
        elif name in self._presets:
            self.take(read_recipe(name), name)

    def _save_recipe(self) -> None:
        recipe, folder = self._trainer.recipe.get(), dialogs.beside_recording(self._bench)
        kinds = {".toml": "Recipe"}
        path = dialogs.ask_to_save(self, "Save the recipe", folder / "recipe.toml", kinds)
        if recipe and path:
            write_toml(path, recipe.to_json())
            self._bench.tell(f"Saved {path}.")

    def _leave_other_folder(self) -> None:
        """After a file from elsewhere is opened, Train must not go to the folder of an hour ago."""
        folder, recording = self._trainer.folder.get(), self._bench.recording.get()
        if folder and recording and not recording.path.is_relative_to(folder):
            self._trainer.folder.set(None)

    def _offer_data(self) -> None:
        chosen, labels = self._trainer.folder.get(), self._bench.document.labels.get()
        self.data.clear()
        self.data.addItem(RECORDING)
        for folder in dict.fromkeys(filter(None, (self._bench.dataset.get(), chosen))):
            self.data.addItem(f"The folder {folder.name}", str(folder))
        self.data.addItem(OTHER_FOLDER)
        self.data.setCurrentIndex(self.data.findData(str(chosen)) if chosen else 0)
        complete = wording.duration(sum(stop - start for start, stop in labels.complete))
        if chosen:
            about = "Its labelled recordings, or its class folders. A test folder never trains."
        elif labels.classes and labels.complete:
            about = f"Learns {', '.join(labels.classes)} from the {complete} marked complete."
        else:
            about = "Label some objects and mark that time complete, then train on it."
        self._about_data.setText(about)

    def _choose_data(self) -> None:
        folder = self._trainer.folder
        if self.data.currentText() == OTHER_FOLDER:
            start = dialogs.beside_recording(self._bench)
            folder.set(dialogs.ask_for_folder(self, "A dataset", start) or folder.get())
        else:
            folder.set(Path(name) if (name := self.data.currentData()) else None)
        self._offer_data()
