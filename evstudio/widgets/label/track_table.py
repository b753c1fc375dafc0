"""The list of tracks and proposals."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem

from evstudio.recordings.tracks import Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import Table, swatch
from evstudio.widgets.common.value import follow


class TrackTable(Table):
    """Only the rows of tracks that changed are written again, so that an edit costs one row."""

    def __init__(self, bench: Bench, select: Callable[[Track], None]) -> None:
        super().__init__(("Track", "Keyframes", "State"), rows=None)
        self.stretch_from(rows=2)
        self._bench, self._document, self._select = bench, bench.document, select
        self._listed: list[tuple[Track, int, bool]] = []
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.header().resizeSection(0, 92)
        self.header().resizeSection(1, 76)
        self.header().resizeSection(2, 40)
        self.itemSelectionChanged.connect(self._choose)
        bench.theme.changed.connect(self._listed.clear)
        follow(self._list, self._document.labels, bench.theme, bench.class_order)
        follow(self._show_selected, self._document.selected)

    def _list(self) -> None:
        labels, palette = self._document.labels.get(), self._bench.theme.get().data
        rows = [
            (track, self._bench.class_number(track.class_name), place >= len(labels.tracks))
            for place, track in enumerate(labels.drawn)
        ]
        icons = {number: swatch(palette.of_class(number)) for number in {row[1] for row in rows}}
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(rows):
                self.takeTopLevelItem(len(rows))
            for place, (track, number, proposed) in enumerate(rows):
                if self._listed[place : place + 1] != [rows[place]]:
                    item = self.topLevelItem(place) or QTreeWidgetItem(self)
                    cells = f"{track.class_name} {track.id}", str(len(track.keyframes))
                    for column, cell in enumerate((*cells, _state(track, proposed))):
                        item.setText(column, cell)
                    item.setIcon(0, icons[number])
        self._listed[:] = rows
        self._show_selected()

    def _show_selected(self) -> None:
        ids = [track.id for track, *_ in self._listed]
        selected = self._document.selected.get()
        item = self.topLevelItem(ids.index(selected)) if selected in ids else None
        with QSignalBlocker(self):
            if item:
                self.setCurrentItem(item)
            else:
                self.clearSelection()

    def _choose(self) -> None:
        if (place := self.selected_row()) is None:
            self._document.selected.set(None)
        else:
            self._select(self._listed[place][0])


def _state(track: Track, proposed: bool) -> str:
    doubtful = not proposed and any(keyframe.doubt for keyframe in track.keyframes)
    states = {
        "proposed": proposed,
        "doubt": doubtful,
        "locked": track.locked,
        "hidden": track.hidden,
    }
    return ", ".join(name for name, applies in states.items() if applies)
