"""Everything that the window can be told to do. Menus, keys and the shortcut sheet come from here.

Widgets connect to these actions by name and say when each is enabled.
"""

from dataclasses import dataclass

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from evstudio.widgets.common.form import finish_typing
from evstudio.widgets.common.icons import icon
from evstudio.widgets.common.theme import Theme


@dataclass(frozen=True)
class Action:
    """`keys` are alternatives, split by spaces. `short` is the text on a button.

    A `toggle` has a state; of those in one `group`, exactly one is on.
    """

    name: str
    text: str
    keys: str = ""
    icon: str = ""
    short: str = ""
    toggle: bool = False
    group: str = ""
    icon_when_on: str = ""


SEPARATOR = Action("", "")

MENUS: dict[str, list[Action]] = {
    "&File": [
        Action("open", "Open a recording…", "Ctrl+O", "file-outline"),
        Action("open_folder", "Open a folder…", "Ctrl+Shift+O", "folder-open-outline"),
        Action("next_recording", "Next recording of the folder", "PgDown"),
        Action("previous_recording", "Previous recording of the folder", "PgUp"),
        Action("demo", "Try the demo"),
        Action("simulate", "Simulate a dataset…"),
        Action("convert_folder", "Convert a folder…"),
        SEPARATOR,
        Action("save_picture", "Save the view as PNG…", "Ctrl+P", short="Picture…"),
        Action("export_video", "Export the view as video…", "Ctrl+M", short="Video…"),
        Action("export", "Export the events…", "Ctrl+E", short="Events…"),
        Action("export_tensors", "Export tensors…", short="Tensors…"),
        SEPARATOR,
        Action("quit", "Quit", "Ctrl+Q"),
    ],
    "&View": [
        Action("reading", "Sensor and orientation…", "Ctrl+I"),
        SEPARATOR,
        Action("show_2d", "2D only", "2", short="2D", group="panes"),
        Action("show_3d", "3D only", "3", short="3D", group="panes"),
        Action("show_both", "2D and 3D", "1", short="Both", group="panes"),
        SEPARATOR,
        Action("frames", "Camera frames underneath", "B", "image-outline", toggle=True),
        Action("region", "Draw a region of interest", "G", "selection-drag", toggle=True),
        Action("clear_region", "Clear the region", "Shift+G", "close"),
        Action("clear_filters", "Switch all filters off", icon="filter-remove-outline"),
        Action("zoom_in", "Zoom in", "+ ="),
        Action("zoom_out", "Zoom out", "-"),
        Action("fit", "Fit the picture", "0", "fit-to-screen-outline"),
        SEPARATOR,
        Action("look_dimetric", "3D: from a corner", "7", "cube-outline"),
        Action("look_xt", "3D: x over time", "8", short="x–t"),
        Action("look_yt", "3D: y over time", "9", short="y–t"),
    ],
    "&Playback": [
        Action("play", "Play or pause", "Space", "play", toggle=True, icon_when_on="pause"),
        Action("play_backwards", "Play backwards", "Shift+Space", "rewind", toggle=True),
        Action("loop", "Loop", "Shift+L", "repeat", toggle=True),
        Action("faster", "Faster", "]"),
        Action("slower", "Slower", "["),
        SEPARATOR,
        Action("step_forward", "Step forward", "Right F", "chevron-right"),
        Action("step_back", "Step back", "Left D", "chevron-left"),
        Action("jump_forward", "Ten steps forward", "Shift+Right V"),
        Action("jump_back", "Ten steps back", "Shift+Left C"),
        Action("to_start", "Go to the start", "Home", "skip-previous"),
        Action("to_end", "Go to the end", "End", "skip-next"),
        SEPARATOR,
        Action("select_from", "Select from here", "I"),
        Action("select_to", "Select up to here", "O"),
        Action("clear_selection", "Clear the selection", "X", "close"),
        Action("stretch_timeline", "Zoom the timeline in", "Ctrl++ Ctrl+="),
        Action("squeeze_timeline", "Zoom the timeline out", "Ctrl+-"),
        Action("fit_timeline", "Fit the timeline", "Ctrl+0", "arrow-expand-horizontal"),
    ],
    "&Record": [
        Action("connect", "Connect or disconnect the camera", "Ctrl+K"),
        Action("take", "Start or stop a take", "Ctrl+R"),
        Action("mark", "Mark this moment of the take", "Ctrl+D", "flag-outline"),
        Action("takes_folder", "Choose the folder for takes…", icon="folder-open-outline"),
        SEPARATOR,
        Action("find_cameras", "Look for cameras", icon="refresh"),
        Action("camera_region", "Read out the region or the whole sensor"),
        Action("load_biases", "Load biases…", short="Load…"),
        Action("save_biases", "Save biases…", short="Save…"),
        SEPARATOR,
        Action("open_protocol", "Open a protocol…", icon="folder-open-outline"),
        Action("edit_protocol", "Edit the protocol…", icon="pencil-outline"),
        Action("protocol_folder", "Choose the protocol's folder…", icon="folder-open-outline"),
        Action("fit_stimulus", "Fit the stimulus to the view", short="Fit to view"),
        Action("run_protocol", "Start, pause or resume the protocol", "Ctrl+Shift+R"),
        Action("abort_protocol", "Abort the protocol", short="Abort"),
        Action("protocol_results", "Show how the takes turned out…", short="Results…"),
    ],
    "R&ig": [
        Action("stop_rig", "Stop the rig (also Esc)", "F12"),
        SEPARATOR,
        Action("connect_rig", "Connect or disconnect the rig", "Ctrl+Shift+K"),
        Action("find_ports", "Look for rigs", icon="refresh"),
        Action("edit_rig", "Edit the rig's profile…", icon="pencil-outline"),
        Action("rig_settings", "The board's settings…", short="Settings…"),
        SEPARATOR,
        Action("home_rig", "Home on the switches", short="Home"),
        Action("zero_rig", "Make this place the zero", short="Zero"),
        Action("unlock_rig", "Clear the alarm", short="Unlock"),
        SEPARATOR,
        Action("jog_left", "Jog the first axis back", "Alt+Left", "arrow-left"),
        Action("jog_right", "Jog the first axis on", "Alt+Right", "arrow-right"),
        Action("jog_up", "Jog the second axis on", "Alt+Up", "arrow-up"),
        Action("jog_down", "Jog the second axis back", "Alt+Down", "arrow-down"),
        Action("jog_in", "Jog the third axis on", "Alt+PgUp", "arrow-top-right"),
        Action("jog_out", "Jog the third axis back", "Alt+PgDown", "arrow-bottom-left"),
        Action("go_to_zero", "Go to the zero", "Alt+Home", "crosshairs"),
    ],
    "&Label": [
        Action("undo", "Undo", "Ctrl+Z", "undo"),
        Action("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "redo"),
        SEPARATOR,
        Action("tool_draw", "Draw and edit", "4", "cursor-default-outline", group="pointer"),
        Action("tool_advance", "Click and advance", "5", "gesture-tap", group="pointer"),
        Action("tool_follow", "Follow the pointer", "6", "gesture", group="pointer"),
        Action("shape_circle", "Draw circles", "Shift+R", "circle-outline", group="shape"),
        Action("shape_box", "Draw boxes", "Shift+B", "square-outline", group="shape"),
        Action("highlight", "Highlight the labelled events", icon="creation", toggle=True),
        Action(
            "neighbours", "Show neighbouring keyframes", icon="circle-multiple-outline", toggle=True
        ),
        SEPARATOR,
        Action("propose", "Propose circles in the selected time", short="Find circles"),
        Action("propose_predicted", "Propose tracks from the predictions", short="From model"),
        Action("next_doubt", "Go to the next doubtful moment", ".", short="Next doubt"),
        Action("accept", "Accept the proposal, or the doubtful stretch", "A", short="Accept"),
        Action("accept_all", "Accept all proposals", short="Accept all"),
        Action("reject_all", "Reject all proposals", short="Reject all"),
        SEPARATOR,
        Action(
            "mark_complete",
            "Mark the selection, track or all complete",
            "Shift+M",
            short="Mark complete",
        ),
        Action("label_period", "Give the selected time the class", "Shift+P", short="Label it"),
        Action("remove_range", "Remove the chosen range", icon="trash-can-outline"),
        Action("rename_class", "Rename the class…", icon="pencil-outline"),
        SEPARATOR,
        Action("export_labels", "Export the labels…", "Ctrl+Shift+E", short="Export…"),
        Action("import_labels", "Import labels…", short="Import…"),
        Action("compare_labels", "Compare with another label file…", short="Compare…"),
        Action("dataset", "The dataset's table…", "Ctrl+Shift+D", short="Dataset…"),
    ],
    "&Track": [
        Action("new_label", "New label under the pointer", "N"),
        Action("snap", "Snap the circle to the edge", "S", "magnet"),
        Action("follow", "Track the object both ways", "T", short="Track"),
        SEPARATOR,
        Action("previous_track", "Previous track", "Up"),
        Action("next_track", "Next track", "Down"),
        Action("previous_keyframe", "Previous keyframe", "E", "chevron-double-left"),
        Action("next_keyframe", "Next keyframe", "R", "chevron-double-right"),
        Action("add_keyframe", "Add a keyframe", "K", "rhombus-outline"),
        Action("delete_keyframe", "Delete the keyframe", "Backspace", "minus-circle-outline"),
        SEPARATOR,
        Action("nudge_left", "Move left", "Ctrl+Left"),
        Action("nudge_right", "Move right", "Ctrl+Right"),
        Action("nudge_up", "Move up", "Ctrl+Up"),
        Action("nudge_down", "Move down", "Ctrl+Down"),
        Action("widen", "Wider", "Ctrl+Shift+Right"),
        Action("narrow", "Narrower", "Ctrl+Shift+Left"),
        Action("heighten", "Higher", "Ctrl+Shift+Up"),
        Action("flatten", "Lower", "Ctrl+Shift+Down"),
        SEPARATOR,
        Action("outside", "It leaves, or comes back, here", "Shift+O", "exit-to-app", toggle=True),
        Action("occluded", "Occluded from here", "Q", "box-shadow", toggle=True),
        Action("next_class", "Give it the next class", "W"),
        Action("set_class", "Give it the chosen class", "Shift+W", "tag-arrow-down-outline"),
        Action("split", "Split it here", "Alt+M", "call-split"),
        Action("merge", "Merge it with another", "M", "call-merge", toggle=True),
        Action(
            "lock", "Lock it", "L", "lock-open-variant-outline", toggle=True, icon_when_on="lock"
        ),
        Action("hide", "Hide it", "H", "eye-outline", toggle=True, icon_when_on="eye-off"),
        Action("delete_track", "Delete it, or reject the proposal", "Del", "trash-can-outline"),
    ],
    "Ch&aracterize": [
        Action("new_session", "New session…", icon="folder-plus-outline"),
        Action("open_session", "Open a session…", icon="folder-open-outline"),
        Action(
            "overlay_session", "Lay another session over this one…", icon="compare", toggle=True
        ),
        Action("close_session", "Close the session", icon="close"),
        Action("record_session", "Record measurements…"),
        Action("measure_live", "Measure the connected camera live", short="Live", toggle=True),
        Action("add_takes", "Add recordings to the measure…", short="Add recordings…"),
        Action("add_folder", "Add a folder to the measure…", short="Add a folder…"),
        Action("leave_out", "Leave the selected takes out", short="Leave out"),
        SEPARATOR,
        Action("report", "Write the report…", short="Report…"),
        Action("save_figure", "Save the figure…", icon="content-save-outline"),
        Action("save_values", "Save the values as JSON…"),
        Action("save_mask", "Save the pixel mask…"),
        Action("apply_advice", "Give the camera these biases"),
        Action("apply_layout", "Read the takes with this layout"),
    ],
    "&Classify": [
        Action("train", "Train", "Ctrl+T"),
        Action("sweep", "Sweep the recipe's fields…", short="Sweep…"),
        Action("adopt_best", "Take the sweep's best recipe", short="Take the best recipe"),
        Action("adapt", "Adapt a network to unlabelled recordings", short="Train both"),
        Action("save_recipe", "Save the recipe…", icon="content-save-outline"),
        SEPARATOR,
        Action("predictions", "Show predictions", "P", short="Predictions", toggle=True),
        Action("errors", "Show errors against the labels", "Alt+P", short="Errors", toggle=True),
        Action("next_mistake", "Go to the next worst moment", "Shift+N", short="Worst moments"),
        Action("evaluate", "Score the model on the chosen data", short="Score"),
        Action("by_latency", "Plot accuracy against latency", short="Accuracy by latency"),
        Action("count", "Count the objects", short="Count"),
        Action("to_labeler", "Send the objects to Label as proposals", short="To Label"),
        Action("recomputed", "Show what the detector recomputes", short="Recomputed", toggle=True),
        Action("run_live", "Run the model on the camera", short="Run live", toggle=True),
        SEPARATOR,
        Action("open_model", "Open a model…", short="Open…"),
        Action("save_model", "Save the model…", short="Save…"),
        Action("save_predictions", "Save the predictions…", short="Save predictions…"),
        Action("use_run", "Use the selected run's model", short="Use its model"),
        Action("delete_run", "Delete the selected run…", short="Delete…"),
    ],
    "&Window": [
        Action("go_view", "View", "Ctrl+1", "eye-outline", group="workspace"),
        Action("go_record", "Record", "Ctrl+2", "record-circle-outline", group="workspace"),
        Action("go_label", "Label", "Ctrl+3", "tag-outline", group="workspace"),
        Action("go_characterize", "Characterize", "Ctrl+4", "chart-bar", group="workspace"),
        Action("go_classify", "Classify", "Ctrl+5", "shape-outline", group="workspace"),
        SEPARATOR,
        Action("browser", "Dataset browser", "Ctrl+B", "dock-left", toggle=True),
        Action(
            "projections", "x–t and y–t projections", "J", "chart-timeline-variant", toggle=True
        ),
        Action("lanes", "IMU and trigger lanes", toggle=True),
        Action("theme", "Light or dark", "Ctrl+L", "theme-light-dark"),
        Action("dismiss", "Dismiss the message", "Esc", "close"),
    ],
    "&Help": [
        Action("tour", "Take the guided tour"),
        Action("shortcuts", "Shortcuts", "F1 ?", "keyboard-outline"),
        Action("doctor", "Check this computer"),
        Action("log", "Open the log"),
        Action("about", "About evstudio"),
    ],
}


def all_actions() -> list[Action]:
    return [action for menu in MENUS.values() for action in menu if action is not SEPARATOR]


def key_names(action: Action) -> str:
    """An action's keys as this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(QKeySequence(keys).toString(native) for keys in action.keys.split())


def create_actions(window: QMainWindow) -> dict[str, QAction]:
    groups = {action.group: QActionGroup(window) for action in all_actions() if action.group}
    created = {}
    for action in all_actions():
        created[action.name] = made = QAction(action.text, window)
        made.setShortcuts([QKeySequence(keys) for keys in action.keys.split()])
        made.setIconText(action.short or action.text)
        made.setToolTip(action.text + (f"  ({key_names(action)})" if action.keys else ""))
        made.setCheckable(action.toggle or bool(action.group))
        made.setIconVisibleInMenu(False)
        if action.group:
            groups[action.group].addAction(made)
        elif not action.toggle:
            made.triggered.connect(finish_typing)  # First, so that the action uses what was typed.
        window.addAction(made)
    return created


def create_menus(window: QMainWindow, actions: dict[str, QAction]) -> dict[str, QMenu]:
    menus = {title: window.menuBar().addMenu(title) for title in MENUS}
    for title, entries in MENUS.items():
        for action in entries:
            if action is SEPARATOR:
                menus[title].addSeparator()
            else:
                menus[title].addAction(actions[action.name])
    return menus


def colour_icons(actions: dict[str, QAction], theme: Theme) -> None:
    for action in all_actions():
        if action.icon:
            coloured = icon(
                action.icon,
                action.icon_when_on,
                color=theme.muted if action.group else theme.text,
                color_on=theme.accent,
                color_disabled=(theme.muted, 90),
            )
            actions[action.name].setIcon(coloured)
