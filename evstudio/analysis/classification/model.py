"""A trained per-event classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.model_file import ModelFile
from evstudio.analysis.classification.pooling import PooledFeatures
from evstudio.analysis.classification.readout import Readout
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.metrics import Scores
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.events import Events
from evstudio.recordings.recording import Recording
from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.sensor import Sensor


class Predictor:
    """Classifies one stream, from a file or a camera. Any chunking gives the same classes."""

    def __init__(
        self, neurons: NDArray[np.float32], readout: Readout, recipe: Recipe, sensor: Sensor
    ) -> None:
        self._features = PooledFeatures(neurons, recipe, sensor)
        self._readout = readout

    def classify(self, events: Events) -> NDArray[np.uint8]:
        """Each event's class number, from that event and the earlier ones alone."""
        classes = np.empty(len(events), np.uint8)
        for block, features in self._features.blocks(events):
            classes[block] = self._readout.decide(features)
        return classes


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` count from 1, as in labels. `simulated` says that some training data was.

    `neurons` holds the FEAST weights, neurons × side × side. `training_scores` come from the
    events that the model learnt from, so new data will score lower.
    """

    classes: tuple[str, ...]
    recipe: Recipe
    simulated: bool
    neurons: NDArray[np.float32]
    readout: Readout
    training_scores: Scores

    def predictor(self, sensor: Sensor) -> Predictor:
        """The state of a new stream."""
        return Predictor(self.neurons, self.readout, self.recipe, sensor)

    def predict(self, recording: Recording, progress: Progress = SILENT) -> NDArray[np.uint8]:
        """One class number per event of the recording, 0 for background."""
        return np.concatenate([np.empty(0, np.uint8), *self.predict_chunks(recording, progress)])

    def predict_chunks(
        self, recording: Recording, progress: Progress = SILENT
    ) -> Iterator[NDArray[np.uint8]]:
        """As `predict`, piece by piece, in memory that does not grow with the recording."""
        predictor = self.predictor(recording.sensor)
        done = 0
        for events in recording.chunks():
            progress.report(done / max(recording.count, 1))
            done += len(events)
            yield predictor.classify(events)

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        content = ModelFile(
            kind="event classifier",
            classes=self.classes,
            recipe=self.recipe,
            simulated=self.simulated,
            training_confusion=self.training_scores.confusion.tolist(),
            neurons=self.neurons.tolist(),
            readout_weights=self.readout.weights.tolist(),
            readout_biases=self.readout.biases.tolist(),
        )
        with whole_file(Path(path), overwrite) as draft:
            draft.write_text(content.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            content = ModelFile.read(path)
        except InputError as error:
            raise InputError(f"Cannot load the model. {error}") from error
        return cls(
            classes=content.classes,
            recipe=content.recipe,
            simulated=content.simulated,
            neurons=np.array(content.neurons, np.float32),
            readout=Readout(
                np.array(content.readout_weights, np.float32),
                np.array(content.readout_biases, np.float32),
            ),
            training_scores=Scores(np.array(content.training_confusion, np.int64)),
        )
