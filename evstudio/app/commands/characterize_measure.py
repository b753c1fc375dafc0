"""`evstudio characterize MEASURE`, made from the measure's line in the table."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from evstudio.analysis import characterization
from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES, characterize
from evstudio.analysis.characterization.trials import Scope, Trial, trials_of
from evstudio.app.commands.characterize_report import Figures, print_result
from evstudio.app.options import Json, Overwrite, Start, Stop, spread_parameters
from evstudio.app.outputs import check_result
from evstudio.app.terminal import print_json, progress_bar, warn
from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters

Paths = list[Path] | None
Files = Annotated[Paths, typer.Argument(metavar="FILES_OR_FOLDERS", help="The takes.")]
Moving = Annotated[Paths, typer.Option(help="Takes of the moving stimulus. May be repeated.")]
Still = Annotated[Paths, typer.Option(help="Takes of the still stimulus. May be repeated.")]
Typed = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A condition of every take. May be repeated."),
]
Conditions = Annotated[
    Path | None,
    typer.Option(metavar="TABLE.csv", help="A column `file`, and one for each condition."),
]
ReportFile = Annotated[Path | None, typer.Option(metavar="OUT", help="An .html or .pdf report.")]
MaskFile = Annotated[
    Path | None, typer.Option(metavar="OUT.json", help="Save the bad pixels, for the filters.")
]
SessionFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Add the takes to this session, and measure all it holds."),
]


def command_for(name: str) -> Callable[..., None]:
    def command(
        files: Files = None,
        *,
        moving: Moving = None,
        still: Still = None,
        typed: Typed = None,
        conditions: Conditions = None,
        start: Start = None,
        stop: Stop = None,
        as_json: Json = False,
        figures: Figures = None,
        report: ReportFile = None,
        mask: MaskFile = None,
        session: SessionFolder = None,
        overwrite: Overwrite = False,
        scope: Scope,
        settings: Parameters,
    ) -> None:
        from evstudio.analysis.characterization.report.writing import check_report

        if report:
            check_report(report, overwrite)
        if session and (start, stop) != (None, None):
            raise InputError("A session keeps no --start or --stop. Use --from-s and --to-s.")
        given = [*trials_of(files or ()), *trials_of(moving or (), scene="moving")]
        given += trials_of(still or (), scene="still")
        given = _with_conditions(given, conditions, typed or [])
        trials = [replace(trial, start=start, stop=stop) for trial in given]
        if kept := Session(session) if session else None:
            trials = _joined(kept.trials(name), given)
            scope = kept.panel(name).scope.changed(**_stated(scope))
            settings = kept.settings(name).changed(**_stated(settings))
        if mask:
            check_result(mask, overwrite, *(trial.path for trial in trials))
        with progress_bar(MEASURES[name].title) as progress:
            result = characterize(name, trials, settings, scope, progress)
            if kept:
                kept.add_trials(name, given)
                kept.configure(name, settings, scope)
            if mask:
                characterization.save_mask(result, mask, overwrite)
            if figures:
                characterization.save_figures({name: result}, figures, overwrite, progress)
            if report:
                characterization.write_report({name: result}, report, overwrite, progress)
        if as_json:
            for note in result.notes:
                warn(note)
            print_json(result.values)
        else:
            print_result(MEASURES[name].title, result)

    command.__signature__ = _fitted(inspect.signature(command), name)  # type: ignore[attr-defined]
    return spread_parameters(command)


def _fitted(signature: inspect.Signature, name: str) -> inspect.Signature:
    """With the measure's own settings, and without the options that mean nothing to it."""
    measure, arguments = MEASURES[name], dict(signature.parameters)
    arguments["settings"] = arguments["settings"].replace(annotation=measure.settings)
    if "scene" not in measure.conditions:
        del arguments["moving"], arguments["still"]
    if not measure.gives_mask:
        del arguments["mask"]
    return signature.replace(parameters=list(arguments.values()))


def _with_conditions(trials: list[Trial], table: Path | None, pairs: list[str]) -> list[Trial]:
    if not table and not pairs:
        return trials
    from evstudio.analysis.characterization import typed_conditions

    typed = {}
    for pair in pairs:
        title, _, text = pair.partition("=")
        if not (title.strip() and text.strip()):
            raise InputError(f"--set takes NAME=VALUE, such as lux=100, and not “{pair}”.")
        name = typed_conditions.condition_name(title)
        typed[name] = typed_conditions.condition_value(name, text)
    return trials_of(typed_conditions.with_table(trials, table) if table else trials, **typed)


def _joined(held: list[Trial], given: list[Trial]) -> list[Trial]:
    """A take that the session holds already keeps the conditions that were typed there."""
    trials = {trial.path: trial for trial in held}
    for trial in given:
        trials[trial.path] = trials_of(trials.get(trial.path, trial), **trial.typed)[0]
    return list(trials.values())


def _stated(parameters: Parameters) -> dict[str, object]:
    fields = type(parameters).model_fields
    return {name: value for name, value in parameters if value != fields[name].default}
