"""The look that all plots share."""

import math
from itertools import pairwise

import pyqtgraph
from PySide6.QtGui import QFont

from evstudio.widgets.common.theme import Theme

TICK_WIDTH_PX, TICK_HEIGHT_PX = 50, 24


class SparseAxis(pyqtgraph.AxisItem):
    """On a logarithmic scale, pyqtgraph would write its numbers over each other."""

    ends = (-math.inf, math.inf)
    """There are no ticks beyond these, such as beside an image."""
    whole = False
    """Whether it counts something, such as epochs, so that no tick lies between two numbers."""

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[object, list[float]]]:
        least, most = sorted(self.ends)

        def fits(place: float) -> bool:
            return least <= place <= most and not (self.whole and round(place, 6) % 1)

        major, *minor = super().tickValues(low, high, size) or [(None, [])]
        # pyqtgraph judges crowding by the whole axis, though the ticks may fill only a part.
        room = TICK_HEIGHT_PX * abs(high - low) / max(size, 1)
        return [
            (spacing, list(filter(fits, places)))
            for spacing, places in (major, *(level for level in minor if level[0] >= room))
        ]

    def logTickValues(
        self, low: float, high: float, size: float, _: object
    ) -> list[tuple[None, list[float]]]:
        upright = self.orientation in ("left", "right")
        room = (TICK_HEIGHT_PX if upright else TICK_WIDTH_PX) * (high - low) / max(size, 1)
        decades = range(math.floor(low), math.ceil(high) + 1)
        for leading in (range(1, 10), (1, 2, 5), (1, 3), (1,)):
            places = [decade + math.log10(digit) for decade in decades for digit in leading]
            places = [place for place in places if low <= place <= high]
            if len(places) <= 2 or all(b - a >= room for a, b in pairwise(places)):
                return [(None, places)]
        return [(None, places[:: math.ceil(room)])]

    def updateAutoSIPrefix(self) -> None:
        """There are no prefixes, so the label is not set anew at each change of the range."""

    def logTickStrings(self, values: list[float], *_: object) -> list[str]:
        return [f"{10**value:,.7g}" for value in values]


def quiet_plot(**options: object) -> pyqtgraph.PlotItem:
    """A plot without pyqtgraph's menus and buttons."""
    plot = pyqtgraph.PlotItem(enableMenu=False, **options)
    plot.hideButtons()
    return plot


def style_axis(axis: pyqtgraph.AxisItem, theme: Theme) -> None:
    font = QFont()
    font.setPixelSize(11)
    axis.autoSIPrefix, axis.autoSIPrefixScale = False, 1.0  # Its setter keeps a stale scale.
    axis.setStyle(tickFont=font, maxTickLevel=1, tickLength=4)
    axis.setPen(theme.border)
    axis.setTextPen(theme.muted)
