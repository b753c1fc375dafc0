"""Writing a recording, or a stretch of it, to another file."""

from collections.abc import Iterable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.table import Format, format_of, load
from evstudio.recordings.meta import NO_META, Meta, read_meta
from evstudio.recordings.opening import open_recording
from evstudio.recordings.recording import Recording
from evstudio.recordings.safe_files import check_output, whole_file
from evstudio.recordings.streams import Batch

_STREAM_NAMES = {"frames": "frames", "imu": "IMU samples", "triggers": "triggers"}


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
) -> Converted:
    """Write what lies in `start <= t < stop` in the format of `out`'s suffix, on the same clock.

    If this fails or is cancelled, nothing is left and nothing is replaced.
    """
    out = Path(out)
    if start is not None and stop is not None and stop <= start:
        raise InputError(f"The stop, {stop}, must come after the start, {start}.")
    opened = nullcontext(source) if isinstance(source, Recording) else open_recording(source)
    with opened as recording:
        if out.exists() and recording.path.exists() and out.samefile(recording.path):
            raise InputError(f"{out} is the recording itself: choose another name for the copy.")
        check_output(out, overwrite)
        kind = format_of(out, writing=True)
        # One left by an earlier file of this name would change how the new one is read.
        meta_path = Meta.beside(out)
        check_output(meta_path, overwrite)
        meta = read_meta(recording.path).stating(None if kind.holds_sensor else recording.sensor)

        with ExitStack() as drafts:
            if meta != NO_META:
                meta.write(drafts.enter_context(whole_file(meta_path, overwrite)))
            draft = drafts.enter_context(whole_file(out, overwrite))
            count = _write(recording, draft, kind, start, stop, progress)
        if meta == NO_META:
            meta_path.unlink(missing_ok=True)

        warnings = recording.warnings
        counts = recording.stream_counts
        if left := [name for name in counts if counts[name] and name not in kind.streams]:
            names = ", ".join(_STREAM_NAMES[name] for name in left)
            warnings.append(f"Left out, as a {kind.suffix} file cannot hold them: {names}.")
        if recording.count and not count:
            warnings.append(
                f"No event lies in that range: those of {recording.path.name} run from "
                f"{recording.t_first} to {recording.t_last} µs."
            )
        return Converted(count, warnings)


def _write(
    recording: Recording,
    path: Path,
    kind: Format,
    start: int | None,
    stop: int | None,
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
    count = 0
    with load(kind.writer)(path, recording.sensor, **streams) as writer:
        for batch in batches:
            writer.write(batch)
            count += len(batch.events)
            progress.report(count / max(total, 1))
    progress.report(1)
    return count
