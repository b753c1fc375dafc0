"""The trained pipeline, and its run over a stream."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.classification.banks import (
    NO_WINNER,
    Layer,
    Matcher,
    learn_neurons,
    sole_winners,
)
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import EventModel
from evstudio.analysis.classification.pipeline.fitting import Fitting
from evstudio.analysis.classification.pipeline.noise_filter import NoiseFilter
from evstudio.analysis.classification.pipeline.parts import parts_of, warm_up_us
from evstudio.analysis.classification.pipeline.pooling import Pooling, Pools
from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.analysis.classification.pipeline.scales import with_scales
from evstudio.analysis.classification.readout import Readout
from evstudio.analysis.classification.training import Training
from evstudio.jobs.kernels import shares, side_by_side
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


class PipelineModel(EventModel[PipelineRecipe]):
    """Its arrays are the neurons and the read-out's."""

    @classmethod
    def train(cls, examples: Examples, recipe: PipelineRecipe, training: Training) -> Self:
        reading = training.progress.part(0, 0.05, "Reading the labels")
        counts = training.stage(
            "counts", examples.fingerprint, lambda: {"counts": examples.count_events(reading)}
        )["counts"]
        scaling = training.part(0.05, 0.15, "Choosing the scales")
        recipe = with_scales(recipe, examples, counts, scaling)
        layer, _ = parts_of(recipe, len(examples.classes))
        fitting = Fitting(examples, recipe, counts)
        neurons = learn_neurons(examples, layer, training.part(0.15, 0.5, "Learning"), counts)
        readout = fitting.readout(neurons, training.part(0.5, 1, "Fitting the read-out"))
        arrays = {"neurons": neurons, **readout.to_arrays()}
        return cls(recipe, examples.classes, examples.sensor, arrays)

    @cached_property
    def parts(self) -> tuple[Layer, Pooling]:
        return parts_of(self.recipe, len(self.classes))

    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        layer, pooling = self.parts
        hidden = self.recipe.hidden_neurons if self.recipe.readout == "elm" else 0
        readout = Readout.layout(pooling.width, len(self.classes) + 1, hidden)
        return {"neurons": (np.float32, layer.shape), **readout}

    def check(self, sensor: Sensor) -> None:
        layer, pooling = self.parts
        layer.check(sensor)
        pooling.shape(sensor)

    @property
    def neurons(self) -> NDArray[np.float32]:
        return self.arrays["neurons"]

    def winners(self, events: Events) -> NDArray[np.uint16]:
        return sole_winners(self.neurons, self.parts[0], events)

    @property
    def warm_up_us(self) -> int:
        return warm_up_us(*self.parts) + self.recipe.filter_us

    def predictor(self, sensor: Sensor) -> PipelinePredictor:
        return PipelinePredictor(self, sensor)


class PipelinePredictor:
    """Classifies one stream. A gated event is background, and adds to no pool."""

    def __init__(self, model: PipelineModel, sensor: Sensor) -> None:
        model.check(sensor)
        (layer, pooling), recipe = model.parts, model.recipe
        self._matcher, self._pools = Matcher(model.neurons, layer, sensor), Pools(pooling, sensor)
        self._readout = Readout.from_arrays(model.arrays, elm=recipe.readout == "elm")
        self._gated = recipe.gate_pixels > 0
        self._filter = None
        if recipe.filter_us:
            self._filter = NoiseFilter(sensor, recipe.filter_us, recipe.filter_radius_px)

    def classify(self, events: Events) -> NDArray[np.uint8]:
        winners = self._matcher.winners(events)
        if self._gated:
            passed, classes = winners[0] != NO_WINNER, np.zeros(len(events), np.uint8)
            classes[passed] = self._decide(events[passed], winners[:, passed])
        else:
            classes = self._decide(events, winners)
        return self._filter(events, classes) if self._filter else classes

    def _decide(self, events: Events, winners: NDArray[np.uint16]) -> NDArray[np.uint8]:
        classes = np.empty(len(events), np.uint8)

        def decide(job: tuple[slice, Pools]) -> None:
            share, pools = job
            # Each core pools the earlier shares too, which costs little without their rows.
            chosen = np.zeros(share.stop, np.bool_)
            chosen[share] = True
            for block, rows in pools.blocks(events[: share.stop], winners[:, : share.stop], chosen):
                classes[block.stop - len(rows) : block.stop] = self._readout.decide(rows)

        # A share must be worth waking a thread and copying the maps.
        *others, last = shares(len(events), at_least=4_096 + self._pools.maps.size // 32)
        jobs = [(last, self._pools), *((share, self._pools.copy()) for share in others)]
        side_by_side(decide, jobs)
        return classes
