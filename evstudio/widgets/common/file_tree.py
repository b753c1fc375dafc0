"""The folders and recordings below a folder.

Qt's own file model sorts on the interface thread, which takes a second for a few thousand files.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import qtawesome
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
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.theme import Theme
from evstudio.widgets.common.value import Value, follow

_PATH = Qt.ItemDataRole.UserRole
Listing = dict[str, bool]
"""Each name in order, and whether it is a folder."""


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
        self._watcher.directoryChanged.connect(lambda name: self._list(Path(name)))
        self.setItemDelegate(_Icons(theme, self))
        self.itemExpanded.connect(lambda item: self._list(Path(item.data(0, _PATH))))
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(Path(item.data(0, _PATH))))

    @property
    def busy(self) -> bool:
        return self._lister.busy

    def show_folder(self, folder: Path) -> None:
        self._root, self._wanted, self._listed, self._stale = folder, None, {}, set()
        self.clear()
        if watched := self._watcher.directories():
            self._watcher.removePaths(watched)
        self._list(folder)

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

    def _list(self, folder: Path) -> None:
        self._stale.add(folder)
        self._lister.request(partial(_listings, sorted(self._stale)))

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
        for row, (name, is_folder) in enumerate(listing.items()):
            if name not in items:
                new.append(item := QTreeWidgetItem([name]))
                item.setData(0, _PATH, f"{folder}{os.sep}{name}")
                if is_folder:
                    item.setChildIndicatorPolicy(item.ChildIndicatorPolicy.ShowIndicator)
                items[name] = item
            elif new:
                parent.insertChildren(row - len(new), new)
                new = []
        parent.addChildren(new)


class _Icons(QStyledItemDelegate):
    """A tag marks the recordings that have labels. Only the rows in sight are looked up."""

    def __init__(self, theme: Value[Theme], parent: FileTree) -> None:
        super().__init__(parent)
        self._theme = theme
        follow(self._make_icons, theme)

    def _make_icons(self) -> None:
        theme = self._theme.get()
        self._folder = qtawesome.icon("mdi6.folder-outline", color=theme.muted)
        self._plain = qtawesome.icon("mdi6.scatter-plot-outline", color=theme.muted)
        self._labelled = qtawesome.icon("mdi6.tag-outline", color=theme.accent)

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        path = Path(index.data(_PATH))
        option.features |= option.ViewItemFeature.HasDecoration
        if path.is_dir():
            option.icon = self._folder
        else:
            option.icon = self._labelled if Labels.find(path).exists() else self._plain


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
    folders, files = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            if entry.is_dir():
                folders.append(entry.name)
            elif may_be_recording(Path(entry)):
                files.append(entry.name)
    below = dict.fromkeys(in_natural_order(folders), True)
    return below | dict.fromkeys(in_natural_order(files), False)
