"""A trained YOLE or fcYOLE."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.asynchronous import LeakyLayer
from evstudio.analysis.asynchronous.layers import EngineName
from evstudio.analysis.classification.examples import Examples, fits
from evstudio.analysis.classification.model import BoxModel
from evstudio.analysis.classification.table import imported
from evstudio.analysis.classification.training import Training
from evstudio.analysis.classification.yole.finder import YoleFinder
from evstudio.analysis.classification.yole.plan import Plan
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe, YoleRecipe
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class YoleModel(BoxModel[FcYoleRecipe]):
    """Its arrays are the layers of its `Plan`, with batch norm folded in."""

    @classmethod
    def train(cls, examples: Examples, recipe: FcYoleRecipe, training: Training) -> Self:
        plan, classes, arrays = imported("networks.yole.training:train")(examples, recipe, training)
        return cls(plan.recipe, classes, plan.sensor, arrays)

    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        layout: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {}
        for name, shape in self._plan(self.sensor).shapes.items():
            layout[f"{name}.weight"] = np.float32, shape
            layout[f"{name}.bias"] = np.float32, shape[:1]
        return layout

    def check(self, sensor: Sensor) -> None:
        if self.recipe.colours and not sensor.colour:
            raise InputError(
                "The model was trained on colour, and this sensor has none. Set the recording's "
                'colour layout, or train again with "colours" off.'
            )
        if isinstance(self.recipe, YoleRecipe) and not fits(sensor, own := self.sensor):
            raise InputError(
                f"YOLE's fully connected layers were trained on {own.width}×{own.height} pixels, "
                f"and cannot run on {sensor.width}×{sensor.height}. fcYOLE runs on any size."
            )
        self._plan(sensor).check_memory()

    def finder(
        self, sensor: Sensor, engine: EngineName = "async", min_score: float | None = None
    ) -> YoleFinder:
        self.check(sensor)
        least = self.min_score if min_score is None else min_score
        return YoleFinder(self._plan(sensor), self.arrays, engine, least, sensor)

    @property
    def min_score(self) -> float:
        return self.recipe.min_score

    @property
    def step_us(self) -> int:
        return self.recipe.step_us

    @property
    def warm_up_us(self) -> int:
        return self.recipe.memory_us

    @property
    def has_representation(self) -> bool:
        return True

    def representation(self, events: Events) -> NDArray[np.float32]:
        """The leaky surface at the last event."""
        layer = LeakyLayer(self.recipe.surface, events.sensor).add(events)
        return layer.at(int(events.t[-1]) if events else 0)

    def _plan(self, sensor: Sensor) -> Plan:
        if isinstance(self.recipe, YoleRecipe):
            sensor = replace(sensor, width=self.sensor.width, height=self.sensor.height)
        return Plan(self.recipe, len(self.classes), sensor)
