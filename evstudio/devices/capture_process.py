"""The capture process, which owns the camera and the file. `Capture` starts it.

One thread reads the camera and writes the take. Two others do all the waiting for the parent, so
that a parent that is slow, frozen or dead costs the view and never the take.
"""

import os
import signal
import threading
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

from evstudio.devices.cameras.camera import Camera, CameraEnded
from evstudio.devices.cameras.table import open_camera
from evstudio.devices.messages import Order, Report, Setup, Status, received, send
from evstudio.devices.take_file import TakeFile
from evstudio.devices.takes import TakeOrder
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.recordings.streams import Batch

BACKLOG_REPORTS = 50
RATE_WINDOW_US = 500_000


class Parent:
    """The pipes to the parent. Only `__init__` and `flush` wait for it."""

    def __init__(self) -> None:
        self._pid = os.getppid()
        # The pipes move out of the way of libraries that print, or that probe standard input.
        self._incoming = received(os.fdopen(os.dup(0), "rb"))
        self._outgoing = os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        self.setup: Setup | None = next(self._incoming, None)
        self.orders: SimpleQueue[Order] = SimpleQueue()
        self._backlog: deque[Report] = deque(maxlen=BACKLOG_REPORTS)
        self._news = threading.Event()
        self._sender = threading.Thread(target=self._send_reports, daemon=True)
        self._sender.start()
        threading.Thread(target=self._take_orders, daemon=True).start()

    @property
    def alive(self) -> bool:
        """The pipe's end says so too, unless a fork of the parent still holds it open."""
        return os.getppid() == self._pid

    def report(self, report: Report) -> None:
        """When the parent is behind, the oldest report is dropped."""
        self._backlog.append(report)
        self._news.set()

    def flush(self) -> None:
        """Wait until the parent has the report of the end, or is gone."""
        while self._sender.is_alive() and self.alive:
            self._sender.join(0.1)

    def _take_orders(self) -> None:
        for order in self._incoming:
            self.orders.put(order)
        self.orders.put("quit")

    def _send_reports(self) -> None:
        with suppress(OSError), self._outgoing:
            while self._news.wait():
                self._news.clear()
                while self._backlog:
                    report = self._backlog.popleft()
                    send(self._outgoing, report)
                    if report.status.state == "ended":
                        return


class Recorder:
    """Reads the camera until told to quit, and records the takes that are ordered."""

    def __init__(self, parent: Parent, setup: Setup) -> None:
        self._parent = parent
        self._setup = setup
        self._status = Status()
        self._file: TakeFile | None = None
        self._counts: deque[tuple[int, int]] = deque()

    def run(self) -> None:
        try:
            with closing(open_camera(self._setup.spec, self._setup.loop)) as camera:
                self._capture(camera)
                self._finish_take()
        except CameraEnded as end:
            self._finish_take(note=str(end))
            self._update(error=self._status.error or str(end))
        except Exception as error:
            self._update(error=explain(error))
            self._finish_take(fault=explain(error))
            if not isinstance(error, EXPECTED):
                raise
        finally:
            self._update(state="ended", rate_hz=0.0)
            self._parent.report(Report(self._status))
            self._parent.flush()

    def _capture(self, camera: Camera) -> None:
        self._update(state="running")
        self._counts.append((camera.now, 0))
        only_take = self._setup.only_take
        if only_take and self._obey(camera):
            self._start_take(only_take, camera)
        while (self._file or not only_take) and self._obey(camera):
            batch = camera.read()
            self._write(batch)
            self._update(rate_hz=self._rate_hz(len(batch.events), camera.now))
            self._parent.report(Report(self._status, camera.now, None if only_take else batch))

    def _obey(self, camera: Camera) -> bool:
        """Carry out the orders that have come. False once it is time to quit."""
        while not self._parent.orders.empty():
            match self._parent.orders.get():
                case TakeOrder() as order:
                    self._start_take(order, camera)
                case "stop take":
                    self._finish_take()
                case "quit":
                    return False
        return self._parent.alive

    def _start_take(self, order: TakeOrder, camera: Camera) -> None:
        if self._file:
            running = self._file.take.path.name
            self._update(error=f"{order.path.name} was not started: {running} is still recording.")
            return
        try:
            self._file = TakeFile(order, camera)
            self._update(take=self._file.take, error=None)
        except EXPECTED as error:
            self._update(error=explain(error))

    def _write(self, batch: Batch) -> None:
        if not self._file:
            return
        try:
            complete = self._file.write(batch)
        except EXPECTED as error:
            self._finish_take(fault=explain(error))
            return
        self._update(take=self._file.take)
        if complete:
            self._finish_take()

    def _finish_take(self, note: str | None = None, fault: str | None = None) -> None:
        if not self._file:
            return
        take, self._file = self._file.finish(note, fault), None
        finished = (*self._status.finished, take)
        self._update(take=None, finished=finished, error=take.note if take.failed else None)

    def _rate_hz(self, events: int, now: int) -> float:
        total = self._counts[-1][1] + events
        self._counts.append((now, total))
        while self._counts[1][0] <= now - RATE_WINDOW_US:
            self._counts.popleft()
        then, total_then = self._counts[0]
        return (total - total_then) * 1e6 / max(now - then, 1)

    def _update(self, **changes: Any) -> None:
        self._status = replace(self._status, **changes)


def main() -> None:
    parent = Parent()
    signal.signal(signal.SIGTERM, lambda *_: parent.orders.put("quit"))
    if parent.setup:
        Recorder(parent, parent.setup).run()
    # All is closed, and the parent is waiting: tearing down numba would take longer than the rest.
    os._exit(0)


if __name__ == "__main__":
    main()
