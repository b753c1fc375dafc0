"""The dataset browser: the recordings in a folder and below it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import holds_events
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.file_tree import FileTree, files_after
from evstudio.widgets.common.parts import column, framed, hint, row, shrinkable, text, tool
from evstudio.widgets.common.value import follow

STEPS = {"next_recording": 1, "previous_recording": -1}


class Browser(QFrame):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._bench = bench
        self.tree = FileTree(bench.theme)
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tree.chosen.connect(self._open)
        self.tree.hide()
        self._name = shrinkable(text("DATASET", "heading"))
        self._empty = framed(
            column(hint("Open a folder to list its recordings here."), None), margins=(12, 4)
        )
        heading = row(self._name, tool(bench.actions["open_folder"]))
        self.setLayout(column(framed(heading, margins=(12, 6)), self._empty, self.tree, spacing=0))
        bench.opened.connect(self._reveal)
        bench.document.saved.connect(self._tag)
        bench.on_each({name: partial(self._step, step) for name, step in STEPS.items()})
        follow(lambda: bench.enable(bench.recording.get(), *STEPS), bench.recording)

    @property
    def folder(self) -> Path | None:
        return self._bench.dataset.get()

    def show_folder(self, folder: Path) -> None:
        self._bench.dataset.set(folder)
        self.tree.show_folder(folder)
        self._name.setText(folder.name or str(folder))
        self._empty.hide()
        self.tree.show()

    def _reveal(self) -> None:
        if recording := self._bench.recording.get():
            if not (self.folder and recording.path.is_relative_to(self.folder)):
                self.show_folder(recording.path.parent)
            self.tree.reveal(recording.path)

    def _tag(self) -> None:
        """Labels that are kept elsewhere, or on a network share, send no word of a change."""
        if recording := self._bench.recording.get():
            self.tree.relist(recording.path.parent)

    def _step(self, step: int) -> None:
        bench, folder, recording = self._bench, self.folder, self._bench.recording.get()
        if not (folder and recording and recording.path.is_relative_to(folder)):
            return

        def find(progress: Progress) -> Path | None:
            for path in files_after(recording.path, folder, step):
                progress.check()
                if holds_events(path):
                    return path
            return None

        def arrive(path: Path | None) -> None:
            if path:
                bench.opener.open(path)
            else:
                bench.tell(f"This is the folder's {'last' if step > 0 else 'first'} recording.")

        bench.jobs.start(f"Listing {folder.name}", find, arrive)

    def _open(self, path: Path) -> None:
        recording, jobs = self._bench.recording.get(), self._bench.jobs
        is_open = recording and recording.path == path and (jobs.running or not recording.partial)
        if path.is_file() and not is_open:
            self._bench.opener.open(path)
