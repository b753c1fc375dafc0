"""One class for a recording, from how often each of FEAST's neurons won where."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.classification.banks import Layer, learn_neurons, sole_winners
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import RecordingModel
from evstudio.analysis.classification.readout import Hidden, Readout, RidgeSums
from evstudio.analysis.classification.recipe import MAX_TAU_US, MIN_TAU_US
from evstudio.analysis.classification.training import Arrays, Training
from evstudio.analysis.classification.whole.features import Features, width
from evstudio.analysis.classification.whole.landmarks import Landmarks
from evstudio.analysis.classification.whole.recipes import CountsRecipe
from evstudio.analysis.classification.whole.statistics import (
    column,
    statistics_table,
    typical_duration_us,
)
from evstudio.analysis.feast.network import MAX_NEURONS
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

MAX_FEATURES = 32_768

_REGULARISATION = {"kernel": 0.02, "linear": 0.1, "elm": 0.1}


class CountsModel(RecordingModel[CountsRecipe]):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.duration_us <= 0:
            raise InputError("Its duration must be above zero.")
        if self._landmarks and not (self._landmarks.gamma > 0 and len(self._landmarks.rows)):
            raise InputError("It needs a landmark, and a gamma above zero.")

    @classmethod
    def train(cls, examples: Examples, recipe: CountsRecipe, training: Training) -> Self:
        examples.check_one_size()
        table = statistics_table(examples, training.part(0, 0.1))
        counts = np.bincount(examples.numbers, column(table, "events")).astype(np.int64)
        if not counts.any():
            raise InputError(f"There are no events in {examples.name}.")
        recipe = _filled_in(recipe, examples.sensor, table)
        layer = _layer(recipe, len(examples.classes))
        neurons = learn_neurons(examples, layer, training.part(0.1, 0.5, "Learning"), counts)
        features = Features(recipe, layer, neurons)
        arrays = {
            "neurons": neurons,
            "duration_us": np.array([typical_duration_us(table)]),
            **_fit(features, examples, training.part(0.5, 0.95, "Counting")),
        }
        return cls(recipe, examples.classes, examples.sensor, arrays)

    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        inputs = width(self.recipe, self._layer)
        own: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
            "neurons": (np.float32, self._layer.shape),
            "duration_us": (np.int64, (1,)),
            "scales": (np.float32, (inputs,)),
        }
        if self.recipe.readout == "kernel":
            count = np.size(self.arrays.get("landmarks", ())) // inputs
            own |= {"landmarks": (np.float32, (count, inputs)), "gamma": (np.float64, (1,))}
            inputs = count
        hidden = self.recipe.hidden_neurons if self.recipe.readout == "elm" else 0
        return own | Readout.layout(inputs, len(self.classes), hidden)

    def check(self, sensor: Sensor) -> None:
        super().check(sensor)
        if self.recipe.colour != "none" and not sensor.colour:
            raise InputError(
                "The model goes by colour channels, and this recording is monochrome. Set its "
                'colour layout if it has one, or train with colour = "none".'
            )

    @property
    def duration_us(self) -> int:
        return int(self.arrays["duration_us"][0])

    @property
    def neurons(self) -> NDArray[np.float32]:
        return self.arrays["neurons"]

    def winners(self, events: Events) -> NDArray[np.uint16]:
        return sole_winners(self.neurons, self._layer, events)

    def scores(self, chunks: Iterable[Events]) -> NDArray[np.float32]:
        """Near 1 for the class that the events have, and near 0 for the others."""
        row = Features(self.recipe, self._layer, self.neurons).of(chunks)[None]
        row *= self.arrays["scales"]
        if self._landmarks:
            row = self._landmarks.likeness(row).astype(np.float32)
        return Readout.from_arrays(self.arrays, self.recipe.readout == "elm").scores(row).ravel()

    @cached_property
    def _layer(self) -> Layer:
        return _layer(self.recipe, len(self.classes))

    @cached_property
    def _landmarks(self) -> Landmarks | None:
        if self.recipe.readout != "kernel":
            return None
        return Landmarks(self.arrays["landmarks"], float(self.arrays["gamma"][0]))


def _filled_in(recipe: CountsRecipe, sensor: Sensor, table: NDArray[np.float64]) -> CountsRecipe:
    """τ is the time in which a busy pixel fires three times, or a tenth of a recording if less."""
    table = table[column(table, "events") > 0]
    busy_pixels = 12 * column(table, "spread-x") * column(table, "spread-y")  # of an even patch
    share = np.minimum(3 * busy_pixels / column(table, "events"), 0.1)
    tau_us = np.median(share * column(table, "duration"))
    from_data = {
        "tau_us": int(np.clip(float(f"{tau_us:.2g}"), MIN_TAU_US, MAX_TAU_US)),
        "radius_px": min(max(min(sensor.shape) // 12, 2), 5),
        "regularisation": _REGULARISATION[recipe.readout],
    }
    if recipe.colour == "counts" and not sensor.colour:
        recipe = recipe.changed(colour="none")
    return recipe.changed(**from_data | recipe.model_dump(exclude_none=True))


def _layer(recipe: CountsRecipe, classes: int) -> Layer:
    if not (recipe.tau_us and recipe.radius_px):
        raise InputError("The recipe lacks a time constant or a patch radius.")
    layer = Layer(
        (recipe.neurons,) if recipe.weights == "standard" else (recipe.class_neurons,) * classes,
        recipe.tau_us,
        recipe.radius_px,
        recipe.weights,
        recipe.eta,
        recipe.colour == "neurons",
        recipe.gate_pixels,
        recipe.gate_us,
        lessons=round(8 / recipe.eta),
        seed=recipe.seed,
    )
    if sum(layer.sizes) > MAX_NEURONS or width(recipe, layer) > MAX_FEATURES:
        raise InputError(
            f"{sum(layer.sizes):,} neurons give {width(recipe, layer):,} counts, and the limits "
            f"are {MAX_NEURONS:,} and {MAX_FEATURES:,}: use fewer neurons or a coarser grid."
        )
    return layer


def _fit(features: Features, examples: Examples, training: Training) -> Arrays:
    """The arrays that follow the counts. The first block gives the scales and the landmarks."""
    recipe = features.recipe
    regularisation = recipe.regularisation or _REGULARISATION[recipe.readout]
    sizes = np.bincount(examples.numbers)
    class_weights = sizes.mean() / sizes if recipe.balanced else np.ones(len(sizes))
    rest = features.blocks(examples, training)
    first = next(rest)
    scales = features.scales(*first)
    blocks = ((rows * scales, numbers) for rows, numbers in chain([first], rest))
    if recipe.readout == "kernel":
        landmarks = Landmarks.of(first[0] * scales)
        readout = landmarks.fit(blocks, class_weights, regularisation)
        gamma = np.array([landmarks.gamma])
        return {
            "scales": scales,
            "landmarks": landmarks.rows,
            "gamma": gamma,
            **readout.to_arrays(),
        }
    elm = recipe.readout == "elm"
    hidden = Hidden.random(len(scales), recipe.hidden_neurons, recipe.seed) if elm else None
    sums = RidgeSums(len(scales), class_weights, hidden)
    for rows, numbers in blocks:
        sums.add(rows, numbers)
    return {"scales": scales, **sums.solve(regularisation).to_arrays()}
