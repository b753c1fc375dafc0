"""A model on disk: a safetensors file with its recipe in the header. Loading it runs no code."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from pydantic import Field, JsonValue, ValidationError

from evstudio.analysis.classification.examples import Shape
from evstudio.analysis.classification.recipe_files import recipe_from
from evstudio.analysis.classification.table import METHODS
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.labels import MAX_CLASSES
from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.side_files import Record
from evstudio.recordings.tracks import Span

if TYPE_CHECKING:
    from evstudio.analysis.classification.model import Model

VERSION = 1
_KEY = "evstudio"


class _Header(Record):
    version: int
    recipe: dict[str, JsonValue]
    classes: tuple[str, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    sensor: Sensor
    seen: dict[str, tuple[Span, ...]]
    shapes: dict[str, Shape] = Field(default_factory=dict)


def save_model(model: Model[Any], path: Path, overwrite: bool) -> None:
    header = _Header(
        version=VERSION,
        recipe=model.recipe.to_json(),
        classes=model.classes,
        sensor=model.sensor,
        seen=dict(model.seen),
        shapes=dict(model.shapes),
    )
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    with whole_file(path, overwrite) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, {_KEY: header.model_dump_json()}))


def load_model(path: Path | str) -> Model[Any]:
    path = Path(path)
    path.open("rb").close()  # safetensors' own errors do not name the file.
    try:
        with safetensors.safe_open(path, "numpy") as file:
            content = json.loads(file.metadata()[_KEY])
            version, arrays = int(content["version"]), file.get_tensors()
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path.name} is not an evstudio model, or it is damaged.") from error
    if version > VERSION:
        raise InputError(f"{path.name} is of version {version}: it needs a newer evstudio.")
    try:
        header = _Header.model_validate(content)
        recipe = recipe_from(header.recipe)
        kind = METHODS[recipe.METHOD].model_class()
        return kind(recipe, header.classes, header.sensor, arrays, header.seen, header.shapes)
    except (InputError, ValidationError) as error:
        raise InputError(f"Cannot load {path.name}. {explain(error)}") from error
