"""Exporting events, tensors and video: each asks for settings and a file, then runs as a job."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from evstudio.analysis.representations.export import export_tensors
from evstudio.analysis.representations.settings import Tensors
from evstudio.analysis.representations.table import REPRESENTATIONS
from evstudio.analysis.representations.tensor_files import WRITERS
from evstudio.analysis.video import Video, export_video
from evstudio.analysis.video.settings import SUFFIXES
from evstudio.jobs.progress import Progress
from evstudio.recordings.export import convert
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import (
    ask,
    ask_to_save,
    beside_recording,
)
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.parts import column, hint
from evstudio.widgets.common.stage import Stage
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.view.folder_conversion import KINDS, convert_a_folder


class Exports:
    def __init__(self, bench: Bench, stage: Stage, parent: QWidget) -> None:
        self._bench, self._stage, self._parent = bench, stage, parent
        self._video = bench.preferences.remembered("video", Video())
        self._tensors = bench.preferences.remembered("tensors", Tensors())
        slots = {
            "export": self._export_events,
            "export_tensors": self._export_tensors,
            "export_video": self._export_video,
        }
        bench.on_each(slots)
        bench.on("convert_folder", partial(convert_a_folder, parent, bench))
        follow(self._enable, bench.whole, bench.live, bench.filters, bench.hot)

    def _enable(self) -> None:
        bench = self._bench
        ready = bench.whole.get() and not bench.live.get()
        bench.enable(ready, "export", "export_tensors")
        # A video is made of what is shown, which has its hot pixels until they are found.
        searching = bench.filters.get().hot_pixels and bench.hot.get() is None
        bench.enable(ready and not searching, "export_video")

    def _export_events(self) -> None:
        bench = self._bench
        recording = bench.whole.get()
        # Merged pixels cannot be cropped, so there the region stays a filter, as in the views.
        region = None if bench.rescaled() else bench.region.get()
        filters = bench.chain().changed(region=None) if region else bench.chain()
        offers = {
            f"Only {self._time_range()}": bench.playhead.selection.get(),
            f"Crop to the region, {region}": region,
            "Apply the filters": filters,
        }
        trim, crop, filtered = boxes = [QCheckBox(caption) for caption in offers]
        for box, applies in zip(boxes, offers.values(), strict=True):
            box.setChecked(bool(applies))
        shown = [box for box in boxes if box.isChecked()]
        if recording is None or (shown and not self._confirm("Export the events", *shown)):
            return
        start, stop = bench.playhead.window() if trim.isChecked() else (None, None)
        work = partial(
            convert,
            recording,
            start=start,
            stop=stop,
            crop=region if crop.isChecked() else None,
            filters=filters if filtered.isChecked() else None,
            overwrite=True,
        )
        self._save("-export", KINDS, lambda out, progress: work(out, progress=progress).warnings)

    def _export_tensors(self) -> None:
        bench, recording = self._bench, self._bench.whole.get()
        settings = Value(self._tensors.get())
        titles = {name: entry.title for name, entry in REPRESENTATIONS.items()}
        always = ("representation", "window_us", "step_us")
        form, about = (
            Form(settings, dict.fromkeys((*always, *Tensors.model_fields)), titles),
            hint(),
        )

        def show_chosen() -> None:
            chosen = REPRESENTATIONS[settings.get().representation]
            about.setText(chosen.about)
            form.show_only((*always, *chosen.fields))

        follow(show_chosen, settings)
        scope = hint(f"Of {self._time_range()}{', filtered' if bench.chain() else ''}.")
        if recording and self._confirm("Export tensors", scope, form, about):
            self._tensors.set(settings.get())
            how = settings.get(), *bench.playhead.window(), bench.chain() or None, True
            self._save(
                f"-{settings.get().representation}",
                dict.fromkeys(WRITERS, "Tensors"),
                lambda out, progress: export_tensors(recording, out, *how, progress).warnings,
            )

    def _export_video(self) -> None:
        bench, source = self._bench, self._bench.shown.get()
        video = Value(self._video.get().changed(speed=bench.playhead.pace.get().speed))
        start, stop = bench.playhead.selection.get() or bench.playhead.bounds
        scope = hint()

        def show_length() -> None:
            length = wording.duration((stop - start) / video.get().speed)
            scope.setText(
                f"Of {self._time_range()}.\nThe views as they are now, in {length} of video."
            )

        follow(show_length, video)
        if source and self._confirm("Export a video", scope, Form(video)):
            self._video.set(video.get())
            how = self._stage.views(), video.get(), *bench.playhead.window(), True

            def work(out: Path, progress: Progress) -> list[str]:
                export_video(source, out, *how, progress)
                return []

            self._save("", SUFFIXES, work)

    def _time_range(self) -> str:
        playhead = self._bench.playhead
        selection = playhead.selection.get()
        if selection is None:
            return "the whole recording"
        return f"the selected {wording.seconds_between(*selection, playhead.bounds[0])}"

    def _confirm(self, title: str, *parts: QWidget) -> bool:
        self._bench.playhead.pause()
        return ask(self._parent, title, ["Export…"], column(*parts)) is not None

    def _save(
        self, tail: str, kinds: dict[str, str], work: Callable[[Path, Progress], Sequence[str]]
    ) -> None:
        """Ask for a file, named as the recording plus `tail`. `work` gives its warnings."""
        bench = self._bench
        start = beside_recording(bench, tail + next(iter(kinds)))
        if out := ask_to_save(self._parent, "Export", start, kinds):
            bench.jobs.start(
                f"Exporting {out.name}",
                partial(work, out),
                lambda warnings: bench.tell(" ".join([f"Saved {out}.", *warnings])),
                needs_recording=False,
            )
