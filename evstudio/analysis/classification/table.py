"""The methods that a recipe can name."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.analysis.classification.recipe import Recipe, Task
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.whole.recipes import CountsRecipe, KnnRecipe
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe, YoleRecipe
from evstudio.analysis.networks.recipe import NetworkRecipe
from evstudio.jobs.errors import InputError

if TYPE_CHECKING:
    from evstudio.analysis.classification.model import Model

_DEEP = ("torch", "timm", "huggingface_hub")


@dataclass(frozen=True)
class Method:
    """`model` names a class below `evstudio.analysis`, which is imported only when needed."""

    title: str
    task: Task
    recipe: type[Recipe]
    model: str

    def model_class(self) -> type[Model[Any]]:
        found: type[Model[Any]] = imported(self.model)
        return found


def imported(name: str) -> Any:
    """`module:name` below `evstudio.analysis`. It says what to install if that needs torch."""
    try:
        return pkgutil.resolve_name(f"evstudio.analysis.{name}")
    except ModuleNotFoundError as error:
        if error.name not in _DEEP:
            raise
        raise InputError('Networks need PyTorch: pip install "evstudio[deep]"') from error


METHODS = {
    method.recipe.METHOD: method
    for method in (
        Method("FEAST with rings", "event", RingsRecipe, "classification.rings.model:RingsModel"),
        Method("FEAST", "event", PipelineRecipe, "classification.pipeline.model:PipelineModel"),
        Method(
            "FEAST counts", "recording", CountsRecipe, "classification.whole.counts:CountsModel"
        ),
        Method("Nearest neighbours", "recording", KnnRecipe, "classification.whole.knn:KnnModel"),
        Method("Neural network", "recording", NetworkRecipe, "networks.model:NetworkModel"),
        Method("fcYOLE", "event", FcYoleRecipe, "classification.yole.model:YoleModel"),
        Method("YOLE", "event", YoleRecipe, "classification.yole.model:YoleModel"),
    )
}

DEFAULTS: dict[Task, type[Recipe]] = {"event": RingsRecipe, "recording": CountsRecipe}
"""The best recipe that needs no torch, for each kind of labels."""
