"""Cameras that run on their own clock. What their drivers give is checked before it leaves."""

import time
from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from evstudio.devices.batches import latest
from evstudio.devices.cameras.camera import READ_INTERVAL_US, Camera, CameraEnded, Gap
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.formats.reader import MAX_STEP_BACK_US
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch, Frame

FIRST_DATA_S = 5
IN_TRANSIT_US = 100_000
"""How long data may take to arrive. A longer silence is taken to be a quiet scene."""


@dataclass
class Delivery:
    """Unchecked data. Each array in `events` has four fields: time, x, y and polarity."""

    events: list[NDArray[np.void]] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    imu: NDArray[np.void] = field(default_factory=lambda: np.empty(0, IMU_DTYPE))
    triggers: NDArray[np.void] = field(default_factory=lambda: np.empty(0, TRIGGER_DTYPE))
    clock: int | None = None
    """The camera's time, if the driver tells it."""
    behind_us: int | None = None
    loss: str | None = None
    """Why something is missing from this delivery."""
    end: str | None = None
    """Why this delivery is the last."""


class StreamingCamera(Camera):
    """A subclass gives `_fetch`, and calls `_start` once it is ready."""

    @abstractmethod
    def _fetch(self) -> Delivery:
        """What has come, within about one read interval."""

    def _start(self) -> None:
        """Wait for the first data, which tells what the camera's clock reads."""
        deadline = time.monotonic() + FIRST_DATA_S
        while (first := _earliest(delivery := self._fetch())) is None:
            if delivery.end:
                raise InputError(delivery.end)
            if time.monotonic() > deadline:
                raise InputError(f"{self.name} sent nothing within {FIRST_DATA_S} s.")
        self.now = self._last_event = first
        self._waiting: Delivery | None = delivery
        self._heard = (first, _wall_us())
        self._shift_us = self._shift_before_us = 0
        self._off_sensor = self._late = 0
        self._end: str | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        counts = {
            "events lay outside the sensor, and were left out.": self._off_sensor,
            "events came out of order, and have the time of the event before them.": self._late,
        }
        return tuple(f"{count:,} {what}" for what, count in counts.items() if count)

    def read(self) -> Batch:
        if self._end:
            raise CameraEnded(self._end)
        delivery, self._waiting = self._waiting or self._fetch(), None
        self._end = delivery.end
        before, gaps = self.now, self.gaps
        events = self._checked(delivery.events)
        imu, triggers = delivery.imu.copy(), delivery.triggers.copy()
        imu["t"], triggers["t"] = self._shifted(imu["t"]), self._shifted(triggers["t"])
        frames = (replace(f, t=int(self._shifted(np.array(f.t)))) for f in delivery.frames)
        batch = Batch(events, tuple(frames), imu, triggers)
        self._advance(batch, delivery.clock)
        waited_us = int(events.t[-1] - events.t[0]) - READ_INTERVAL_US if events else 0
        self.backlog_us = max(waited_us if delivery.behind_us is None else delivery.behind_us, 0)
        if delivery.loss and self.gaps == gaps:
            self.gaps += (Gap(before, self.now, None, delivery.loss),)
        return batch

    def _advance(self, batch: Batch, clock: int | None) -> None:
        """Follow the data, and the wall clock while there is none."""
        if clock is not None:
            self.now = max(self.now, int(self._shifted(np.array(clock))))
        newest = max(latest(batch), -np.inf if clock is None else self.now)
        if newest > -np.inf:
            self._heard = (int(newest), _wall_us())
        heard, heard_at = self._heard
        self.now = max(self.now, self._last_event, heard + _wall_us() - heard_at - IN_TRANSIT_US)

    def _checked(self, parts: list[NDArray[np.void]]) -> Events:
        if not parts:
            return Events.empty(self.sensor)
        t, x, y, p = (
            np.concatenate([part[name] for part in parts], dtype=kind, casting="unsafe")
            for name, kind in zip(parts[0].dtype.names or (), ("i8", "u2", "u2", "?"), strict=True)
        )
        inside = (x < self.sensor.width) & (y < self.sensor.height)
        if not inside.all():
            self._off_sensor += len(t) - int(inside.sum())
            t, x, y, p = t[inside], x[inside], y[inside], p[inside]
        if len(t):
            t += self._shift_us
            if t[0] < self._last_event or (t[1:] < t[:-1]).any():
                t = self._in_order(t)
            self._last_event = int(t[-1])
        return Events.trusted(t, x, y, p, self.sensor)

    def _in_order(self, t: NDArray[np.int64]) -> NDArray[np.int64]:
        """Time carries on across a reset, and waits during a smaller step back."""
        steps = np.diff(t, prepend=self._last_event)
        jumps = np.where(steps < -MAX_STEP_BACK_US, -steps, 0)
        if jumps.any():
            at = int(jumps.nonzero()[0][0])
            start = int(t[at] + jumps[at])
            jumps[at] += max(self.now - start, 0)
            t = t + jumps.cumsum()
            self._shift_before_us = self._shift_us
            self._shift_us += int(jumps.sum())
            self.gaps += (Gap(start, int(t[at]), None, "The camera's clock was reset."),)
        ordered = np.maximum.accumulate(np.maximum(t, self._last_event))
        self._late += int((ordered != t).sum())
        return ordered

    def _shifted(self, t: NDArray[np.int64]) -> NDArray[np.int64]:
        """Other streams cross a reset in their own time: the shift that lands nearer is right."""
        new, old = t + self._shift_us, t + self._shift_before_us
        return np.where(abs(new - self.now) <= abs(old - self.now), new, old)


def _earliest(delivery: Delivery) -> int | None:
    times = [int(part[0][0]) for part in delivery.events if len(part)][:1]
    times += [*delivery.imu["t"][:1].tolist(), *(frame.t for frame in delivery.frames)]
    return min(times, default=delivery.clock)


def _wall_us() -> int:
    return time.perf_counter_ns() // 1000
