"""A recording, played as a camera: at real speed, with its own timestamps."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from evstudio.devices.batches import delayed, joined, latest, split
from evstudio.devices.cameras.camera import READ_INTERVAL_US, Abilities, Camera, CameraEnded
from evstudio.devices.cameras.pace import Pace
from evstudio.jobs.errors import InputError
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.events import Events
from evstudio.recordings.opening import open_recording
from evstudio.recordings.streams import Batch


class ReplayCamera(Camera):
    """Its clock runs from the file's first event to its last. With `loop`, on for ever."""

    def __init__(self, path: str | Path, loop: bool = False) -> None:
        self._recording = recording = open_recording(Path(path).expanduser())
        if not recording.count:
            recording.close()
            raise InputError(f"{recording.path.name} holds no events to replay.")
        self.name = f"Replay of {recording.path.name}"
        self.sensor = recording.sensor
        streams = recording.stream_counts
        self.abilities = Abilities(
            frames=streams["frames"] > 0, imu=streams["imu"] > 0, triggers=streams["triggers"] > 0
        )
        self.now = recording.t_first
        self._end = None if loop else recording.t_last + 1
        self._batches = self._laps() if loop else recording.batches()
        self._ahead = Batch(Events.empty(self.sensor))
        self._pace = Pace()
        # Decoding for the first time compiles kernels, which is best done before the clock runs.
        self._read_ahead(self.now)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._recording.warnings)

    def read(self) -> Batch:
        batch, wanted = self._next(), self.settings
        return Batch(
            batch.events,
            batch.frames if wanted.frames else (),
            batch.imu if wanted.imu else batch.imu[:0],
            batch.triggers if wanted.triggers else batch.triggers[:0],
        )

    def close(self) -> None:
        self._recording.close()

    def _set(self, settings: CameraSettings) -> CameraSettings:
        return settings

    def _next(self) -> Batch:
        if self.now == self._end:
            raise CameraEnded(f"The replay reached the end of {self._recording.path.name}.")
        until = self._pace.wait(self.now)
        self.backlog_us = self._pace.behind_us
        if self._end is not None and until >= self._end:
            # Frames and samples after the last event belong to the file too.
            for batch in self._batches:
                self._ahead = joined(self._ahead, batch)
            self.now = self._end
            return self._ahead
        self._read_ahead(until)
        batch, self._ahead = split(self._ahead, until)
        self.now = until
        return batch

    def _read_ahead(self, until: int) -> None:
        while latest(self._ahead) < until and (batch := next(self._batches, None)):
            self._ahead = joined(self._ahead, batch)

    def _laps(self) -> Iterator[Batch]:
        start, stop = self._recording.t_first, self._recording.t_last + 1
        for delay_us in count(0, max(stop - start, READ_INTERVAL_US)):
            if not self._recording.count:
                raise InputError(f"{self._recording.path.name} can no longer be read.")
            for batch in self._recording.batches(start, stop):
                yield delayed(batch, delay_us)
