"""A camera that runs in a process of its own, so that nothing here can stall a take."""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO, Self, cast

from evstudio.devices.live import Live
from evstudio.devices.messages import Order, Setup, Status, received, send
from evstudio.devices.takes import SUFFIX, Take, TakeOrder
from evstudio.jobs.errors import InputError

__all__ = ["Capture", "Live", "Status", "Take", "next_take_path"]

CLOSE_TIMEOUT_S = 30
_PIPE_BYTES = 2**20


class Capture:
    """Starts the process and returns at once. Poll `status`; `live` appears with the camera.

    `loop` makes a replay start again at its end. With `only_take`, the process records that take
    from the camera's very first moment and then ends, and there is no live view.
    """

    def __init__(self, spec: str, loop: bool = False, *, only_take: TakeOrder | None = None):
        self.status = Status()
        self.live: Live | None = None
        self._take_ordered = only_take is not None
        self._abandoned = False
        self._lock = threading.Lock()
        self._process = _start_process()
        self._orders = cast(IO[bytes], self._process.stdin)
        self._send(Setup(spec, loop, only_take))
        self._listener = threading.Thread(target=self._listen, name="capture", daemon=True)
        self._listener.start()
        atexit.register(self.close)

    @property
    def pid(self) -> int:
        return self._process.pid

    def start_take(self, path: str | Path, seconds: float | None = None) -> None:
        """Record from now on. A bad path or length raises; later faults show in `status`."""
        order = TakeOrder.checked(path, seconds)
        if self.status.state == "ended":
            raise InputError(f"The camera is no longer running. {self.status.error or ''}".strip())
        self._take_ordered = True
        self._send(order)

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

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as reports:
            for report in received(reports):
                if report.view:
                    live = self.live or Live(report.view.events.sensor)
                    live.add(report.view, report.now)
                    self.live = live
                self.status = report.status
        with self._lock, suppress(OSError):
            self._orders.close()
        code = self._process.wait()
        if self._abandoned:
            self.status = Status("ended")
        elif self.status.state != "ended":
            self.status = _after_death(self.status, code)


def next_take_path(folder: str | Path) -> Path:
    """`take-001.aedat4`, or the first number that no take and no take's side file has."""
    folder = Path(folder)
    used = {path.name.partition(".")[0] for path in folder.glob(f"take-*{SUFFIX}*")}
    names = (f"take-{number:03}" for number in count(1))
    return folder / (next(name for name in names if name not in used) + SUFFIX)


def _start_process() -> subprocess.Popen[bytes]:
    """A fresh interpreter, since multiprocessing would fork, or run the user's script again."""
    # Its own session or group keeps the terminal's Ctrl-C and Ctrl-Z away from the take.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "evstudio.devices.capture_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Each read waits for the GIL, so the view keeps up with a busy window only in large reads.
        bufsize=_PIPE_BYTES,
        pipesize=_PIPE_BYTES,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,
        creationflags=flags,
    )


def _after_death(last: Status, code: int) -> Status:
    cause = f"signal {-code}" if code < 0 else f"exit status {code}"
    error = f"The capture process stopped unexpectedly ({cause})."
    if last.take is None:
        return Status("ended", error, finished=last.finished)
    error += f" {last.take.path.name} is kept up to that moment."
    take = replace(last.take, note=error, failed=True)
    return Status("ended", error, finished=(*last.finished, take))
