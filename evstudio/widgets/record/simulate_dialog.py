"""Making a simulated dataset from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evstudio.simulation.datasets import SimulatedTake, simulate
from evstudio.simulation.matching import Match, simulate_matched
from evstudio.simulation.pixel_model import PixelModel
from evstudio.simulation.plan import Simulation
from evstudio.simulation.scenes.table import SCENES
from evstudio.simulation.shifted.composing import Composed, compose
from evstudio.simulation.shifted.settings import Composition
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import Tabs, column, form_layout, framed, hint
from evstudio.widgets.common.value import Value

FILE, FOLDER = "A video or an image…", "A folder of images…"
RECORDINGS = "Recordings by class…"
ABOUT_COMPOSING = (
    "A dataset for detectors: recordings from a folder per class are placed at random in a larger "
    "field, and get boxes."
)
AS_SET, MATCH = "Use the threshold as set", "Match a dataset…"
ABOUT_MATCHING = (
    "The ON and OFF thresholds are fitted until the takes have that dataset's event rates. "
    "Its labels and its test folder are not read."
)


def simulate_dataset(parent: QWidget, bench: Bench, show: Callable[[Path], None]) -> None:
    """Ask what to simulate and where, do it as a job, and `show` the folder."""
    plan, model = Value(Simulation(colour=True)), Value(PixelModel())
    composition = Value(Composition())
    sources = Choice([*(scene.title for scene in SCENES.values()), FILE, FOLDER, RECORDINGS])
    sources.setAccessibleName("Source")
    abouts = [*(scene.about for scene in SCENES.values()), *["Images move by three saccades."] * 2]
    abouts.append(ABOUT_COMPOSING)
    about = hint(abouts[0])
    sources.currentIndexChanged.connect(lambda index: about.setText(abouts[index]))
    sources.currentIndexChanged.connect(lambda index: plan.change(colour=index < len(SCENES)))
    fit, about_fit = Choice([AS_SET, MATCH]), hint(ABOUT_MATCHING)
    fit.setAccessibleName("Event rates")
    about_fit.hide()
    fit.currentTextChanged.connect(lambda text: about_fit.setVisible(text == MATCH))
    simulating = framed(column(form_layout({"Event rates": fit}), about_fit, Form(plan)))
    composing, sensor = Form(composition), Form(model)

    def show_forms(text: str) -> None:
        simulating.setHidden(text == RECORDINGS)
        sensor.setDisabled(text == RECORDINGS)
        composing.setHidden(text != RECORDINGS)

    composing.hide()
    sources.currentTextChanged.connect(show_forms)
    pages = {
        "Dataset": column(form_layout({"Source": sources}), about, simulating, composing),
        "Sensor": column(sensor),
    }
    if not dialogs.ask(parent, "Simulate a dataset", ["Simulate…"], Tabs(pages)):
        return
    if sources.currentText() == RECORDINGS:
        _compose(parent, bench, composition.get(), show)
        return
    start = dialogs.beside_recording(bench)
    source: Path | str | None
    if sources.currentText() == FILE:
        source = dialogs.ask_to_open(parent, "A video or an image", start, "Any file (*)")
    elif sources.currentText() == FOLDER:
        source = dialogs.ask_for_folder(parent, "A folder of images", start)
    else:
        source = list(SCENES)[sources.currentIndex()]
    if source is None:
        return
    target = None
    if fit.currentText() == MATCH:
        target = dialogs.ask_for_folder(parent, "The dataset to match", start)
        if target is None:
            return
    suggestion = start / f"{Path(source).stem}-simulated"
    out = dialogs.ask_for_new_folder(parent, "Name the dataset's folder", suggestion)
    if out is None:
        return

    def show_matched(made: tuple[Match, list[SimulatedTake]]) -> None:
        _tell_once_open(bench, made[0].summary)
        show(out)

    title, chosen = f"Simulating {out.name}", plan.get().changed(colour=bool(plan.get().colour))
    if target:
        matching = partial(simulate_matched, source, target, out, chosen, model.get())
        bench.jobs.start(title, matching, show_matched, needs_recording=False)
    else:
        work = partial(simulate, source, out, chosen, model.get())
        bench.jobs.start(title, work, lambda _: show(out), needs_recording=False)


def _compose(
    parent: QWidget, bench: Bench, plan: Composition, show: Callable[[Path], None]
) -> None:
    source = dialogs.ask_for_folder(parent, "Recordings by class", dialogs.beside_recording(bench))
    if source is None:
        return
    suggestion = source.parent / f"{source.name}-shifted"
    out = dialogs.ask_for_new_folder(parent, "Name the dataset's folder", suggestion)
    if out is None:
        return

    def done(made: Composed) -> None:
        more = f" {len(made.notes) - 1:,} more were left out." * (len(made.notes) > 1)
        _tell_once_open(bench, " ".join([made.summary, *made.notes[:1]]) + more)
        show(out)

    work = partial(compose, source, out, plan)
    bench.jobs.start(f"Composing {out.name}", work, done, needs_recording=False)


def _tell_once_open(bench: Bench, words: str) -> None:
    """Opening a take clears the notice."""
    bench.opened.connect(partial(bench.tell, words), Qt.ConnectionType.SingleShotConnection)
