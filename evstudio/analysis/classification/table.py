"""The methods that a recipe can name."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evstudio.analysis.classification.recipe import Recipe, Task
from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import missing_extra
from evstudio.jobs.libraries import load_torch

if TYPE_CHECKING:
    from evstudio.analysis.classification.model import Model

_DEEP = ("torch", "timm", "huggingface_hub")


@dataclass(frozen=True)
class Method:
    """`recipe` and `model` name classes below `evstudio.analysis`, imported only when needed.

    With an `about`, its recipe at the defaults is offered as a preset.
    """

    title: str
    task: Task
    recipe: str
    model: str
    about: str = ""

    def default_recipe(self) -> Recipe:
        found: Recipe = pkgutil.resolve_name(f"evstudio.analysis.{self.recipe}")()
        return found

    def model_class(self) -> type[Model[Any]]:
        found: type[Model[Any]] = imported(self.model)
        return found


def imported(name: str) -> Any:
    """`module:name` below `evstudio.analysis`. It says what to install if that needs torch."""
    try:
        if name.startswith("networks."):
            load_torch()
        return pkgutil.resolve_name(f"evstudio.analysis.{name}")
    except ModuleNotFoundError as error:
        if error.name not in _DEEP:
            raise
        raise InputError(missing_extra("Networks need PyTorch", "deep")) from error


METHODS = {
    "feast-rings": Method(
        "FEAST with rings",
        "event",
        "classification.rings.recipe:RingsRecipe",
        "classification.rings.model:RingsModel",
        "The default for tracks: FEAST, with evidence for round objects gathered along their way",
    ),
    "feast": Method(
        "FEAST",
        "event",
        "classification.pipeline.recipe:PipelineRecipe",
        "classification.pipeline.model:PipelineModel",
        "FEAST with pooled counts, at the settings that did best",
    ),
    "feast-counts": Method(
        "FEAST counts",
        "recording",
        "classification.whole.recipes:CountsRecipe",
        "classification.whole.counts:CountsModel",
        "The default for whole recordings: FEAST's wins, counted by place, time and colour",
    ),
    "knn": Method(
        "Nearest neighbours",
        "recording",
        "classification.whole.recipes:KnnRecipe",
        "classification.whole.knn:KnnModel",
        "Whole recordings: nearest neighbours by nine plain statistics (El Arja 3.5.6)",
    ),
    "network": Method(
        "Neural network",
        "recording",
        "networks.recipe:NetworkRecipe",
        "networks.model:NetworkModel",
    ),
    "fcyole": Method(
        "fcYOLE",
        "event",
        "classification.yole.recipe:FcYoleRecipe",
        "classification.yole.model:YoleModel",
        "Boxes around objects: a detector for any sensor size (training needs PyTorch)",
    ),
    "yole": Method(
        "YOLE",
        "event",
        "classification.yole.recipe:YoleRecipe",
        "classification.yole.model:YoleModel",
        "Boxes around objects: a detector that sees the whole picture (training needs PyTorch)",
    ),
}


def best_recipe(task: Task) -> Recipe:
    """Of those that need no torch, for this kind of labels."""
    return METHODS["feast-rings" if task == "event" else "feast-counts"].default_recipe()
