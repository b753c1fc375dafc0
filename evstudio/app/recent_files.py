"""The menu of recently opened recordings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from evstudio.jobs.parameters import Parameters
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.value import follow

KEPT = 10


class Recent(Parameters):
    paths: tuple[Path, ...] = ()


class RecentFiles(QMenu):
    def __init__(self, bench: Bench, open_path: Callable[[Path], None], parent: QWidget) -> None:
        super().__init__("Open recent", parent)
        self._bench = bench
        self._open_path = open_path
        self._recent = bench.preferences.remembered("recent", Recent())
        bench.opened.connect(self._note)
        follow(self._list, self._recent)

    def _note(self) -> None:
        if recording := self._bench.recording.get():
            paths = dict.fromkeys((recording.path, *self._recent.get().paths))
            self._recent.change(paths=tuple(paths)[:KEPT])

    def _list(self) -> None:
        self.clear()
        for path in self._recent.get().paths:
            title = f"{path.name}  ·  {path.parent}".replace("&", "&&")
            self.addAction(title, partial(self._open_path, path))
        self.setEnabled(not self.isEmpty())
