"""The capture process's side of the pipes.

Two threads do all the waiting, so that a parent that is slow, frozen or dead costs the view and
never the take.
"""

import os
import threading
from collections import deque
from contextlib import suppress
from queue import SimpleQueue

from evstudio.devices.messages import Order, Report, Setup, received, send

BACKLOG_REPORTS = 50


class Parent:
    """The pipes to the parent. Only `__init__` and `flush` wait for it."""

    def __init__(self) -> None:
        self._pid = os.getppid()
        self._hung_up = False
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
        """The pipe's end tells first, unless a fork of the parent still holds it open."""
        return not self._hung_up and os.getppid() == self._pid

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
        self._hung_up = True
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
