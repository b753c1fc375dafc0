"""A camera that runs in a process of its own, so that nothing here can stall a take."""

import atexit
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Self, cast

from evstudio.devices.cameras.table import is_virtual
from evstudio.devices.clock_link import ClockLink
from evstudio.devices.live import Live
from evstudio.devices.messages import (
    CameraInfo,
    Order,
    Ride,
    Setup,
    Staging,
    Status,
    received,
    send,
)
from evstudio.devices.stretches import MAX_PRE_ROLL_S
from evstudio.devices.takes import Take, TakeOrder, checked_text
from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import child
from evstudio.recordings.camera_settings import CameraSettings

__all__ = ["CameraInfo", "Capture", "Live", "Status", "Take"]

CLOSE_TIMEOUT_S = 30
_PIPE_BYTES = 2**20


class Capture:
    """Starts the process and returns at once. Poll `status`; `info` and `live` come later.

    `loop` makes a replay start again at its end. With `only_take`, the process records that take
    from the camera's very first moment and then ends, and there is no live view. `threshold`
    sets a DAVIS's On and Off biases, on top of `settings`.

    An order has been carried out once `status.orders_done` reaches what `orders_sent` was after it.
    """

    def __init__(
        self,
        spec: str,
        loop: bool = False,
        settings: CameraSettings | None = None,
        *,
        threshold: float | None = None,
        only_take: TakeOrder | None = None,
    ) -> None:
        self.status = Status()
        self.info: CameraInfo | None = None
        self.live: Live | None = None
        self.clock = ClockLink()
        self.virtual = is_virtual(spec)
        self.orders_sent = 0
        self._take_ordered = only_take is not None
        self._abandoned = False
        self._lock = threading.Lock()
        self._process = _start_process()
        self._orders = cast(IO[bytes], self._process.stdin)
        self._send(Setup(spec, loop, only_take, settings, threshold))
        self._listener = threading.Thread(target=self._listen, name="capture", daemon=True)
        self._listener.start()
        atexit.register(self.close)

    @property
    def pid(self) -> int:
        return self._process.pid

    def apply(self, settings: CameraSettings) -> None:
        """Change the camera's settings. A refusal shows in `status.error`."""
        self._send(settings)

    def simulate(self, news: Ride | Staging) -> None:
        """Tell the virtual camera of its surroundings. Any other takes no notice."""
        self._send(news)

    def set_pre_roll(self, seconds: float) -> None:
        """Keep this much of the past from now on, and begin each take with it."""
        if not 0 <= seconds <= MAX_PRE_ROLL_S:
            raise InputError(f"The pre-roll can be 0 to {MAX_PRE_ROLL_S} s, not {seconds:g}.")
        self._send(("pre-roll", round(seconds * 1e6)))

    def watch_folder(self, folder: str | Path) -> None:
        """Name the folder that `status.disk_s_left` is about. Starting a take does so too."""
        self._send(("watch", Path(folder).absolute()))

    def start_take(
        self,
        path: str | Path,
        seconds: float | None = None,
        lighting: str = "",
        notes: str = "",
        *,
        pre_roll: bool = True,
    ) -> None:
        """Record from now on. A bad path or length raises; later faults show in `status`."""
        order = replace(TakeOrder.checked(path, seconds, lighting, notes), pre_roll=pre_roll)
        if self.status.state == "ended":
            raise InputError(f"The camera is no longer running. {self.status.error or ''}".strip())
        self._take_ordered = True
        self._send(order)

    def mark(self, text: str = "") -> None:
        """Note this moment in the running take."""
        self._send(("mark", checked_text(text)))

    def set_notes(self, text: str) -> None:
        """Replace the running take's notes."""
        self._send(("notes", checked_text(text)))

    def set_lighting(self, text: str) -> None:
        """Replace the running take's description of its lighting."""
        self._send(("lighting", checked_text(text)))

    def stop_take(self) -> None:
        self._send("stop take")

    def close(self) -> None:
        """Finish the take in progress and end the process. `status` is final afterwards."""
        if self.status.state == "starting" and not self._take_ordered:
            # Nothing can be lost yet, and opening a camera may take seconds.
            self._abandoned = True
            self._process.kill()
        self._send("quit")
        self._listener.join(CLOSE_TIMEOUT_S)
        if self._listener.is_alive():
            self._process.kill()
            self._listener.join()
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, message: Setup | Order) -> None:
        # If the process is gone, the listener says so.
        with self._lock, suppress(OSError):
            if not self._orders.closed:
                send(self._orders, message)
                self.orders_sent += not isinstance(message, Setup)

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as reports:
            for report in received(reports):
                self.info = report.info
                if report.view:
                    live = self.live or Live(report.view.events.sensor)
                    live.add(report.view, report.status.now)
                    if not report.status.settings.frames:
                        live.drop_frames()
                    self.live = live
                if report.heard_s is not None:
                    self.clock.add(report.heard_s, report.status.now)
                self.status = report.status
        with self._lock, suppress(OSError):
            self._orders.close()
        code = self._process.wait()
        if self._abandoned:
            self.status = Status("ended")
        elif self.status.state != "ended":
            self.status = _after_death(self.status, code)


def _start_process() -> subprocess.Popen[bytes]:
    """A fresh interpreter, since multiprocessing would fork, or run the user's script again."""
    # Its own session or group keeps the terminal's Ctrl-C and Ctrl-Z away from the take.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        **child("evstudio.devices.capture_process"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Each read waits for the GIL, so the view keeps up with a busy window only in large reads.
        bufsize=_PIPE_BYTES,
        pipesize=_PIPE_BYTES,
        start_new_session=True,
        creationflags=flags,
    )


def _after_death(last: Status, code: int) -> Status:
    cause = f"signal {-code}" if code < 0 else f"exit status {code}"
    error = f"The capture process stopped unexpectedly ({cause})."
    ended = replace(last, state="ended", rate_hz=0.0, backlog_s=0.0, take=None, writing=False)
    if last.take is None:
        return replace(ended, error=error)
    error += f" {last.take.path.name} is kept up to that moment."
    take = replace(last.take, note=error, failed=True)
    return replace(ended, error=error, finished=(*last.finished, take))
