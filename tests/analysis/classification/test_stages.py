import numpy as np
import pytest

from evstudio import Events, InputError, Sensor
from evstudio.analysis.classification import Recipe
from evstudio.analysis.classification.examples import Thinning
from evstudio.analysis.classification.pooling import PooledFeatures
from evstudio.analysis.classification.readout import RidgeSums
from evstudio.analysis.feast import Feast
from tests.samples import SMALL, random_chunks, random_events


def plain_features(events, winners, recipe):
    counts = np.zeros((50, 50, recipe.neurons))
    before = events.t[0]
    for (t, x, y, _), winner in zip(events.to_array().tolist(), winners, strict=True):
        counts *= np.exp((before - t) / recipe.pooling_tau_us)
        row, column, before = y // recipe.cell_px, x // recipe.cell_px, t
        counts[row + 1, column + 1, winner] += 1
        cells = counts[row : row + 3, column : column + 3].reshape(9, -1)
        yield np.sqrt(np.vstack([cells, cells.sum(axis=0)]) / cells.sum()).ravel()


def features_of(pooled, events, chosen=None):
    return np.concatenate([rows for _, rows in pooled.blocks(events, chosen)])


@pytest.mark.parametrize("cell_px", [1, 7, 100])
def test_pooling_follows_its_formula_for_any_chunking_and_choice(cell_px):
    recipe = Recipe(neurons=11, tau_us=20_000, pooling_tau_us=5_000, cell_px=cell_px)
    busy = random_events(6_000, start=1_700_000_000_000_000)
    events = Events(busy.t + (np.arange(6_000) > 4_000) * 10**12, busy.x, busy.y, busy.p, SMALL)
    feast = Feast(11, tau_us=20_000)
    whole, chunked, sparse = (PooledFeatures(feast.weights, recipe, SMALL) for _ in range(3))
    features = features_of(whole, events)
    expected = list(plain_features(events, feast.transform(events), recipe))
    np.testing.assert_allclose(features, expected, rtol=1e-4, atol=1e-6)
    parts = [features_of(chunked, chunk) for chunk in [events[:0], *random_chunks(events)]]
    assert np.array_equal(np.concatenate(parts), features)
    assert np.array_equal(features_of(sparse, events, events.p), features[events.p])


def test_counts_too_large_for_memory_are_refused():
    recipe = Recipe(tau_us=1_000, pooling_tau_us=1_000, cell_px=1)
    with pytest.raises(InputError, match="larger cells"):
        PooledFeatures(Feast(32).weights, recipe, Sensor(8192, 8192))


def test_sums_in_blocks_give_the_weighted_ridge_solution():
    rng = np.random.default_rng(0)
    classes = rng.choice(3, 900, p=[0.8, 0.15, 0.05]).astype(np.uint8)
    features = np.float32(rng.random((900, 6)) + np.eye(6)[classes] / 2)
    class_weights = 1 / np.bincount(classes)
    sums = RidgeSums(6, class_weights)
    for block in np.split(np.arange(900), [0, 1, 400]):
        sums.add(features[block], classes[block])
    readout = sums.solve(0.01)

    roots = np.sqrt(class_weights[classes, None])
    x, y = np.c_[features, np.ones(900)] * roots, np.eye(3)[classes] * roots
    penalty = np.sqrt(0.01 * np.mean(np.sum(x[:, :6] ** 2, axis=0))) * np.eye(6, 7)
    expected = np.linalg.lstsq(np.r_[x, penalty], np.r_[y, np.zeros((6, 3))])[0]
    assert np.c_[readout.weights, readout.biases] == pytest.approx(expected.T, abs=1e-5)
    assert np.array_equal(readout.decide(features), (x @ expected).argmax(axis=1))


def test_thinning_takes_an_equal_and_even_share_of_each_class():
    classes = np.random.default_rng(0).choice(3, 50_000, p=[0.9, 0.099, 0.001]).astype(np.uint8)
    labelled = np.arange(50_000) >= 10_000
    counts = np.bincount(classes[labelled])
    thinning = Thinning(counts, 3_000)
    halves = [thinning.choose(labelled[at], classes[at]) for at in (np.s_[:777], np.s_[777:])]
    chosen = np.concatenate(halves)
    assert np.bincount(classes[chosen]).tolist() == [1_000, 1_000, counts[2]]
    assert not chosen[:10_000].any()
    assert np.median(np.flatnonzero(chosen)) == pytest.approx(30_000, rel=0.03)
