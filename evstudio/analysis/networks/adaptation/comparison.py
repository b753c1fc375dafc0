"""A network trained on the source alone, beside one adapted to the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.analysis.classification import runner
from evstudio.analysis.classification.evaluation import as_text
from evstudio.analysis.classification.holdout import Holdout
from evstudio.analysis.classification.model import Model
from evstudio.analysis.classification.runs import Run
from evstudio.analysis.classification.splits import read_training
from evstudio.analysis.classification.training import Training
from evstudio.analysis.networks.adaptation.target import check_method, read_target
from evstudio.analysis.networks.recipe import NetworkRecipe
from evstudio.jobs.errors import InputError

if TYPE_CHECKING:
    from evstudio.analysis.networks.adaptation.views import View
    from evstudio.analysis.networks.model import NetworkModel

TITLES = "Source only", "Adapted"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`views` are in the order of `TITLES`. `test` names the target's test, if it has one.

    `notes` say what was left out, and why a score is missing.
    """

    source_only: tuple[Run, Model[Any]]
    adapted: tuple[Run, Model[Any]]
    views: Sequence[View]
    test: str | None
    notes: Sequence[str]

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.source_only[0], self.adapted[0]

    def accuracy(self, run: Run) -> float | None:
        """On the target. A run with no test holds the score of its training data instead."""
        return run.evaluation.scores["accuracy"] if run.test == self.test else None

    def rows(self) -> list[tuple[str, str, str]]:
        """A name, and its text for the source-only and for the adapted network."""
        run, scores = self.adapted[0], [self.accuracy(each) for each in self.runs]
        simulated = " (simulated)" if self.test and run.evaluation.simulated else ""
        rows = {
            f"Accuracy on the target{simulated}": [
                "no score" if score is None else as_text(score) for score in scores
            ],
            "Confidence on the target": [as_text(view.confidence) for view in self.views],
            "Distance between domains": [as_text(view.distance) for view in self.views],
            "Seconds of training": [f"{each.seconds:.0f}" for each in self.runs],
        }
        return [(name, before, after) for name, (before, after) in rows.items()]

    @cached_property
    def figure(self) -> Figure:
        source = "Source (simulated)" if self.adapted[1].sensor.simulated else "Source"
        plots = []
        for title, view in zip(TITLES, self.views, strict=True):
            series = [
                Series(name, points[:, 0], points[:, 1], style="points")
                for name, points in ((source, view.source), ("Target", view.target))
            ]
            plots.append(Plot(title, "t-SNE 1", "t-SNE 2", series))
        caption = (
            f"The features of {len(view.source):,} source and {len(view.target):,} target "
            "recordings. Where the colours mix, the network sees the two domains alike."
        )
        return Figure("Features", caption, plots, columns=2)

    def to_json(self) -> dict[str, object]:
        sides = {
            name: {
                "run": None if run.not_kept else run.id,
                "recipe": run.recipe,
                "accuracy": self.accuracy(run),
                "test_scores": run.evaluation.to_json() if run.test == self.test else None,
                "confidence": view.confidence,
                "distance": view.distance,
                "seconds": run.seconds,
            }
            for name, run, view in zip(
                ("source_only", "adapted"), self.runs, self.views, strict=True
            )
        }
        simulated = self.adapted[1].sensor.simulated
        return {**sides, "test": self.test, "simulated_source": simulated, "notes": self.notes}


def compare(
    source: Path,
    target: Path,
    recipe: NetworkRecipe,
    training: Training = Training(),
    name: str = "",
) -> Comparison:
    """Both are kept among the runs. The target's test folder is used for their scores alone."""
    if recipe.adaptation == "none":
        raise InputError("Choose a method of adaptation, to compare with none.")
    check_method(recipe)
    progress, name, place = training.progress, name or recipe.METHOD, Path(target).resolve().name
    split = read_training(source, "recording", Holdout(test_on="nothing"), progress.part(0, 0.02))
    found = read_target(target, progress.part(0.02, 0.04))
    found.check_against(split.train)
    notes = [*split.notes, *found.notes]
    if found.test:
        split = replace(split, test=found.test, how=f"the test folder of {place}")
    else:
        notes.append(f"There is no score: {place} has no labelled recordings in a test folder.")

    plain = runner.run(
        split,
        recipe.changed(adaptation="none", adaptation_weight=None),
        training.part(0.04, 0.32, "Training on the source"),
        f"{name}, source only",
    )
    adapted = runner.run(
        split,
        recipe.changed(adaptation_weight=recipe.weight_in_use),
        replace(training.part(0.32, 0.94, "Adapting"), target=found.unlabelled),
        f"{name}, adapted to {place} by {recipe.adaptation}",
    )

    from evstudio.analysis.networks.adaptation.views import view_of  # It needs torch.

    views = []
    for (run, model), start in ((plain, 0.94), (adapted, 0.97)):
        part = progress.part(start, start + 0.03, "Embedding the features")
        views.append(
            view_of(cast("NetworkModel", model), split.train.items, found.unlabelled, part)
        )
        notes += [run.not_kept] if run.not_kept else []
        notes += [f"Scored on {run.test}."] if run.test != split.how else []
    return Comparison(plain, adapted, views, split.how if found.test else None, notes)
