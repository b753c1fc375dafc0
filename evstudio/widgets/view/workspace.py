"""View: what the recording is, how it is drawn and filtered, and its export."""

from functools import partial

from evstudio.analysis.pictures.modes import MODES
from evstudio.recordings.summary import at_a_glance
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.parts import Button, Facts, Tabs, column, hint, row, section
from evstudio.widgets.common.stage import Stage
from evstudio.widgets.common.value import follow
from evstudio.widgets.common.workspace import Workspace
from evstudio.widgets.view.exports import Exports
from evstudio.widgets.view.filter_panel import FilterPanel
from evstudio.widgets.view.reading_dialogs import edit_reading, settle

LEFT_OUT_IF = {"Frames": "0", "IMU samples": "0", "Triggers": "0", "Camera": "not named"}


class ViewWorkspace(Workspace):
    NAME = "view"

    def __init__(self, bench: Bench, stage: Stage) -> None:
        super().__init__(bench)
        actions = bench.actions
        self.facts = Facts()
        self.filters = FilterPanel(bench)
        self._exports = Exports(bench, stage, self)
        self._about_mode = hint()
        fields = dict.fromkeys(name for mode in MODES.values() for name in mode.fields)
        self.mode_form = Form(bench.display, fields)
        export = section(
            "Export",
            row(Button(actions["save_picture"]), Button(actions["export_video"])),
            row(Button(actions["export"]), Button(actions["export_tensors"])),
        )
        flat = section("2D", self._about_mode, self.mode_form)
        spacetime = section("3D", Form(bench.spacetime, ["point_size_px"]))
        pages = {
            "Recording": column(column(self.facts, Button(actions["reading"])), export, spacing=16),
            "Filters": column(self.filters),
            "Picture": column(flat, spacetime, spacing=16),
        }
        self.lay_out(Tabs(pages))
        bench.on("reading", self._edit_reading)
        bench.opener.asked.connect(partial(settle, self, bench))
        follow(self._show_facts, bench.recording, bench.overview)
        follow(self._show_mode, bench.display)

    def _show_facts(self) -> None:
        recording, overview = self.bench.recording.get(), self.bench.overview.get()
        self.bench.enable(recording, "reading")
        if recording is None:
            self.facts.set({"File": "None open"})
            return
        rows = at_a_glance(recording, int(overview.counts[1].sum()) if overview else None).rows()
        rows.pop("Clock", None)
        take = recording.meta.take or {}
        titles = {"lighting": "Lighting", "notes": "Notes", "note": "Ended"}
        rows |= {title: str(take[name]) for name, title in titles.items() if take.get(name)}
        if recording.partial:
            rows |= dict.fromkeys(("Events", "Duration"), "Not indexed yet")
        self.facts.set({name: row for name, row in rows.items() if LEFT_OUT_IF.get(name) != row})

    def _show_mode(self) -> None:
        mode = MODES[self.bench.display.get().mode]
        self._about_mode.setText(mode.about)
        self.mode_form.show_only(mode.fields)

    def _edit_reading(self) -> None:
        if recording := self.bench.recording.get():
            edit_reading(self, self.bench, recording)
