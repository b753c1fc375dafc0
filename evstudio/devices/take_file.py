"""A take while it is being written: its file, and the meta file that says how it was made."""

import os
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from evstudio.devices.cameras.camera import Abilities
from evstudio.devices.stretches import Stretch
from evstudio.devices.take_facts import TakeFacts
from evstudio.devices.takes import Take
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.meta import Meta, update_meta
from evstudio.recordings.sensor import Sensor

RESERVE_BYTES = 2**17
"""Held beside the take until it ends, so that the meta file can still tell of a full disk."""


class TakeFile:
    """Creates both files, or neither. Every method may wait for the disk."""

    def __init__(self, path: Path, sensor: Sensor, can: Abilities, facts: TakeFacts) -> None:
        self.take = Take(path)
        self._noted = facts
        self._noter = ThreadPoolExecutor(1, thread_name_prefix="meta")
        self._noting: Future[None] | None = None
        self._writer = Aedat4Writer(
            path, sensor, frames=can.frames, imu=can.imu, triggers=can.triggers
        )
        try:
            # A meta file left by a deleted take of this name would misdescribe the new one.
            Meta(take=facts.as_json()).write(Meta.beside(path))
        except EXPECTED:
            with suppress(OSError):
                self._writer.close()
            path.unlink()
            raise
        self._reserve = _reserved(path.parent)

    def write(self, stretch: Stretch) -> None:
        self._writer.write(stretch.batch)
        self.take = replace(
            self.take,
            events=self.take.events + len(stretch.batch.events),
            seconds=(stretch.stop - self._noted.start) / 1e6,
            bytes=self._size(),
        )

    def note(self, facts: TakeFacts) -> None:
        """Bring the meta file up to date, in a thread: events must not wait for its sync."""
        if facts is not self._noted and (not self._noting or self._noting.done()):
            self._noted = facts
            self._noting = self._noter.submit(lambda: self._write_meta(facts.as_json()))

    def finish(self, facts: TakeFacts, note: str | None, fault: str | None) -> None:
        """Close the take. Never raises: a fault becomes part of `take`."""
        self.note(facts)
        try:
            self._writer.close()
        except OSError as error:
            fault = fault or explain(error)
        if fault:
            name, seconds = self.take.path.name, self.take.seconds
            note = f"{fault.rstrip('.')}. {name} is kept, with its first {seconds:.2f} s."
        self.take = take = replace(self.take, bytes=self._size(), note=note, failed=bool(fault))
        self._noter.shutdown()
        self._reserve.close()
        outcome: dict[str, JsonValue]
        outcome = {"events": take.events, "seconds": take.seconds, "note": note}
        self._write_meta(facts.as_json() | outcome)

    def _write_meta(self, facts: dict[str, JsonValue]) -> None:
        # If this fails, the meta file stays as it was, and the take goes on.
        with suppress(*EXPECTED):
            update_meta(self.take.path, take=facts)

    def _size(self) -> int:
        try:
            return self.take.path.stat().st_size
        except OSError:
            # A take that was renamed meanwhile goes on under its new name.
            return self.take.bytes


def _reserved(folder: Path) -> ExitStack:
    """Room in a file with no name, which the system frees even if the process is killed."""
    held = ExitStack()
    with suppress(OSError):
        file = held.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))  # noqa: SIM115
        file.write(os.urandom(RESERVE_BYTES))
    return held
