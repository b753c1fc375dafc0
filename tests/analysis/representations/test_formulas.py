"""Each representation beside a slow, plain version of its formula."""

import math
from collections import defaultdict

import numpy as np
import pytest

from evstudio import Events, InputError, Sensor
from evstudio.analysis import representations as rep
from tests.samples import SMALL, random_chunks, random_events

EPOCH = 1_700_000_000_000_000
TINY = Sensor(13, 7)
TAU_US = 3_000
CASES = {
    "empty": Events.empty(TINY),
    "one event": Events([EPOCH], [12], [6], [1], TINY),
    "corners": Events([-5, 0, 1, 9, 9], [0, 12, 0, 12, 11], [0, 0, 6, 6, 6], [0, 1, 0, 1, 1], TINY),
    "one instant": random_events(200, TINY, duration_us=1, start=EPOCH),
    "many ties": random_events(400, TINY, duration_us=25, start=EPOCH),
    "sparse": random_events(25, TINY, duration_us=20_000, start=EPOCH, seed=1),
    "dense": random_events(1_500, TINY, duration_us=40_000, start=EPOCH, seed=2),
    "long": random_events(900, TINY, duration_us=3_000_000, seed=3),
}


@pytest.fixture(params=CASES)
def events(request):
    return CASES[request.param]


def each(events):
    """(t, x, y, p) in Python's integers, with p 0 or 1."""
    return list(zip(*(getattr(events, name).astype(int).tolist() for name in "txyp"), strict=True))


def ends(events):
    return (int(events.t[0]), int(events.t[-1])) if len(events) else (0, 0)


def same(values, expected, atol=2e-6):
    assert values.dtype == np.float32
    assert values.shape == expected.shape
    np.testing.assert_allclose(values, expected, rtol=1e-5, atol=atol)


def test_counts_and_brightness(events):
    counts = np.zeros((2, *TINY.shape))
    for _, x, y, p in each(events):
        counts[p, y, x] += 1
    assert np.array_equal(rep.event_counts(events), counts)
    same(rep.brightness_increment(events, 0.3), 0.3 * (counts[1] - counts[0]))


@pytest.mark.parametrize("later_us", [-10, 0, 700])
@pytest.mark.parametrize("tau_us", [7.5, TAU_US, 10**9])
def test_time_surfaces(events, later_us, tau_us):
    now = ends(events)[1] + later_us
    exponential, linear, accumulated = np.zeros((3, *TINY.shape))
    for t, x, y, p in each(events.between(stop=now + 1)):
        exponential[y, x] = (2 * p - 1) * math.exp((t - now) / tau_us)
        linear[y, x] = (2 * p - 1) * max(0, 1 + (t - now) / tau_us)
        accumulated[y, x] += exponential[y, x]
    t = now if later_us else None
    same(rep.time_surface(events, tau_us, t), exponential, atol=1e-30)
    same(rep.linear_surface(events, tau_us, t), linear)
    same(rep.accumulating_surface(events, tau_us, t), accumulated)


def test_the_leaky_surface(events):
    surface, before = np.zeros(TINY.shape), ends(events)[0]
    for t, x, y, _ in each(events):
        surface = np.maximum(surface - (t - before) / TAU_US, 0)
        surface[y, x] += 1
        before = t
    same(rep.leaky_surface(events, TAU_US), surface)
    same(rep.leaky_surface(events, TAU_US, before + TAU_US // 2), np.maximum(surface - 0.5, 0))


@pytest.mark.parametrize("bins", [1, 2, 9])
@pytest.mark.parametrize("bin_by", ["time", "count"])
def test_the_voxel_grid(events, bins, bin_by):
    first, last = ends(events) if bin_by == "time" else (0, len(events) - 1)
    bilinear, whole = np.zeros((2, bins, *TINY.shape))
    for i, (t, x, y, p) in enumerate(each(events)):
        place = (t if bin_by == "time" else i) - first
        scaled = (bins - 1) * place / max(last - first, 1)
        for b in range(bins):
            bilinear[b, y, x] += (2 * p - 1) * max(0, 1 - abs(b - scaled))
        whole[bins * place // (last - first + 1), y, x] += 2 * p - 1
    same(rep.voxel_grid(events, bins, bin_by), bilinear)
    same(rep.voxel_grid(events, bins, bin_by, bilinear=False), whole)


def test_long_streams_are_shared_between_threads():
    events = random_events(1_100_000, Sensor(700, 500), start=EPOCH)
    at, signs, ages = (events.y, events.x), 2.0 * events.p - 1, events.t[-1] - events.t
    counts, surface = np.zeros((2, 500, 700), int), np.zeros((500, 700))
    np.add.at(counts, (events.p.astype(int), *at), 1)
    assert np.array_equal(rep.event_counts(events), counts)
    surface[at] = signs * np.exp(-ages / 30_000)
    same(rep.time_surface(events, 30_000), surface)
    latest = np.full((500, 700), -1)
    latest[at] = np.arange(len(events))
    assert np.array_equal(rep.latest_events(events), latest)
    grid = np.zeros((4, 500, 700))
    for b, plane in enumerate(grid):
        np.add.at(plane, at, signs * np.maximum(0, 1 - abs(b - 3 * (1 - ages / ages[0]))))
    same(rep.voxel_grid(events, bins=4), grid)


@pytest.mark.parametrize("bits", [1, 8, 24])
def test_the_temporal_binary_representation(events, bits):
    start, stop = ends(events)[0] + 1, ends(events)[1] + 3
    numbers = np.zeros(TINY.shape, int)
    for t, x, y, _ in each(events.between(start)):
        numbers[y, x] |= 1 << bits * (t - start) // (stop - start)
    values = rep.temporal_binary(events, bits, start, stop)
    assert np.array_equal(np.rint(values.astype(float) * (2**bits - 1)), numbers)


@pytest.mark.parametrize("burst_us", [2, 4_000])
@pytest.mark.parametrize("whole", [True, False])
def test_the_surfaces_of_active_events(events, burst_us, whole):
    first, last = ends(events)
    margin = 0 if whole else (last - first) // 4
    start, stop = first + margin, last + 1 - margin
    trains = defaultdict(list)
    for t, x, y, p in each(events.between(stop=stop)):
        trains[p, y, x].append(t)
    latest, filtered, inceptive = np.zeros((3, 2, *TINY.shape))
    for pixel, times in trains.items():
        gaps = [math.inf, *np.diff(times), math.inf]
        scaled = {i: (t + 1 - start) / (stop - start) for i, t in enumerate(times) if t >= start}
        opening = [i for i in scaled if gaps[i] > burst_us]
        followed = [i for i in opening if gaps[i + 1] <= burst_us]
        latest[pixel] = max(scaled.values(), default=0)
        filtered[pixel] = np.mean([scaled[i] for i in opening] or 0)
        inceptive[pixel] = np.mean([scaled[i] for i in followed] or 0)
    window = () if whole else (start, stop)
    same(rep.active_events(events, *window), latest)
    same(rep.filtered_surface(events, burst_us, *window), filtered)
    same(rep.inceptive_surface(events, burst_us, *window), inceptive)


@pytest.mark.parametrize(("discount", "radius"), [(0, 1), (3, 2)])
def test_dist(events, discount, radius):
    expected = np.zeros((2, *TINY.shape))
    for polarity in (0, 1):
        own = [(t + 1 - ends(events)[0], x, y) for t, x, y, p in each(events) if p == polarity]
        discounted = {}
        for (x, y), latest in {(x, y): t for t, x, y in own}.items():
            near = [t for t, u, v in own if abs(u - x) <= radius and abs(v - y) <= radius]
            if len(near) > 1:
                discounted[y, x] = latest - discount * (max(near) - min(near)) / len(near)
        order = sorted(set(discounted.values()))
        for pixel, value in discounted.items():
            expected[polarity][pixel] = (order.index(value) + 1) / len(order)
    same(rep.dist(events, discount, radius), expected)


def test_dist_ignores_the_speed():
    events = CASES["dense"]
    slowed = Events(4 * (events.t - EPOCH), events.x, events.y, events.p, TINY)
    same(rep.dist(slowed), rep.dist(events), atol=0.02)


@pytest.mark.parametrize(("cell", "radius"), [(5, 2), (4, 3), (20, 1)])
def test_hats(events, cell, radius):
    side, cells = 2 * radius + 1, defaultdict(list)
    for event in each(events):
        cells[event[2] // cell, event[1] // cell].append(event)
    expected = np.zeros((2, *(math.ceil(size / cell) * side for size in TINY.shape)))
    for (row, column), members in cells.items():
        for i, (t, x, y, p) in enumerate(members):
            for before, u, v, q in members[:i]:
                if q == p and abs(u - x) <= radius and abs(v - y) <= radius:
                    at = p, row * side + radius + v - y, column * side + radius + u - x
                    expected[at] += math.exp((before - t) / TAU_US) / len(members)
    same(rep.hats(events, TAU_US, cell, radius), expected)


def test_hats_is_tonics_but_for_the_event_itself_and_the_divisor():
    functional = pytest.importorskip("tonic.functional")
    events = random_events(300, Sensor(8, 8), duration_us=9_000, start=0)
    array = events.to_array().astype([(name, np.int64) for name in "txyp"])
    theirs = functional.to_averaged_timesurface_numpy(array, (8, 8, 2), 8, 5, 1e9, TAU_US, "exp")[0]
    theirs[:, 2, 2] -= 1
    share = np.bincount(events.p)[:, None, None] / len(events)
    same(rep.hats(events, TAU_US, 8, 2), theirs * share)


@pytest.mark.parametrize(
    ("kind", "function"),
    [
        (rep.TimeSurface, rep.time_surface),
        (rep.LinearSurface, rep.linear_surface),
        (rep.AccumulatingSurface, rep.accumulating_surface),
        (rep.LeakySurface, rep.leaky_surface),
    ],
)
def test_surfaces_do_not_depend_on_chunks(events, kind, function):
    for seed in range(4):
        surface, count = kind(TINY, TAU_US), 0
        for chunk in random_chunks(events, 3 + 5 * seed, seed):
            count += len(chunk)
            t = ends(events[:count])[1] + 100
            assert np.array_equal(surface.add(chunk).at(t), function(events[:count], TAU_US, t))


@pytest.mark.parametrize("inceptive", [False, True])
def test_bursts_do_not_depend_on_chunks(events, inceptive):
    window = ends(events)[0] + 3, ends(events)[1] + 5
    expected = (rep.inceptive_surface if inceptive else rep.filtered_surface)(events, 900, *window)
    for seed in range(4):
        bursts = rep.Bursts(TINY, 900, *window, inceptive)
        for chunk in random_chunks(events, 3 + 5 * seed, seed):
            bursts.add(chunk)
        assert np.array_equal(bursts.mean_times(), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: rep.voxel_grid(e, bins=0), "bins must be greater than 0"),
        (lambda e: rep.voxel_grid(e, bins=10**9), "4 GiB"),
        (lambda e: rep.voxel_grid(e, bin_by="size"), "by time or by count"),
        (lambda e: rep.time_surface(e, math.nan), "tau_us"),
        (lambda e: rep.temporal_binary(e, 25), "1 to 24"),
        (lambda e: rep.active_events(e, 5, 5), "must come after"),
        (lambda e: rep.dist(e, -1), "discount"),
        (lambda e: rep.hats(e, 10, 3, 3), "less than its cell"),
        (lambda e: rep.LeakySurface(SMALL, 10).add(e), "cannot continue"),
        (lambda e: rep.TimeSurface(TINY, 10).add(e).add(e), "cannot continue"),
        (lambda e: rep.TimeSurface(TINY, 10).add(e).at(0), "lies before"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(CASES["dense"])
