"""Converting every recording below a folder."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evstudio.jobs.errors import InputError
from evstudio.jobs.executor import run_batch
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.dataset import find_recordings
from evstudio.recordings.export import Converted, Filtering, convert
from evstudio.recordings.formats.table import READABLE, WRITABLE, format_of
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording
from evstudio.recordings.reading import OF_TABLES, Reading
from evstudio.recordings.safe_files import check_output
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import check_range


@dataclass(frozen=True)
class ConvertedFolder:
    """`written` and `failed` are by the source's path within its folder, in order."""

    written: Mapping[Path, Converted]
    failed: Mapping[Path, str]

    @property
    def events(self) -> int:
        return sum(converted.events for converted in self.written.values())

    @property
    def failures(self) -> list[str]:
        return [f"{path}: {why}" for path, why in self.failed.items()]

    @property
    def warnings(self) -> list[str]:
        """Each once, with the files that it concerns."""
        concerned: dict[str, list[Path]] = {}
        for path, converted in self.written.items():
            for warning in converted.warnings:
                concerned.setdefault(warning, []).append(path)
        return [
            f"{first}{f' and {len(more):,} more' if more else ''}: {warning}"
            for warning, (first, *more) in concerned.items()
        ]


def convert_folder(
    folder: Path | str,
    out: Path | str,
    to: str,
    start: int | None = None,
    stop: int | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
    *,
    crop: Region | None = None,
    filters: Filtering | None = None,
    reading: Reading | None = None,
    scheduler: str | None = None,
) -> ConvertedFolder:
    """`convert` each recording to the suffix `to`, at the same place below `out`.

    One that fails does not stop the others. A cancel keeps the files that are whole.
    """
    folder, out, suffix = Path(folder).resolve(), Path(out).resolve(), f".{to.lstrip('.')}".lower()
    check_range(start, stop)
    if suffix not in WRITABLE:
        raise InputError(f"{to} is not a kind that evstudio writes: {', '.join(WRITABLE)}.")
    pairs = _pairs(folder, out, suffix, progress)
    stated = reading.stated() if reading else {}
    if stated.keys() & OF_TABLES and not any(format_of(source).tabular for source, _ in pairs):
        raise InputError(f"{folder} holds no tables: leave out --columns and --time-unit.")
    out.mkdir(exist_ok=True)
    options = {"start": start, "stop": stop, "crop": crop, "filters": filters}
    outcomes: dict[int, Converted | InputError] = {}
    work, reads = partial(_convert, stated, options, overwrite), [source for source, _ in pairs]
    run_batch(work, pairs, outcomes.__setitem__, scheduler, progress, reads=reads, writes=out)
    placed = {source.relative_to(folder): outcomes[index] for index, source in enumerate(reads)}
    return ConvertedFolder(
        {place: each for place, each in placed.items() if isinstance(each, Converted)},
        {place: str(each) for place, each in placed.items() if isinstance(each, InputError)},
    )


def check_folders(folder: Path, out: Path) -> None:
    """Refuse a folder that is not there, or a place that cannot take its copies."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if folder.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the recordings themselves: choose another for the copies.")
    if out.is_file():
        raise InputError(f"{out} is a file: give a folder for the copies.")
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist.")


def _pairs(folder: Path, out: Path, suffix: str, progress: Progress) -> list[tuple[Path, Path]]:
    """Files that differ only in their suffix keep it in their new name."""
    check_folders(folder, out)
    sources = [path for path in find_recordings(folder, progress) if not path.is_relative_to(out)]
    if not sources:
        raise InputError(f"{folder} holds no recordings ({', '.join(READABLE)}).")
    plain = [out / path.relative_to(folder).with_suffix(suffix) for path in sources]
    wanted = Counter(str(target).lower() for target in plain)
    targets = [
        target if wanted[str(target).lower()] == 1 else target.with_name(source.name + suffix)
        for source, target in zip(sources, plain, strict=True)
    ]
    target, count = Counter(targets).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two recordings would both become {target}: rename one.")
    return list(zip(sources, targets, strict=True))


def _convert(
    reading: dict[str, Any],
    options: dict[str, Any],
    overwrite: bool,
    pair: tuple[Path, Path],
    progress: Progress,
) -> Converted:
    source, target = pair
    if target.exists():  # Before the source is indexed, so that a second run is quick.
        check_output(target, overwrite)
    if not format_of(source).tabular:  # A folder may mix tables with other formats.
        reading = {name: value for name, value in reading.items() if name not in OF_TABLES}
    with open_recording(source, progress=progress.part(0, 0.2), **reading) as recording:
        target.parent.mkdir(parents=True, exist_ok=True)
        writing = progress.part(0.2, 1)
        converted = convert(recording, target, overwrite=overwrite, progress=writing, **options)
    if Labels.find(source).exists():
        converted.warnings.append("Labels are not copied.")
    return converted
