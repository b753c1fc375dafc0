"""The look that all plots share."""

import pyqtgraph
from PySide6.QtGui import QFont

from evstudio.widgets.common.theme import Theme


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
