"""The curves of the tracks that are not selected. A thread paints them, for they can be many."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from evstudio.analysis.palette import Rgb
from evstudio.recordings.tracks import Track
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.timeline.side_view import Curve, Look, SideView

MOST_BANDS = 8
"""With more tracks than this in view, their bands would hide the events."""


class Other(NamedTuple):
    track: Track
    colour: Rgb
    proposed: bool


@dataclass(frozen=True, eq=False)
class _Painted:
    image: QImage
    view: SideView


class OtherCurves(QObject):
    """What was painted for another zoom is stretched until the next comes."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self._asked: object = None
        self._painted: list[_Painted] = []
        self._curves: dict[int, Curve] = {}
        self.painting = Latest(self)
        self.painting.done.connect(self._show)

    def forget(self) -> None:
        self.painting.cancel()
        self._asked, self._painted = None, []

    def paint(self, painter: QPainter, views: list[SideView], others: list[Other]) -> None:
        asked = views, others, self._widget.devicePixelRatioF()
        if asked != self._asked:
            self._asked = asked
            self.painting.request(partial(self._images, *asked))
        painter.save()
        for view, painted in zip(views, self._painted, strict=False):
            then = painted.view
            view.paint_image(painter, painted.image, (then.axis.start, then.axis.stop), then.pixels)
        painter.restore()

    def _show(self, painted: list[_Painted]) -> None:
        self._painted = painted
        self._widget.update()

    def _images(self, views: list[SideView], others: list[Other], ratio: float) -> list[_Painted]:
        start, stop = views[0].axis.start, views[0].axis.stop
        seen = [
            each for each in others if each.track.span[0] <= stop and each.track.span[1] >= start
        ]
        self._curves = {track.id: Curve.of(track, self._curves.get(track.id)) for track, *_ in seen}
        opacity, band = (0.6, 0.05) if len(seen) <= MOST_BANDS else (0.35, 0)
        painted = []
        for view in views:
            size = (view.area.size() * ratio).toSize().expandedTo(QSize(1, 1))
            image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            image.fill(Qt.GlobalColor.transparent)
            axis = replace(view.axis, left=0, right=size.width())
            filling = replace(view, axis=axis, top=0, height=size.height())
            with QPainter(image) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for track, colour, proposed in seen:
                    look = Look(colour, proposed, 1, opacity, band)
                    filling.paint_curve(painter, self._curves[track.id], look)
            painted.append(_Painted(image, view))
        return painted
