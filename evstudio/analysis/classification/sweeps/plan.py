"""What a sweep tries. Forms and `--help` read this, so nothing here imports numba."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictInt

from evstudio import resources
from evstudio.analysis.classification import recipe_files
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.recipe_files import read_recipe, with_fields
from evstudio.analysis.classification.sweeps.values import MAX_POINTS, Value
from evstudio.analysis.classification.sweeps.values import parse_values as parse_values
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame, suggestion
from evstudio.recordings.toml_files import read_toml

PRESETS = resources.FOLDER / "sweeps"
MAX_FOLDS = 20


@dataclass(frozen=True)
class Sweep:
    """`recipe` with each combination of the values in `vary`, scored on so many `folds`."""

    recipe: Recipe
    vary: Mapping[str, tuple[Value, ...]]
    folds: int = 1

    def crossing(self) -> list[Recipe]:
        """Every combination, checked. The first field changes slowest."""
        if not 1 <= self.folds <= MAX_FOLDS:
            raise InputError(f"A sweep takes 1 to {MAX_FOLDS} folds, not {self.folds}.")
        if not self.vary:
            raise InputError("A sweep needs a field to vary, and its values.")
        for name, values in self.vary.items():
            if not values:
                raise InputError(f"{name} has no values to try.")
        if (count := math.prod(map(len, self.vary.values()))) > MAX_POINTS:
            raise InputError(f"{count:,} combinations are more than the limit of {MAX_POINTS:,}.")
        return [self._with(values) for values in product(*self.vary.values())]

    def recipes(self) -> list[Recipe]:
        """The `crossing`, less those that differ from an earlier one only in idle fields."""
        distinct: dict[str, Recipe] = {}
        for recipe in self.crossing():
            distinct.setdefault(essence(recipe), recipe)
        recipes = list(distinct.values())
        for name in self.vary:
            if all(name in recipe.unused() for recipe in recipes):
                raise InputError(f"{name} plays no part in this recipe, given its other fields.")
        return recipes

    def _with(self, values: tuple[Value, ...]) -> Recipe:
        fields = dict(zip(self.vary, values, strict=True))
        with blame(", ".join(f"{name}={value}" for name, value in fields.items())):
            return with_fields(self.recipe, fields)


def essence(recipe: Recipe) -> str:
    """Equal for recipes that train alike."""
    idle = recipe.unused()
    lines = {name: value for name, value in recipe.to_json().items() if name not in idle}
    return json.dumps(lines, sort_keys=True)


def typed(recipe: Recipe, name: str) -> str | float:
    """A field's value as people write it."""
    value: str | float | None = getattr(recipe, name)
    if isinstance(value, bool):
        return str(value).lower()
    return "auto" if value is None else value


class _SweepFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: str | None = None
    folds: StrictInt = 1
    set: dict[str, object] = {}
    vary: dict[str, object]


def presets() -> dict[str, str]:
    """The sweeps that ship, with what each is for."""
    return recipe_files.presets_in(PRESETS)


def read_sweep(name: str | Path, recipe: Recipe | None = None) -> Sweep:
    """A preset by its name, or a file. A `recipe` takes the place of the one that it names."""
    path = PRESETS / f"{name}.toml" if name in presets() else Path(name)
    if not path.is_file():
        raise InputError(
            f"{name} is neither a file nor a sweep. {suggestion(str(name), presets())}"
        )
    lines = read_toml(path)
    with blame(path.name):
        file = _SweepFile.model_validate(lines)
        if recipe is None:
            if file.recipe is None:
                raise InputError('It needs a line recipe = "…" with a recipe\'s name or file.')
            known = file.recipe in recipe_files.presets()
            recipe = read_recipe(file.recipe if known else path.parent / file.recipe)
        vary = {field: _values(field, given) for field, given in file.vary.items()}
        plan = Sweep(with_fields(recipe, file.set), vary, file.folds)
        plan.recipes()
    return plan


def _values(field: str, given: object) -> tuple[Value, ...]:
    with blame(field):
        if isinstance(given, str):
            return parse_values(given)
        values: list[Any] = given if isinstance(given, list) else [given]
        if not all(isinstance(value, str | int | float) for value in values):
            raise InputError('Give a list of numbers or words, or a range such as "1..28".')
        return tuple(values)
