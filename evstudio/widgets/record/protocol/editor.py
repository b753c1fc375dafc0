"""A protocol in a form, beside what it comes to."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.protocol import MOTION_FIELDS, Protocol
from evstudio.widgets.common import notation, wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask, ask_for_folder, ask_to_open, name_filter
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.parts import Tabs, column, hint, row, text
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.protocol.stimulus_table import StimulusTable
from evstudio.widgets.record.rig.path_plot import PathPlot

USE, SAVE = "Use", "Save as…"
_PARTS = ("motion", "camera", "factors", "display")
_CAPTIONS = {"gcode": "G-code file", "plugin": "Plug-in"}


_NOTATIONS = {
    "start": notation.numbers("The rig's zero", empty=None),
    "waypoints": notation.points("Such as 10, 0; 10, 5; 0, 0"),
    "gcode": notation.path("A file"),
    "plugin": notation.path("None"),
    "images": notation.path("None"),
    "biases": notation.BIASES,
    "region": notation.REGION,
}
_FACTORS = {
    "threshold": notation.numbers("Such as 0.15, 0.2, 0.3"),
    "exposure_us": notation.numbers("In µs, such as 2000, 8000"),
    "lux": notation.numbers("In lux, such as 10, 100, 1000"),
    "speed": notation.numbers("Such as 2, 4, 8"),
    "biases": notation.BIAS_LEVELS,
}


class ProtocolEditor(QWidget):
    """Its parts are put together only for the preview, so that they may disagree for a while."""

    def __init__(
        self, bench: Bench, protocol: Protocol, planner: Callable[[Protocol], Plan]
    ) -> None:
        super().__init__()
        self._planner = planner
        bare = {name: part for name, part in Protocol() if name in (*_PARTS, "stimuli")}
        self._general = Value(protocol.model_copy(update=bare), self)
        self._parts = {name: Value(getattr(protocol, name), self) for name in _PARTS}
        self.forms: dict[str, Form] = {}
        self.stimuli = StimulusTable(protocol.stimuli)
        self.plot = PathPlot(close_up=True)
        self.plot.restyle(bench.theme.get())
        self.plot.setFixedSize(320, 300)
        self.totals, self.problem = text(role="strong"), hint(role="worrying")
        self.problem.setFixedWidth(320)
        pages = {name: column() for name in ("Takes", "Motion", "Stimuli", "Factors", "Camera")}
        left = Tabs(pages)
        left.setMinimumSize(470, 440)
        self.setLayout(row(left, column(self.plot, self.totals, self.problem, None), spacing=20))
        self.planning = Latest(self)
        self.planning.done.connect(self._show_plan)
        self.planning.failed.connect(self._show_problem)
        self.stimuli.edited.connect(self._replan)
        self._icon = bench.actions["open_protocol"].icon()
        self._filling = zip(pages.values(), self._pages(), strict=True)
        self._fill_later()

    def _fill_later(self) -> None:
        """A page at each turn of the event loop: all at once would hold the window up."""

        def fill() -> None:
            if filled := next(self._filling, None):
                filled[0].addLayout(filled[1])
                self._fill_later()
            else:
                follow(self._replan, self._general, *self._parts.values())

        QTimer.singleShot(0, self, fill)

    def _pages(self) -> Iterator[QLayout]:
        others = *_PARTS, "stimuli", "images", "needs_images"
        general = [name for name in Protocol.model_fields if name not in others]
        yield column(Form(self._general, general), None)

        motion = self._form("motion")
        gcode = name_filter("G-code", (".nc", ".gcode", ".ngc"))
        _offer_browsing(motion.editors["gcode"], self._icon, partial(ask_to_open, filters=gcode))
        follow(self._offer_motion_fields, self._parts["motion"])
        yield column(motion, None)

        images = Form(self._general, ["images"], notations=_NOTATIONS)
        display, python = self._form("display"), name_filter("Python", [".py"])
        _offer_browsing(display.editors["plugin"], self._icon, partial(ask_to_open, filters=python))
        _offer_browsing(images.editors["images"], self._icon, ask_for_folder)
        yield column(self.stimuli, images, display, None, spacing=5)

        crossed = hint("Every combination of these and the stimuli is recorded.")
        yield column(crossed, self._form("factors"), None)
        yield column(self._form("camera"), None)

    def _form(self, name: str) -> Form:
        notations = _FACTORS if name == "factors" else _NOTATIONS
        self.forms[name] = Form(self._parts[name], None, _CAPTIONS, notations)
        return self.forms[name]

    def protocol(self) -> Protocol:
        return self._composer()()

    def _composer(self) -> partial[Protocol]:
        parts = {name: part.get() for name, part in self._parts.items()}
        return partial(self._general.get().changed, **parts, stimuli=self.stimuli.rows())

    def _replan(self) -> None:
        compose = self._composer()
        self.planning.request(lambda: self._planner(compose()))

    def _offer_motion_fields(self) -> None:
        self.forms["motion"].show_only(MOTION_FIELDS[self._parts["motion"].get().kind])

    def _show_plan(self, plan: Plan) -> None:
        self.plot.show_route(plan.profile, plan.takes[0].route)
        self.totals.setText(totals(plan))
        self.problem.clear()
        unit, editors = plan.profile.axes[0].symbol, self.forms["motion"].editors
        editors["distance"].setProperty("suffix", unit)
        editors["speed"].setProperty("suffix", f"{unit}/s")

    def _show_problem(self, problem: str) -> None:
        self.plot.clear_route()
        self.totals.setText("It cannot run like this")
        self.problem.setText(problem)


def _offer_browsing(
    line: QWidget, icon: QIcon, ask_for: Callable[[QWidget, str, Path], Path | None]
) -> None:
    assert isinstance(line, QLineEdit)

    def browse() -> None:
        if path := ask_for(line, line.accessibleName(), Path(line.text() or Path.home())):
            line.setText(str(path))
            line.editingFinished.emit()

    line.addAction(icon, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(browse)


def totals(plan: Plan) -> str:
    takes = f"{len(plan.takes):,} take{'s' * (len(plan.takes) != 1)}"
    size = wording.with_prefix(float(f"{plan.bytes:.2g}"), "B")
    return f"{takes} · {wording.time_left(plan.seconds)} · about {size}"


def edit_protocol(
    parent: QWidget, bench: Bench, protocol: Protocol, planner: Callable[[Protocol], Plan]
) -> tuple[Protocol, str] | None:
    """The edited protocol, and what the user wants done with it."""
    editor = ProtocolEditor(bench, protocol, planner)
    verb = ask(parent, "Protocol", [USE, SAVE], editor, check=editor.protocol, checked=2)
    editor.planning.close()
    return (editor.protocol(), verb) if verb else None
