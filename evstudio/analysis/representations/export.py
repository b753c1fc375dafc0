"""A recording as one tensor for each time window, in one pass and bounded memory."""

import math
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.representations.settings import Tensors
from evstudio.analysis.representations.table import REPRESENTATIONS
from evstudio.analysis.representations.tensor_files import WRITERS, Contents, write_notes
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import is_part_of
from evstudio.recordings.events import Events
from evstudio.recordings.export import Filtering
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.safe_files import check_output, whole_file
from evstudio.recordings.sensor import Sensor

MAX_WINDOWS = 1_000_000
MAX_WINDOW_EVENTS = 25_000_000


@dataclass(frozen=True)
class Exported:
    """`shape` is [window, channel, y, x]. `notes` is the file of times beside a .npy file."""

    shape: tuple[int, ...]
    notes: Path | None
    warnings: list[str]


def export_tensors(
    recording: Recording | Path | str,
    out: Path | str,
    settings: Tensors | None = None,
    start: int | None = None,
    stop: int | None = None,
    filters: Filtering | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Exported:
    """Write float32 [window, channel, y, x] as .npy, .npz or .h5, with each window's times.

    Windows step from `start` until one reaches `stop`, where it is cut short. If this fails or is
    cancelled, nothing is left and nothing is replaced.
    """
    out, settings = Path(out), settings or Tensors()
    suffix = out.suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"{out.name} must end in one of {', '.join(WRITERS)}.")
    notes = out.with_name(f"{out.name}.windows.json") if suffix == ".npy" else None
    with ExitStack() as stack:
        if not isinstance(recording, Recording):
            recording = stack.enter_context(open_recording(recording, progress=progress))
        if is_part_of(out, recording.path):
            raise InputError(f"{out} is the recording itself: choose another name for the tensors.")
        for path in filter(None, (out, notes)):
            check_output(path, overwrite)
        contents = _contents(recording, settings, start, stop, filters, progress)
        _check_room(out, contents.shape)
        if notes:
            write_notes(stack.enter_context(whole_file(notes, overwrite)), contents)
        WRITERS[suffix](stack.enter_context(whole_file(out, overwrite)), contents)
        progress.report(1)
        return Exported(contents.shape, notes, recording.warnings)


def _contents(
    recording: Recording,
    settings: Tensors,
    start: int | None,
    stop: int | None,
    filters: Filtering | None,
    progress: Progress,
) -> Contents:
    """Everything to write. No window is computed until it is asked for."""
    representation = REPRESENTATIONS[settings.representation]
    starts, stops = _windows(recording, settings, start, stop)
    keep = filters.start(recording, progress) if filters else None
    sensor = keep.sensor if keep else recording.sensor
    chunks = recording.chunks(int(starts[0]) - representation.lead_us(settings), int(stops[-1]))
    stream = _Stream(map(keep, chunks) if keep else chunks, sensor, progress)
    notes = {
        "recording": recording.path.name.encode(errors="replace").decode(),
        "simulated": sensor.simulated,
        "representation": settings.representation,
        **{name: getattr(settings, name) for name in ("window_us", *representation.fields)},
    }
    shape = representation.tensor(Events.empty(sensor), settings, 0, 1).shape
    windows = _tensors(stream, settings, starts.tolist(), stops.tolist(), progress)
    return Contents((len(starts), *shape), windows, {"start_us": starts, "stop_us": stops}, notes)


def _windows(
    recording: Recording, settings: Tensors, start: int | None, stop: int | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    name, first, last = recording.path.name, recording.t_first, recording.t_last
    if not recording.count:
        raise InputError(f"{name} holds no events.")
    start, stop = first if start is None else start, last + 1 if stop is None else stop
    span = f"The events of {name} run from {first} to {last} µs."
    if stop <= start or start > last or stop <= first:
        raise InputError(f"No event lies from {start} to {stop} µs. {span}")
    step = settings.step_us or settings.window_us
    # Up to the first window that reaches the stop, unless that would start after it.
    overlap = max(settings.window_us - step, 0)
    count = max(-((start + overlap - stop) // step), 1)
    if count > MAX_WINDOWS:
        raise InputError(
            f"That makes {count:,} windows, and the limit is {MAX_WINDOWS:,}: "
            f"take a longer step or a shorter range. {span}"
        )
    starts = start + step * np.arange(count, dtype=np.int64)
    return starts, np.minimum(starts + settings.window_us, stop)


def _check_room(out: Path, shape: tuple[int, ...]) -> None:
    needed, free = 4 * math.prod(shape), shutil.disk_usage(out.parent).free
    if needed > free:
        raise InputError(
            f"{out.name} would take {needed / 1e9:,.1f} GB for {shape[0]:,} windows, and its disk "
            f"has {free / 1e9:,.1f} GB free: take a longer step or a shorter range."
        )


class _Stream:
    """Hands out a stream's events once each, up to ever later times."""

    def __init__(self, chunks: Iterable[Events], sensor: Sensor, progress: Progress) -> None:
        self.sensor = sensor
        self._chunks = iter(chunks)
        self._waiting = Events.empty(sensor)
        self._progress = progress

    def until(self, stop: int) -> Iterator[Events]:
        while True:
            yield self._waiting.between(None, stop)
            self._waiting = self._waiting.between(stop)
            if len(self._waiting) or (chunk := next(self._chunks, None)) is None:
                return
            self._progress.check()
            self._waiting = chunk


def _tensors(
    stream: _Stream, settings: Tensors, starts: list[int], stops: list[int], progress: Progress
) -> Iterator[NDArray[np.float32]]:
    representation = REPRESENTATIONS[settings.representation]
    surface = kind(stream.sensor, settings.tau_us) if (kind := representation.surface) else None
    held = Events.empty(stream.sensor)
    for number, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        progress.report(number / len(starts))
        if surface:
            for events in stream.until(stop):
                surface.add(events)
            yield surface.at(stop - 1)[None]
        else:
            since = start - representation.lead_us(settings)
            # Even an empty view would keep the last window's events in memory.
            held = held.between(since) or Events.empty(stream.sensor)
            held = _gathered(held, stream, since, stop)
            yield representation.tensor(held, settings, start, stop)


def _gathered(held: Events, stream: _Stream, since: int, stop: int) -> Events:
    """The events with `since <= t < stop`: those still held, and the stream's next."""
    parts = [held]
    for events in stream.until(stop):
        if part := events.between(since):
            parts.append(part)
        if sum(map(len, parts)) > MAX_WINDOW_EVENTS:
            raise InputError(
                f"The window that ends at {stop} µs holds more than the limit of "
                f"{MAX_WINDOW_EVENTS:,} events: take a shorter one."
            )
    return Events.join(parts, stream.sensor)
