"""Connecting to a rig, giving it a zero, moving it, and talking to its board."""

from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from evstudio.devices.protocols.plan import Plan
from evstudio.devices.rigs.ports import Port, find_ports
from evstudio.devices.rigs.profiles import profile_names, read_profile, save_profile
from evstudio.devices.rigs.rig import Rig, Setting
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, folded
from evstudio.widgets.common.parts import (
    Button,
    column,
    form_layout,
    framed,
    hint,
    row,
    shrinkable,
    text,
    tool,
)
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.rig.dialogs import edit_profile, edit_settings
from evstudio.widgets.record.rig.jog_pad import JogPad
from evstudio.widgets.record.rig.path_plot import PathPlot
from evstudio.widgets.record.rig.session import RigSession

VIRTUAL = Port("virtual", "Virtual rig (simulated)")
OTHER = Port("", "Another port…")


class LastRig(Parameters):
    profile: str = "slider"
    port: str = VIRTUAL.device


class RigPanel(QWidget):
    """The route of `plan` is drawn over the travel, if it was made for this rig."""

    def __init__(
        self, bench: Bench, session: RigSession, plan: Value[Plan | None], in_front: Value[bool]
    ) -> None:
        super().__init__()
        self._bench, self._session, self._plan = bench, session, plan
        self._last = bench.preferences.remembered("rig", LastRig())
        actions = bench.actions
        self.profile, self.port = Choice(narrow=True), Choice(narrow=True)
        self.device = QLineEdit(placeholderText="Such as COM3 or /dev/ttyUSB0")
        self.device.returnPressed.connect(actions["connect_rig"].trigger)
        self.position = shrinkable(text(role="strong"))
        self.advice = hint()
        # The pad must not slide under the pointer when Zero shortens the advice.
        self.advice.setMinimumHeight(2 * self.advice.fontMetrics().lineSpacing() + 4)
        self.plot = PathPlot()
        self.plot.setFixedHeight(150)
        self.pad = JogPad(bench, session, in_front)
        self.log = QPlainTextEdit(readOnly=True)
        self.log.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.log.setFixedHeight(130)
        self.line = QLineEdit(placeholderText="Sent as typed, unchecked")
        self.line.returnPressed.connect(self._send)
        choices = {
            "Profile": row(self.profile, tool(actions["edit_rig"]), spacing=2),
            "Port": column(row(self.port, tool(actions["find_ports"]), spacing=2), self.device),
        }
        self._choices = framed(form_layout(choices, label_width=40))
        self._controls = framed(
            column(
                self.position,
                self.advice,
                row(*(Button(actions[name]) for name in ("zero_rig", "home_rig", "unlock_rig"))),
                self.pad,
                self.plot,
            )
        )
        console = framed(column(self.log, self.line, Button(actions["rig_settings"])))
        self._console = framed(column(*folded(console, "Console and settings"), spacing=4))
        self.setLayout(
            column(self._choices, self._controls, self._console, Button(actions["connect_rig"]))
        )
        bench.on_each(
            {
                "connect_rig": self._connect_or_disconnect,
                "find_ports": self._find_ports,
                "edit_rig": self._edit_profile,
                "home_rig": partial(session.do, "Homing", lambda rig, _: rig.home()),
                "zero_rig": partial(session.do, "Zeroing", lambda rig, _: rig.zero()),
                "unlock_rig": partial(session.do, "Unlocking", lambda rig, _: rig.unlock()),
                "rig_settings": partial(
                    session.do, "Reading the settings", lambda rig, _: rig.settings(), self._edit
                ),
            }
        )
        self._offer_profiles()
        self._offer_ports([])
        self.port.currentIndexChanged.connect(self._show_state)
        in_front.changed.connect(lambda: self._find_ports() if in_front.get() else None)
        follow(self._show_state, session.state, session.busy)
        follow(self._show_route, session.limits, plan)
        follow(self._show_log, session.log)
        follow(lambda: self.plot.restyle(bench.theme.get()), bench.theme)

    def _offer_profiles(self) -> None:
        self.profile.clear()
        self.profile.addItems(profile_names())
        self.profile.setCurrentText(self._last.get().profile)

    def _find_ports(self) -> None:
        self._bench.jobs.start("Looking for rigs", lambda _: find_ports(), self._offer_ports, False)

    def _offer_ports(self, found: list[Port]) -> None:
        """A port that is not found stays chosen: the virtual rig must not stand in for it."""
        chosen = self._chosen_port() if self.port.count() else self._last.get().port
        self.port.clear()
        for port in (VIRTUAL, *found, OTHER):
            self.port.addItem(port.name, port.device)
        if self.port.findData(chosen) < 0:
            self.device.setText(chosen)
            chosen = OTHER.device
        self.port.setCurrentIndex(self.port.findData(chosen))

    def _chosen_port(self) -> str:
        return str(self.port.currentData() or self.device.text().strip())

    def _connect_or_disconnect(self) -> None:
        if self._session.rig.get():
            self._session.close()
            return
        name, port = self.profile.currentText(), self._chosen_port()
        if not port:
            raise InputError("Type the name of the rig's port.")
        self._last.change(profile=name, port=port)
        self._session.open(port, read_profile(name))

    def _edit_profile(self) -> None:
        if profile := edit_profile(self, read_profile(self.profile.currentText())):
            self._last.change(profile=save_profile(profile))
            self._offer_profiles()

    def _edit(self, settings: list[Setting]) -> None:
        rig = self._session.rig.get()
        assert rig

        def write(changes: dict[str, float], rig: Rig, _: Progress) -> str:
            for key, value in changes.items():
                rig.change_setting(key, value)
            return f"Wrote {', '.join(changes)}, and read back the same."

        if changes := edit_settings(self, rig.firmware, settings):
            self._session.do("Writing the settings", partial(write, changes), self._bench.tell)

    def _send(self) -> None:
        line = self.line.text()
        if self._session.busy.get():
            raise InputError("The rig is busy, so the line was not sent.")
        if line.strip():
            self._session.do("Sending", lambda rig, _: rig.console(line))
            self.line.clear()

    def _show_state(self) -> None:
        bench, session = self._bench, self._session
        rig, state, busy = session.rig.get(), session.state.get(), session.busy.get()
        self._choices.setHidden(rig is not None)
        self.device.setHidden(self.port.currentData() != OTHER.device)
        for part in (self._controls, self._console):
            part.setHidden(rig is None)
        verb = "Disconnect the rig" if rig else "Please wait…" if busy else "Connect the rig"
        bench.actions["connect_rig"].setIconText(verb)
        bench.enable(not busy, "connect_rig")
        bench.enable(not rig, "edit_rig", "find_ports")
        bench.enable(rig and not busy, "zero_rig", "rig_settings")
        bench.enable(rig and not busy and rig.profile.switches, "home_rig")
        bench.enable(state and not busy and state.activity in ("alarm", "holding"), "unlock_rig")
        if rig and state:
            places = zip(rig.profile.axes, state.position, strict=True)
            known = (f"{axis.name} {at:z.3f}{axis.symbol}" for axis, at in places)
            unknown = (f"{axis.name} ?" for axis in rig.profile.axes)
            self.position.setText("   ".join(known if state.referenced else unknown))
            self.advice.setText(state.problem or _advice(rig, state.referenced, state.activity))
            self.plot.show_position(state.position if state.referenced else None)

    def _show_route(self) -> None:
        if rig := self._session.rig.get():
            plan = self._plan.get()
            route = plan.takes[0].route if plan and plan.profile == rig.profile else None
            self.plot.show_route(rig.limits, route)

    def _show_log(self) -> None:
        self.log.setPlainText("\n".join(self._session.log.get()))
        self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())


def _advice(rig: Rig, referenced: bool, activity: str) -> str:
    if referenced or activity == "homing":
        return f"{rig.firmware}{', simulated' * rig.simulated}: {activity}."
    if rig.profile.switches:
        return "Its position is unknown. Press Home before it can move."
    return "Its position is unknown. Put it at its zero by hand, then press Zero."
