"""A take's frames of a still scene, as running sums: each pixel's mean and temporal variance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.figures import Extent, listed
from evstudio.analysis.characterization.repeats import grouped, varying
from evstudio.analysis.characterization.same_pixels import SamePixels
from evstudio.analysis.characterization.trials import Scope, Sitting, Trial
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel, side_by_side
from evstudio.jobs.progress import Progress
from evstudio.recordings.sensor import CHANNELS, Region, Sensor
from evstudio.recordings.streams import Frame

Floats = NDArray[np.floating[Any]]
Index = tuple[slice, slice, int]

SAME_EXPOSURE = 0.02
"""A camera's own timing of an exposure wavers by less than this share."""
MAX_FRAMES = 2**15
"""A stack ends here, before its 32-bit sums could overflow."""
FULL_SCALE = 255
MIN_SIDE_PX = 16
READ_TOGETHER = 16


@dataclass(frozen=True, eq=False)
class Stack:
    """Images are [row, column, plane], with their top left at the sensor's `x`, `y`.

    `variance` is mean((a − b)²) / 2 over consecutive frames a, b. `flicker` is the part of it that
    whole frames share, at [row % 2, column % 2, plane]. Both are NaN with one frame. `passed_over`
    counts the take's frames that are not in the stack.
    """

    sensor: Sensor
    x: int
    y: int
    exposure_us: int
    frames: int
    passed_over: int
    mean: Floats
    variance: Floats
    flicker: Floats

    @property
    def extent(self) -> Extent:
        rows, columns, _ = self.mean.shape
        return self.x - 0.5, self.x + columns - 0.5, self.y - 0.5, self.y + rows - 0.5

    @property
    def channels(self) -> dict[str, Index]:
        """Where each channel lies in the images: RGB planes, Bayer planes, or "all"."""
        whole = slice(None)
        if self.mean.shape[2] == 3:
            return {name: (whole, whole, i) for i, name in enumerate(("red", "green", "blue"))}
        if not self.sensor.colour:
            return {"all": (whole, whole, 0)}
        tile = np.roll(self.sensor.channel_tile(), (-self.y, -self.x), axis=(0, 1))
        places = {CHANNELS[tile[row, column]]: (row, column) for row, column in np.ndindex(2, 2)}
        return {
            name: (slice(places[name][0], None, 2), slice(places[name][1], None, 2), 0)
            for name in CHANNELS
        }

    def exposure_of(self, trial: Trial) -> float:
        """As stated for the take, else as its frames tell. 0 if neither does."""
        return trial.number("exposure_us") or self.exposure_us


class _Run:
    """The sums over consecutive frames of one exposure and one place."""

    def __init__(self, frame: Frame) -> None:
        self.first, self.frames = frame, 1
        self._last = self._rows(frame)
        self._total = self._last.astype(np.uint32)
        self._squares = np.zeros_like(self._total)
        self._shape = np.atleast_3d(frame.pixels).shape
        self._shifts = np.zeros((2, 2, self._shape[2]))

    @staticmethod
    def _rows(frame: Frame) -> NDArray[np.uint8]:
        rows = np.ascontiguousarray(frame.pixels).reshape(len(frame.pixels), -1)
        rows.setflags(write=False)  # So that the kernel compiles once.
        return rows

    def takes(self, frame: Frame) -> bool:
        first = self.first
        return (
            (frame.x, frame.y, frame.pixels.shape) == (first.x, first.y, first.pixels.shape)
            and isclose(frame.exposure_us, first.exposure_us, rel_tol=SAME_EXPOSURE, abs_tol=2)
            and self.frames < MAX_FRAMES
        )

    def add(self, frame: Frame) -> None:
        rows = self._rows(frame)
        _add(rows, self._last, self._total, self._squares, self._shifts)
        self._last, self.frames = rows, self.frames + 1

    def stack(self, sensor: Sensor, offered: int) -> Stack:
        half = np.float32(0.5 / (self.frames - 1) if self.frames > 1 else np.nan)
        return Stack(
            sensor,
            self.first.x,
            self.first.y,
            self.first.exposure_us,
            self.frames,
            offered - self.frames,
            self._total.astype(np.float32).reshape(self._shape) / self.frames,
            self._squares.astype(np.float32).reshape(self._shape) * half,
            self._shifts * half,
        )


@kernel
def _add(
    now: NDArray[np.uint8],
    last: NDArray[np.uint8],
    total: NDArray[np.uint32],
    squares: NDArray[np.uint32],
    shifts: NDArray[np.float64],
) -> None:
    """total += now; squares += (now − last)²; shifts += mean(now − last)² of each 2×2 place."""
    height, width = now.shape
    planes = shifts.shape[2]
    steps = np.zeros((2, width), np.int32)
    for y in range(height):
        along = steps[y & 1]
        for i in range(width):
            step = np.int32(now[y, i]) - np.int32(last[y, i])
            total[y, i] += now[y, i]
            squares[y, i] += np.uint32(step * step)
            along[i] += step
    for row, column, plane in np.ndindex(2, 2, planes):
        own = steps[row, column * planes + plane :: 2 * planes]
        pixels = max(len(own) * ((height + 1 - row) // 2), 1)
        shifts[row, column, plane] += (own.sum() / pixels) ** 2


def stack_frames(frames: Iterable[Frame], sensor: Sensor) -> Stack | None:
    """Of the longest run of frames with one exposure. None with no frames."""
    longest = run = None
    offered = 0
    for frame in frames:
        offered += 1
        if run and run.takes(frame):
            run.add(frame)
        else:
            run = _Run(frame)
        if not longest or run.frames > longest.frames:
            longest = run
    return longest.stack(sensor, offered) if longest else None


def stack_of(sitting: Sitting, progress: Progress) -> Stack | None:
    return stack_frames(_frames(sitting, progress), sitting.sensor)


def _frames(sitting: Sitting, progress: Progress) -> Iterator[Frame]:
    times, region = np.unique(sitting.recording.frame_times), sitting.region
    times = times[(times >= sitting.start) & (times < sitting.stop)]

    def read(t: int) -> Frame | None:
        frame = sitting.recording.frame_at(t)
        if not frame or (region.height, region.width) == sitting.sensor.shape:
            return frame
        part = frame.cropped(region)
        return part and replace(part, x=part.x + region.x, y=part.y + region.y)

    for first in range(0, len(times), READ_TOGETHER):
        progress.report(first / len(times))
        yield from filter(None, side_by_side(read, times[first : first + READ_TOGETHER].tolist()))


def comparable(trials: Sequence[Trial], besides: Iterable[str], notes: list[str]) -> list[Trial]:
    """The largest group of takes that differ only in the conditions `besides`."""
    names = varying(trials, besides)
    groups = grouped(((trial, None) for trial in trials), names)
    if len(groups) < 2:
        return list(trials)
    values, group = max(groups.items(), key=lambda item: len(item[1]))
    kept = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
    notes.append(f"The takes differ in their conditions. Only the {len(group)} with {kept} count.")
    return [trial for trial, _ in group]


def usable_stacks(
    trials: Sequence[Trial], scope: Scope, progress: Progress, least_frames: int, notes: list[str]
) -> Iterator[tuple[Trial, Stack]]:
    """One at a time, those with enough frames. `notes` gains what was left out."""
    pixels, short, mixed = SamePixels(), [], []
    for trial, stack in digests(trials, scope, progress, stack_of):
        name = trial.path.name
        if not stack or stack.frames < least_frames:
            short.append(name)
            continue
        if min(stack.mean.shape[:2]) < MIN_SIDE_PX:
            raise InputError(f"The measured part of {name} is under {MIN_SIDE_PX} pixels across.")
        rows, columns, planes = stack.mean.shape
        camera = f" ({stack.sensor.name or 'unnamed'}, {'RGB' if planes == 3 else 'raw'} frames)"
        pixels.check(trial, stack.sensor, Region(stack.x, stack.y, columns, rows), camera)
        if stack.passed_over:
            mixed.append(f"{name} ({stack.frames} of {stack.frames + stack.passed_over} frames)")
        yield trial, stack
    lack = "no frames" if least_frames == 1 else f"no {least_frames} frames of one exposure"
    if len(short) == len(trials):
        raise InputError(f"There are {lack} in {listed(short)}. Record with frames on.")
    if short:
        notes.append(f"Left out, with {lack}: {listed(short)}.")
    if mixed:
        notes.append(f"Only the longest run of one exposure counts in {listed(mixed)}.")
