"""What leaves Characterize: figures, reports, a pixel mask, biases and a colour layout."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from evstudio.analysis import characterization
from evstudio.jobs.progress import Progress
from evstudio.recordings.meta import update_meta
from evstudio.recordings.safe_files import whole_file
from evstudio.widgets.characterize.page import MeasurePage
from evstudio.widgets.characterize.study import Study
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.dialogs import ask_to_save, beside_recording
from evstudio.widgets.common.value import follow
from evstudio.widgets.record.session import Session

FIGURES = {".svg": "SVG", ".png": "PNG picture", ".pdf": "PDF", ".csv": "The plotted numbers"}
REPORTS = {".html": "One web page", ".pdf": "PDF"}


class Outputs:
    def __init__(self, bench: Bench, study: Study, page: MeasurePage, camera: Session) -> None:
        self._bench, self._study, self._page, self._camera = bench, study, page, camera
        bench.on_each(
            {
                "save_figure": self._save_figure,
                "save_values": self._save_values,
                "report": self._report,
                "save_mask": self._save_mask,
                "apply_advice": self._apply_advice,
                "apply_layout": self._apply_layout,
            }
        )
        study.edited.connect(self._enable)
        follow(self._enable, study.result, study.session, camera.info)

    def _enable(self) -> None:
        bench, result, session = self._bench, self._study.result.get(), self._study.session.get()
        values = result.values if result else {}
        bench.enable(result, "save_values")
        bench.enable(result or (session and session.measures), "report")
        bench.enable(result and "mask" in result.arrays, "save_mask")
        bench.enable(values.get("biases") and self._camera.info.get(), "apply_advice")
        bench.enable(values.get("layout") and values.get("matches") is False, "apply_layout")

    def _ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        session = self._study.session.get()
        folder = (
            beside_recording(self._bench) if self._study.scratch or not session else session.folder
        )
        return ask_to_save(self._page, title, folder / (name + next(iter(kinds))), kinds)

    def _tell(self, path: Path, _: object = None) -> None:
        show = "Open", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self._bench.notice.set(Notice(f"Saved {path}.", button=show))

    def _save_figure(self) -> None:
        figure, result = self._page.figure, self._study.result.get()
        if (
            figure
            and result
            and (path := self._ask("Save the figure", self._study.measure.get(), FIGURES))
        ):

            def save(_: Progress) -> None:
                characterization.save_figure(figure, path, result.simulated, overwrite=True)

            self._bench.jobs.start("Saving the figure", save, partial(self._tell, path), False)

    def _save_values(self) -> None:
        result = self._study.result.get()
        if result and (
            path := self._ask("Save the values", self._study.measure.get(), {".json": "JSON"})
        ):
            with whole_file(path, overwrite=True) as draft:
                draft.write_text(json.dumps(result.values), encoding="utf-8")
            self._tell(path)

    def _report(self) -> None:
        """Of the whole session. With no takes in it, of what is on screen."""
        study, session, result = self._study, self._study.session.get(), self._study.result.get()
        name, other = study.measure.get(), study.other.get()
        if not (session and (path := self._ask("Save the report", "report", REPORTS))):
            return

        def write(progress: Progress) -> None:
            if result and (study.scratch or not session.measures):
                characterization.write_report(
                    {name: result}, path, overwrite=True, progress=progress
                )
            else:
                sessions = [session, other] if other else [session]
                characterization.report_sessions(sessions, path, overwrite=True, progress=progress)

        self._bench.jobs.start("Writing the report", write, partial(self._tell, path), False)

    def _save_mask(self) -> None:
        result = self._study.result.get()
        if result and (path := self._ask("Save the mask", "pixels", {".json": "Pixel mask"})):
            characterization.save_mask(result, path, overwrite=True)
            use = "Filter with it", partial(self._bench.filters.change, mask=path)
            self._bench.notice.set(Notice(f"Saved {path}.", button=use))

    def _apply_advice(self) -> None:
        result, settings = self._study.result.get(), self._camera.settings
        biases = result.values["biases"] if result else None
        if isinstance(biases, dict):
            settings.change(biases={**settings.get().biases, **biases})
            self._bench.tell("The camera has the advised biases. Record → Save biases keeps them.")

    def _apply_layout(self) -> None:
        if not (result := self._study.result.get()):
            return
        bench, layout = self._bench, result.values["layout"]
        paths = [trial.path for trial in result.trials]

        def store(_: Progress) -> None:
            for path in paths:
                update_meta(path, colour=layout)

        def reread(_: None) -> None:
            if (recording := bench.recording.get()) and recording.path in paths:
                bench.opener.open(recording.path)
            bench.tell(f"This measure's takes are now read as {layout}.")
            self._study.refresh()

        bench.jobs.start("Storing the layout", store, reread, False)
