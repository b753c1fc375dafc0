"""Labels in and out of other tools' files, the dataset's table, and comparing two label files."""

from functools import partial
from pathlib import Path

from pydantic import Field
from PySide6.QtWidgets import QWidget

from evstudio.analysis import exchange
from evstudio.analysis.exchange.exporting import Exported
from evstudio.analysis.exchange.table import EXPORTS, IMPORTS, ExportName, LabelExport
from evstudio.recordings.label_merging import joined
from evstudio.recordings.labels import Labels
from evstudio.widgets.common import dialogs, wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.parts import hint
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.label.agreement_dialog import compare_labels
from evstudio.widgets.label.dataset_dialog import show_dataset


class Chosen(LabelExport):
    """Here the format comes first, and the file's name follows from it."""

    format: ExportName = Field("npz", title="Format", description="What to write.")


class Exchange:
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        self._parent, self._bench = parent, bench
        self._settings = bench.preferences.remembered("label export", Chosen())
        self.exported: Value[Exported | None] = Value(None, parent)
        bench.on_each(
            {
                "export_labels": self._export,
                "import_labels": self._import,
                "compare_labels": partial(compare_labels, parent, bench),
                "dataset": self._show_dataset,
            }
        )
        follow(
            self._enable, bench.whole, bench.document.labels, bench.document.problem, bench.dataset
        )

    def _enable(self) -> None:
        bench, labels = self._bench, self._bench.document.labels.get()
        readable = bench.whole.get() and not bench.document.problem.get()
        bench.enable(readable, "import_labels", "compare_labels")
        bench.enable(bench.whole.get() and (labels.tracks or labels.periods), "export_labels")
        bench.enable(bench.dataset.get(), "dataset")

    def _show_dataset(self) -> None:
        if folder := self._bench.dataset.get():
            self._bench.document.save()
            show_dataset(self._parent, self._bench, folder)

    def _export(self) -> None:
        bench, settings = self._bench, Value(self._settings.get())
        recording, selection = bench.whole.get(), bench.playhead.selection.get()
        form = Form(settings, captions={name: entry.title for name, entry in EXPORTS.items()})
        follow(
            lambda: form.show_only(("format", *EXPORTS[settings.get().format].options)), settings
        )
        span = wording.seconds_between(
            *(selection or bench.playhead.bounds), bench.playhead.bounds[0]
        )
        scope = hint(
            f"Of {span}. Frames are drawn as in the 2D view, without filters or camera frames."
        )
        if not (
            recording and dialogs.ask(self._parent, "Export the labels", ["Export…"], form, scope)
        ):
            return
        self._settings.set(settings.get())
        entry = EXPORTS[settings.get().format]
        # Inside the dataset, exported events would count as one more recording.
        outside = (bench.dataset.get() or recording.path.parent).parent
        start = outside / f"{recording.path.stem}-{settings.get().format}"
        if entry.suffix:
            start = start.with_name(start.name + entry.suffix)
            out = dialogs.ask_to_save(self._parent, "Export as", start, {entry.suffix: entry.title})
        else:
            out = dialogs.ask_for_new_folder(self._parent, "A new folder for the export", start)
        if out:
            given = (
                recording,
                bench.document.labels.get(),
                out,
                settings.get(),
                *bench.playhead.window(),
            )
            display = bench.display.get().changed(frames=False)
            work = partial(exchange.export_labels, *given, display, bool(entry.suffix))
            bench.jobs.start("Exporting the labels", work, partial(self._tell, out), False)

    def _tell(self, out: Path, exported: Exported) -> None:
        self.exported.set(exported)
        say = self._bench.warn if exported.warnings else self._bench.tell
        say(" ".join((f"Saved {exported} in {out}.", *exported.warnings)))

    def _import(self) -> None:
        bench, document = self._bench, self._bench.document
        recording, before = bench.whole.get(), document.labels.get()
        suffixes = dict.fromkeys(suffix for entry in IMPORTS.values() for suffix in entry.suffixes)
        start, kinds = dialogs.beside_recording(bench), dialogs.name_filter("Labels", suffixes)
        path = dialogs.ask_to_open(self._parent, "Import labels", start, kinds)

        def arrive(after: Labels) -> None:
            document.edit("Import labels", joined(before, after, document.labels.get()))
            tracks, periods = (
                len(after.tracks) - len(before.tracks),
                len(after.periods) - len(before.periods),
            )
            bench.tell(f"New tracks: {tracks:,}. New periods: {periods:,}.")

        if recording and path:
            bench.jobs.start(
                "Importing", lambda _: exchange.import_labels(recording, path, before), arrive
            )
