"""A take while it is being written: its file, and the meta file that says how it was made."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version

from pydantic import JsonValue

from evstudio.devices.batches import split
from evstudio.devices.cameras.camera import Camera
from evstudio.devices.takes import Take, TakeOrder
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.meta import Meta, update_meta
from evstudio.recordings.streams import Batch

SOFTWARE = f"evstudio {version('evstudio')}"


class TakeFile:
    """Creates both files, or neither. The take begins at the camera's `now`."""

    def __init__(self, order: TakeOrder, camera: Camera) -> None:
        self.take = Take(order.path)
        self._camera = camera
        self._start = camera.now
        self._stop = None if order.length_us is None else camera.now + order.length_us
        self._facts: dict[str, JsonValue] = {
            "camera": camera.name,
            "started": datetime.now().astimezone().isoformat(timespec="milliseconds"),
            "software": SOFTWARE,
            "simulated": camera.sensor.simulated,
        }
        can = camera.abilities
        self._writer = Aedat4Writer(
            order.path, camera.sensor, frames=can.frames, imu=can.imu, triggers=can.triggers
        )
        try:
            # A meta file left by a deleted take of this name would misdescribe the new one.
            Meta(take=self._facts).write(Meta.beside(order.path))
        except EXPECTED:
            with suppress(OSError):
                self._writer.close()
            order.path.unlink()
            raise

    def write(self, batch: Batch) -> bool:
        """Add what the camera has just given. True once the take has its full length."""
        now = self._camera.now
        if self._stop is not None:
            batch, now = split(batch, self._stop)[0], min(now, self._stop)
        self._writer.write(batch)
        self.take = replace(
            self.take,
            events=self.take.events + len(batch.events),
            seconds=(now - self._start) / 1e6,
            bytes=self._size(),
            warnings=self._camera.warnings,
        )
        return now == self._stop

    def finish(self, note: str | None = None, fault: str | None = None) -> Take:
        """Close the take. Never raises: a fault is part of the result."""
        try:
            self._writer.close()
        except OSError as error:
            fault = fault or explain(error)
        if fault:
            name, seconds = self.take.path.name, self.take.seconds
            note = f"{fault.rstrip('.')}. {name} is kept, with its first {seconds:.2f} s."
        take = replace(self.take, bytes=self._size(), note=note, failed=fault is not None)
        self._facts.update(
            events=take.events, seconds=take.seconds, note=note, warnings=list(take.warnings)
        )
        # On a full disk the meta file stays as it was at the start.
        with suppress(*EXPECTED):
            update_meta(take.path, take=self._facts)
        return take

    def _size(self) -> int:
        try:
            return self.take.path.stat().st_size
        except OSError:
            # A take that was renamed meanwhile goes on under its new name.
            return self.take.bytes
