"""Training by any recipe."""

import secrets
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from evstudio.analysis.classification.evaluation import Evaluation, evaluate
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import Model
from evstudio.analysis.classification.parting import spans_by_recording
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.runs import Run
from evstudio.analysis.classification.splits import TRAINING_DATA, Split
from evstudio.analysis.classification.table import METHODS, best_recipe
from evstudio.analysis.classification.training import Training
from evstudio.analysis.networks.adaptation.settings import AdaptationSettings
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.jobs.progress import Progress

_LABELS = {"event": "tracks", "recording": "a class for each recording"}


def train(
    examples: Examples, recipe: Recipe | None = None, training: Training = Training()
) -> Model[Any]:
    """Without a recipe, by the best one for this kind of labels."""
    recipe = recipe or best_recipe(examples.task)
    method = METHODS[recipe.METHOD]
    if method.task != examples.task:
        raise InputError(
            f"{method.title} learns from {_LABELS[method.task]}, and the labels of "
            f"{examples.name} are {_LABELS[examples.task]}."
        )
    if training.target:
        if not isinstance(recipe, AdaptationSettings):
            raise InputError(f"{method.title} cannot adapt to a target: choose a network's recipe.")
        if recipe.adaptation == "none":
            training = replace(training, target=())
    seen = spans_by_recording((*examples, *training.target))
    model = method.model_class().train(examples, recipe, training)
    return replace(model, seen=seen, shapes=examples.shapes)


def run(
    split: Split, recipe: Recipe | None = None, training: Training = Training(), name: str = ""
) -> tuple[Run, Model[Any]]:
    """Train, score on the test (or with none, on the training data), and keep it among the runs.

    The model is not lost to a test that cannot be scored: the training data stands in, and
    `Run.test` says why. Nor is it lost if it cannot be kept, where `Run.not_kept` says why.
    """
    began, clock = datetime.now(UTC), time.perf_counter()
    if split.test and split.train.task == "recording":  # Better now than after the training.
        Examples(split.train.items + split.test.items, ()).check_one_size()
    model = train(split.train, recipe, training.part(0, 0.85))
    seconds = time.perf_counter() - clock
    evaluation, test = _score(model, split, training.progress.part(0.85, 1, "Scoring"))
    record = Run(
        id=f"{began.astimezone():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
        began=began,
        seconds=seconds,
        name=name or model.recipe.METHOD,
        recipe=model.recipe.to_json(),
        data=split.data,
        fingerprint=split.train.fingerprint,
        test=test,
        evaluation=evaluation,
    )
    training.progress.check()
    return record.kept(model), model


def _score(model: Model[Any], split: Split, progress: Progress) -> tuple[Evaluation, str]:
    how = split.how
    if split.test:
        try:
            return evaluate(model, split.test, progress), how
        except EXPECTED as error:
            how = f"{TRAINING_DATA}, as the test failed: {explain(error).removesuffix('.')}"
    return evaluate(model, split.train, progress), how
