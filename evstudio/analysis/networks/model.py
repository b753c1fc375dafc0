"""A trained network as a model of whole recordings."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.model import NO_FRAME, RecordingModel
from evstudio.analysis.classification.training import Arrays, Training
from evstudio.analysis.networks.apart import fit_apart
from evstudio.analysis.networks.batches import EventBatch, Sample, frame_image
from evstudio.analysis.networks.dataset import gathered
from evstudio.analysis.networks.descent import choose_device
from evstudio.analysis.networks.fitting import check_data, fit
from evstudio.analysis.networks.network import Network
from evstudio.analysis.networks.recipe import NetworkRecipe
from evstudio.analysis.networks.weights import arrays_of, inferring, layout_of, loaded
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.streams import Frame


class NetworkModel(RecordingModel[NetworkRecipe]):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.duration_us <= 0:
            raise InputError("Its duration must be above zero.")
        if any((each < 0).any() for name, each in self.arrays.items() if "running_var" in name):
            raise InputError("Its variances must not be negative.")

    @classmethod
    def train(cls, examples: Examples, recipe: NetworkRecipe, training: Training) -> Self:
        """In a process of its own. A training that was stopped is resumed."""
        # These refusals need not wait for a process to start.
        check_data(examples, recipe, training.target)
        choose_device(recipe)
        return cls._of_weights(fit_apart(fit, examples, recipe, training), examples, recipe)

    @classmethod
    def of(cls, network: Network, examples: Examples, recipe: NetworkRecipe) -> Self:
        """The network that `fit` made of these examples."""
        return cls._of_weights(arrays_of(network), examples, recipe)

    @classmethod
    def _of_weights(cls, weights: Arrays, examples: Examples, recipe: NetworkRecipe) -> Self:
        durations = [each.spans[-1][1] + 1 - each.spans[0][0] for each in examples]
        arrays = {**weights, "duration_us": np.array([np.median(durations)], np.int64)}
        return cls(recipe.filled_in(len(examples)), examples.classes, examples.sensor, arrays)

    def layout(self) -> Mapping[str, tuple[DTypeLike, tuple[int, ...]]]:
        return layout_of(self._untrained) | {"duration_us": (np.int64, (1,))}

    def network(self) -> Network:
        """A new copy of the torch module, on the CPU and in eval mode."""
        return loaded(self._untrained, self.arrays)

    @property
    def duration_us(self) -> int:
        return int(self.arrays["duration_us"][0])

    @property
    def uses_frames(self) -> bool:
        return self.recipe.frames

    def scores(self, chunks: Iterable[Events]) -> NDArray[np.float32]:
        return self.scores_with(chunks, None)

    def scores_with(self, chunks: Iterable[Events], frame: Frame | None) -> NDArray[np.float32]:
        """Each class's probability."""
        if self.uses_frames and frame is None:
            raise InputError(NO_FRAME)
        image = frame_image(frame, self.sensor.shape) if frame and self.uses_frames else None
        sample = Sample(gathered(chunks, self.sensor), frame=image)
        batch, network = EventBatch([sample]), self._network
        with inferring():
            chances: NDArray[np.float32] = network(batch).logits[0].softmax(dim=0).numpy()
        return chances

    @property
    def has_representation(self) -> bool:
        return True

    def representation(self, events: Events) -> NDArray[np.float32]:
        batch, layer = EventBatch.of([gathered([events], events.sensor)]), self._network.layer
        with inferring():
            image: NDArray[np.float32] = layer(batch)[0].numpy()
        return image

    @cached_property
    def _network(self) -> Network:
        return self.network()

    def _untrained(self) -> Network:
        return Network(self.recipe, len(self.classes), self.sensor.shape)
