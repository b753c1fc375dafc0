"""The folders and recordings below a folder.

Qt's own file model sorts on the interface thread, which takes a second for a few thousand files.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QFileSystemWatcher, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from evstudio.recordings.dataset import leads_in_a_circle, may_be_recording
from evstudio.recordings.labels import Labels
from evstudio.recordings.names import in_natural_order
from evstudio.widgets.common.icons import icon
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.theme import Theme
from evstudio.widgets.common.value import Value, follow

_KIND = Qt.ItemDataRole.UserRole
Listing = dict[str, Literal["folder", "labelled"] | None]
"""Each name in order, and its kind."""


class FileTree(QTreeWidget):
    """A folder is listed in the background when it is unfolded, and whenever it changes."""

    chosen = Signal(object)
    """The path that was clicked."""

    def __init__(self, theme: Value[Theme]) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(12)
        self.setUniformRowHeights(True)
        self._root = Path()
        self._wanted: Path | None = None
        self._listed: dict[Path, dict[str, QTreeWidgetItem]] = {}
        self._stale: set[Path] = set()
        self._lister = Latest(self)
        self._lister.done.connect(self._fill)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.directoryChanged.connect(lambda name: self.relist(Path(name)))
        self.setItemDelegate(_Icons(theme, self))
        self.itemExpanded.connect(lambda item: self.relist(self._path_of(item)))
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(self._path_of(item)))

    @property
    def busy(self) -> bool:
        return self._lister.busy

    def show_folder(self, folder: Path) -> None:
        self._root, self._wanted, self._listed, self._stale = folder, None, {}, set()
        self.clear()
        if watched := self._watcher.directories():
            self._watcher.removePaths(watched)
        self.relist(folder)

    def item_of(self, path: Path) -> QTreeWidgetItem | None:
        if path == self._root:
            return self.invisibleRootItem()
        return self._listed.get(path.parent, {}).get(path.name)

    def reveal(self, path: Path) -> None:
        """Unfold down to it and select it, as soon as it is listed."""
        self._wanted = path
        for folder in path.parents:
            if folder != self._root and (item := self.item_of(folder)):
                item.setExpanded(True)
        if item := self.item_of(path):
            self._wanted = None
            self.setCurrentItem(item)

    def relist(self, folder: Path) -> None:
        self._stale.add(folder)
        self._lister.request(partial(_listings, sorted(self._stale)))

    def _path_of(self, item: QTreeWidgetItem) -> Path:
        above = item.parent()
        return (self._path_of(above) if above else self._root) / item.text(0)

    def _fill(self, listings: dict[Path, Listing]) -> None:
        self._stale -= listings.keys()
        for folder, listing in listings.items():
            if (parent := self.item_of(folder)) is not None:
                self._watcher.addPath(str(folder))
                self._update(parent, folder, listing)
        if self._wanted:
            self.reveal(self._wanted)

    def _update(self, parent: QTreeWidgetItem, folder: Path, listing: Listing) -> None:
        """Rows that stay are left alone, so that they keep their place and stay unfolded."""
        items = self._listed.setdefault(folder, {})
        for name in items.keys() - listing.keys():
            gone = folder / name
            self._listed = {
                at: of for at, of in self._listed.items() if not at.is_relative_to(gone)
            }
            parent.removeChild(items.pop(name))
        new: list[QTreeWidgetItem] = []
        for row, (name, kind) in enumerate(listing.items()):
            if name not in items:
                items[name] = QTreeWidgetItem([name])
                new.append(items[name])
            elif new:
                parent.insertChildren(row - len(new), new)
                new = []
            if kind != items[name].data(0, _KIND):
                items[name].setData(0, _KIND, kind)
                if kind == "folder":
                    items[name].setChildIndicatorPolicy(parent.ChildIndicatorPolicy.ShowIndicator)
        parent.addChildren(new)


class _Icons(QStyledItemDelegate):
    """A tag marks the recordings that have labels."""

    def __init__(self, theme: Value[Theme], parent: FileTree) -> None:
        super().__init__(parent)
        self._theme = theme
        follow(self._make_icons, theme)

    def _make_icons(self) -> None:
        theme = self._theme.get()
        self._icons = {
            "folder": icon("folder-outline", color=theme.muted),
            "labelled": icon("tag-outline", color=theme.accent),
            None: icon("scatter-plot-outline", color=theme.muted),
        }

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.features |= option.ViewItemFeature.HasDecoration
        option.icon = self._icons[index.data(_KIND)]


def files_after(path: Path, root: Path, step: int) -> Iterator[Path]:
    """The files that the tree lists below `path` with a step of 1, or above it with −1."""
    while path != root:
        names = list(_listing(path.parent))[::step]
        for name in names[names.index(path.name) + 1 :] if path.name in names else names:
            yield from _files_in(path.parent / name, step)
        path = path.parent


def _files_in(path: Path, step: int) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif not leads_in_a_circle(path):
        for name in list(_listing(path))[::step]:
            yield from _files_in(path / name, step)


def _listings(folders: list[Path]) -> dict[Path, Listing]:
    return {folder: _listing(folder) for folder in folders}


def _listing(folder: Path) -> Listing:
    """Folders come first. One that is gone, or cannot be read, is empty."""
    folders: list[str] = []
    files: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            (folders if entry.is_dir() else files).append(entry.name)
    recordings = in_natural_order(name for name in files if may_be_recording(folder / name))
    labelled = Labels.owners_among(folder, files)
    below: Listing = dict.fromkeys(in_natural_order(folders), "folder")
    return below | {name: "labelled" if name in labelled else None for name in recordings}
