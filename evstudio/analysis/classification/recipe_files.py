"""Recipes as TOML: a `method` line, and a line for each field that is not at its default."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from evstudio import resources
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.table import METHODS
from evstudio.jobs.errors import InputError, explain
from evstudio.jobs.mistakes import suggestion
from evstudio.recordings.toml_files import read_toml

PRESETS = resources.FOLDER / "recipes"


def presets() -> dict[str, str]:
    """The recipes that ship, with what each is for."""
    methods = {name: method.about for name, method in METHODS.items() if method.about}
    return dict(sorted((methods | presets_in(PRESETS)).items()))


def presets_in(folder: Path) -> dict[str, str]:
    """Its TOML files by name, each with the comment on its first line."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for path in sorted(folder.glob("*.toml"), key=lambda path: path.stem)
    }


def read_recipe(name: str | Path) -> Recipe:
    """A preset by its name, or a file."""
    if isinstance(name, str) and name in METHODS:
        return METHODS[name].default_recipe()
    path = PRESETS / f"{name}.toml" if name in presets() else Path(name)
    if not path.is_file():
        raise InputError(
            f"{name} is neither a file nor a recipe. {suggestion(str(name), presets())}"
        )
    lines = read_toml(path)
    try:
        return recipe_from(lines)
    except InputError as error:
        raise InputError(f"{path.name} is not a valid recipe. {error}") from error


def recipe_from(lines: Mapping[str, object]) -> Recipe:
    """The inverse of `Recipe.to_json`."""
    fields = dict(lines)
    name = fields.pop("method", None)
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f'It needs a line method = "…" with one of: {", ".join(METHODS)}.')
    return with_fields(METHODS[name].default_recipe(), fields)


def with_fields(recipe: Recipe, fields: Mapping[str, object]) -> Recipe:
    """`Recipe.changed` for what people type: numbers may be text, and "auto" stands for None."""
    known = type(recipe).model_fields
    for name in fields:
        if name not in known:
            raise InputError(f'{recipe.METHOD} has no field "{name}". {suggestion(name, known)}')
    try:
        return recipe.changed(
            **{name: None if value == "auto" else value for name, value in fields.items()}
        )
    except ValidationError as error:
        raise InputError(f"{explain(error)}.") from error
