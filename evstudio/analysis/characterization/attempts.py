"""A session's measure for those who show it: a mistake in it is told, and not raised."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evstudio.analysis.characterization.figures import Result
from evstudio.analysis.characterization.overlay import overlaid
from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import characterize
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.errors import EXPECTED, explain
from evstudio.jobs.progress import SILENT, Progress


@dataclass(frozen=True)
class Attempt:
    """`problem` says why there is no `result`. With neither, there are no takes."""

    trials: Sequence[Trial] = ()
    result: Result | None = None
    problem: str = ""


def attempt(
    session: Session,
    measure: str,
    progress: Progress = SILENT,
    *,
    take: Trial | None = None,
    scope: Scope | None = None,
    other: Session | None = None,
) -> Attempt:
    """`other` is laid over the result, if it has takes for this measure.

    `scope` stands in for the session's own. So does `take`, which gains its meta file's conditions.
    """
    trials: list[Trial] = []
    try:
        if take:
            told = Trial.of(take.path, **take.conditions)
            trials = [replace(told, start=take.start, stop=take.stop)]
        elif not (trials := session.trials(measure)):
            return Attempt()
        scope = scope or session.panel(measure).scope
        result = characterize(measure, trials, session.settings(measure), scope, progress)
    except EXPECTED as error:
        return Attempt(trials, problem=explain(error))
    if other:
        theirs = attempt(other, measure, progress)
        if theirs.result:
            result = overlaid([(session.name, result), (other.name, theirs.result)])
        elif theirs.problem:
            result = replace(
                result, notes=[not_computed(theirs.problem, other.name), *result.notes]
            )
    return Attempt(trials, result)


def not_computed(problem: str, whose: str = "") -> str:
    return f"This could not be computed{whose and f' for {whose}'}. {problem}"
