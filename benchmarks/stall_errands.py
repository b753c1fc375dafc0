"""The actions that `stalls` reaches only after setting something up for them."""

from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QPushButton

from benchmarks.sitting import confirm
from benchmarks.stall_inputs import write_classes
from evstudio import Region

if TYPE_CHECKING:
    from benchmarks.stalls import Tour

PATIENCE_S = 120


def run_errands(tour: Tour) -> None:
    for errand in (_filters, _labels, _devices, _protocol, _demo, _runs, _networks):
        errand(tour)


def _filters(tour: Tour) -> None:
    tour.trigger("go_view")
    tour.trigger("open_folder", answer=tour.recording.parents[1])
    tour.trigger("open", answer=tour.recording)
    switch_on = partial(tour.bench.filters.change, hot_pixels=True, background_us=10_000)
    tour.do("switch filters on", switch_on, PATIENCE_S)
    tour.do("draw a region", partial(tour.bench.region.set, Region(0, 0, 100, 100)))
    tour.trigger("clear_region")
    tour.trigger("clear_filters")


def _labels(tour: Tour) -> None:
    document = tour.bench.document
    tour.trigger("go_label")
    tour.trigger("projections")
    labels = document.labels.get()
    many = labels.with_proposals(list(labels.tracks))
    tour.do("take proposals", partial(document.edit, "Propose", many))
    tour.do("select a track", partial(document.selected.set, many.proposals[0].id))
    for name in ("accept", "accept_all", "undo", "reject_all", "projections"):
        tour.trigger(name)
    ranges = tour.user.window.label.times.ranges
    ranges.setCurrentItem(ranges.topLevelItem(0))
    tour.trigger("remove_range")


def _devices(tour: Tour) -> None:
    bench, record = tour.bench, tour.user.window.record
    tour.trigger("go_record")
    if record.rig.rig.get():
        tour.trigger("connect_rig")
    tour.trigger("edit_rig")
    tour.trigger("connect", bench.actions["take"].isEnabled)
    tour.do("draw a region", partial(bench.region.set, Region(0, 0, 100, 100)))
    tour.trigger("camera_region")
    tour.trigger("go_characterize")
    tour.do("choose a measure", partial(tour.user.window.characterize.study.measure.set, "noise"))
    tour.trigger("measure_live", linger_s=2)
    tour.trigger("go_record")
    tour.trigger("connect")


def _protocol(tour: Tour) -> None:
    protocol, actions = tour.user.window.record.protocol, tour.bench.actions
    protocol.virtual.set(True)
    protocol.folder.set(tour.home / "protocol")
    tour.user.wait(lambda: not protocol.planning)
    tour.do(
        "run_protocol", actions["run_protocol"].trigger, until=lambda: protocol.state.get().done
    )
    tour.trigger("abort_protocol", actions["protocol_results"].isEnabled)
    tour.trigger("protocol_results", wait_s=PATIENCE_S)


def _demo(tour: Tour) -> None:
    guide = tour.user.window.tour
    tour.trigger("demo", lambda: guide.step, PATIENCE_S)
    while (step := guide.step).do:
        button = next(
            each for each in guide.findChildren(QPushButton) if each.text().startswith("Do")
        )
        tour.user.wait(button.isEnabled)
        tour.do(f"demo: {step.title}", button.click, until=lambda step=step: guide.step is not step)
    guide.end()


def _runs(tour: Tour) -> None:
    classify, actions = tour.user.window.classify, tour.bench.actions
    tour.trigger("go_classify")
    for page in ("Learning", "Scores", "Runs"):
        tour.do(f"tab {page}", partial(classify.turn_to, page), PATIENCE_S)
    tour.trigger("next_mistake", wait_s=PATIENCE_S)
    classify.runs.table.setCurrentItem(classify.runs.table.topLevelItem(0))
    tour.trigger("use_run", wait_s=PATIENCE_S)
    tour.trigger("delete_run")
    tour.trigger("go_record")
    tour.trigger("connect", actions["take"].isEnabled)
    tour.trigger("go_classify")
    tour.trigger("run_live", linger_s=2)
    tour.trigger("go_record")
    tour.trigger("connect")
    tour.trigger("go_classify")
    tour.do("choose a recipe", partial(tour.user.choose, classify.train_panel.recipes, "feast"))
    tour.trigger("save_recipe")


def _networks(tour: Tour) -> None:
    """A detector on the demo, and then a network of whole recordings."""
    from evstudio.analysis.classification.recipe_files import read_recipe
    from tests.user import field

    def cross_epochs(dialog: QDialog) -> None:
        field(dialog, "Field 1").setCurrentText("Epochs")
        field(dialog, "Values 1").setText("1, 2")
        confirm(dialog)

    def train(name: str) -> None:
        classify.train_panel.take(read_recipe(name).changed(epochs=1), name)
        tour.do(f"train {name}", tour.bench.actions["train"].trigger, PATIENCE_S)

    if not find_spec("torch"):
        return
    window, classify = tour.user.window, tour.user.window.classify
    train("fcyole")
    tour.trigger("recomputed", wait_s=PATIENCE_S)
    folder = write_classes(tour.home / "classes")
    tour.do("open the classes", partial(window.open_path, folder), PATIENCE_S)
    train("voxel-network")
    classify.adapt.target.set(folder)
    for name in ("by_latency", "adapt"):
        tour.trigger(name, wait_s=PATIENCE_S)
    tour.trigger("sweep", wait_s=PATIENCE_S, answer=cross_epochs)
    tour.trigger("adopt_best")
