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
from evstudio.recordings.recording import Recording
from evstudio.widgets.common import dialogs, wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import column, framed, hint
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
        follow(self._enable, bench.whole, bench.document.problem, bench.dataset)

    def _enable(self) -> None:
        bench = self._bench
        readable = bench.whole.get() and not bench.document.problem.get()
        bench.enable(readable, "import_labels", "compare_labels")
        bench.enable(bench.dataset.get(), "dataset")
        bench.enable(bench.dataset.get() and bench.whole.get(), "export_labels")

    def _show_dataset(self) -> None:
        if folder := self._bench.dataset.get():
            self._bench.document.save()
            show_dataset(self._parent, self._bench, folder)

    def _export(self) -> None:
        bench, settings = self._bench, Value(self._settings.get())
        recording, folder = bench.whole.get(), bench.dataset.get()
        if recording is None or folder is None:
            return
        form = Form(settings, captions={name: entry.title for name, entry in EXPORTS.items()})
        bounds = bench.playhead.bounds
        span = wording.seconds_between(*(bench.playhead.selection.get() or bounds), bounds[0])
        labels = bench.document.labels.get()
        sources: dict[str, Recording | Path] = {}
        if labels.tracks or labels.periods:
            sources[f"This recording, {span}"] = recording
        sources[f"The whole folder {folder.name}"] = folder
        scope = Choice(sources)
        form.add_row("Labels of", scope, place=0)
        frames = hint("Frames are drawn as in the 2D view, without filters or camera frames.")
        parts = framed(column(form, frames, spacing=5))

        def offer_options() -> None:
            entry = EXPORTS[settings.get().format]
            form.show_only(("format", *entry.options))
            frames.setVisible(entry.things == "frames")

        follow(offer_options, settings)
        if dialogs.ask(self._parent, "Export the labels", ["Export…"], parts):
            self._settings.set(settings.get())
            self._write(sources[scope.currentText()])

    def _write(self, source: Recording | Path) -> None:
        bench, settings = self._bench, self._settings.get()
        entry, display = EXPORTS[settings.format], bench.display.get().changed(frames=False)
        path = source if isinstance(source, Path) else source.path
        # Inside the dataset, exported events would count as one more recording.
        start = (bench.dataset.get() or path.parent).parent / f"{path.stem}-{settings.format}"
        if one_file := bool(entry.suffix) and not isinstance(source, Path):
            start = start.with_name(start.name + entry.suffix)
            out = dialogs.ask_to_save(self._parent, "Export as", start, {entry.suffix: entry.title})
        else:
            out = dialogs.ask_for_new_folder(self._parent, "A new folder for the export", start)
        if out is None:
            return
        if isinstance(source, Path):
            bench.document.save()
            work = partial(exchange.export_dataset, source, out, settings, display, False)
        else:
            given = source, bench.document.labels.get(), out, settings, *bench.playhead.window()
            work = partial(exchange.export_labels, *given, display, one_file)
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
