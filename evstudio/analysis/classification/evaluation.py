"""How a model does on labelled data."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from evstudio.analysis.classification.average_precision import BoxTally
from evstudio.analysis.classification.box_scoring import BoxScorer
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import (
    NO_FRAME,
    BoxModel,
    EventModel,
    Model,
    RecordingModel,
)
from evstudio.analysis.classification.slices import Slices
from evstudio.analysis.classification.table import METHODS
from evstudio.analysis.metrics import Scores, confusion, known, volume_scores
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.labels import MAX_CLASSES
from evstudio.recordings.side_files import Record

MAX_MISTAKES = 50

_WORDS = {"mAP": "mAP", "mAP_50_95": "mAP 0.5:0.95", "AP": "AP", "AP_50_95": "AP 0.5:0.95"}
MEANINGS = {
    "informedness": "Informedness is 0 for guessing, and 1 for no mistakes.",
    "sensitivity": "Sensitivity is the share of a class that is found.",
    "specificity": "Specificity is the share of all else that is not taken for the class.",
    "correlation": "Matthews' correlation is 0 for guessing, and 1 for no mistakes.",
    "accuracy": "Accuracy is the share that gets the right class.",
    "volume_informedness": "By space and time, not by events. Its chance level is the score of "
    "the raw events, as objects often fire more than their surroundings.",
    "precision": "Precision is the share of the boxes that lie on an object.",
    "recall": "Recall is the share of the objects that get a box.",
    "mAP": "mAP is the mean precision over all levels of recall: 1 for no mistakes.",
}


class Mistake(Record):
    """A moment worth a look. `words` say what is wrong there: "7 taken for 1"."""

    path: Path
    t: int
    words: str


class Evaluation(Record):
    """`scores` and `chance` have the same keys, of which `headline` matters most.

    `confusion` counts true classes by row and predicted ones by column, both in the order of
    `classes`; for events and boxes these begin with background. `per_class` scores each against
    the rest. `seen` says that the model learnt from some of this data. `mistakes` are the worst
    first. A detector's precision, recall and confusion are of the boxes that reach `min_score`.
    """

    headline: str
    scores: dict[str, float | None]
    chance: dict[str, float | None]
    classes: tuple[str, ...]
    confusion: list[list[int]]
    per_class: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    min_score: float | None = Field(None, exclude_if=lambda score: score is None)
    recordings: int
    simulated: bool
    seen: bool
    mistakes: tuple[Mistake, ...] = ()

    def rows(self) -> list[tuple[str, str, str]]:
        """Each score's name in words, its value and its chance level, the headline first."""
        names = dict.fromkeys((self.headline, *self.scores))
        return [(in_words(n), as_text(self.scores[n]), as_text(self.chance[n])) for n in names]

    def class_rows(self) -> list[tuple[str, str, str]]:
        """As `rows`, for a detector's average precision in each class."""
        classes = self.per_class.items()
        return [(f"AP of {name}", as_text(own["AP"]), "") for name, own in classes if "AP" in own]

    @property
    def summary(self) -> str:
        return f"{in_words(self.headline)} {as_text(self.scores[self.headline])}"

    @property
    def has_chance(self) -> bool:
        return any(level is not None for level in self.chance.values())

    @property
    def rules(self) -> str:
        """What a detector's scores count."""
        if self.min_score is None:
            return ""
        return (
            "A hit has an intersection over union of 0.5. Precision, recall and confusion count "
            f"boxes from a score of {self.min_score:.3g}."
        )

    def to_json(self) -> dict[str, object]:
        """With the scores at the top level."""
        return {**self.scores, **self.model_dump(mode="json", exclude={"scores"})}


def in_words(score: str) -> str:
    return _WORDS.get(score) or score.replace("_", " ").capitalize()


def as_text(score: float | None) -> str:
    return "–" if score is None else f"{score:z.3f}"


def evaluate(model: Model[Any], examples: Examples, progress: Progress = SILENT) -> Evaluation:
    """Classes are matched by name. One that the model lacks counts as missed."""
    task = METHODS[model.recipe.METHOD].task
    if task != examples.task:
        raise InputError(
            f"The model gives a class to each {task}, and the labels of {examples.name} to each "
            f"{examples.task}."
        )
    for example in examples:
        with blame(example.path.name):
            model.check(example.sensor)
    classes = tuple(dict.fromkeys((*model.classes, *examples.classes)))
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The model and the data have more than {MAX_CLASSES} classes in all.")
    found = _score(model, Examples(examples.items, classes), progress)
    worst = heapq.nlargest(MAX_MISTAKES, found.mistakes, key=lambda pair: pair[0])
    counts, first = found.counts, int(task == "event")
    scores = known({**counts.named(), **found.scores})
    return Evaluation(
        headline=found.headline,
        scores=scores,
        chance=dict.fromkeys(scores) | known(found.chance),
        classes=("background",) * first + classes,
        confusion=counts.confusion.tolist(),
        per_class={name: known(counts.of_class(n)) for n, name in enumerate(classes, first)},
        min_score=model.min_score if isinstance(model, BoxModel) else None,
        recordings=len({example.path for example in examples}),
        simulated=examples.sensor.simulated,
        seen=any(
            start <= b and a <= last
            for example in examples
            for a, b in model.seen.get(example.fingerprint, ())
            for start, last in example.spans
        ),
        mistakes=tuple(mistake for _, mistake in worst),
    )


@dataclass(frozen=True)
class _Found:
    """`mistakes` come with how bad they are. `scores` are those that `counts` does not give."""

    headline: str
    counts: Scores | BoxTally
    mistakes: list[tuple[float, Mistake]]
    scores: Mapping[str, float] = field(default_factory=dict)
    chance: Mapping[str, float] = field(default_factory=dict)


def _score(model: Model[Any], examples: Examples, progress: Progress) -> _Found:
    if isinstance(model, BoxModel):
        return _score_boxes(model, examples, progress)
    if isinstance(model, EventModel):
        return _score_events(model, examples, progress)
    assert isinstance(model, RecordingModel)
    return _score_recordings(model, examples, progress)


def _score_boxes(model: BoxModel[Any], examples: Examples, progress: Progress) -> _Found:
    """There is no chance level: what random boxes hit depends on how they are drawn."""
    scorer = BoxScorer(model, examples.classes, MAX_MISTAKES)
    mistakes: list[tuple[float, Mistake]] = []
    for done, example in enumerate(examples):
        part = progress.part(done / len(examples), (done + 1) / len(examples))
        for wrong, t, words in scorer.add(example, part):
            mistakes.append((wrong, Mistake(path=example.path, t=t, words=words)))
    return _Found("mAP", scorer.tally, mistakes)


def _score_events(model: EventModel[Any], examples: Examples, progress: Progress) -> _Found:
    classes = examples.classes
    counts = np.zeros((len(classes) + 1,) * 2, np.int64)
    volumes = np.zeros((2, len(classes), 2, 2))
    mistakes: list[tuple[float, Mistake]] = []
    for done, example in enumerate(examples):
        part = progress.part(done / len(examples), (done + 1) / len(examples))
        slices = Slices(example, classes)
        walk = Examples((example,), classes).walk(model.predictor, model.warm_up_us, part)
        for predictor, events, counting, truth in walk:
            predicted = predictor.classify(events)
            warm = slice(len(events) - np.count_nonzero(counting), None)
            counts += confusion(truth[warm], predicted[warm], len(counts))
            slices.add(events.t[warm], truth[warm], predicted[warm])
        volumes += slices.volumes(progress)
        for wrong, t, words in islice(slices.worst(), MAX_MISTAKES):
            mistakes.append((wrong, Mistake(path=example.path, t=t, words=words)))
    if not counts.any():
        raise InputError(f"The ranges to score in {examples.name} hold no events.")
    scores, (by_volume, by_chance) = Scores(counts), map(volume_scores, volumes)
    return _Found("informedness", scores, mistakes, by_volume, scores.chance() | by_chance)


def _score_recordings(model: RecordingModel[Any], examples: Examples, progress: Progress) -> _Found:
    truth, names = examples.numbers, examples.classes
    predicted = np.empty_like(truth)
    mistakes = []
    for done, (example, true) in enumerate(zip(examples, truth, strict=True)):
        progress.report(done / len(examples))
        frame = example.middle_frame() if model.uses_frames else None
        if model.uses_frames and frame is None:
            raise InputError(f"{example.path.name}: {NO_FRAME}")
        scores = model.scores_with(example.chunks(model.sensor), frame)
        predicted[done] = chosen = int(scores.argmax())
        if chosen != true:
            margin = scores[chosen] - (scores[true] if true < len(scores) else scores.min())
            words = f"{names[true]} taken for {names[chosen]}"
            middle = sum(example.spans[0]) // 2
            mistakes.append((float(margin), Mistake(path=example.path, t=middle, words=words)))
    counts = Scores(confusion(truth, predicted, len(names)), background=False)
    return _Found("accuracy", counts, mistakes, chance=counts.chance())
