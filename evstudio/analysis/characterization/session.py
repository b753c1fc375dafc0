"""A session: a folder that remembers which takes each measure has, and how it is set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, ValidationError

from evstudio.analysis.characterization.figures import Result
from evstudio.analysis.characterization.table import characterize, measure_named
from evstudio.analysis.characterization.trials import Condition, Scope, Trial, absolute, trials_of
from evstudio.jobs.errors import InputError, explain
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.side_files import Record, SideFile

FILE = "session.json"


class Panel(Record):
    """`sources` are files and folders of takes. `typed` holds conditions by take, over its own.

    `ranges` holds the start and stop of takes that count only in part.
    Paths count from the session's folder, so that it can be moved.
    """

    sources: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    typed: dict[str, dict[str, Condition]] = Field({})
    ranges: dict[str, tuple[int | None, int | None]] = Field({})
    settings: dict[str, JsonValue] = Field({})
    scope: Scope = Scope()


class Contents(SideFile):
    notes: str = ""
    panels: dict[str, Panel] = Field({})


class Session:
    """Opening makes nothing. Each change is made to what the file holds then, and saved at once."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = absolute(folder)
        self.contents = self._read()

    @classmethod
    def existing(cls, folder: Path | str) -> Self:
        if not (Path(folder) / FILE).is_file():
            raise InputError(f"{folder} is not a session: it has no {FILE}.")
        return cls(folder)

    @classmethod
    def created(cls, folder: Path | str) -> Self:
        """Its file is written now. One that exists keeps what it holds."""
        session = cls(folder)
        session._save()
        return session

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def measures(self) -> list[str]:
        return list(self.contents.panels)

    def panel(self, measure: str) -> Panel:
        measure_named(measure)
        return self.contents.panels.get(measure, Panel())

    def settings(self, measure: str) -> Parameters:
        try:
            return measure_named(measure).settings.model_validate(self.panel(measure).settings)
        except ValidationError as error:
            raise InputError(
                f"The settings of {measure} in {self.folder / FILE} are wrong. {explain(error)}"
            ) from None

    def trials(self, measure: str) -> list[Trial]:
        """A folder that a protocol has yet to make holds none. One from outside must be there."""
        panel = self.panel(measure)
        found: dict[str, Trial] = {}
        for source in panel.sources:
            path = absolute(self.folder / source)
            if path.exists() or path.suffix or not path.is_relative_to(self.folder):
                found |= {self._named(trial.path): trial for trial in trials_of(path)}
        for name, (start, stop) in panel.ranges.items():
            if name in found:
                found[name] = replace(found[name], start=start, stop=stop)
        return [
            trials_of(trial, **panel.typed.get(name, {}))[0]
            for name, trial in found.items()
            if name not in panel.left_out
        ]

    def result(self, measure: str, progress: Progress = SILENT) -> Result:
        scope = self.panel(measure).scope
        return characterize(measure, self.trials(measure), self.settings(measure), scope, progress)

    def add(self, measure: str, sources: Iterable[Path | str] = ()) -> None:
        self.contents = self._read()
        panel, names = self.panel(measure), [self._named(source) for source in sources]
        left_out = tuple(name for name in panel.left_out if name not in names)
        self._change(
            measure, sources=tuple(dict.fromkeys((*panel.sources, *names))), left_out=left_out
        )

    def add_trials(self, measure: str, trials: Sequence[Trial]) -> None:
        """With their ranges, and the conditions that were typed for them."""
        self.add(measure, (trial.path for trial in trials))
        typed, ranges = dict(self.panel(measure).typed), dict(self.panel(measure).ranges)
        for trial in trials:
            name = self._named(trial.path)
            typed[name] = typed.get(name, {}) | trial.typed
            if (trial.start, trial.stop) != (None, None):
                ranges[name] = trial.start, trial.stop
        typed = {name: each for name, each in typed.items() if each}
        self._change(measure, typed=typed, ranges=ranges)

    def leave_out(self, measure: str, takes: Iterable[Path | str]) -> None:
        """No file is deleted."""
        self.contents = self._read()
        panel, names = self.panel(measure), [self._named(take) for take in takes]
        sources = tuple(source for source in panel.sources if source not in names)
        ranges = {name: each for name, each in panel.ranges.items() if name not in names}
        self._change(measure, sources=sources, left_out=(*panel.left_out, *names), ranges=ranges)

    def set_conditions(
        self, measure: str, takes: Iterable[Path | str], /, **conditions: Condition | None
    ) -> None:
        """None gives a condition back to the take's meta file."""
        self.contents = self._read()
        typed = dict(self.panel(measure).typed)
        for name in map(self._named, takes):
            merged = typed.get(name, {}) | conditions
            typed[name] = {key: value for key, value in merged.items() if value is not None}
        self._change(measure, typed=typed)

    def configure(
        self, measure: str, settings: Parameters | None = None, scope: Scope | None = None
    ) -> None:
        if settings is not None:
            self._change(measure, settings=settings.model_dump(mode="json", exclude_defaults=True))
        if scope is not None:
            self._change(measure, scope=scope)

    def set_notes(self, notes: str) -> None:
        self._save(notes=notes)

    def _named(self, path: Path | str) -> str:
        path = absolute(path)
        return (
            path.relative_to(self.folder) if path.is_relative_to(self.folder) else path
        ).as_posix()

    def _read(self) -> Contents:
        path = self.folder / FILE
        return Contents.read(path) if path.exists() else Contents()

    def _change(self, measure: str, **fields: object) -> None:
        self.contents = self._read()
        panel = Panel.model_validate(dict(self.panel(measure)) | fields)
        self._save(panels=self.contents.panels | {measure: panel})

    def _save(self, **fields: object) -> None:
        contents = self._read().model_copy(update=fields)
        self.folder.mkdir(parents=True, exist_ok=True)
        contents.write(self.folder / FILE)
        self.contents = contents
