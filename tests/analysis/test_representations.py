import numpy as np
import pytest

from evstudio.analysis.representations import event_counts, time_surface
from tests.samples import SMALL, random_events


@pytest.mark.parametrize("count", [0, 1, 3_000, 700_000])
def test_counts_match_numpy(count):
    events = random_events(count)
    expected = np.zeros((2, *SMALL.shape), int)
    np.add.at(expected, (events.p.astype(int), events.y, events.x), 1)
    assert np.array_equal(event_counts(events), expected)


@pytest.mark.parametrize("count", [0, 3_000, 900_000])
def test_the_time_surface_matches_its_formula(count):
    events = random_events(count, start=1_700_000_000_000_000)
    t = 1_700_000_000_180_000
    expected = np.zeros(SMALL.shape)
    past = events.between(stop=t + 1)
    expected[past.y, past.x] = np.where(past.p, 1, -1) * np.exp((past.t - t) / 30_000)
    assert np.allclose(time_surface(events, 30_000, t), expected, atol=1e-6)
