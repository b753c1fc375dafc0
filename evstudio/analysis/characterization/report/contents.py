"""What a report says, whichever way it is printed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from typing import Self

from evstudio.analysis.characterization.attempts import attempt, not_computed
from evstudio.analysis.characterization.figures import Result, Table
from evstudio.analysis.characterization.overlay import overlaid, told_apart
from evstudio.analysis.characterization.report.conditions import cameras, summary
from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES, measure_named
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress

NOTHING = Result({}, {}, ())


@dataclass(frozen=True)
class Chapter:
    """One measure. `problems` say why it, or a session's share of it, could not be computed."""

    title: str
    method: str = ""
    result: Result = NOTHING
    conditions: Table | None = None
    problems: Sequence[str] = ()

    @classmethod
    def of(
        cls, measure: str, found: dict[str, Result], problems: Sequence[str], compared: bool
    ) -> Self:
        """`found` is by session."""
        if not found:  # A session may come from a version that has more measures.
            return cls(
                MEASURES[measure].title if measure in MEASURES else measure, problems=problems
            )
        line = measure_named(measure)
        summaries = list(map(summary, found.values()))
        names = dict.fromkeys(name for each in summaries for name in each)
        rows = [(name, *(each.get(name, "–") for each in summaries)) for name in names]
        conditions = Table("Conditions", ("", *(found if compared else [""])), rows)
        result = overlaid(list(found.items())) if compared else next(iter(found.values()))
        return cls(line.title, line.method, result, conditions, problems)

    @property
    def gist(self) -> str:
        """Its headlines in one line, for the report's summary."""
        headlines = [f"{name}: {text}" for name, text in self.result.headlines.items()]
        return " · ".join([*headlines, *self.problems])


@dataclass(frozen=True)
class Report:
    """`chapters` are by the measures' names. `subject` names the sessions."""

    chapters: dict[str, Chapter]
    subject: str = ""
    notes: Sequence[str] = ()
    made: datetime = field(default_factory=lambda: datetime.now().astimezone())

    TITLE = "Sensor characterization"

    @classmethod
    def of_results(cls, results: Mapping[str, Result]) -> Self:
        if not results:
            raise InputError("There is no result to report.")
        return cls(
            {name: Chapter.of(name, {"": each}, (), False) for name, each in results.items()}
        )

    @classmethod
    def of_sessions(cls, sessions: Sequence[Session], progress: Progress = SILENT) -> Self:
        """Computes every measure that they hold. Several sessions are overlaid."""
        named = dict(zip(told_apart(each.name for each in sessions), sessions, strict=True))
        measures = dict.fromkeys(name for each in sessions for name in each.measures)
        if not measures:
            raise InputError(f"There is no measure to report in {' or '.join(named)}.")
        compared, done, chapters = len(named) > 1, 0, {}
        steps = len(measures) * len(named)
        for measure in measures:
            found, problems = {}, []
            for name, session in named.items():
                part = progress.part(done / steps, (done + 1) / steps, measure)
                part.report(0)
                done += 1
                tried = attempt(session, measure, part)
                if tried.result:
                    found[name] = tried.result
                else:
                    problem = tried.problem or MEASURES[measure].no_takes
                    problems.append(not_computed(problem, name if compared else ""))
            chapters[measure] = Chapter.of(measure, found, problems, compared)
        notes = [
            f"{name}: {text}" if compared else text
            for name, session in named.items()
            if (text := session.contents.notes.strip())
        ]
        quoted = " and ".join(f"“{name}”" for name in named)
        return cls(chapters, f"Session{'s' * compared} {quoted}", notes)

    @property
    def results(self) -> dict[str, Result]:
        """Those that could be computed."""
        chapters = self.chapters.items()
        return {name: each.result for name, each in chapters if each.result is not NOTHING}

    @property
    def facts(self) -> dict[str, str]:
        sensors = [sensor for result in self.results.values() for sensor in result.sensors]
        origins = {
            frozenset([True]): "Simulated: these are not measurements of a real sensor",
            frozenset([False]): "Recorded: no take is marked as simulated",
            frozenset([True, False]): "Partly simulated: the figures say where",
        }
        facts = {
            "Date": f"{self.made:%Y-%m-%d %H:%M %Z}",
            "Software": f"evstudio {version('evstudio')}",
            "Cameras": cameras(sensors),
            "Data": origins.get(frozenset(sensor.simulated for sensor in sensors), ""),
        }
        return {name: text for name, text in facts.items() if text}
