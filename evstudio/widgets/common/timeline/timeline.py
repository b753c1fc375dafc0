"""The bottom of the window: playback controls over the rate plot and its lanes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QFont
from PySide6.QtWidgets import QFrame

from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Choice, editor
from evstudio.widgets.common.parts import column, framed, row, text, tool
from evstudio.widgets.common.timeline.lanes import Lanes
from evstudio.widgets.common.timeline.projections import Projections
from evstudio.widgets.common.timeline.range_lane import RangeLane
from evstudio.widgets.common.timeline.rate_plot import RatePlot
from evstudio.widgets.common.timeline.track_lanes import LANE_PX, TrackLanes
from evstudio.widgets.common.value import follow

SPEEDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
PLOT_PX = 80
LABELLING_PLOT_PX = 54


class Timeline(QFrame):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._bench = bench
        self._playhead = playhead = bench.playhead
        self.plot = RatePlot(bench)
        self.lanes = Lanes(bench, self.plot)
        self.ranges = RangeLane(bench, self.plot)
        self.tracks = TrackLanes(bench, self.plot)
        self.projections = Projections(bench, self.plot)
        self._project = tool(bench.actions["projections"])
        self.speed = Choice(f"{speed:g}×" for speed in SPEEDS)
        self.speed.setMaxVisibleItems(len(SPEEDS))
        self.speed.activated.connect(lambda index: playhead.pace.change(speed=SPEEDS[index]))
        self.step = editor(playhead.pace, "step_us")
        self.step.setFixedWidth(82)
        self.clock = text(role="strong")
        font = self.clock.font()
        font.setFeature(QFont.Tag("tnum"), 1)
        self.clock.setFont(font)
        self._length = text(role="muted")
        self._selection = text(role="muted")
        self._clear = tool(bench.actions["clear_selection"])

        buttons = ("to_start", "step_back", "play_backwards", "play", "step_forward", "to_end")
        self._for_recordings = framed(
            row(
                row(self._selection, self._clear, spacing=2),
                row(text("Speed", "muted"), self.speed),
                row(text("Step", "muted"), self.step),
                spacing=16,
            )
        )
        controls = row(
            row(*(tool(bench.actions[name]) for name in (*buttons, "loop")), spacing=1),
            row(self.clock, self._length),
            None,
            self._for_recordings,
            row(self._project, tool(bench.actions["fit_timeline"]), spacing=2),
            spacing=16,
        )
        layout = column(framed(controls, margins=(10, 5)), self.plot, self.lanes, spacing=0)
        layout.setStretch(1, 1)
        for strip, stretch in ((self.ranges, 0), (self.tracks, 1), (self.projections, 2)):
            layout.addWidget(strip, stretch)
        self.setLayout(layout)
        self._connect()
        follow(self._arrange, bench.labelling, bench.recording, bench.live, bench.look)
        follow(self._show_time, bench.moment, bench.recording, bench.whole, bench.live)
        follow(
            self._show_state,
            *(bench.recording, bench.live, playhead.pace, playhead.direction, playhead.selection),
        )

    @property
    def busy(self) -> bool:
        return self.plot.busy or self.lanes.busy or self.projections.busy

    def shutdown(self) -> None:
        self.plot.shutdown()
        self.lanes.shutdown()
        self.projections.shutdown()

    def _connect(self) -> None:
        playhead = self._playhead
        self._slots: dict[str, Callable[[], object]] = {
            "play": partial(self._toggle, 1),
            "play_backwards": partial(self._toggle, -1),
            "step_forward": partial(playhead.step, 1),
            "step_back": partial(playhead.step, -1),
            "jump_forward": partial(playhead.step, 10),
            "jump_back": partial(playhead.step, -10),
            "to_start": lambda: playhead.seek(playhead.bounds[0]),
            "to_end": lambda: playhead.seek(playhead.bounds[1]),
            "faster": partial(self._shift_speed, 1),
            "slower": partial(self._shift_speed, -1),
            "loop": lambda: playhead.pace.change(loop=not playhead.pace.get().loop),
            "select_from": partial(self._select_up_to, 1),
            "select_to": partial(self._select_up_to, 0),
            "clear_selection": partial(playhead.selection.set, None),
            "fit_timeline": self.plot.fit,
            "stretch_timeline": partial(self.plot.zoom, 2),
            "squeeze_timeline": partial(self.plot.zoom, 0.5),
        }
        self._bench.on_each(self._slots)
        look = self._bench.look
        self._bench.on("projections", lambda: look.change(projections=not look.get().projections))

    def _arrange(self) -> None:
        """Only the least height changes, so the splitter returns to where the user left it."""
        bench = self._bench
        labelling = bool(bench.labelling.get() and bench.recording.get() and not bench.live.get())
        projecting = bench.look.get().projections
        for part in (self.ranges, self.tracks, self._project):
            part.setVisible(labelling)
        self.projections.setVisible(labelling and projecting)
        self.tracks.setMinimumHeight((3 if projecting else 4) * LANE_PX)
        self.plot.setMinimumHeight(LABELLING_PLOT_PX if labelling else PLOT_PX)
        self.plot.setMaximumHeight(LABELLING_PLOT_PX if labelling else self.maximumHeight())
        bench.actions["projections"].setChecked(projecting)
        bench.enable(labelling, "projections")

    def _toggle(self, direction: int) -> None:
        playing = self._playhead.direction.get()
        if playing == direction or playing == -1:
            self._playhead.pause()
        else:
            self._playhead.play(direction)

    def _shift_speed(self, steps: int) -> None:
        index = min(max(self.speed.currentIndex() + steps, 0), len(SPEEDS) - 1)
        self._playhead.pace.change(speed=SPEEDS[index])

    def _select_up_to(self, kept_end: int) -> None:
        """Select from the playhead to the selection's start (0) or stop (1), or the recording's."""
        playhead = self._playhead
        t = playhead.time.get()
        start, stop = playhead.selection.get() or playhead.bounds
        if (t >= stop) if kept_end else (t <= start):
            start, stop = playhead.bounds
        playhead.select(t, stop if kept_end else start)

    def _show_time(self) -> None:
        first, last = self._playhead.bounds
        t = self._bench.moment.get()
        live = self._bench.live.get()
        self.clock.setText("Live" if live else f"{(t - first) / 1e6:.6f} s")
        self.clock.setToolTip(f"{t} µs on the recording's own clock")
        so_far = "" if self._bench.whole.get() or first == last else " indexed so far"
        self._length.setText("" if live else f"of {wording.duration(last - first)}{so_far}")

    def _show_state(self) -> None:
        bench, playhead = self._bench, self._playhead
        pace, selection = playhead.pace.get(), playhead.selection.get()
        bench.enable(bench.recording.get() and not bench.live.get(), *self._slots)
        bench.actions["play"].setChecked(playhead.direction.get() == 1)
        bench.actions["play_backwards"].setChecked(playhead.direction.get() == -1)
        bench.actions["loop"].setChecked(pace.loop)
        self.speed.setCurrentIndex(SPEEDS.index(min(SPEEDS, key=lambda s: abs(s - pace.speed))))
        self._for_recordings.setHidden(bool(bench.live.get()))
        self._clear.setHidden(selection is None)
        self._selection.setText(
            f"Selected {wording.seconds_between(*selection, playhead.bounds[0])}"
            if selection
            else "Shift-drag selects a range"
        )
