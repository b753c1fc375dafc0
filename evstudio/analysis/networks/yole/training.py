"""From labelled recordings to a detector's arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.training import Arrays, Training
from evstudio.analysis.classification.yole.plan import REGION, Plan
from evstudio.analysis.classification.yole.recipe import CROPS_PER_EPOCH, FcYoleRecipe, YoleRecipe
from evstudio.analysis.networks.apart import fit_apart
from evstudio.analysis.networks.checkpoints import Checkpoint
from evstudio.analysis.networks.descent import Step, choose_device, descend, seeded
from evstudio.analysis.networks.weights import loaded
from evstudio.analysis.networks.yole.crops import Cropper
from evstudio.analysis.networks.yole.loss import targets_of, yolo_loss
from evstudio.analysis.networks.yole.moments import with_places
from evstudio.analysis.networks.yole.network import Detector
from evstudio.analysis.networks.yole.pictures import pictures_of
from evstudio.analysis.networks.yole.scales import filled_in
from evstudio.jobs.errors import InputError

CROP = 48
"""Cells along a crop."""
DENSE_FROM = 0.75
"""The share of the steps after which YOLE's dense layers learn to correct the convolutions."""


def train(
    examples: Examples, recipe: FcYoleRecipe, training: Training
) -> tuple[Plan, tuple[str, ...], Arrays]:
    """With the classes that it has learnt."""
    if isinstance(recipe, YoleRecipe):
        examples.check_one_size()
    if any(each.labels.periods for each in examples):
        training.note("Periods have no place in the picture: their time is left out.")
    examples = with_places(examples)
    recipe = filled_in(recipe, examples, training.progress.part(0, 0.01, "Measuring the objects"))
    plan = Plan(recipe, len(examples.classes), examples.sensor)
    plan.check_memory()
    weights = fit_apart(fit, examples, recipe, training.part(0.01, 1))
    return plan, examples.classes, loaded(partial(Detector, plan), weights).folded()


def fit(
    examples: Examples,
    recipe: FcYoleRecipe,
    training: Training = Training(),
    checkpoint: Checkpoint | None = None,
) -> Detector:
    """In this process, by a recipe that is filled in."""
    plan, device = Plan(recipe, len(examples.classes), examples.sensor), choose_device(recipe)
    cropper = _cropper(examples, recipe, training.part(0, 0.05, "Making surfaces"))
    with seeded(recipe.seed):
        network = Detector(plan).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    shortcut = recipe.shortcut if isinstance(recipe, YoleRecipe) else None

    def losses(
        run: Callable[[Tensor], Tensor], rows: int, columns: int, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        """On about as many cells at any size, and per usual crop."""
        count = max(round(recipe.batch_size * CROP**2 / (rows * columns)), 1)
        crops = [cropper.crop((rows, columns), rng) for _ in range(count)]
        surfaces = torch.from_numpy(np.stack([crop.cells for crop in crops])).to(device)
        targets = torch.from_numpy(np.stack([targets_of(crop) for crop in crops])).to(device)
        sums = yolo_loss(run(surfaces.permute(0, 3, 1, 2)), targets, recipe.boxes)
        return {name: each * CROP**2 / (count * rows * columns) for name, each in sums.items()}

    def objective(step: Step) -> tuple[Tensor, dict[str, Tensor]]:
        rng = np.random.default_rng([recipe.seed, step.number])
        _, rows, columns = (REGION * side for side in plan.output)
        if shortcut is False:
            parts = losses(network, rows, columns, rng)
        else:
            parts = losses(network.body, CROP, CROP, rng)
        loss = torch.stack(list(parts.values())).sum()
        curves = {"Loss": loss, **parts}
        if shortcut and step.done >= DENSE_FROM:
            loss = sum(losses(network.corrected, rows, columns, rng).values(), loss)
        return loss, curves

    descend(network, objective, CROPS_PER_EPOCH, recipe, training.part(0.05, 1), checkpoint)
    return network.cpu().eval()  # type: ignore[no-any-return]


def _cropper(examples: Examples, recipe: FcYoleRecipe, training: Training) -> Cropper:
    pictures = pictures_of(examples, recipe, training.progress)
    turns = "box" not in examples.shapes.values()
    cropper = Cropper(pictures, recipe.surface.ceiling, bool(recipe.flips), turns)
    for number, name in enumerate(examples.classes):
        if number not in cropper.by_class:
            raise InputError(
                f'Objects of the class "{name}" give hardly any events in the complete ranges of '
                f"{examples.name}. Mark a range complete in which one moves, or remove its tracks."
            )
    return cropper
