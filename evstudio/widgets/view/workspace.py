"""View: what the recording is, which of it is shown, and its export."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout

from evstudio.recordings.export import convert
from evstudio.recordings.formats.table import WRITABLE
from evstudio.recordings.meta import update_meta
from evstudio.recordings.sensor import CHANNELS, COLOUR_LAYOUTS
from evstudio.recordings.summary import Summary, summarise
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask_to_save, beside_recording
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import (
    Button,
    Facts,
    form_layout,
    hint,
    row,
    section,
    swatch,
    tool,
)
from evstudio.widgets.common.value import follow
from evstudio.widgets.common.workspace import Workspace

LAYOUTS = ("mono", *COLOUR_LAYOUTS)
SHOWN_ELSEWHERE = ("Colour", "Clock")


class ViewWorkspace(Workspace):
    NAME = "view"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        actions = bench.actions
        self.facts = Facts()
        self.colour = Choice(("Monochrome", *COLOUR_LAYOUTS))
        self.colour.setToolTip("The filters of the top-left four pixels, clockwise.")
        self.colour.activated.connect(self._set_colour)
        self.channels = {name: QCheckBox(name) for name in CHANNELS}
        boxes = QGridLayout()
        for place, box in enumerate(self.channels.values()):
            box.clicked.connect(self._hide_unticked)
            boxes.addWidget(box, *divmod(place, 2))
        self._region = hint()
        region = row(self._region, tool(actions["clear_region"]))
        region.setStretch(0, 1)
        self.lay_out(
            section("Recording", self.facts),
            section("Colour", form_layout({"Layout": self.colour}), boxes),
            section("Region of interest", region),
            section("3D", Form(bench.spacetime, ["point_size_px"])),
            section("Export", row(Button(actions["save_picture"]), Button(actions["export"]))),
        )
        bench.on("export", self._export)
        follow(self._summarise, bench.recording)
        follow(self._show_recording, bench.recording)
        follow(self._show_selection, bench.shown, bench.theme)

    def _summarise(self) -> None:
        recording = self.bench.recording.get()
        self.facts.set({"File": "Not read through yet" if recording else "None open"})
        if recording:
            self.bench.jobs.start("Summarising", partial(summarise, recording), self._show_facts)

    def _show_facts(self, summary: Summary) -> None:
        rows = summary.rows()
        self.facts.set({name: rows[name] for name in rows if name not in SHOWN_ELSEWHERE})

    def _show_recording(self) -> None:
        recording = self.bench.recording.get()
        self.colour.setEnabled(recording is not None)
        colour = recording.sensor.colour if recording else None
        self.colour.setCurrentIndex(LAYOUTS.index(colour or "mono"))
        self.bench.enable(recording, "export")

    def _show_selection(self) -> None:
        bench = self.bench
        source, region = bench.shown.get(), bench.region.get()
        for (name, box), colour in zip(
            self.channels.items(), bench.theme.get().data.channels, strict=True
        ):
            box.setHidden(not (source and source.sensor.colour))
            box.setChecked(name not in bench.hidden_channels.get())
            box.setIcon(swatch(colour))
        how = f"Whole sensor. Press {bench.keys('region')} and drag on the picture to narrow it."
        self._region.setText(f"{region} px" if region else how)
        bench.enable(source, "save_picture")

    def _hide_unticked(self) -> None:
        hidden = frozenset(name for name, box in self.channels.items() if not box.isChecked())
        self.bench.hidden_channels.set(hidden)

    def _set_colour(self, index: int) -> None:
        if recording := self.bench.recording.get():
            self._show_recording()  # The choice shows once it has taken effect.
            update_meta(recording.path, colour=LAYOUTS[index])
            self.bench.open(recording.path)

    def _export(self) -> None:
        bench = self.bench
        recording, selection = bench.recording.get(), bench.playhead.selection.get()
        title = "Export the selected range" if selection else "Export the recording"
        kinds = {suffix: suffix.removeprefix(".").upper() for suffix in WRITABLE}
        out = ask_to_save(self, title, beside_recording(bench, f"-export{WRITABLE[0]}"), kinds)
        if recording and out:
            start, stop = bench.playhead.window()
            work = partial(convert, recording, out, start=start, stop=stop, overwrite=True)
            bench.jobs.start(
                f"Exporting {out.name}",
                lambda progress: work(progress=progress),
                lambda result: bench.tell(" ".join([f"Saved {out}.", *result.warnings])),
                needs_recording=False,
            )
