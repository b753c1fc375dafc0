"""Converting a folder of recordings: the question, the job, and what came of it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QWidget

from evstudio.jobs.errors import InputError
from evstudio.recordings.folder_export import ConvertedFolder, check_folders, convert_folder
from evstudio.recordings.formats.table import FORMATS
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask, ask_for_folder, beside_recording
from evstudio.widgets.common.form import Choice
from evstudio.widgets.common.parts import form_layout, hint, row

KINDS = {entry.suffixes[0]: entry.name for entry in FORMATS if entry.writer}
LISTED_PROBLEMS = 3


def convert_a_folder(parent: QWidget, bench: Bench) -> None:
    start = bench.dataset.get() or beside_recording(bench)
    if not (folder := ask_for_folder(parent, "The folder to convert", start)):
        return
    formats = Choice(f"{name} ({suffix})" for suffix, name in KINDS.items())
    target, browse = QLineEdit(f"{folder}-converted"), QPushButton("Choose…")
    target.setAccessibleName("Into")
    target.setMinimumWidth(300)
    replace = QCheckBox("Replace files that are there already")

    def choose() -> None:
        if chosen := ask_for_folder(browse, "The folder for the copies", folder.parent):
            target.setText(str(chosen))

    def out() -> Path:
        if not target.text().strip():
            raise InputError("Name a folder for the copies.")
        return folder.parent / Path(target.text()).expanduser()

    browse.clicked.connect(choose)
    advice = hint(f"Every recording in {folder.name} and below it is copied. The originals stay.")
    form = form_layout({"Format": formats, "Into": row(target, browse), "": replace})
    if ask(
        parent,
        "Convert a folder",
        ["Convert"],
        advice,
        form,
        check=lambda: check_folders(folder, out()),
    ):
        suffix = list(KINDS)[formats.currentIndex()]
        work = partial(convert_folder, folder, out(), suffix, None, None, replace.isChecked())
        bench.jobs.start("Converting", work, partial(_tell, bench, out()), False)


def _tell(bench: Bench, out: Path, done: ConvertedFolder) -> None:
    problems = [*done.failures, *done.warnings]
    words = f"Wrote {len(done.written):,} of {len(done.written) + len(done.failed):,} to {out}."
    tell = bench.warn if done.failed else bench.tell
    tell(" ".join([words, *problems[:LISTED_PROBLEMS]]))
