"""The ON and OFF rates over time, on which the playhead is scrubbed and a range selected."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from evstudio.analysis.rates import Rates, rates_between
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.plots import quiet_plot, style_axis
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.timeline.marks import Marks
from evstudio.widgets.common.timeline.time_axis import TimeAxis
from evstudio.widgets.common.value import follow

LIVE_SPAN_US = 4_000_000
LIVE_REFRESH_US = 200_000
NARROWEST_S = 50e-6


class RatePlot(pyqtgraph.PlotWidget):
    """Its x axis is in seconds from `origin`. ON rises above the middle and OFF hangs below."""

    def __init__(self, bench: Bench) -> None:
        axes = {"left": _RateAxis("left"), "bottom": _SecondsAxis("bottom")}
        super().__init__(plotItem=quiet_plot(axisItems=axes))
        self.rates: Rates | None = None
        self.origin = 0
        self._bench = bench
        self._playhead = bench.playhead
        self._selecting_from: int | None = None
        self._scrubbing = False
        self._asked: object = None
        self.box = self.plotItem.vb
        self.box.setMouseEnabled(y=False)
        self.box.disableAutoRange()
        self.plotItem.setContentsMargins(0, 4, 16, 0)
        self.getAxis("left").setWidth(104)
        self._curves = [pyqtgraph.PlotCurveItem(fillLevel=0) for _ in range(2)]
        for curve in self._curves:
            # Thousands of filled steps are slow to paint, and only the playhead moves.
            curve.setCacheMode(curve.CacheMode.DeviceCoordinateCache)
            self.addItem(curve)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self._counting = Latest(self)
        self._counting.done.connect(self._show)
        self._counting.failed.connect(bench.warn)
        self.box.sigXRangeChanged.connect(self._request)
        self.box.sigResized.connect(self._request)
        follow(self._restyle, bench.theme)
        bench.overview.changed.connect(self._request)
        follow(self.fit, bench.recording, bench.live)
        follow(self._follow_moment, bench.moment)
        follow(self.viewport().update, bench.labelling, self._playhead.selection)
        follow(self._show_labels, bench.labels, bench.document.selected)

    @property
    def busy(self) -> bool:
        return self._counting.busy

    def fit(self) -> None:
        live = self._bench.live.get()
        first, last = self._playhead.bounds
        self.origin = self._bench.moment.get() if live else first
        start, stop = (-LIVE_SPAN_US / 1e6, 0) if live else (0, max(last - first, 1000) / 1e6)
        self._counting.cancel()
        self._asked = None
        self._show(None)
        self.box.setLimits(xMin=start, xMax=stop, minXRange=NARROWEST_S)
        self.box.setXRange(start, stop, padding=0)
        self._request()

    def zoom(self, factor: float) -> None:
        self.box.scaleBy(x=1 / factor, center=(self._seconds(self._bench.moment.get()), 0))

    def turn_wheel(self, angle: int, t: int) -> None:
        """Zoom about a time, as far as this turn of the wheel does over the plot itself."""
        scale = 1.02 ** (angle * self.box.state["wheelScaleFactor"])
        self.box.scaleBy(x=scale, center=(self._seconds(t), 0))

    def time_axis(self) -> TimeAxis:
        start, stop = self.window_us()
        return TimeAxis(start, stop, self.x_of(start), self.x_of(stop))

    def window_us(self) -> tuple[int, int]:
        """The time range in view."""
        start, stop = self.box.viewRange()[0]
        return self.origin + round(start * 1e6), self.origin + round(stop * 1e6)

    def x_of(self, t: int) -> float:
        """Where a time lies across the widget."""
        return float(self.box.mapViewToScene(QPointF(self._seconds(t), 0)).x())

    def shutdown(self) -> None:
        self._counting.close()

    def _seconds(self, t: int) -> float:
        return (t - self.origin) / 1e6

    def _time_at(self, event: QMouseEvent) -> int:
        axis, x = self.time_axis(), event.position().x()
        keyframe = axis.keyframe_near(self._bench.document.selected_track(), x)
        return keyframe.t if keyframe else axis.time_at(x)

    def _show_labels(self) -> None:
        if not self._bench.labelling.get():  # There the lanes show them.
            self.viewport().update()

    def _request(self) -> None:
        live = self._bench.live.get()
        source = live or self._bench.recording.get()
        overview = None if live else self._bench.overview.get()
        if source and (live or overview):
            start, stop = self.window_us()
            bins = max(int(self.box.width()) // 2, 10)
            asked = source, start, stop, bins, overview
            if asked != self._asked:
                self._asked = asked
                self._counting.request(partial(rates_between, *asked))

    def _show(self, rates: Rates | None) -> None:
        self.rates = rates
        if rates is None or not rates.counts.size:
            for curve in self._curves:
                curve.clear()
            return
        seconds, hz = (rates.edges - self.origin) / 1e6, rates.hz
        for curve, values in zip(self._curves, (-hz[0], hz[1]), strict=True):
            curve.setData(x=seconds, y=values, stepMode="center")
        # A lone burst, such as every pixel firing at the start, must not flatten all the rest.
        usual = np.percentile(hz[hz > 0], 99, method="higher") if hz.any() else 1
        top = max(float(usual if hz.max() > 10 * usual else hz.max()), 1)
        self.box.setYRange(-1.45 * top, 1.2 * top, padding=0)
        self.getAxis("left").mark(top)

    def _follow_moment(self) -> None:
        t = self._bench.moment.get()
        start, stop = self.box.viewRange()[0]
        if self._bench.live.get():
            if abs(t - self.origin) >= LIVE_REFRESH_US:
                self.origin = t
                self._request()
            return
        if not self._scrubbing and not self.time_axis().shows(t):
            self.box.translateBy(x=self._seconds(t) - (start + stop) / 2)
        self.viewport().update()

    def _restyle(self) -> None:
        theme = self._bench.theme.get()
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            style_axis(self.getAxis(side), theme)
        for curve, colour in zip(self._curves, (theme.data.off, theme.data.on), strict=True):
            curve.setPen(None)
            curve.setBrush(translucent(colour, 0.75))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self._bench.recording.get() and not self._bench.live.get():
            Marks(painter, self.box.sceneBoundingRect(), self.time_axis(), self._bench).paint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif not self._bench.live.get():
            self._playhead.pause()
            self._scrubbing = True
            selecting = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._selecting_from = self._time_at(event) if selecting else None
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._scrubbing = False  # A dialog that opened meanwhile took the release.
        if not self._scrubbing:
            super().mouseMoveEvent(event)
            return
        t = self._time_at(event)
        if self._selecting_from is not None:
            self._playhead.select(self._selecting_from, t)
        self._playhead.seek(t)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._scrubbing = False
        else:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class _RateAxis(pyqtgraph.AxisItem):
    def mark(self, top_hz: float) -> None:
        power = 10 ** np.floor(np.log10(top_hz))
        level = float(top_hz // power * power)
        rate = wording.with_prefix(level, "ev/s")
        self.setTicks([[(level, f"ON {rate}"), (-level, f"OFF {rate}")]])


class _SecondsAxis(pyqtgraph.AxisItem):
    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        places = max(0, int(np.ceil(-np.log10(spacing))))
        return [f"{value:.{places}f} s" for value in values]
