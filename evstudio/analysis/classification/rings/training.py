"""Training: the scales, the neurons, what tells objects' rings, and what tells their events."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.classification.banks import learn_neurons
from evstudio.analysis.classification.examples import Examples
from evstudio.analysis.classification.pipeline import scales
from evstudio.analysis.classification.pipeline.recipe import PipelineRecipe
from evstudio.analysis.classification.rings.detector import Tally, fair_score
from evstudio.analysis.classification.rings.features import in_likely_ring, layer_of, ring_columns
from evstudio.analysis.classification.rings.network import Network
from evstudio.analysis.classification.rings.recipe import MAX_RADIUS_PX, MIN_RADIUS_PX, RingsRecipe
from evstudio.analysis.classification.rings.ring_lessons import all_round, learn_rings
from evstudio.analysis.classification.rings.steps import RADIUS_CELLS
from evstudio.analysis.classification.rings.streams import RingStream
from evstudio.analysis.classification.thinning import Thinning
from evstudio.analysis.classification.training import Arrays, Training
from evstudio.jobs.progress import Progress
from evstudio.recordings.sensor import Sensor

WIDER = 1.6
"""Rings are sought up to so many times the labelled radii. A missed large one costs most."""
UPDATES, PENALTY = 1_500, 0.003
RING_NOISE, WIN_NOISE, SOLE_WIN_NOISE = 0.2, 2.0, 0.5
"""In standard deviations. With less, the read-out knows the few labelled objects by their leaves.
The last is for objects that rings do not find, where the wins are all there is."""
OBJECT_WEIGHT = 1.5
"""Beside background's 1, as rings find the objects that they learnt from better than new ones."""


def train(
    examples: Examples, recipe: RingsRecipe, training: Training
) -> tuple[RingsRecipe, Arrays]:
    """The recipe with its scales and `colour` filled in, and the model's arrays."""
    counts = examples.count_events(training.progress.part(0, 0.03, "Reading the labels"))
    recipe = _with_scales(
        recipe, examples, counts, training.part(0.03, 0.08, "Choosing the scales")
    )
    if recipe.colour is None:
        recipe = recipe.changed(colour=len(examples.classes) > 1 and bool(examples.sensor.colour))
    learning = training.part(0.08, 0.2, "Learning features")
    neurons = learn_neurons(examples, layer_of(recipe), learning, counts)
    searching = training.progress.part(0.2, 0.65, "Learning rings")
    inputs = [examples.fingerprint, recipe.scales, recipe.colour, recipe.seed]
    rings = training.stage("rings", inputs, lambda: learn_rings(examples, recipe, searching))
    arrays = {"neurons": neurons, **rings}
    readout = _fit_readout(
        examples, recipe, counts, arrays, training.progress.part(0.65, 1, "Fitting")
    )
    return recipe, {**arrays, **readout}


def _with_scales(
    recipe: RingsRecipe, examples: Examples, counts: NDArray[np.int64], training: Training
) -> RingsRecipe:
    """Other objects of the same kind will be somewhat smaller and larger than those labelled."""
    radii = [
        sum(keyframe.half_size) / 2
        for example in examples
        for track in example.labels.tracks
        for keyframe in track.keyframes
    ]
    small, large = np.quantile(radii or [12], [0.01, 0.99])
    # Beyond a fifth more, the range is not worth coarser cells.
    wide = min(WIDER * large, RADIUS_CELLS[1] * math.ceil(1.2 * large / RADIUS_CELLS[1]))
    most = recipe.max_radius_px or MAX_RADIUS_PX
    least = recipe.min_radius_px or int(np.clip(0.7 * small - 1, MIN_RADIUS_PX, most))
    plain = scales.with_scales(PipelineRecipe(tau_us=recipe.tau_us), examples, counts, training)
    return recipe.changed(
        tau_us=plain.tau_us,
        min_radius_px=least,
        max_radius_px=recipe.max_radius_px or min(max(math.ceil(wide), least), most),
    )


def _fit_readout(
    examples: Examples,
    recipe: RingsRecipe,
    counts: NDArray[np.int64],
    arrays: Arrays,
    progress: Progress,
) -> Arrays:
    """The read-out, and from the same pass the score at which a track counts."""
    thinning, rows, owners, early = Thinning(counts, recipe.max_events), [], [], []
    tallies = [Tally(example, examples.classes) for example in examples]
    each, round_objects = iter(tallies), all_round(arrays)

    def begin(sensor: Sensor) -> tuple[RingStream, Tally]:
        return RingStream(recipe, arrays, sensor), next(each)

    walk = examples.walk(begin, recipe.warm_up_us, progress.part(0, 0.8))
    for (stream, tally), events, labelled, classes in walk:
        chosen = thinning.choose(labelled, classes)
        for rings in stream.describe(events, chosen, lambda _, block: rows.append(block)):
            tally.add(rings)
        owners.append(classes[chosen])
        early.append(events.t[chosen] < stream.settled_at)
    features, truth = np.concatenate(rows), np.concatenate(owners)
    if round_objects:
        # Objects whose rings cannot be known yet would teach it to guess at every stream's start.
        fair = ~np.concatenate(early) | in_likely_ring(features) | (truth == 0)
        features, truth = features[fair], truth[fair]
    noise = np.full(features.shape[1], WIN_NOISE if round_objects else SOLE_WIN_NOISE, np.float32)
    noise[: ring_columns(len(examples.classes))] = RING_NOISE
    shares = np.array([1, *[OBJECT_WEIGHT if round_objects else 1] * len(examples.classes)])
    settings = UPDATES, PENALTY, noise, recipe.seed, progress.part(0.8, 1)
    readout = Network.fit(features, truth, shares, *settings)
    return {**readout.arrays("readout"), "min_score": np.array([fair_score(tallies)])}
