"""A rig with a GRBL board."""

import atexit
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evstudio.devices.rigs.grbl import faults, gcode, resetting, settings, typed
from evstudio.devices.rigs.grbl.bearings import Bearings
from evstudio.devices.rigs.grbl.console import type_line
from evstudio.devices.rigs.grbl.journey import motion_times
from evstudio.devices.rigs.link import Link
from evstudio.devices.rigs.profile import Position, RigProfile
from evstudio.devices.rigs.rig import Journey, Rig, RigError, RigState, Setting
from evstudio.devices.rigs.route import Route
from evstudio.devices.rigs.serial_link import SerialLink

FACTORY_BAUD = 115_200
_CLOSING_S = 30.0
_STOCK_FIRMWARE = re.compile(r"Grbl (0\.9|1\.1)")


class Grbl(Rig):
    """Connects at once, and closes the link if that fails. It has no thread of its own."""

    def __init__(self, link: Link, profile: RigProfile) -> None:
        super().__init__(profile)
        self._bearings = Bearings(link, profile, self.log, self._show)
        self._board = self._bearings.board
        self._calling = threading.RLock()
        self._closed = False
        try:
            resetting.greet(self._board)
            self._bearings.read_board()
        except BaseException:
            link.close()
            raise
        self.firmware = self._board.firmware
        atexit.register(self.close)

    @property
    def limits(self) -> RigProfile:
        return self._bearings.frame.limits()

    def now(self) -> float:
        return self._board.link.now()

    def stop(self) -> None:
        self._board.stop()

    def wait(self, seconds: float) -> None:
        deadline_s = self.now() + seconds
        with self._call():
            while (left_s := deadline_s - self.now()) > 1e-9:
                self._board.poll(left_s)
                self._recover()

    def home(self) -> None:
        with self._call() as bearings:
            if not self.profile.switches:
                raise RigError(
                    f"{self.profile.name} has no switches to home to. Push it to its zero by "
                    "hand, and zero it."
                )
            if self._board.status.state != "Alarm":
                bearings.check_idle()
            if bearings.frame.settings.get("$22") == 0:
                raise RigError(faults.HOMING_OFF)
            bearings.check_setup()
            bearings.frame.check_homing()
            self._board.trusted, bearings.doing = False, "homing"
            bearings.publish()
            sent = self._board.send("$H")
            self._board.await_quietly(settings.longest_homing_s(bearings.frame.settings))
            if self._board.unanswered:
                raise RigError("Homing did not end in time. Check the switches and the cable.")
            sent.check()
            bearings.read_offset()
            bearings.refer(bearings.frame.homed(bearings.resting_place()))

    def zero(self) -> None:
        with self._call() as bearings:
            bearings.refer(bearings.frame.zeroed(bearings.resting_place()))

    def unlock(self) -> None:
        """Also ends a hold, sleep or check mode. What was queued is dropped."""
        with self._call() as bearings:
            if self._board.fresh_status().state not in ("Idle", "Alarm"):
                bearings.halt()
            if self._board.status.state == "Alarm":
                self._board.ask("$X").check()
                self._board.problem = None
                bearings.await_rest()

    def run(self, route: Route) -> Journey:
        return self._run(route, self.profile.sync_pin)

    def settings(self) -> list[Setting]:
        with self._call() as bearings:
            bearings.check_not_held()
            bearings.read_settings()
            return settings.described(bearings.frame.settings)

    def change_setting(self, key: str, value: float) -> None:
        with self._call() as bearings:
            settings.check_change(key, value, bearings.frame.settings)
            bearings.check_not_held()
            self._board.ask(f"{key}={gcode.number(value)}").check()
            bearings.read_board()
            kept = bearings.frame.settings.get(key, math.nan)
            if not math.isclose(kept, value, rel_tol=1e-6, abs_tol=0.001):
                raise RigError(f"The board has {key} at {kept:g}, and not at {value:g}.")

    def console(self, line: str) -> None:
        line = line.strip(" ")
        typed.check_typed(line)
        code = typed.as_read(line)
        if code == "$H":
            self.home()
        elif code.startswith("$H") and code != "$HELP":
            raise RigError("Home all axes together, with $H.")
        elif code == "$X" or (code == "$C" and self._board.status.state == "Check"):
            self.unlock()
        else:
            with self._call() as bearings:
                type_line(line, bearings)

    def close(self) -> None:
        """Also at the interpreter's exit, when another thread may be in the middle of a call."""
        if self._closed:
            return
        self._closed = True
        atexit.unregister(self.close)
        free = self._calling.acquire(blocking=False)
        if not free:
            self.stop()
            free = self._calling.acquire(timeout=_CLOSING_S)
        try:
            if free and (self._board.stopping or self.state.activity not in ("idle", "alarm")):
                with suppress(RigError):
                    self._bearings.halt()
        finally:
            self._board.close()
            if free:
                self._calling.release()

    def _show(self, state: RigState) -> None:
        self.state = state

    @contextmanager
    def _call(self) -> Iterator[Bearings]:
        """Catch up with the board, and bring it to rest if the call ends early."""
        board, bearings = self._board, self._bearings
        with self._calling:
            waiting = len(board.unanswered)
            try:
                if not board.gone:
                    board.listen(0)
                self._recover()
                yield bearings
            except BaseException:
                unsettled = board.stopping or board.upset or len(board.unanswered) > waiting
                if unsettled or bearings.doing:
                    bearings.halt(spend_stop=True)
                raise
            finally:
                bearings.doing = bearings.trace = None
                bearings.publish()

    def _recover(self) -> None:
        """An alarm or a restart at rest spoils no call: it shows in `state`."""
        if (self._board.upset or self._board.resetting) and not self._board.stopping:
            self._bearings.halt(brake=False)
        self._board.check()

    def _travel(self, route: Route) -> None:
        self._run(route, sync=False)

    def _run(self, route: Route, sync: bool) -> Journey:
        with self._call() as bearings:
            began_s, here = self.now(), bearings.position
            has_moves = len(route.points) > 1
            if has_moves:
                bearings.check_ready()
            route.check(self.limits)
            if has_moves and not bearings.frame.same_place(here, route.start):
                raise RigError(f"The rig stands at {_shown(here)}, not at {_shown(route.start)}.")
            program = gcode.program_for(route, bearings.frame)
            if program.lines:
                return self._follow(route, program, sync)
            self._rest_until(began_s + program.rest_before_s + program.rest_after_s)
            return Journey(began_s, self.now(), 0.0, ((began_s, here), (self.now(), here)), ())

    def _follow(self, route: Route, program: gcode.Program, sync: bool) -> Journey:
        bearings, end = self._bearings, route.points[-1]
        self._rest_until(self.now() + program.rest_before_s)
        # Sent alone, so that no move is queued behind it if it fails.
        modes = f"{gcode.MODES} {gcode.PIN_LOW}" if self.profile.sync_pin else gcode.MODES
        self._board.ask(modes).check()
        lines = (gcode.PIN_HIGH, *program.lines, gcode.PIN_LOW) if sync else program.lines
        trace = bearings.trace = {}
        bearings.set_off(end, program.step_s)
        sent = self._board.stream((*lines, gcode.FINISH))
        self._confirm_arrival(end)
        start_s, stop_s, uncertainty_s = motion_times(
            sent[1 if sync else 0],
            sent[-1],
            program.step_s,
            bearings.frame.settings,
            stock=_STOCK_FIRMWARE.match(self.firmware) is not None,
        )
        between = [(when_s, place) for when_s, place in trace.items() if start_s < when_s < stop_s]
        self._rest_until(stop_s + program.rest_after_s)
        points = ((start_s, route.start), *between, (stop_s, end))
        return Journey(start_s, stop_s, uncertainty_s, points, (modes, *lines, gcode.FINISH))

    def _confirm_arrival(self, end: Position) -> None:
        # Noise can spoil one report.
        for _ in range(2):
            self._bearings.await_rest()
            if self._bearings.position == end:
                return
        raise RigError(
            f"The rig went to {_shown(self.state.position)}, not to {_shown(end)}. A line may have "
            "been garbled: check the cable."
        )

    def _rest_until(self, deadline_s: float) -> None:
        while (left_s := deadline_s - self.now()) > 1e-9:
            self._board.poll(left_s)
            self._board.check()


def connect(port: str, profile: RigProfile) -> Grbl:
    return Grbl(SerialLink(port, profile.baud or FACTORY_BAUD), profile)


def _shown(position: Position) -> str:
    return ", ".join(f"{value:.6g}" for value in position)
