"""The frames and IMU samples that MVSEC keeps beside its events, with times in seconds."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.decoder import Piece, Place
from evstudio.recordings.formats.reader import MAX_TIME_US
from evstudio.recordings.formats.tabular.arrays import ArraysDecoder
from evstudio.recordings.formats.tabular.contents import Table, joined
from evstudio.recordings.formats.tabular.stored import Array
from evstudio.recordings.formats.tabular.times import in_microseconds
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import IMU_DTYPE, STANDARD_GRAVITY, Frame

MAX_SAMPLES = 2**23
"""Of frames, and of IMU samples: over two hours at 1 kHz."""


class Companions:
    """`image_raw` is N×height×width. `imu` is N×6: acceleration in m/s², then rotation in rad/s."""

    def __init__(self, decoder: ArraysDecoder) -> None:
        self._decoder, self._group = decoder, decoder.path.rpartition("/")[0]
        self.sensor: Sensor | None = None
        self._frame_times = np.empty(0, np.int64)
        self._imu = np.empty(0, IMU_DTYPE)
        shape = self._shape("image_raw", "u")
        if len(shape) == 3 and (frames := self._timed("image_raw")):
            self._frame_times, self._frames = frames
            with suppress(InputError):
                self.sensor = Sensor(shape[2], shape[1])
        if self._shape("imu", "f")[1:] == (6,) and (imu := self._timed("imu")):
            times, samples = imu
            self._imu = np.zeros(len(times), IMU_DTYPE)
            values = samples.rows(0, len(times))
            self._imu["t"] = times
            self._imu["acceleration_g"] = values[:, :3] / STANDARD_GRAVITY
            self._imu["rotation_deg_s"] = np.degrees(values[:, 3:])

    def until(
        self, piece: Piece, frame: int, sample: int
    ) -> tuple[list[tuple[int, Place]], NDArray[np.void], tuple[int, int]]:
        """Those from the given numbers up to the piece's last event, and the next numbers."""
        if piece.next is None:
            until = MAX_TIME_US
        else:
            until = int(piece.events.t[-1]) if len(piece.events.t) else -MAX_TIME_US
        next_frame = max(frame, int(self._frame_times.searchsorted(until, "right")))
        next_sample = max(sample, int(self._imu["t"].searchsorted(until, "right")))
        frames: list[tuple[int, Place]] = [
            (int(self._frame_times[number]), (number,)) for number in range(frame, next_frame)
        ]
        return frames, self._imu[sample:next_sample].copy(), (next_frame, next_sample)

    def frame(self, number: int) -> Frame:
        return Frame(int(self._frame_times[number]), self._frames.rows(number, number + 1)[0])

    def _shape(self, name: str, kind: str) -> tuple[int, ...]:
        form = self._decoder.contents.arrays.get(joined(self._group, name))
        fits = form and form.dtype.kind == kind and (kind != "u" or form.dtype.itemsize == 1)
        return form.shape if form and fits else ()

    def _timed(self, name: str) -> tuple[NDArray[np.int64], Array] | None:
        """A dataset with its times, if it has them and they can be read."""
        if len(self._shape(f"{name}_ts", "f")) != 1:
            return None
        paths = joined(self._group, f"{name}_ts"), joined(self._group, name)
        with suppress(InputError):
            times, values = self._decoder.open_arrays(Table(paths, (0, 0), ()))
            count = min(times.count, values.count)
            if not count:
                return None
            seconds = times.rows(0, min(count, MAX_SAMPLES)).ravel()
            if count <= MAX_SAMPLES and (np.abs(seconds) < MAX_TIME_US / 1e6).all():
                return in_microseconds(seconds, "s"), values
        self._decoder.warn(name, f"has a dataset {name} that cannot be read: it was left out.")
        return None
