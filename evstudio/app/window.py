"""The main window: workspaces around one stage and one timeline."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMessageBox,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from evstudio.analysis.characterization.session import FILE as SESSION_FILE
from evstudio.app import actions
from evstudio.app.error_reports import ErrorReports
from evstudio.app.health_sheet import check_computer
from evstudio.app.recent_files import RecentFiles
from evstudio.app.shortcut_sheet import ShortcutSheet
from evstudio.app.top_bar import top_bar
from evstudio.app.tour import Tour
from evstudio.jobs.errors import explain
from evstudio.recordings.dataset import first_recording
from evstudio.recordings.formats.table import READABLE
from evstudio.widgets.characterize.workspace import CharacterizeWorkspace
from evstudio.widgets.classify.workspace import ClassifyWorkspace
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.browser import Browser
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.form import finish_typing
from evstudio.widgets.common.jobs_bar import JobsBar
from evstudio.widgets.common.notice_bar import NoticeBar
from evstudio.widgets.common.parts import (
    Button,
    column,
    empty_state,
    framed,
    hint,
    shrinkable,
    text,
)
from evstudio.widgets.common.stage import Stage
from evstudio.widgets.common.style import apply_theme
from evstudio.widgets.common.timeline.timeline import Timeline
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.common.workspace import PANEL_PX, Workspace
from evstudio.widgets.label.workspace import LabelWorkspace
from evstudio.widgets.record.simulate_dialog import simulate_dataset
from evstudio.widgets.record.workspace import RecordWorkspace
from evstudio.widgets.view.workspace import ViewWorkspace

FRAME = QSize(16, 48)
"""Room for the title bar and borders, whose size is unknown until the window is shown."""
NESTING = 8


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.commands = actions.create_actions(self)
        self.bench = bench = Bench(self.commands, self)
        follow(lambda: actions.colour_icons(self.commands, bench.theme.get()), bench.theme)

        self.browser = Browser(bench)
        self.stage = Stage(bench)
        self.timeline = Timeline(bench)
        self.notice_bar = NoticeBar(bench)
        self.view = ViewWorkspace(bench, self.stage)
        self.record = RecordWorkspace(bench)
        self.label = LabelWorkspace(bench)
        self.characterize = CharacterizeWorkspace(bench, self.record)
        self.classify = ClassifyWorkspace(bench, self.record.session)
        self.workspaces = (self.view, self.record, self.label, self.characterize, self.classify)
        self.workspace: Workspace = self.view
        self.tour = Tour(bench, self.record, self.label, self.classify)

        self._staged = Value(False, self)
        self.recent = RecentFiles(bench, self.open_path, self)
        menus = actions.create_menus(self, self.commands)
        menus["&File"].insertMenu(self.commands["demo"], self.recent)
        self._lay_out()
        self._figures = self.findChildren(FigureView)
        follow(lambda: apply_theme(self, bench.theme.get()), bench.theme)
        self._connect()
        self._restore_layout()
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # So a click anywhere ends typing.
        self.commands["go_view"].trigger()
        self.errors = ErrorReports(bench)  # Last: until now there is no window to show them in.

    @property
    def busy(self) -> bool:
        """Whether a job runs, or a view has yet to show what was asked of it."""
        parts = self.browser.tree, self.stage, self.timeline, self.characterize.study, self.classify
        drawing = any(view.busy for view in self._figures)
        return drawing or bool(self.bench.jobs.running) or any(part.busy for part in parts)

    def open_path(self, path: Path) -> None:
        """Open a recording or a session, or list a folder and open its first recording."""
        if (path / SESSION_FILE).is_file():
            self.characterize.open_session(path)
        elif path.is_dir():
            self.browser.show_folder(path.absolute())
            self.classify.trainer.folder.set(path.absolute())
            self.bench.look.change(browser=True)
            self.bench.jobs.start(
                f"Listing {path.name}", partial(first_recording, path), self.bench.opener.open
            )
        else:
            self.bench.opener.open(path)

    def open_demo(self) -> None:
        self.tour.begin()

    def _lay_out(self) -> None:
        commands = self.commands
        self._welcome = empty_state(
            text("Nothing is open", "title"),
            hint(
                "Drop a recording or a folder here. The demo is a guided tour, on simulated data."
            ),
            Button(commands["open"], primary=True),
            Button(commands["open_folder"]),
            Button(commands["demo"]),
        )
        self._no_camera = empty_state(
            text("No camera is connected", "title"),
            hint("Choose one at the right: a camera, a simulated scene, or a replay."),
            Button(commands["connect"], primary=True),
        )
        self._pages = QStackedWidget()
        self._panels = QStackedWidget()
        for page in (self._welcome, self._no_camera, self.stage):
            self._pages.addWidget(page)
        for workspace in self.workspaces:
            self._panels.addWidget(workspace)
            if workspace.page:
                self._pages.addWidget(workspace.page)
        panel = framed(column(self._panels), "panel")
        # A message must not push the browser's rows or a panel's buttons from under the pointer.
        strips = [workspace.strip for workspace in self.workspaces if workspace.strip]
        above = self.tour, *strips, self.record.gauges, self.notice_bar
        middle = framed(column(*above, self._pages, spacing=0))
        self._pages.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        across = _splitter(Qt.Orientation.Horizontal, self.browser, middle, panel)
        across.setStretchFactor(1, 1)
        across.setSizes([196, 900, PANEL_PX])
        down = _splitter(Qt.Orientation.Vertical, across, self.timeline)
        down.setStretchFactor(0, 1)
        down.setSizes([600, 140])
        self._splitters = {"across": across, "down": down, "stage": self.stage}
        names = (each.NAME for each in self.workspaces)
        bar = top_bar(self.bench, names, self.record, self._staged, self.characterize.live.running)
        self.setCentralWidget(framed(column(bar, down, spacing=0)))
        down.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

        read_out = shrinkable(text(role="muted"))
        read_out.setIndent(8)
        follow(lambda: read_out.setText(self.bench.read_out.get()), self.bench.read_out)
        self.statusBar().addWidget(read_out, 1)
        self.statusBar().addPermanentWidget(JobsBar(self.bench.jobs))
        self.statusBar().setSizeGripEnabled(False)

    def _connect(self) -> None:
        bench, look = self.bench, self.bench.look
        bench.on_each(
            {
                "open": self._ask_for_recording,
                "open_folder": self._ask_for_folder,
                "demo": self.open_demo,
                "tour": self.open_demo,
                "simulate": partial(simulate_dataset, self, bench, self.open_path),
                "doctor": partial(check_computer, self, bench),
                "quit": self.close,
                "browser": lambda: look.change(browser=not look.get().browser),
                "theme": lambda: look.change(
                    theme="light" if look.get().theme == "dark" else "dark"
                ),
                "shortcuts": self._show_shortcuts,
                "about": self._show_about,
            }
        )
        for workspace in self.workspaces:
            bench.on(f"go_{workspace.NAME}", partial(self._switch_to, workspace))
            workspace.uses_timeline.changed.connect(self._show_page)
            workspace.shows_page.changed.connect(self._show_page)
            workspace.tool_changed.connect(self._hand_tool)
        bench.asked_to_open.connect(self.open_path)
        follow(self._show_page, bench.shown)
        follow(self._show_browser, look)

    def _switch_to(self, chosen: Workspace) -> None:
        notice = self.bench.notice.get()
        if chosen is not self.workspace and notice and notice.level == "info" and not notice.button:
            self.bench.notice.set(None)
        self.workspace = chosen
        for workspace in self.workspaces:
            workspace.active.set(workspace is chosen)
            if workspace.strip:
                workspace.strip.setVisible(workspace is chosen)
        self._panels.setCurrentWidget(chosen)
        self._hand_tool()
        self._show_page()
        self._pages.setFocus()

    def _hand_tool(self) -> None:
        self.stage.flat.tool = self.workspace.tool
        self.stage.flat.viewport().update()

    def _show_page(self) -> None:
        source, recording = self.bench.shown.get(), self.bench.recording.get()
        empty = self._no_camera if self.workspace is self.record else self._welcome
        page = self.workspace.page if self.workspace.shows_page.get() else None
        self._pages.setCurrentWidget(page or (self.stage if source else empty))
        self._staged.set(self._pages.currentWidget() is self.stage)
        self.timeline.setVisible(bool(source and self.workspace.uses_timeline.get()))
        name = recording.path.name if recording else ""
        self.setWindowTitle(f"{name} – evstudio" if name else "evstudio")

    def _show_browser(self) -> None:
        self.browser.setHidden(not self.bench.look.get().browser)
        self.commands["browser"].setChecked(self.bench.look.get().browser)

    def _ask_for_recording(self) -> None:
        start, kinds = dialogs.beside_recording(self.bench), dialogs.name_filter("Events", READABLE)
        if path := dialogs.ask_to_open(self, "Open a recording", start, kinds):
            self.open_path(path)

    def _ask_for_folder(self) -> None:
        start = dialogs.beside_recording(self.bench)
        if path := dialogs.ask_for_folder(self, "Open a folder", start):
            self.open_path(path)

    def _show_shortcuts(self) -> None:
        (self.findChild(ShortcutSheet) or ShortcutSheet(self)).show()

    def _show_about(self) -> None:
        about = f"evstudio {version('evstudio')}\nA workbench for event-camera labs. MIT licence."
        QMessageBox.about(self, "About evstudio", about)

    def _restore_layout(self) -> None:
        self.resize(QSize(1440, 860).boundedTo(self.screen().availableSize() - FRAME))
        for name, restore in {
            "window": self.restoreGeometry,
            **{name: splitter.restoreState for name, splitter in self._splitters.items()},
        }.items():
            if state := self.bench.preferences.value(f"layout/{name}"):
                restore(state)

    def _labels_are_safe(self) -> bool:
        try:
            self.bench.document.save()
        except OSError as error:
            question = (
                f"The labels could not be saved. {explain(error)}\n\nClose and lose the edits?"
            )
            buttons = QMessageBox.StandardButton
            answer = QMessageBox.warning(
                self, "evstudio", question, buttons.Discard | buttons.Cancel, buttons.Cancel
            )
            return answer == buttons.Discard
        return True

    def event(self, event: QEvent) -> bool:
        """Qt lays out one level of nesting at a time, and would paint the window after each."""
        if event.type() == QEvent.Type.UpdateRequest:
            for _ in range(NESTING):
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            QApplication.sendPostedEvents(None, QEvent.Type.UpdateLater)  # Of what was just shown.
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commands["stop_rig"].trigger()
        finish_typing()
        if not self._labels_are_safe():
            event.ignore()
            return
        self.bench.preferences.setValue("layout/window", self.saveGeometry())
        for name, splitter in self._splitters.items():
            self.bench.preferences.setValue(f"layout/{name}", splitter.saveState())
        for part in (*self.workspaces, self.bench, self.stage, self.timeline, self.errors):
            part.shutdown()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        url = next(url for url in event.mimeData().urls() if url.isLocalFile())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.open_path(Path(url.toLocalFile()))


def _splitter(orientation: Qt.Orientation, *widgets: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter
