"""A take as the thread that reads the camera sees it: a bounded queue, with the disk behind it."""

import threading
from dataclasses import replace
from queue import SimpleQueue

from evstudio.devices.cameras.camera import Camera, Gap
from evstudio.devices.stretches import Stretch
from evstudio.devices.take_facts import TakeFacts, change
from evstudio.devices.take_file import TakeFile
from evstudio.devices.takes import Take, TakeOrder
from evstudio.jobs.errors import explain

MAX_QUEUE_BYTES = 512 * 2**20
OVERFLOW = "The disk did not keep up."
_EMPTY_STRETCH_BYTES = 2_000


class RunningTake:
    """Only `wait` waits. The take begins with `pre_roll`; its length counts from the camera's now.

    `overflows` are the gaps made here. `refusal` says why no file could be created.
    """

    def __init__(self, order: TakeOrder, camera: Camera, pre_roll: list[Stretch]) -> None:
        self.path = order.path
        self.ended = False
        self.refusal: str | None = None
        self.overflows: list[Gap] = []
        self._camera = camera
        self._stop = None if order.length_us is None else camera.now + order.length_us
        start = pre_roll[0].start if pre_roll else camera.now
        self._settings = pre_roll[0].settings if pre_roll else camera.settings
        self._facts = TakeFacts.at_start(order, camera, start, self._settings)
        self._ending: tuple[str | None, str | None] = None, None
        self._file: TakeFile | None = None
        self._queue: SimpleQueue[Stretch | None] = SimpleQueue()
        # Each of these has one thread that changes it, so they need no lock.
        self._queued_bytes = self._written_bytes = 0
        self._queued_until = self._written_until = start
        self._room = MAX_QUEUE_BYTES + sum(map(_memory, pre_roll))
        self._dropping = False
        for stretch in pre_roll:
            self.add(stretch)
        self._thread = threading.Thread(target=self._write, name="take")
        self._thread.start()

    @property
    def take(self) -> Take | None:
        """As far as it is written. None until its file exists."""
        if not self._file:
            return None
        facts = self._facts
        return replace(self._file.take, marks=facts.marks, gaps=facts.gaps, warnings=facts.warnings)

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    @property
    def backlog_us(self) -> int:
        return self._queued_until - self._written_until

    @property
    def file_bytes_per_byte(self) -> float | None:
        """How well it compresses, once enough is written to tell."""
        enough = self._file and self._written_bytes > 2**22
        return self._file.take.bytes / self._written_bytes if self._file and enough else None

    def add(self, stretch: Stretch) -> None:
        if self._stop is not None and stretch.stop >= self._stop:
            stretch = stretch.before(self._stop)
        self._note_news(stretch)
        waiting = self._queued_bytes - self._written_bytes
        # Waiting for half the room makes one long gap, in place of a comb of short ones.
        if waiting >= (self._room // 2 if self._dropping else self._room):
            self._drop(stretch)
        else:
            self._dropping = False
            self._queued_bytes += _memory(stretch)
            self._queue.put(stretch)
        self._queued_until = stretch.stop
        if stretch.stop == self._stop:
            self.end()

    def mark(self, text: str) -> None:
        self._note(marks=(*self._facts.marks, (self._camera.now, text)))

    def set_notes(self, text: str) -> None:
        self._note(notes=text)

    def set_lighting(self, text: str) -> None:
        self._note(lighting=text)

    def end(self, note: str | None = None, fault: str | None = None) -> None:
        """What is in the queue is still written."""
        if not self.ended:
            self.ended, self._ending = True, (note, fault)
            self._queue.put(None)

    def wait(self) -> None:
        self._thread.join()

    def _note(self, **facts: object) -> None:
        self._facts = self._facts.model_copy(update=facts)

    def _note_news(self, stretch: Stretch) -> None:
        if stretch.settings != self._settings:
            latest = change(stretch.start, self._settings, stretch.settings)
            self._note(changes=(*self._facts.changes, latest))
            self._settings = stretch.settings
        if stretch.gaps:
            self._note(gaps=self._facts.gaps + stretch.gaps)
        if (warnings := self._camera.warnings) != self._facts.warnings:
            self._note(warnings=warnings)

    def _drop(self, stretch: Stretch) -> None:
        start, events, gaps = stretch.start, len(stretch.batch.events), self._facts.gaps
        if self._dropping:
            last = self.overflows.pop()
            start, events = last.start, events + (last.events or 0)
            gaps = tuple(gap for gap in gaps if gap is not last)
        self._dropping = True
        self.overflows.append(Gap(start, stretch.stop, events, OVERFLOW))
        self._note(gaps=(*gaps, self.overflows[-1]))

    def _write(self) -> None:
        sensor, abilities = self._camera.sensor, self._camera.abilities
        try:
            self._file = file = TakeFile(self.path, sensor, abilities, self._facts)
        except Exception as error:
            self.refusal = explain(error)
            return
        try:
            while stretch := self._queue.get():
                file.note(self._facts)
                file.write(stretch)
                self._written_bytes += _memory(stretch)
                self._written_until = stretch.stop
        except Exception as error:
            file.finish(self._facts, None, fault=explain(error))
        else:
            file.finish(self._facts, *self._ending)


def _memory(stretch: Stretch) -> int:
    return stretch.bytes + _EMPTY_STRETCH_BYTES
