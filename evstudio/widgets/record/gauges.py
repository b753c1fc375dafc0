"""The figures that say whether a recording is healthy. They are in view in every workspace."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QSizePolicy

from evstudio.analysis.focus import sharpness
from evstudio.devices.capture import Status
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.parts import column, row, text
from evstudio.widgets.common.value import follow
from evstudio.widgets.record.session import Session

REFRESH_MS = 250
WORRYING_SATURATION = 0.8
WORRYING_BACKLOG_S = 0.25
WORRYING_DISK_S = 300

ABOUT = {
    "Rate": "Events a second. When the views and the timeline show a share, the take has all.",
    "Saturation": "The rate, as a share of what the camera's read-out can carry.",
    "Backlog": "How far the file is behind the camera.",
    "Dropped": "Events and stretches that are known to be lost since connecting.",
    "Disk": "How long the takes' disk will last at this rate.",
    "Focus": "Sharpness, beside the best since connecting. Turn the lens to make it greatest.",
}


class Gauges(QFrame):
    def __init__(self, bench: Bench, session: Session) -> None:
        super().__init__()
        self.setObjectName("bar")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._session = session
        self.values = {name: text(role="strong") for name in ABOUT}
        self._sharpest = 0.0
        pairs = []
        for name, value in self.values.items():
            caption = text(name.upper(), "heading")
            value.setMinimumWidth(76)
            for label in (caption, value):
                label.setToolTip(ABOUT[name])
            pairs.append(column(caption, value, spacing=0))
        layout = row(*pairs, None, spacing=14)
        layout.setContentsMargins(14, 3, 12, 3)
        self.setLayout(layout)
        self._measuring = Latest(self)
        self._measuring.done.connect(self._show_focus)
        # Digits that change forty times a second cannot be read.
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        follow(self._start_or_stop, session.info)

    def shutdown(self) -> None:
        self._measuring.close()

    def _start_or_stop(self) -> None:
        connected = self._session.info.get() is not None
        self.setHidden(not connected)
        self._sharpest = 0
        self._show_focus(None)
        if connected:
            self._timer.start()
        else:
            self._timer.stop()
            self._measuring.cancel()

    def _refresh(self) -> None:
        status, capture = self._session.status.get(), self._session.capture
        if status is None or capture is None:
            return
        for name, (figure, worrying) in _figures(status).items():
            label = self.values[name]
            label.setText(figure)
            label.setProperty("role", "worrying" if worrying else "strong")
            label.style().polish(label)
        if live := capture.live:
            self._measuring.request(partial(sharpness, live, live.now - 1))

    def _show_focus(self, sharp: float | None) -> None:
        self._sharpest = max(self._sharpest, sharp or 0)
        self.values["Focus"].setText(f"{sharp:.3g}, best {self._sharpest:.3g}" if sharp else "–")


def _figures(status: Status) -> dict[str, tuple[str, bool]]:
    saturation, disk_s = status.saturation, status.disk_s_left
    lost = f"{status.dropped:,} in {status.gaps:,} gaps" if status.gaps else "0"
    thinned = f", 1 in {status.view_step} shown" if status.view_step > 1 else ""
    return {
        "Rate": (wording.with_prefix(status.rate_hz, "ev/s") + thinned, False),
        "Saturation": (
            "–" if saturation is None else f"{saturation:.0%}",
            (saturation or 0) > WORRYING_SATURATION,
        ),
        "Backlog": (f"{1000 * status.backlog_s:,.0f} ms", status.backlog_s > WORRYING_BACKLOG_S),
        "Dropped": (lost, status.gaps > 0),
        "Disk": (
            "–" if disk_s is None else f"{wording.time_left(disk_s)} left",
            disk_s is not None and disk_s < WORRYING_DISK_S,
        ),
    }
