"""FEAST's neurons in a classifier: learning them from examples, and each event's winners."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.thinning import Thinning
from evstudio.analysis.classification.training import Arrays, Lesson, Training
from evstudio.analysis.feast import Feast, TimeSurface
from evstudio.analysis.feast.gate import Gate
from evstudio.analysis.feast.matching import Banks
from evstudio.analysis.feast.surface import row_length
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor

NO_WINNER = 65_535

WARM_UP_TAUS = 16
"""What is older weighs less than exp(−16) in a patch, and exp(−8) in the root of a count."""

_SAMPLE_VALUES = 2**25
_SHOWINGS = 30


@dataclass(frozen=True)
class Layer:
    """All that decides the neurons, beside the examples.

    `weights` says who learns from what (El Arja 4.4.7). No label plays a part afterwards.
    - standard: one bank, from events as they come, without labels.
    - balanced: one bank, from as many events of each class.
    - mixed: a bank per class, from its events. Afterwards all neurons compete as one bank.
    - dedicated: the same banks, of which each gives every event a winner.

    `sizes` holds the neurons of each bank: one number, or one per class (for events, background
    first). An event is gated unless more than `gate_pixels` of its patch fired within `gate_us`.
    Learning draws `lessons` per neuron from a sample of `patches`: a win moves a neuron by `eta`,
    so it needs several times 1 / `eta` to settle.
    """

    sizes: tuple[int, ...]
    tau_us: int
    radius_px: int = 5
    weights: Literal["standard", "balanced", "mixed", "dedicated"] = "balanced"
    eta: float = 0.001
    colour: bool = False
    gate_pixels: int = 0
    gate_us: int = 10_000
    lessons: int = 8_000
    patches: int = 50_000
    seed: int = 0

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of the array of neurons."""
        return sum(self.sizes), 2 * self.radius_px + 1, 2 * self.radius_px + 1

    @property
    def warm_up_us(self) -> int:
        return max(WARM_UP_TAUS * self.tau_us, self.gate_us if self.gate_pixels else 0)

    def check(self, sensor: Sensor) -> None:
        """Say why, if it cannot run on this sensor."""
        if self.colour:
            self.stream(sensor)

    def stream(self, sensor: Sensor) -> tuple[TimeSurface, Gate | None]:
        surface = TimeSurface(sensor, self.radius_px, self.tau_us, self.colour)
        if not self.gate_pixels:
            return surface, None
        return surface, Gate(sensor, self.radius_px, self.gate_pixels, self.gate_us)


class Matcher:
    """The state of one stream. Any chunking gives the same winners."""

    def __init__(self, neurons: NDArray[np.float32], layer: Layer, sensor: Sensor) -> None:
        apart = layer.weights == "dedicated"
        self._banks = Banks(np.split(neurons, np.cumsum(layer.sizes)[:-1]) if apart else [neurons])
        self._surface, self._gate = layer.stream(sensor)

    def winners(self, events: Events) -> NDArray[np.uint16]:
        """Rows × events, of places in `neurons`: one row, or with dedicated weights one per bank.

        A gated event has `NO_WINNER` in every row.
        """
        winners = self._banks.winners(events, self._surface)
        if self._gate:
            winners[:, ~self._gate.passes(events)] = NO_WINNER
        return winners


def sole_winners(neurons: NDArray[np.float32], layer: Layer, events: Events) -> NDArray[np.uint16]:
    """One for each event of a whole stream: dedicated banks compete here."""
    together = replace(layer, weights="mixed")
    return Matcher(neurons, together, events.sensor).winners(events).ravel()


def learn_neurons(
    examples: Examples, layer: Layer, training: Training, counts: NDArray[np.int64] | None = None
) -> NDArray[np.float32]:
    """The neurons, bank after bank, for either task. `counts` are the events by class."""
    layer.check(examples.sensor)
    if layer.weights == "dedicated":
        layer = replace(layer, weights="mixed")

    def compute() -> Arrays:
        known = _count(examples, training.progress.part(0, 0.1)) if counts is None else counts
        samples = _samples(examples, layer, known, training.progress.part(0.1, 0.5))
        return {"neurons": _learn(samples, layer, training.part(0.5, 1))}

    return training.stage("neurons", [examples.fingerprint, asdict(layer)], compute)["neurons"]


def _count(examples: Examples, progress: Progress) -> NDArray[np.int64]:
    if examples.task == "event":
        return examples.count_events(progress)
    counts = np.zeros(len(examples.classes), np.int64)
    for done, (example, number) in enumerate(zip(examples, examples.numbers, strict=True)):
        progress.report(done / len(examples))
        counts[number] += sum(map(len, example.chunks()))
    return counts


def _walk(
    examples: Examples, layer: Layer, progress: Progress
) -> Iterator[tuple[tuple[TimeSurface, Gate | None], Events, NDArray[np.bool_], NDArray[np.uint8]]]:
    """`Examples.walk` for either task."""
    if examples.task == "event":
        yield from examples.walk(layer.stream, layer.warm_up_us, progress)
        return
    for done, (example, number) in enumerate(zip(examples, examples.numbers, strict=True)):
        progress.report(done / len(examples))
        state = layer.stream(example.sensor)
        for events in example.chunks():
            yield state, events, np.ones(len(events), np.bool_), np.full(len(events), number)


def _samples(
    examples: Examples, layer: Layer, counts: NDArray[np.int64], progress: Progress
) -> list[NDArray[np.float32]]:
    """Each bank's patches, taken evenly through the examples."""
    blind, length = layer.weights == "standard", row_length(layer.radius_px)
    limit = min(layer.patches, _SAMPLE_VALUES // length)
    thinning = Thinning(counts.sum(keepdims=True) if blind else counts, limit)
    patches, owners = [np.empty((0, length), np.float32)], [np.empty(0, np.uint8)]
    for (surface, gate), events, labelled, classes in _walk(examples, layer, progress):
        chosen = thinning.choose(labelled, np.zeros_like(classes) if blind else classes)
        if gate:
            chosen &= gate.passes(events)
        patches.append(surface.patches(events, chosen))
        owners.append(classes[chosen])
    samples, names = [np.concatenate(patches)], ["the examples"]
    if layer.weights == "mixed":
        owner = np.concatenate(owners)
        samples = [samples[0][owner == number] for number in range(len(counts))]
        names = ["the background", *(f'"{name}"' for name in examples.classes)][-len(counts) :]
    for name, sample in zip(names, samples, strict=True):
        if not len(sample):
            advice = " Too few pass the gate: ask for fewer pixels." if layer.gate_pixels else ""
            raise InputError(f"The neurons have no event of {name} to learn from.{advice}")
    return samples


def _learn(
    samples: list[NDArray[np.float32]], layer: Layer, training: Training
) -> NDArray[np.float32]:
    """FEAST favours what is recent, so it gets its patches in random order."""
    banks = [
        Feast(size, layer.radius_px, layer.tau_us, layer.eta, layer.seed + number)
        for number, size in enumerate(layer.sizes)
    ]
    rng = np.random.default_rng(layer.seed)
    per_neuron = -(-layer.lessons // _SHOWINGS)
    seen, missed, miss_rates, means = [0], 0, [], []
    for showing in range(_SHOWINGS):
        training.progress.report(showing / _SHOWINGS)
        for bank, sample in zip(banks, samples, strict=True):
            for picks in rng.integers(len(sample), size=(len(bank.weights), per_neuron)):
                training.progress.check()
                bank.learn(sample[picks])
        neurons = np.concatenate([bank.weights for bank in banks])
        thresholds = np.concatenate([bank.thresholds for bank in banks])
        seen.append(sum(bank.seen for bank in banks))
        before, missed = missed, sum(bank.missed for bank in banks)
        miss_rates.append((missed - before) / (seen[-1] - seen[-2]))
        means.append(float(thresholds.mean()))
        curves = {"Miss rate": tuple(miss_rates), "Mean threshold": tuple(means)}
        training.show(Lesson("Patches", seen[1:], curves, neurons.copy(), thresholds))
    return neurons
