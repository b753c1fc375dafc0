"""A trained model at work on one stream, giving events their features and classes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.banks import Matcher
from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.features import EventFeatures, layer_of
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.recipe import RingsRecipe
from evstudio.analysis.classification.rings.steps import Rings, RingSearch
from evstudio.analysis.classification.training import Arrays
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor


def trained_search(recipe: RingsRecipe, arrays: Arrays, sensor: Sensor) -> RingSearch:
    judge = Network.among(arrays, "judge")
    return RingSearch(sensor, recipe.scales[1:], arrays["voter"], judge, colour=bool(recipe.colour))


class RingStream:
    """Any chunking gives the same features."""

    def __init__(self, recipe: RingsRecipe, arrays: Arrays, sensor: Sensor) -> None:
        self._matcher = Matcher(arrays["neurons"], layer_of(recipe), sensor)
        self._search = trained_search(recipe, arrays, sensor)
        self._features = EventFeatures(recipe, len(arrays["found"]), sensor, self._search)

    @property
    def settled_at(self) -> float:
        return self._search.settled_at

    def describe(
        self, events: Events, chosen: NDArray[np.bool_], use: Callable[[slice, Floats], object]
    ) -> list[Rings]:
        """Hand `use` slices of the events in order, with a row per chosen one.

        Gives the rings of the steps that ended. Another thread matches and makes rows meanwhile.
        """
        steps = []

        def work(piece: tuple[slice, Rings | None]) -> None:
            if rings := piece[1]:
                steps.append(rings)
            for block, rows in self._features.blocks(events, winners.result()[0], chosen, *piece):
                use(block, rows)

        # Steps differ in cost, so the search may run as far ahead as it can.
        with ThreadPoolExecutor(1, thread_name_prefix="rings") as pool:
            winners = pool.submit(self._matcher.winners, events)
            list(pool.map(work, self._search.pieces(events)))
            winners.result()
        return steps


class RingPredictor:
    def __init__(self, recipe: RingsRecipe, arrays: Arrays, sensor: Sensor) -> None:
        self._stream = RingStream(recipe, arrays, sensor)
        self._readout = Network.among(arrays, "readout")

    def classify(self, events: Events) -> NDArray[np.uint8]:
        classes = np.empty(len(events), np.uint8)

        def decide(block: slice, rows: Floats) -> None:
            classes[block] = self._readout.scores(rows).argmax(axis=1)

        self._stream.describe(events, np.ones(len(events), np.bool_), decide)
        return classes
