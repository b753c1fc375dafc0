"""Options that commands share, and options derived from a `Parameters` model."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.sensor import Region

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, not on local processes."),
]
Screenshot = Annotated[
    Path | None, typer.Option(metavar="OUT.png", help="Save the window once it is drawn, and exit.")
]
Start = Annotated[int | None, typer.Option(help="From this time, in µs on the file's clock.")]
Stop = Annotated[int | None, typer.Option(help="Up to this time, in µs on the file's clock.")]
SetFields = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="Change a field of the recipe. Repeatable."),
]


def assignments(typed: list[str] | None) -> dict[str, str]:
    """The fields and values of an option that is repeated as FIELD=VALUE."""
    fields: dict[str, str] = {}
    for text in typed or ():
        name, equals, value = map(str.strip, text.partition("="))
        if not (name and equals and value):
            raise InputError(f'"{text}" is not FIELD=VALUE.')
        if (name := name.replace("-", "_")) in fields:
            raise InputError(f"{name} is given twice.")
        fields[name] = value
    return fields


def _region(text: str) -> Region:
    try:
        x, y, width, height = (int(part) for part in text.split(","))
    except ValueError:
        raise typer.BadParameter(f"{text} is not four whole numbers X,Y,W,H.") from None
    try:
        return Region(x, y, width, height)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


Crop = Annotated[
    Region | None,
    typer.Option(parser=_region, metavar="X,Y,W,H", help="Keep these pixels, as the new sensor."),
]


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def _points(text: str) -> tuple[tuple[float, float], ...]:
    try:
        numbers = [float(part) for part in text.split(",")]
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise typer.BadParameter(f"{text} is not pairs of numbers X,Y,X,Y,…") from None


_Point = tuple[float, float]
_PARSED: dict[object, dict[str, Any]] = {
    Region | None: {"parser": _region, "metavar": "X,Y,W,H"},
    tuple[str, ...] | None: {"parser": _names, "metavar": "A,B,…"},
    tuple[_Point, _Point, _Point, _Point] | None: {"parser": _points, "metavar": "X,Y,X,Y,…"},
}
"""The kinds of field that are typed as one word with commas."""
_WIDEST_CHOICES = 24
"""A longer list goes into the help text, as it would squeeze the column of all the others."""


def _option(field: FieldInfo, panel: str) -> Any:
    parsed = _PARSED.get(field.annotation, {})
    settings = {"help": field.description, "rich_help_panel": panel, **parsed}
    kinds = field.annotation, *get_args(field.annotation)
    choices = [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
    if len(listed := ", ".join(map(str, choices))) > _WIDEST_CHOICES:
        settings |= {"metavar": "NAME", "help": f"{field.description} One of: {listed}."}
    return Annotated[object if parsed else field.annotation, typer.Option(**settings)]


def spread_parameters(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each `Parameters` argument of a command into one option per field."""
    own = inspect.signature(command).parameters.values()
    models = {
        argument.name: argument.annotation
        for argument in own
        if inspect.isclass(argument.annotation) and issubclass(argument.annotation, Parameters)
    }
    options = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=_option(
                field, panel=re.sub(r"\B(?=[A-Z])", " ", model.__name__).capitalize()
            ),
        )
        for model in models.values()
        for name, field in model.model_fields.items()
    ]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        built = {
            argument: model(**{name: values.pop(name) for name in model.model_fields})
            for argument, model in models.items()
        }
        command(**values, **built)

    arguments = [*(argument for argument in own if argument.name not in models), *options]
    gathered.__signature__ = inspect.Signature(arguments)  # type: ignore[attr-defined]
    gathered.__annotations__ = {argument.name: argument.annotation for argument in arguments}
    return gathered
