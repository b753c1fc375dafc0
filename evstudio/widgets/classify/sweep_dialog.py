"""Asking which fields to cross, and where to run."""

from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QPushButton, QSpinBox, QWidget

from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.sweeps import plan as plans
from evstudio.analysis.classification.sweeps.plan import MAX_FOLDS, Sweep, parse_values
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.form import Choice
from evstudio.widgets.common.parts import column, form_layout, framed, hint, row

OWN, NO_FIELD = "Fields of the chosen recipe", "–"
ABOUT_OWN = "Every combination is tried, and scored on a part of the training data."
ABOUT_FOLDER = "A new folder is made beside the data. Choose an earlier sweep's to resume it."
NO_RECIPE = " To cross fields of your own, choose a recipe first."
ROWS = 3


@dataclass(frozen=True)
class Order:
    plan: Sweep
    out: Path
    scheduler: str | None


def ask_for_sweep(parent: QWidget, recipe: Recipe | None, beside: Path) -> Order | None:
    """Unless another is given, the sweep's folder is in `beside`, and named after the sweep."""
    presets = plans.presets()
    kinds = Choice([OWN] * (recipe is not None) + list(presets))
    kinds.setAccessibleName("Sweep")
    about, folds = hint(), QSpinBox(minimum=1, maximum=MAX_FOLDS)
    folds.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    folds.setToolTip("With 1, a fifth of the training data is held out.")
    scheduler = QLineEdit(placeholderText="This computer, or Dask's address")
    folder, choose = QLineEdit(), QPushButton("Choose…", autoDefault=False)
    folder.setAccessibleName("Folder")
    fields = (
        {field.title: name for name, field in type(recipe).model_fields.items()} if recipe else {}
    )
    lines = [_line(number, [NO_FIELD, *map(str, fields)]) for number in range(1, ROWS + 1)]
    own = framed(column(*(row(*line) for line in lines), hint("Times are in µs."), spacing=4))

    def show_name() -> None:
        crossed = [fields[title] for field, _ in lines if (title := field.currentText()) in fields]
        parts = crossed if kinds.currentText() == OWN else [kinds.currentText()]
        stem = "-".join(["sweep", *parts])
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        folder.setPlaceholderText(next(name for name in names if not (beside / name).exists()))

    def choose_folder() -> None:
        if path := dialogs.ask_for_folder(choose, "The sweep's folder", beside):
            folder.setText(str(path))

    def show_kind() -> None:
        show_name()
        about.setText(presets.get(kinds.currentText(), ABOUT_OWN) + NO_RECIPE * (recipe is None))
        own.setVisible(kinds.currentText() == OWN)

    def plan() -> Sweep:
        if recipe is None or kinds.currentText() != OWN:
            preset = plans.read_sweep(kinds.currentText())
            return Sweep(preset.recipe, preset.vary, folds.value())
        vary = {}
        for field, values in lines:
            if (title := field.currentText()) == NO_FIELD:
                if values.text().strip():
                    raise InputError(f"Choose a field for the values {values.text().strip()}.")
                continue
            with blame(title):
                if fields[title] in vary:
                    raise InputError("It is listed twice.")
                vary[fields[title]] = parse_values(values.text())
        return Sweep(recipe, vary, folds.value())

    parts = column(form_layout({"Sweep": kinds}), about, own)
    where = form_layout({"Folds": folds, "Run on": scheduler, "Keep in": row(folder, choose)})
    holder = framed(column(parts, where, hint(ABOUT_FOLDER)))
    choose.clicked.connect(choose_folder)
    for field, _ in lines:
        field.currentIndexChanged.connect(show_name)
    kinds.currentIndexChanged.connect(show_kind)
    show_kind()
    if not dialogs.ask(parent, "Sweep", ["Sweep"], holder, check=lambda: plan().recipes()):
        return None
    out = beside / (folder.text().strip() or folder.placeholderText())
    return Order(plan(), out, scheduler.text().strip() or None)


def _line(number: int, titles: list[str]) -> tuple[Choice, QLineEdit]:
    field, values = Choice(titles), QLineEdit(placeholderText="1, 2, 4   or   1..28")
    field.setAccessibleName(f"Field {number}")
    values.setAccessibleName(f"Values {number}")
    return field, values
