"""A detector's state in one stream."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evstudio.analysis.asynchronous import Engine
from evstudio.analysis.asynchronous.layers import EngineName
from evstudio.analysis.classification.boxes import Boxes
from evstudio.analysis.classification.training import Arrays
from evstudio.analysis.classification.yole.decoding import decoded, suppressed
from evstudio.analysis.classification.yole.plan import REGION, SLOPE, Plan
from evstudio.analysis.classification.yole.recipe import YoleRecipe
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class YoleFinder:
    """The engine sees a sensor of whole regions, as pooling would drop what is left over."""

    def __init__(
        self, plan: Plan, arrays: Arrays, engine: EngineName, min_score: float, sensor: Sensor
    ) -> None:
        self._recipe, self._sensor = plan.recipe, sensor
        self._arrays, self._min_score = arrays, min_score
        surface, (_, rows, columns) = plan.recipe.surface, plan.output
        region_px = REGION * surface.shrink
        self._padded = replace(plan.sensor, width=columns * region_px, height=rows * region_px)
        self._engine = Engine(plan.stack(arrays), surface, self._padded, engine)

    def output(self, events: Events, t: int) -> NDArray[np.float32]:
        """The last layer's, as `decoding` describes it."""
        padded = Events.trusted(events.t, events.x, events.y, events.p, self._padded)
        output = self._engine.step(padded, t)
        if not isinstance(self._recipe, YoleRecipe):
            return output
        hidden = self._dense("dense0", expit(output).ravel())
        dense = self._dense("dense1", np.maximum(hidden, SLOPE * hidden)).reshape(output.shape)
        return output + dense if self._recipe.shortcut else dense

    def look(self, events: Events, t: int) -> Boxes:
        recipe = self._recipe
        found = decoded(
            self.output(events, t), recipe.boxes, recipe.surface.shrink, self._min_score
        )
        found["t"] = t
        return suppressed(found, recipe.max_overlap)

    def recomputed(self) -> NDArray[np.float32]:
        return self._engine.recomputed()[: self._sensor.height, : self._sensor.width]

    def _dense(self, name: str, values: NDArray[np.float32]) -> NDArray[np.float32]:
        # Not by BLAS, whose idle threads would spin between the steps and starve the camera.
        products = np.einsum("ij,j", self._arrays[f"{name}.weight"], values)
        return np.asarray(products + self._arrays[f"{name}.bias"])
