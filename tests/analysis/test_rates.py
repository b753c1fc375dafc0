import numpy as np
import pytest

import evstudio
from evstudio.analysis.rates import rate_overview, rates_between
from tests.samples import random_events, saved


@pytest.mark.parametrize("seed", range(6))
def test_rates_match_a_histogram_at_any_zoom(tmp_path, seed):
    events = random_events(50_000, duration_us=60_000_000, seed=seed)
    recording = evstudio.open(saved(events, tmp_path / "take.aedat4"))
    start = int(events.t[np.random.default_rng(seed).integers(len(events))])
    stop = start + 300 * 10**seed
    rates = rates_between(recording, start, stop, 200, rate_overview(recording))
    assert rates.edges[0] <= start
    assert rates.edges[-1] >= min(stop, recording.t_last)
    assert rates.counts.shape[1] <= 402
    for polarity in (0, 1):
        expected, _ = np.histogram(events.t[events.p == polarity], rates.edges - 0.5)
        assert np.array_equal(rates.counts[polarity], expected)
