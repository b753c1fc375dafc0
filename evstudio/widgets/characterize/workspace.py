"""Characterize: the noise of the open recording, within the selected range and region."""

import json
from functools import partial

from PySide6.QtCore import QTimer

from evstudio.analysis.characterization import Noise, noise
from evstudio.recordings.safe_files import whole_file
from evstudio.widgets.characterize.noise_page import NoisePage
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask_to_save, beside_recording
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.parts import Button, Facts, Table, hint, row, section
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.common.workspace import Workspace

LISTED_HOT_PIXELS = 1000


class CharacterizeWorkspace(Workspace):
    NAME = "characterize"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.noise: Value[Noise | None] = Value(None, self)
        self.page = self.figures = NoisePage()
        self.figures.pointed.connect(bench.read_out.set)
        self.scope = Facts()
        self.rates = Table(("Rate (Hz)", "ON", "OFF", "Both"), rows=5)
        self.hot_pixels = Table(("x", "y", "Rate"), rows=3)
        self._job: Job | None = None
        # The selection changes many times a second while it is dragged out.
        self._settling = QTimer(self, singleShot=True, interval=120)
        self._settling.timeout.connect(self._measure)
        buttons = [Button(bench.actions[name]) for name in ("measure", "save_figures")]
        self.lay_out(
            section(
                "Noise",
                hint("Every event counts as noise, so select a time and region that are still."),
                self.scope,
            ),
            section("Mean rate per pixel", self.rates),
            section("Hot pixels, left out of the means", self.hot_pixels, row(*buttons)),
        )
        bench.on("measure", self._measure)
        bench.on("save_figures", self._save)
        follow(self._outdate, bench.whole, bench.region, bench.playhead.selection)
        follow(self._measure_soon, self.active)
        follow(self._show, self.noise, bench.theme, bench.whole)

    def shutdown(self) -> None:
        self._settling.stop()

    def _outdate(self) -> None:
        if self._job:
            self._job.cancel()
        self.noise.set(None)
        self._measure_soon()

    def _measure_soon(self) -> None:
        if self.active.get() and self.noise.get() is None:
            self._settling.start()

    def _measure(self) -> None:
        bench = self.bench
        if self._job:
            self._job.cancel()
        if recording := bench.whole.get():
            work = partial(noise, recording, *bench.playhead.window(), bench.region.get())
            self._job = bench.jobs.start(
                "Measuring noise", lambda progress: work(progress=progress), self.noise.set
            )

    def _show(self) -> None:
        bench, result = self.bench, self.noise.get()
        recording, selection = bench.whole.get(), bench.playhead.selection.get()
        first = bench.playhead.bounds[0]
        hot = result.hot_pixels["all"] if result else []
        self.scope.set(
            {
                "Time": wording.seconds_between(*(selection or bench.playhead.bounds), first),
                "Region": str(bench.region.get() or "Whole sensor"),
                "Hot pixels": f"{len(hot):,}" if result else "–",
            }
        )
        simulated = recording is not None and recording.sensor.simulated
        self.figures.show_noise(result, bench.theme.get(), simulated)
        bench.enable(recording, "measure")
        bench.enable(result, "save_figures")
        self.rates.clear()
        self.hot_pixels.clear()
        if result:
            columns = (result.on_rate_hz, result.off_rate_hz, result.rate_hz)
            self.rates.fill(
                (name, *(f"{rates[name]:.4g}".replace("nan", "–") for rates in columns))
                for name in result.rate_hz
            )
            busiest = sorted(((result.rate_map_hz[y, x], x, y) for x, y in hot), reverse=True)
            self.hot_pixels.fill(
                (str(x), str(y), wording.with_prefix(rate, "Hz"))
                for rate, x, y in busiest[:LISTED_HOT_PIXELS]
            )

    def _save(self) -> None:
        result, start = self.noise.get(), beside_recording(self.bench, "-noise.json")
        if result and (path := ask_to_save(self, "Save the figures", start, {".json": "JSON"})):
            with whole_file(path, overwrite=True) as draft:
                draft.write_text(json.dumps(result.to_json()), encoding="utf-8")
            self.bench.tell(f"Saved {path}.")
