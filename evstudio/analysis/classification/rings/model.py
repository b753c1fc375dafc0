"""The trained default classifier."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.classification.banks import sole_winners
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import EventModel, Predictor
from evstudio.analysis.classification.rings.candidates import judged_by
from evstudio.analysis.classification.rings.detector import RingDetector
from evstudio.analysis.classification.rings.features import feature_count, layer_of
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.rings.ring_lessons import all_round
from evstudio.analysis.classification.rings.streams import RingPredictor, trained_search
from evstudio.analysis.classification.rings.training import train
from evstudio.analysis.classification.rings.votes import VOTER
from evstudio.analysis.classification.training import Training
from evstudio.analysis.tracking.detectors import Detector
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class RingsModel(EventModel[RingsRecipe]):
    """Its voter proposes rings, its judge weighs them, and its read-out classes events."""

    @classmethod
    def train(cls, examples: Examples, recipe: RingsRecipe, training: Training) -> Self:
        recipe, arrays = train(examples, recipe, training)
        return cls(recipe, examples.classes, examples.sensor, arrays)

    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        classes = len(self.classes)
        return {
            "neurons": (np.float32, layer_of(self.recipe).shape),
            "voter": (np.float32, (VOTER,)),
            "min_score": (np.float64, (1,)),
            "found": (np.float64, (classes,)),
            **Network.layout("judge", judged_by(bool(self.recipe.colour)), classes + 1),
            **Network.layout("readout", feature_count(self.recipe.neurons, classes), classes + 1),
        }

    def check(self, sensor: Sensor) -> None:
        layer_of(self.recipe).check(sensor)

    @property
    def neurons(self) -> NDArray[np.float32]:
        return self.arrays["neurons"]

    def winners(self, events: Events) -> NDArray[np.uint16]:
        return sole_winners(self.neurons, layer_of(self.recipe), events)

    @property
    def warm_up_us(self) -> int:
        return self.recipe.warm_up_us

    def predictor(self, sensor: Sensor) -> Predictor:
        return RingPredictor(self.recipe, self.arrays, sensor)

    def detector(self, sensor: Sensor) -> Detector:
        if not all_round(self.arrays):
            return super().detector(sensor)
        self.check(sensor)
        search = trained_search(self.recipe, self.arrays, sensor)
        return RingDetector(search, self.classes, float(self.arrays["min_score"][0]))
