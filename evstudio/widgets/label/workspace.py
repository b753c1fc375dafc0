"""Label: tracks, by hand and with assistance, and labels for stretches of time."""

from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QLineEdit

from evstudio.recordings.dataset import class_of
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask
from evstudio.widgets.common.flat.pointer import Tool
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import Tabs, buttons, column, form_layout, hint, row, tool
from evstudio.widgets.common.value import follow
from evstudio.widgets.common.workspace import Workspace
from evstudio.widgets.label.assistant import Assistant
from evstudio.widgets.label.brush import DEFAULT_CLASS, Brush
from evstudio.widgets.label.draw_tool import DrawTool
from evstudio.widgets.label.exchange import Exchange
from evstudio.widgets.label.steering_tools import AdvanceTool, FollowTool
from evstudio.widgets.label.time_panel import TimePanel
from evstudio.widgets.label.track_commands import TrackCommands
from evstudio.widgets.label.track_table import TrackTable

ADVICE = {
    "circle": "Click inside a round object to track it, or drag from centre to edge.",
    "box": "Drag from one corner of an object to the other.",
    "drawn": "Press {follow} to track it through time, or step on and drag it along.",
    "incomplete": "Where it is off, drag it into place. {mark_complete} marks its time complete.",
    "selected": "Where it is off, drag it into place. Its edge or the wheel resizes it.",
    "tool_advance": "Each click puts the label there and steps on. Shift starts a new one.",
    "tool_follow": "Hold the button and keep the pointer on the object, while it plays slowly.",
}


class LabelWorkspace(Workspace):
    NAME = "label"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._document = document = bench.document
        self.brush = brush = Brush(bench)
        self.assistant = Assistant(bench, brush)
        self.commands = TrackCommands(bench, brush)
        self.exchange = Exchange(self, bench)
        self.tracks = TrackTable(bench, self.commands.select)
        self.times = TimePanel(bench, brush)
        self._tools: dict[str, Tool] = {
            "tool_draw": DrawTool(bench, brush, self.assistant.snap_new),
            "tool_advance": AdvanceTool(bench, brush),
            "tool_follow": FollowTool(bench, brush),
        }
        self.class_name = Choice([DEFAULT_CLASS], narrow=True)
        self.class_name.setLineEdit(typed := QLineEdit())
        self.class_name.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.class_name.setToolTip("The class of the next label. Type a name to add a class.")
        self.class_name.setCompleter(None)  # type: ignore[arg-type]
        self.class_name.currentTextChanged.connect(self._choose_class)
        typed.returnPressed.connect(self.class_name.clearFocus)
        self.class_name.activated.connect(self.class_name.clearFocus)
        self._advice = hint()
        self._lay_out()
        for name in self._tools:
            bench.on(name, partial(self._take_tool, name))
        bench.on_each(
            {
                "undo": partial(document.go_back_or_forth, -1),
                "redo": partial(document.go_back_or_forth, 1),
                "shape_circle": partial(self._take_shape, "circle"),
                "shape_box": partial(self._take_shape, "box"),
                "highlight": partial(self._switch, "highlight"),
                "neighbours": partial(self._switch, "neighbours"),
                "rename_class": self._rename_class,
            }
        )
        for name in ("tool_draw", "shape_circle"):
            bench.actions[name].setChecked(True)
        self._take_tool("tool_draw")
        for signal in (document.history.indexChanged, document.labels.changed):
            signal.connect(self._show_state)
        bench.opened.connect(self._begin_with_its_class)
        self.active.changed.connect(self._make_drawable)
        follow(self._offer_classes, document.labels)
        follow(self._show_state, self.active, document.selected, document.problem, bench.look)

    def _lay_out(self) -> None:
        def tools(*names: str | None) -> QLayout:
            return row(
                *(tool(self.bench.actions[name]) if name else None for name in names), spacing=1
            )

        def line(*names: str) -> QLayout:
            actions = self.bench.actions
            return buttons(*(actions[name] for name in names), primary=actions["follow"])

        keyframes = "previous_keyframe", "add_keyframe", "delete_keyframe", "next_keyframe"
        whole_track = "split", "merge", "lock", "hide", "delete_track"
        pages = {
            "Tracks": column(
                line("follow", "next_doubt"),
                tools(*keyframes, None, "snap", "outside", "occluded"),
                tools(*whole_track, None, "undo", "redo"),
                self.tracks,
                spacing=5,
            ),
            "Assist": column(
                hint("Proposals label nothing until you accept them."),
                line("propose", "propose_predicted"),
                line("next_doubt", "accept"),
                line("accept_all", "reject_all"),
                Form(self.assistant.settings),
                None,
            ),
            "Time": column(self.times, None),
            "Files": column(
                hint("Labels are saved beside their recording as you work."),
                line("export_labels", "import_labels"),
                line("dataset", "compare_labels"),
                None,
            ),
        }
        naming = row(self.class_name, tools("set_class", "rename_class"), spacing=2)
        choices = tools(
            *self._tools, None, "shape_circle", "shape_box", None, "highlight", "neighbours"
        )
        top = column(
            choices, form_layout({"Class": naming}, label_width=30), self._advice, spacing=6
        )
        whole = column(top, Tabs(pages), spacing=8)
        whole.setStretch(1, 1)
        self.lay_out(whole, filling=True)

    def _take_tool(self, name: str) -> None:
        self._in_hand, self.tool = name, self._tools[name]
        self.tool_changed.emit()
        self._show_state()

    def _take_shape(self, shape: Literal["circle", "box"]) -> None:
        self.brush.shape = shape
        self._show_state()

    def _switch(self, name: str) -> None:
        self.bench.look.change(**{name: self.bench.actions[name].isChecked()})

    def _make_drawable(self) -> None:
        bench = self.bench
        bench.labelling.set(self.active.get())
        if not self.active.get():
            return
        if bench.look.get().panes == "3d":
            bench.look.change(panes="both")
        if bench.display.get().mode == "four-channels":
            bench.display.change(mode="time-surface")
        bench.filters.change(downsample=1)

    def _choose_class(self, typed: str) -> None:
        self.brush.class_name.set(typed.strip() or DEFAULT_CLASS)

    def _begin_with_its_class(self) -> None:
        """That of its labels. With none yet, that of its class folder."""
        classes, recording = self._document.labels.get().classes, self.bench.recording.get()
        dataset = self.bench.dataset.get()
        if not classes and recording and dataset and recording.path.is_relative_to(dataset):
            classes = tuple(filter(None, [class_of(recording.path, dataset, None)]))
        if classes and self.brush.class_name.get() not in classes:
            self.class_name.setCurrentText(classes[0])

    def _offer_classes(self) -> None:
        classes, box = self._document.labels.get().classes, self.class_name
        if classes != tuple(map(box.itemText, range(box.count()))):
            chosen = box.currentText()
            box.clear()
            box.addItems(classes)
            box.setEditText(chosen)

    def _rename_class(self) -> None:
        old = self.brush.class_name.get()
        line = QLineEdit(old)
        advice = hint("In this recording's labels. The name of another class joins the two.")
        if ask(self, "Rename the class", ["Rename"], line, advice) and (new := line.text().strip()):
            self._document.edit(
                "Rename class", self._document.labels.get().with_class_renamed(old, new)
            )
            self.class_name.setEditText(new)

    def _show_state(self) -> None:
        bench, history, look = self.bench, self._document.history, self.bench.look.get()
        bench.enable(history.canUndo(), "undo")
        bench.enable(history.canRedo(), "redo")
        bench.enable(self.active.get(), *self._tools, "shape_circle", "shape_box", "rename_class")
        for name in ("highlight", "neighbours"):
            bench.actions[name].setChecked(getattr(look, name))
        advice = ADVICE.get(self._in_hand, ADVICE[self._stage()])
        keys = {name: bench.keys(name) for name in ("follow", "mark_complete")}
        self._advice.setText(self._document.problem.get() or advice.format(**keys))

    def _stage(self) -> str:
        """How far the selected label has come."""
        track = self._document.selected_track()
        if track is None:
            return self.brush.shape
        if not track.keyframes[1:]:
            return "drawn"
        return "selected" if self._document.labels.get().complete else "incomplete"
