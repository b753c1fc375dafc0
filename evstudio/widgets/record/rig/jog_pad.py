"""Moving the rig by hand, a step at a time."""

from functools import partial

from pydantic import Field
from PySide6.QtWidgets import QGridLayout, QWidget

from evstudio.jobs.parameters import Parameters
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import editor
from evstudio.widgets.common.parts import form_layout, row, tool
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.rig.session import RigSession

JOGS = {
    "jog_left": (0, -1, (1, 0)),
    "jog_right": (0, 1, (1, 2)),
    "jog_up": (1, 1, (0, 1)),
    "jog_down": (1, -1, (2, 1)),
    "jog_in": (2, 1, (0, 2)),
    "jog_out": (2, -1, (2, 2)),
}
"""Each action's axis, its direction, and its place in the pad."""


class Jog(Parameters):
    step: float = Field(1, ge=0.001, le=1000, title="Step", description="How far one press moves.")
    pace: float | None = Field(
        None, gt=0, le=1e4, title="Speed", description="Automatic is half of the top speed."
    )


class JogPad(QWidget):
    """Its keys work only while Record is `in_front`. A press during a move is dropped."""

    def __init__(self, bench: Bench, session: RigSession, in_front: Value[bool]) -> None:
        super().__init__()
        self._bench, self._session, self._in_front = bench, session, in_front
        self.jog = Value(Jog(), self)
        self.step, self.speed = editor(self.jog, "step"), editor(self.jog, "pace")
        self.speed.setMinimumWidth(80)
        self._buttons = {name: tool(bench.actions[name], "pad") for name in JOGS}
        pad = QGridLayout()
        pad.setSpacing(3)
        for name, (axis, sign, place) in JOGS.items():
            pad.addWidget(self._buttons[name], *place)
            bench.on(name, partial(self._jog, axis, sign))
        pad.addWidget(tool(bench.actions["go_to_zero"], "pad"), 1, 1)
        form = form_layout({"Step": self.step, "Speed": self.speed}, label_width=36)
        self.setLayout(row(pad, form, spacing=10))
        bench.on("go_to_zero", self._go_to_zero)
        follow(self._show, session.state, session.busy, in_front)

    def _jog(self, axis: int, sign: int) -> None:
        jog, rig = self.jog.get(), self._session.rig.get()
        assert rig
        offset = tuple(sign * jog.step * (n == axis) for n in range(len(rig.profile.axes)))
        self._session.do("Moving", lambda rig, _: rig.jog(offset, jog.pace))

    def _go_to_zero(self) -> None:
        speed = self.jog.get().pace
        self._session.do("Moving", lambda rig, _: rig.go_to(rig.profile.zero, speed))

    def _show(self) -> None:
        rig, state = self._session.rig.get(), self._session.state.get()
        axes = rig.profile.axes if rig else ()
        free = state and state.referenced and self._in_front.get() and not self._session.busy.get()
        self._bench.enable(free, "go_to_zero")
        for name, (axis, *_) in JOGS.items():
            self._bench.enable(free and axis < len(axes), name)
            self._buttons[name].setVisible(axis < max(len(axes), 2))
        if axes:
            self.step.setProperty("suffix", axes[0].symbol)
            self.speed.setProperty("suffix", f"{axes[0].symbol}/s")
