"""Trained models: what all have in common, and what each task adds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis import tracking
from evstudio.analysis.asynchronous.layers import EngineName
from evstudio.analysis.classification.boxes import BOX, BoxDetector, Boxes, Finder, Stepper
from evstudio.analysis.classification.examples import Examples, Shape, fits, frame_amid, on_sensor
from evstudio.analysis.classification.model_file import save_model
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.training import Arrays, Training
from evstudio.analysis.selection import Classes
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame
from evstudio.recordings.tracks import Span

NO_FRAME = "The model was trained with camera frames, and there is none."


@dataclass(frozen=True, eq=False)
class Model[OwnRecipe: Recipe](ABC):
    """Plain data. `sensor` is that of the training data, and simulated if some of it was.

    `seen` holds the spans that it learnt from or was adapted to, by their recording's fingerprint.
    `shapes` says how each class with tracks was mostly labelled.
    """

    recipe: OwnRecipe
    classes: tuple[str, ...]
    sensor: Sensor
    arrays: Arrays
    seen: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    shapes: Mapping[str, Shape] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Kernels index the arrays unchecked, and a model may come from any file."""
        for name, (kind, shape) in self.layout().items():
            array = self.arrays.get(name)
            if array is None or array.dtype != kind or array.shape != shape:
                raise InputError(f"Its {name} must be {'×'.join(map(str, shape))} numbers.")
            if not np.isfinite(array).all():
                raise InputError(f"Its {name} must be finite.")

    @classmethod
    @abstractmethod
    def train(cls, examples: Examples, recipe: OwnRecipe, training: Training) -> Self: ...

    @abstractmethod
    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        """The type and shape of each array. Refuses a recipe that is not filled in."""

    def check(self, sensor: Sensor) -> None:  # noqa: B027 (most models run on any)
        """Say why, if the model cannot run on this sensor's events."""

    @property
    def neurons(self) -> NDArray[np.float32] | None:
        """FEAST's weights to look at, neurons × side × side, if it has any."""
        return None

    def winners(self, events: Events) -> NDArray[np.uint16]:
        """The neuron that takes each event, with these as the whole stream. None is 65,535."""
        raise InputError("This model has no neurons.")

    @property
    def has_representation(self) -> bool:
        return False

    def representation(self, events: Events) -> NDArray[np.float32]:
        """The image that it makes of events of any sensor: channels × rows × columns."""
        raise InputError("This model makes no image of events: only networks do.")

    def recomputed(self, events: Events, start: int, t: int) -> NDArray[np.float32]:
        """Each pixel's share of the layers that are redone to take in the events from `start`."""
        raise InputError("This model recomputes nothing: only detectors do.")

    @property
    def warm_up_us(self) -> int:
        """Events that are older than this hardly bear on what it says."""
        return 0

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        save_model(self, Path(path), overwrite)


class Predictor(Protocol):
    """Classifies one stream, from a file or a camera. Any chunking gives the same classes."""

    def classify(self, events: Events) -> NDArray[np.uint8]:
        """Each event's class number, from that event and the earlier ones alone."""


class ObjectModel[OwnRecipe: Recipe](Model[OwnRecipe]):
    """Learns from tracks, and finds objects. `classes` count from 1, as in labels."""

    @property
    @abstractmethod
    def warm_up_us(self) -> int: ...

    @abstractmethod
    def detector(self, sensor: Sensor) -> tracking.Detector:
        """Finds objects in a new stream."""


class EventModel[OwnRecipe: Recipe](ObjectModel[OwnRecipe]):
    """Gives each event a class."""

    @abstractmethod
    def predictor(self, sensor: Sensor) -> Predictor:
        """The state of a new stream. It calls `check`."""

    def detector(self, sensor: Sensor) -> tracking.Detector:
        classes = Classes(self.classes, self.predictor(sensor).classify)
        return tracking.PredictionDetector(classes, sensor)

    def predict(self, recording: Recording, progress: Progress = SILENT) -> NDArray[np.uint8]:
        """One class number per event of the recording, 0 for background."""
        chunks = (classes for _, classes in self.predict_chunks(recording, progress))
        return np.concatenate([np.empty(0, np.uint8), *chunks])

    def predict_chunks(
        self, recording: Recording, progress: Progress = SILENT
    ) -> Iterator[tuple[Events, NDArray[np.uint8]]]:
        """As `predict`, piece by piece, in memory that does not grow with the recording."""
        predictor = self.predictor(recording.sensor)
        done = 0
        for events in recording.chunks():
            progress.report(done / max(recording.count, 1))
            done += len(events)
            yield events, predictor.classify(events)


class BoxModel[OwnRecipe: Recipe](ObjectModel[OwnRecipe]):
    """A detector: it gives boxes, at any moment."""

    @abstractmethod
    def finder(
        self, sensor: Sensor, engine: EngineName = "async", min_score: float | None = None
    ) -> Finder:
        """The state of a new stream. It calls `check`. By default it keeps `self.min_score`."""

    @property
    @abstractmethod
    def min_score(self) -> float:
        """What a box must reach to count as found."""

    @property
    @abstractmethod
    def step_us(self) -> int:
        """How often it looks at a stream."""

    def stepper(
        self, sensor: Sensor, engine: EngineName = "async", min_score: float | None = None
    ) -> Stepper:
        finder = self.finder(sensor, engine, min_score)
        return Stepper(finder, sensor, self.step_us, self.warm_up_us)

    def detector(self, sensor: Sensor) -> BoxDetector:
        return BoxDetector(self.stepper(sensor), self.classes, self.step_us)

    def recomputed(self, events: Events, start: int, t: int) -> NDArray[np.float32]:
        finder = self.finder(events.sensor)
        finder.look(events.between(None, start), start - 1)
        finder.look(events.between(start), t)
        return finder.recomputed()

    def predict(
        self, recording: Recording, progress: Progress = SILENT, engine: EngineName = "async"
    ) -> Boxes:
        """The boxes of each step, with the fields t, x, y, w, h, class and score."""
        return np.concatenate([np.empty(0, BOX), *self.predict_steps(recording, progress, engine)])

    def predict_steps(
        self, recording: Recording, progress: Progress = SILENT, engine: EngineName = "async"
    ) -> Iterator[Boxes]:
        """As `predict`, step by step, in memory that does not grow with the recording."""
        stepper, first = self.stepper(recording.sensor, engine), recording.t_first
        for events in recording.chunks():
            for t, boxes in stepper.add(events):
                progress.report((t - first) / (recording.t_last + 1 - first))
                yield boxes
        yield from (boxes for _, boxes in stepper.finish())


class RecordingModel[OwnRecipe: Recipe](Model[OwnRecipe]):
    """Gives one class to a recording, or to a stretch of one. `classes` count from 0."""

    @abstractmethod
    def scores(self, chunks: Iterable[Events]) -> NDArray[np.float32]:
        """How well each class suits these events, which are in order and on the model's sensor."""

    @property
    def uses_frames(self) -> bool:
        return False

    def scores_with(self, chunks: Iterable[Events], frame: Frame | None) -> NDArray[np.float32]:
        """As `scores`. A model that `uses_frames` needs the camera frame amid the events."""
        return self.scores(chunks)

    @property
    @abstractmethod
    def duration_us(self) -> int:
        """How long a training recording typically was. So much of a live stream is classified."""

    def check(self, sensor: Sensor) -> None:
        if not fits(sensor, own := self.sensor):
            raise InputError(
                f"The model was trained on {own.width}×{own.height} pixels, and cannot judge "
                f"{sensor.width}×{sensor.height}. Crop or downsample to that size, or train again."
            )

    def predict(
        self, recording: Recording, start: int | None = None, stop: int | None = None
    ) -> str:
        self.check(recording.sensor)
        chunks = (on_sensor(events, self.sensor) for events in recording.chunks(start, stop))
        first = recording.t_first if start is None else max(start, recording.t_first)
        last = recording.t_last if stop is None else min(stop - 1, recording.t_last)
        frame = frame_amid(recording, first, last) if self.uses_frames else None
        return self.classes[int(self.scores_with(chunks, frame).argmax())]
