"""`python -m benchmarks.stalls` lists the longest turns of the event loop, after every action.

Each action and tab is used once, in a fresh process for each of two simulated inputs, so first use
counts. Dialogs are confirmed, and jobs get a moment before they are cancelled. The clock includes
waiting for the GIL and for a core. The thread's CPU time is the interface's own work.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import quantiles

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QToolButton

from benchmarks.sitting import (
    confirm,
    idle,
    keep_to_simulations,
    scratch_home,
    sit_down,
    within_reach,
)
from benchmarks.stall_errands import run_errands
from benchmarks.stall_inputs import INPUTS, MODEL, write_input, write_model
from evstudio import Region

LIMIT_MS = 100
SHOWN = 12
JOB_S = 0.5
AWAITED = dict.fromkeys(("add_takes", "open_model", "predictions"), 15)
"""Seconds for the jobs whose results enable other actions."""
MENU_HOMES = {
    "&Record": "go_record",
    "R&ig": "go_record",
    "&Label": "go_label",
    "&Track": "go_label",
    "Ch&aracterize": "go_characterize",
    "&Classify": "go_classify",
}
BY_HAND = (
    "quit",
    "doctor",
    "open",
    "open_folder",
    "demo",
    "mark",
    "tour",
    "connect",
    "connect_rig",
    "take",
)
"""These are used at a point of their own, or would leave the input or look at real devices."""


class Turns:
    """The longest gap between the ticks of a quick timer, in ms, for each act."""

    def __init__(self) -> None:
        self.longest: dict[str, tuple[float, float]] = {}
        self.act = "start"
        self.paces: list[float] = []
        self._last = time.perf_counter(), time.thread_time()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.tick)
        self._timer.start()

    def tick(self) -> None:
        (clock, cpu), self._last = self._last, (time.perf_counter(), time.thread_time())
        gaps = 1000 * (self._last[0] - clock), 1000 * (self._last[1] - cpu)
        by_clock, by_cpu = map(max, gaps, self.longest.get(self.act, (0, 0)), strict=True)
        self.longest[self.act] = by_clock, by_cpu

    def begin(self, act: str) -> None:
        """A fixed loop is timed between acts, since a shared host's speed comes and goes."""
        self.tick()
        start = time.thread_time()
        sum(number for number in range(100_000))
        self.paces.append(1000 * (time.thread_time() - start))
        self.act, self._last = act, (time.perf_counter(), time.thread_time())


class Tour:
    def __init__(self, home: Path, recording: Path) -> None:
        self.user, self.home, self.recording = sit_down(), home, recording
        self.bench, self.turns = self.user.bench, Turns()
        self._timer = QTimer(interval=80)
        self._timer.timeout.connect(lambda: QTimer.singleShot(0, self._answer))
        self._timer.start()
        self._answered = self._own_answer = None

    def run(self) -> None:
        from evstudio.app.actions import MENUS

        window, actions = self.user.window, self.bench.actions
        self.do("open the folder", partial(window.open_path, self.recording.parents[1]), 600)
        for panes in ("2d", "both"):  # The difference is what OpenGL costs.
            self.trigger(f"show_{panes}")
            self.do(f"play, panes: {panes}", self.bench.playhead.play, linger_s=2)
        self.do("draw a region", partial(self.bench.region.set, Region(0, 0, 300, 200)))
        waiting: list[str] = []
        for menu, entries in MENUS.items():
            self.trigger(MENU_HOMES.get(menu, "go_view"))
            if menu == "&Record":
                self.trigger("connect", actions["take"].isEnabled)
                self.trigger("take", actions["mark"].isEnabled)
                self.trigger("mark")
                self.trigger("take", actions["connect"].isEnabled)
            if menu == "R&ig":
                self.trigger("connect")
                self.trigger("connect_rig", actions["zero_rig"].isEnabled)
            self._turn_tabs()
            waiting += [entry.name for entry in entries if entry.name not in ("", *BY_HAND)]
            # One action can enable another that came earlier, as an edit does Undo.
            while name := self._next_of(waiting):
                waiting.remove(name)
                self.trigger(name)
        run_errands(self)
        self.user.close()

    def trigger(
        self, name: str, until=lambda: True, wait_s=None, linger_s=0.02, answer=None
    ) -> None:
        """`answer` is a path for its dialog, or what to do with that."""
        if (action := self.bench.actions[name]).isEnabled():
            self._own_answer = answer
            self.do(name, action.trigger, wait_s or AWAITED.get(name, JOB_S), linger_s)
            self.user.wait(until)

    def do(
        self, name: str, act: Callable[[], object], wait_s=JOB_S, linger_s=0.02, until=lambda: True
    ) -> None:
        keep_to_simulations(self.user)
        idle(0.005)
        self.turns.begin(name)
        act()
        idle(linger_s)
        self.bench.playhead.pause()
        self.user.wait(until)
        end = time.monotonic() + wait_s
        self.user.wait(lambda: not self.user.window.busy or time.monotonic() > end, 700)
        for job in self.bench.jobs.running:
            if job.title not in ("Connecting to the rig", "Looking for cameras"):
                job.give_up()

    def _next_of(self, names: list[str]) -> str | None:
        self._prepare()
        return next((name for name in names if self.bench.actions[name].isEnabled()), None)

    def _prepare(self) -> None:
        """So that what acts on a track, or on a selection, is enabled."""
        document, playhead = self.bench.document, self.bench.playhead
        if not self.bench.labelling.get():
            return
        if not playhead.selection.get():
            self.do("select a time", partial(playhead.select, 1_000_000, 2_000_000))
        free = [each for each in document.labels.get().tracks if not (each.locked or each.hidden)]
        track = document.selected_track()
        if track not in free or len(track.keyframes) < 3:
            self.do("select a track", partial(document.selected.set, free[len(free) // 2].id))
            self.do("seek", partial(playhead.seek, sum(document.selected_track().span) // 2))

    def _turn_tabs(self) -> None:
        buttons = within_reach(self.user.window, QToolButton)
        tabs = [each for each in buttons if each.property("role") == "tab"]
        for tab in tabs:
            if not tab.defaultAction() and (name := f"tab {tab.text()}") not in self.turns.longest:
                self.do(name, tab.click)

    def _answer(self) -> None:
        from tests.user import type_path

        dialog = QApplication.activeModalWidget()
        if dialog is None:
            return
        self.turns.tick()  # What the answer sets off is a turn of its own.
        again, self._answered = dialog is self._answered, dialog
        if again:
            dialog.close()
        elif own := self._own_answer:
            own(dialog) if callable(own) else type_path(dialog, own)
        elif not isinstance(dialog, QFileDialog):
            confirm(dialog)
        elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            type_path(dialog, self.home / f"made-{time.monotonic_ns()}")
        elif dialog.fileMode() == QFileDialog.FileMode.ExistingFiles:
            type_path(dialog, self.recording)
        elif self.turns.act == "open_model":
            type_path(dialog, self.home / MODEL)
        else:
            dialog.close()


def report(name: str, longest: dict[str, tuple[float, float]], unused: list[str]) -> None:
    clocks, cpus = zip(*longest.values(), strict=True)
    over = [sum(ms > LIMIT_MS for ms in column) for column in (clocks, cpus)]
    print(f"\n{name}: {INPUTS[name]}. Of {len(longest)} acts, over {LIMIT_MS} ms:", end=" ")
    print(f"{over[0]} by the clock, {over[1]} by CPU time.\n")
    print("| Act | Clock, ms | Thread's CPU, ms |\n|---|--:|--:|")
    worst = [sorted(longest, key=lambda act: -longest[act][by])[:SHOWN] for by in (1, 0)]
    playing = [act for act in longest if act.startswith("play,")]
    for act in dict.fromkeys(worst[0] + worst[1] + playing):
        print(f"| {act} | {longest[act][0]:.0f} | {longest[act][1]:.0f} |")
    print(f"\nNot reached: {', '.join(unused)}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", choices=INPUTS)
    name = parser.parse_args().input
    if name is None:
        for name in INPUTS:
            subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
        return
    with scratch_home() as home:
        write_model(home)
        tour = Tour(home, write_input(home / "input", INPUTS[name]))
        tour.run()
        longest = tour.turns.longest
        report(name, longest, [action for action in tour.bench.actions if action not in longest])
        low, middle, high = quantiles(tour.turns.paces, n=4)
        print(f"The fixed loop's quartiles: {low:.1f}, {middle:.1f} and {high:.1f} ms.")


if __name__ == "__main__":
    main()
