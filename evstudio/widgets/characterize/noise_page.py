"""The noise figures: a map of every pixel's rate, and the mean rates per channel."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Signal

from evstudio.analysis.characterization import Noise
from evstudio.widgets.common.plots import quiet_plot, style_axis
from evstudio.widgets.common.theme import Theme

BAR_WIDTH = 0.34


class NoisePage(pyqtgraph.GraphicsLayoutWidget):
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._noise: Noise | None = None
        self.ci.setContentsMargins(14, 10, 18, 10)
        self.ci.setSpacing(22)
        self.map = quiet_plot(labels={"bottom": "x (px)", "left": "y (px)"})
        self.map.setAspectLocked()
        self.map.invertY()
        self.image = pyqtgraph.ImageItem(axisOrder="row-major")
        self._rings = pyqtgraph.ScatterPlotItem(size=13, brush=None)
        self.map.addItem(self.image)
        self.map.addItem(self._rings)
        self._scale = pyqtgraph.ColorBarItem(interactive=False, width=12, colorMapMenu=False)
        self._scale.setImageItem(self.image, insert_in=self.map)
        self._scale.axis.setLabel("Event rate (Hz)")
        self._scale.axis.setWidth(56)
        self._bars = quiet_plot(labels={"left": "Mean rate per pixel (Hz)"})
        self._bars.setMouseEnabled(False, False)
        self._legend = self._bars.addLegend(offset=(-4, 4), colCount=2)
        self.addItem(self.map)
        self.addItem(self._bars)
        self.ci.layout.setColumnStretchFactor(0, 5)
        self.ci.layout.setColumnStretchFactor(1, 2)
        self._bars.setMinimumWidth(250)
        self.scene().sigMouseMoved.connect(self._read_out)

    def show_noise(self, noise: Noise | None, theme: Theme, simulated: bool) -> None:
        self._noise = noise
        self.setBackground(theme.data.ground)
        note = " (simulated)" if simulated else ""
        titles = {self.map: "Rate of each pixel", self._bars: "By channel and polarity"}
        for plot, title in titles.items():
            plot.setTitle(title + note, color=theme.text)
            for side in ("left", "bottom"):
                style_axis(plot.getAxis(side), theme)
        style_axis(self._scale.axis, theme)
        self._scale.setColorMap(pyqtgraph.ColorMap(None, theme.data.scale))
        self._legend.setLabelTextColor(theme.muted)
        self.image.clear()
        self._rings.clear()
        self._bars.clear()
        if noise:
            self._show_map(noise, theme)
            self._show_bars(noise, theme)

    def _show_map(self, noise: Noise, theme: Theme) -> None:
        height, width = noise.rate_map_hz.shape
        ordinary = noise.rate_map_hz[~noise.hot & (noise.rate_map_hz > 0)]
        self.image.setImage(noise.rate_map_hz, autoLevels=False)
        self.image.setRect(QRectF(-0.5, -0.5, width, height))
        self._scale.setLevels((0, float(np.percentile(ordinary, 99.5)) if ordinary.size else 1))
        y, x = np.nonzero(noise.hot)
        self._rings.setData(x=x, y=y, pen=pyqtgraph.mkPen(theme.data.channels[1], width=1.5))
        self.map.setRange(QRectF(-0.5, -0.5, width, height), padding=0.01)

    def _show_bars(self, noise: Noise, theme: Theme) -> None:
        places = np.arange(len(noise.rate_hz))
        for name, rates, colour, side in (
            ("ON", noise.on_rate_hz, theme.data.on, -1),
            ("OFF", noise.off_rate_hz, theme.data.off, 1),
        ):
            bars = pyqtgraph.BarGraphItem(
                x=places + side * BAR_WIDTH / 2,
                height=np.nan_to_num(list(rates.values())),
                width=0.92 * BAR_WIDTH,
                brush=colour,
                pen=pyqtgraph.mkPen(None),
                name=name,
            )
            self._bars.addItem(bars)
        top = np.nan_to_num([*noise.on_rate_hz.values(), *noise.off_rate_hz.values()]).max() or 1
        self._bars.getAxis("bottom").setTicks([list(enumerate(noise.rate_hz))])
        self._bars.setRange(xRange=(-0.6, len(places) - 0.4), yRange=(0, 1.15 * top), padding=0)

    def _read_out(self, position: QPointF) -> None:
        at = self.map.vb.mapSceneToView(position)
        x, y, noise = round(at.x()), round(at.y()), self._noise
        if noise and 0 <= y < noise.hot.shape[0] and 0 <= x < noise.hot.shape[1]:
            hot = " · hot" if noise.hot[y, x] else ""
            self.pointed.emit(f"x {x}, y {y} · {noise.rate_map_hz[y, x]:.4g} Hz{hot}")
        else:
            self.pointed.emit("")
