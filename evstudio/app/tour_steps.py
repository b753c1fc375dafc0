"""The steps of the guided tour, through the lab's whole loop on the demo's recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from evstudio.app.demo import unlabelled_discs
from evstudio.widgets.classify.workspace import ClassifyWorkspace
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.value import Value
from evstudio.widgets.label.workspace import LabelWorkspace
from evstudio.widgets.record.workspace import RecordWorkspace

COUNT = 10
TAKE_MS = 2000


@dataclass(frozen=True)
class Step:
    """`do` does for the user what `advice` asks."""

    title: str
    advice: str
    is_done: Callable[[], object] = lambda: False
    do: Callable[[], object] | None = None


def steps(
    demo: Path,
    bench: Bench,
    record: RecordWorkspace,
    label: LabelWorkspace,
    classify: ClassifyWorkspace,
) -> Iterator[Step]:
    """Each is made when its turn comes, from how things stand then."""
    _trigger(bench, "go_view")
    bench.playhead.play()
    yield Step(
        "Look",
        "These simulated events are shown as a picture, and in 3D over time. Orange is where the "
        f"light rose, and blue where it fell. Press {bench.keys('play')} to pause.",
        lambda: not bench.playhead.direction.get(),
        bench.playhead.pause,
    )
    yield from _recording(demo, bench, record)
    yield from _learning(bench, label, classify)
    yield Step(
        "That is the whole loop",
        f"Now open a recording of your own ({bench.keys('open')}), record a dataset in Record's "
        "Protocol tab, or measure this sensor's noise in Characterize. The tour is in Help.",
    )


def _recording(demo: Path, bench: Bench, record: RecordWorkspace) -> Iterator[Step]:
    session = record.session

    def connect() -> None:
        _trigger(bench, "go_record")
        if not session.capture:
            session.open(f"replay:{demo}")

    def stop_take() -> None:
        # On a first use, the take may not even have begun yet.
        if session.capture and bench.actions["take"].isEnabled():
            session.capture.stop_take()

    def take() -> None:
        if not session.take:
            _trigger(bench, "go_record", "take")
        QTimer.singleShot(TAKE_MS, session, stop_take)

    had_camera = session.capture is not None
    yield Step(
        "Connect a camera",
        "Open Record, at the top, and press Connect. A replay of this file stands in for a camera.",
        bench.actions["take"].isEnabled,
        connect,
    )
    yield Step(
        "Record",
        "Press “Record a take”, and after a moment “Stop the take”.",
        _changes(session.takes),
        take,
    )
    if not (had_camera or session.take or record.protocol.running.get()):
        session.close()


def _learning(bench: Bench, label: LabelWorkspace, classify: ClassifyWorkspace) -> Iterator[Step]:
    def left() -> int:
        return len(unlabelled_discs(bench.document.labels.get(), 0))

    def click_a_disc() -> None:
        _trigger(bench, "go_label")
        for disc in unlabelled_discs(bench.document.labels.get(), bench.playhead.time.get())[:1]:
            label.assistant.snap_new(disc.x, disc.y)

    def train() -> None:
        classify.trainer.folder.set(None)
        _trigger(bench, "go_classify", "train")

    yield Step(
        "Label",
        "Open Label. Two discs have no outline yet: click inside one of them, and it is tracked "
        "through the whole recording.",
        lambda: left() < 2,
        click_a_disc,
    )
    yield Step(
        "Train",
        "Leave the last disc out for now, as a slip might. Open Classify and press Train.",
        _changes(bench.model),
        train,
    )
    yield Step(
        "Review the errors",
        "Pink events are those that the model takes for a disc. Press “Worst moments” to see where "
        "it disagrees most with the labels.",
        bench.actions["errors"].isChecked,
        partial(_trigger, bench, "go_classify", "next_mistake"),
    )
    yield Step(
        "Correct",
        "A model learns slips too: it was taught that the disc left out is background. Open Label "
        "and click inside that disc.",
        lambda: not left(),
        click_a_disc,
    )
    yield Step(
        "Train again", "Open Classify and press Train once more.", _changes(bench.model), train
    )
    yield Step(
        "Export",
        "See whether all four discs are pink now. To take the labels to another tool, open Label, "
        "then Files, and press Export.",
        _changes(label.exchange.exported),
        partial(_trigger, bench, "go_label", "export_labels"),
    )


def _trigger(bench: Bench, *actions: str) -> None:
    for action in actions:
        bench.actions[action].trigger()


def _changes[T](value: Value[T]) -> Callable[[], bool]:
    before = value.get()
    return lambda: value.get() is not before
