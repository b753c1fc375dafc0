"""A take as a measure sees it: the conditions that it was made in, and the part that counts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

import evstudio
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import ADVANCED, Parameters
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.biases import thresholds
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.dataset import find_recordings
from evstudio.recordings.events import Events
from evstudio.recordings.meta import Meta, read_meta
from evstudio.recordings.sensor import ColourLayout, Region, Sensor

if TYPE_CHECKING:  # Importing it loads numba, which a cached result does not need.
    from evstudio.recordings.recording import Recording

MAX_SECONDS = 10_000_000

Condition = float | str
Conditions = Mapping[str, Condition]


class Scope(Parameters):
    """The part of every take that is measured."""

    region: Region | None = Field(None, title="Region", description="Only these pixels.")
    from_s: float = Field(
        0,
        ge=0,
        le=MAX_SECONDS,
        title="From",
        description="Skip so much of each take, or of its motion.",
    )
    to_s: float | None = Field(
        None, gt=0, le=MAX_SECONDS, title="To", description="End so long after it began."
    )
    colour: Literal[ColourLayout, "mono"] | None = Field(
        None,
        title="Colour layout",
        description="In place of the files' own.",
        json_schema_extra=ADVANCED,
    )

    def applied_to(self, sensor: Sensor) -> Sensor:
        colour = None if self.colour == "mono" else self.colour or sensor.colour
        return replace(sensor, colour=colour)


@dataclass(frozen=True)
class Trial:
    """`start` and `stop` choose a range on the file's clock, in place of its motion or all."""

    path: Path
    conditions: Conditions = field(default_factory=dict)
    start: int | None = None
    stop: int | None = None

    @classmethod
    def of(cls, path: Path | str, /, **typed: Condition) -> Trial:
        """With the conditions that its meta file tells, and the `typed` ones over them."""
        return cls(absolute(path), {**conditions_of(read_meta(path)), **typed})

    @property
    def typed(self) -> dict[str, Condition]:
        """The conditions that do not come from its meta file."""
        own = conditions_of(read_meta(self.path))
        return {name: value for name, value in self.conditions.items() if own.get(name) != value}

    def number(self, name: str) -> float | None:
        value = self.conditions.get(name)
        if isinstance(value, str):
            raise InputError(f"The {name} of {self.path.name} must be a number, not “{value}”.")
        return value


Takes = Iterable[Trial | Path | str] | Trial | Path | str
"""Files, folders of them, or trials."""


def absolute(path: Path | str) -> Path:
    """With no "..", so that a file has one name. Links stay as they are."""
    return Path(os.path.normpath(Path(path).absolute()))


def trials_of(takes: Takes, /, **typed: Condition) -> list[Trial]:
    """A take that is named twice counts once: it is no repeat of itself."""
    trials = []
    for take in [takes] if isinstance(takes, Trial | Path | str) else takes:
        if isinstance(take, Trial):
            trials.append(replace(take, conditions={**take.conditions, **typed}))
        else:
            paths = find_recordings(take) if Path(take).is_dir() else [Path(take)]
            trials += [Trial.of(path, **typed) for path in paths]
    distinct = {(t.path, t.start, t.stop, frozenset(t.conditions.items())): t for t in trials}
    return list(distinct.values())


def settings_of(meta: Meta) -> CameraSettings:
    """How the camera was set when the take began, as far as its meta file tells."""
    take = meta.take or {}
    return CameraSettings.model_validate(
        {k: take[k] for k in CameraSettings.model_fields if k in take}
    )


def conditions_of(meta: Meta) -> dict[str, Condition]:
    """A protocol's factors, whether it moved, the exposure, and the biases' nominal thresholds."""
    found: dict[str, Condition] = {}
    settings = settings_of(meta)
    if nominal := thresholds(settings.biases):
        on, off = round(nominal[0], 4), round(-nominal[1], 4)
        found |= {"threshold": round((on + off) / 2, 3), "threshold_on": on, "threshold_off": off}
    if settings.exposure_us:
        found["exposure_us"] = settings.exposure_us
    if facts := meta.protocol:
        moved = facts.rig and len({position for _, position in facts.rig.trace}) > 1
        found["scene"] = "moving" if moved else "still"
        for name, value in facts.factors.items():
            if isinstance(value, list):
                found[name] = "/".join(map(str, value))
            elif isinstance(value, int | float | str):
                found[name] = value
    return found


@dataclass(frozen=True, eq=False)
class Sitting:
    """An open trial, from `start` up to `stop`. `seconds` leaves out the gaps in the take.

    `region` is the part of the chosen one that the camera read out. Positions stay the sensor's,
    so a region may start on any pixel.
    """

    recording: Recording
    sensor: Sensor
    region: Region
    start: int
    stop: int
    seconds: float

    def chunks(self, progress: Progress = SILENT) -> Iterator[Events]:
        """The range's events on the whole sensor."""
        for events in self.recording.chunks(self.start, self.stop):
            progress.report((int(events.t[-1]) - self.start) / (self.stop - self.start))
            yield events

    def region_chunks(self, progress: Progress = SILENT) -> Iterator[Events]:
        """The region's events, with the region as their sensor. A chunk may be empty."""
        whole = (self.region.height, self.region.width) == self.sensor.shape
        for events in self.chunks(progress):
            yield events if whole else events.cropped(self.region)


@contextmanager
def opened(trial: Trial, scope: Scope) -> Iterator[Sitting]:
    with evstudio.open(trial.path) as recording:
        yield sitting_of(recording, trial, scope)


def sitting_of(recording: Recording, trial: Trial, scope: Scope) -> Sitting:
    start, stop, end = _range(recording, trial, scope)
    seconds = (end - start - _lost_us(recording.meta.gaps, start, end)) / 1e6
    if seconds <= 0:
        raise InputError(f"The time range lies in a gap of {trial.path.name}.")
    sensor, region = scope.applied_to(recording.sensor), _region(recording, scope)
    return Sitting(recording, sensor, region, start, stop, seconds)


def _lost_us(gaps: list[tuple[int, int]], start: int, end: int) -> int:
    """Where gaps overlap, the time is lost once."""
    lost = 0
    for first, last in sorted(gaps):
        lost += max(min(last, end) - max(first, start), 0)
        start = max(start, last)
    return lost


def _range(recording: Recording, trial: Trial, scope: Scope) -> tuple[int, int, int]:
    """Its start, its stop, and the end of its duration: a file's last event lasts no time."""
    name, (first, last) = trial.path.name, _span(recording, trial)
    if trial.start is not None and trial.stop is not None and trial.stop <= trial.start:
        raise InputError(
            f"The range from {trial.start} to {trial.stop} µs must end after it starts."
        )
    if scope.to_s and scope.to_s <= scope.from_s:
        raise InputError(
            f"The range from {scope.from_s:g} to {scope.to_s:g} s must end after it starts."
        )
    start, stop = first, last + 1
    facts = recording.meta.protocol
    if trial.start is not None or trial.stop is not None:
        start = first if trial.start is None else max(trial.start, first)
        stop = stop if trial.stop is None else min(trial.stop, stop)
    elif facts and facts.motion.start < facts.motion.stop:
        start, stop = max(facts.motion.start, first), min(facts.motion.stop, stop)
    if scope.to_s:
        stop = min(stop, start + round(scope.to_s * 1e6))
    start += round(scope.from_s * 1e6)
    if min(stop, last) <= start:
        raise InputError(
            f"The time range lies outside {name}, which runs from {first} to {last} µs."
        )
    return start, stop, min(stop, last)


def _span(recording: Recording, trial: Trial) -> tuple[int, int]:
    """A take knows how long it was, even with no events. Of another file, its contents tell."""
    take, name = recording.meta.take or {}, trial.path.name
    start, seconds = take.get("start"), take.get("seconds")
    times = [recording.t_first, recording.t_last] if recording.count else []
    if (typed_s := trial.number("seconds")) is not None:
        if not 0 < typed_s <= MAX_SECONDS:
            raise InputError(
                f"The seconds of {name} must be above 0 and up to {MAX_SECONDS:,}, not {typed_s:g}."
            )
        return min(times, default=0), min(times, default=0) + round(typed_s * 1e6)
    if isinstance(start, int) and isinstance(seconds, int | float) and seconds > 0:
        stop = start + round(seconds * 1e6)
        if all(start <= t <= stop for t in times):
            return start, stop
    if not times and len(recording.frame_times):
        times = recording.frame_times[[0, -1]].tolist()
    if not times:
        raise InputError(
            f"{name} holds no events, so its duration and its rates are unknown. "
            "Give it the condition `seconds`."
        )
    if times[0] == times[1]:
        raise InputError(f"All events of {name} lie at {times[0]} µs: a rate needs a duration.")
    return times[0], times[1]


def _region(recording: Recording, scope: Scope) -> Region:
    sensor = recording.sensor
    whole = Region(0, 0, sensor.width, sensor.height)
    chosen, read_out = scope.region or whole, settings_of(recording.meta).region
    chosen.check(sensor)
    read_out = read_out if read_out and read_out.fits(sensor) else whole
    x, y = max(chosen.x, read_out.x), max(chosen.y, read_out.y)
    width = min(part.x + part.width for part in (chosen, read_out)) - x
    height = min(part.y + part.height for part in (chosen, read_out)) - y
    if min(width, height) < 1:
        raise InputError(f"{recording.path.name} holds only {read_out}, which misses {chosen}.")
    return Region(x, y, width, height)
