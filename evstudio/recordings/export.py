"""Writing a recording, or a stretch of it, to another file."""

from collections.abc import Iterable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.formats.table import Format, format_of, load
from evstudio.recordings.meta import NO_META, Meta
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.safe_files import check_output, whole_file
from evstudio.recordings.sensor import Region, Sensor
from evstudio.recordings.streams import Batch, check_range

_STREAM_NAMES = {"frames": "frames", "imu": "IMU samples", "triggers": "triggers"}


class Filter(Protocol):
    """Takes one stream's events in order, and gives those that it keeps, on its `sensor`."""

    @property
    def sensor(self) -> Sensor: ...

    def __call__(self, events: Events) -> Events: ...


class Filtering(Protocol):
    """What makes a `Filter` for a recording: `analysis.filters.Filters`."""

    def start(self, recording: Recording, progress: Progress = SILENT) -> Filter: ...


@dataclass(frozen=True)
class Converted:
    """How many events were written, and what the user should know: damage, and what was left."""

    events: int
    warnings: list[str]


def convert(
    source: Recording | Path | str,
    out: Path | str,
    start: int | None = None,
    stop: int | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
    *,
    crop: Region | None = None,
    filters: Filtering | None = None,
) -> Converted:
    """Write what lies in `start <= t < stop` in the format of `out`'s suffix, on the same clock.

    The `filters` come first. A `crop` then becomes the whole sensor, with its own colour layout.
    If this fails or is cancelled, nothing is left and nothing is replaced.
    """
    out = Path(out)
    check_range(start, stop)
    opened = (
        nullcontext(source)
        if isinstance(source, Recording)
        else open_recording(source, progress=progress)
    )
    with opened as recording:
        if out.exists() and recording.path.exists() and out.samefile(recording.path):
            raise InputError(f"{out} is the recording itself: choose another name for the copy.")
        check_output(out, overwrite)
        kind = format_of(out, writing=True)
        # One left by an earlier file of this name would change how the new one is read.
        meta_path = Meta.beside(out)
        check_output(meta_path, overwrite)
        edit = _Edit(recording, filters.start(recording, progress) if filters else None, crop)
        t0_us = _start_for_meta(recording, kind, start, stop)
        meta = recording.meta.for_copy(None if kind.holds_sensor else edit.sensor, t0_us)

        with ExitStack() as drafts:
            if meta != NO_META:
                meta.write(drafts.enter_context(whole_file(meta_path, overwrite)))
            draft = drafts.enter_context(whole_file(out, overwrite))
            count = _write(recording, draft, kind, start, stop, t0_us, edit, progress)
        if meta == NO_META:
            meta_path.unlink(missing_ok=True)

        warnings = recording.warnings
        counts = recording.stream_counts
        if left := [name for name in counts if counts[name] and name not in kind.streams]:
            names = ", ".join(_STREAM_NAMES[name] for name in left)
            warnings.append(f"Left out, as a {out.suffix} file cannot hold them: {names}.")
        if counts["frames"] and "frames" in kind.streams and edit.rescales:
            warnings.append("The frames are left out, as they do not fit the downsampled events.")
        if t0_us is not None:
            warnings.append(
                f"Other tools will see {out.name} start at 0, as a {out.suffix} file cannot start "
                f"at {t0_us} µs. Keep {meta_path.name} beside it: that holds the clock."
            )
        if recording.count and not count and not any(recording.chunks(start, stop)):
            warnings.append(
                f"No event lies in that range: those of {recording.path.name} run from "
                f"{recording.t_first} to {recording.t_last} µs."
            )
        return Converted(count, warnings)


class _Edit:
    """The filters and the crop, applied batch by batch."""

    def __init__(self, recording: Recording, keep: Filter | None, crop: Region | None) -> None:
        self._keep = keep
        self.sensor = keep.sensor if keep else recording.sensor
        self.rescales = self.sensor.shape != recording.sensor.shape
        if crop and self.rescales:
            raise InputError("Crop and downsample in two steps: the crop could mean either size.")
        self._crop = crop
        self.sensor = self.sensor.cropped(crop) if crop else self.sensor

    def __call__(self, batch: Batch) -> Batch:
        events = self._keep(batch.events) if self._keep else batch.events
        frames = () if self.rescales else batch.frames
        if crop := self._crop:
            events = events.cropped(crop)
            frames = tuple(part for frame in frames if (part := frame.cropped(crop)))
        return replace(batch, events=events, frames=frames)


def _start_for_meta(
    recording: Recording, kind: Format, start: int | None, stop: int | None
) -> int | None:
    """The first event's time, if the format cannot start there."""
    if kind.max_t0_us is None or not (first := next(recording.chunks(start, stop), None)):
        return None
    return None if 0 <= first.t[0] <= kind.max_t0_us else int(first.t[0])


def _write(
    recording: Recording,
    path: Path,
    kind: Format,
    start: int | None,
    stop: int | None,
    t0_us: int | None,
    edit: _Edit,
    progress: Progress,
) -> int:
    streams = {name: recording.stream_counts[name] > 0 for name in kind.streams}
    batches: Iterable[Batch] = (
        recording.batches(start, stop)
        if any(streams.values())
        else map(Batch, recording.chunks(start, stop))
    )
    before = 0 if start is None else recording.index_of(start)
    total = (recording.count if stop is None else recording.index_of(stop)) - before
    read = count = 0
    clock = {} if t0_us is None else {"t0_us": t0_us}
    with load(kind.writer)(path, edit.sensor, **streams, **clock) as writer:
        for batch in batches:
            edited = edit(batch)
            writer.write(edited)
            read, count = read + len(batch.events), count + len(edited.events)
            progress.report(read / max(total, 1))
    progress.report(1)
    return count
