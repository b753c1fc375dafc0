"""The ring search's kernels, beside plain twins and cases with known answers."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from evstudio import Sensor
from evstudio.analysis.classification.rings import outlines, votes
from evstudio.analysis.classification.rings.edges import EDGE_PLANES, blur, find_edges
from evstudio.analysis.classification.rings.flow import TILE, box_means, carried, flow_between
from evstudio.analysis.classification.rings.network import HIDDEN, Network
from evstudio.analysis.classification.rings.tints import Tints
from tests.samples import random_events


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def ring_edges(x, y, r):
    rows, columns = np.indices((64, 80))
    edges = np.full((EDGE_PLANES, *rows.shape), np.nan, np.float32)
    find_edges((abs(np.hypot(columns - x, rows - y) - r) < 1).astype(np.float32), edges)
    return edges


def test_blur_is_the_binomial_filter():
    plane, taps = noise(9, 37), np.array([1, 4, 6, 4, 1]) / 16
    plain = ndimage.convolve(plane, np.outer(taps, taps), mode="constant")
    blur(plane)
    assert plane == pytest.approx(plain, abs=1e-5)


def test_edges_fill_every_plane_and_face_a_rings_centre():
    edges = ring_edges(40, 30, 15)
    assert np.isfinite(edges).all()
    assert min(edges[2, 30, 55], -edges[2, 45, 40], edges[3, 41, 51]) > 0.8


@pytest.mark.parametrize("side", [3, 7])
def test_box_means_are_the_uniform_filter(side):
    tiles = noise(2, 9, 5)
    plain = ndimage.uniform_filter(tiles, (side, side, 0), mode="nearest")
    assert box_means(tiles, side) == pytest.approx(plain, abs=1e-5)


def test_flow_finds_a_shift_and_carrying_repeats_it():
    before = ndimage.gaussian_filter(noise(48, 64), 1.5)
    after = ndimage.shift(before, (-0.6, 1.3), order=1)
    shifts, _ = flow_between(before, after)
    assert abs(shifts[2:-2, 2:-2] - (1.3, -0.6)).max() < 0.25
    shifts[:] = 1.3, -0.6
    inside = np.s_[:-1, 2:]
    assert carried(before[None], shifts, TILE)[0][inside] == pytest.approx(after[inside], abs=1e-5)


def test_ring_sums_are_plain_means_and_the_best_vote_is_the_best_profile():
    planes, sums = noise(votes.PLANES, 24, 32), votes.RingSums((48, 64), 10, 13)
    sums.renew(planes)
    x, y, plain = 15, 11, []
    for r in 5 * votes.RATIO ** np.arange(-votes.INNER, votes.OUTER + 1):
        angles = np.linspace(0, 2 * np.pi, 4 * min(int(r) + 1, 6), endpoint=False)
        ux, uy = np.float32(np.cos(angles)), np.float32(np.sin(angles))
        rows, columns = np.int64(y + 0.5 + r * uy), np.int64(x + 0.5 + r * ux)
        cos, sin, gx, gy, *rest = planes[:, rows, columns]
        facing = np.maximum(cos * np.cos(2 * angles) + sin * np.sin(2 * angles), 0)
        plain.append(np.mean([facing**2, gx * ux + gy * uy, *rest], axis=1))
    profile = sums.profiles(np.array([[2 * x + 0.5, 2 * y + 0.5, 10]]))[0]
    assert profile[:-1] == pytest.approx(np.transpose(plain).ravel(), abs=1e-5)

    voter = noise(votes.VOTER)
    radii = 10 * votes.RATIO ** np.arange(3)
    every = np.array([(2 * x - 7.5, 2 * y - 7.5, r) for y, x in np.ndindex(32, 40) for r in radii])
    best = every[(sums.profiles(every) @ voter).argmax()]
    assert sums.likely_circles(voter, 5)[0] == pytest.approx(best)


def test_ring_sums_of_an_even_texture_are_one_wherever_enough_of_a_ring_is_in_view():
    sums = votes.RingSums((48, 64), 10, 13)
    sums.renew(np.ones((votes.PLANES, 24, 32), np.float32))
    circles = np.array([(30, 24, 10), (30, 1, 10), (62, 24, 10), (-7, -7, 10)], np.float64)
    textures = sums.profiles(circles)[:, -1 - votes.PROFILE[1] : -1]
    assert textures[:3] == pytest.approx(1)
    assert textures[3].max() < 0.5


def test_tints_are_plain_sums_along_the_outline():
    sensor, (x, y, r), (dx, dy) = Sensor(48, 32, "GRGB"), (36.3, 12.6, 10.2), (1.5, -0.5)
    events, tints = random_events(5_000, sensor), Tints(sensor, sensor.shape, np.arange(48))
    tints.add(events)
    plain = np.zeros((2, 4))
    for (ux, uy), reach in product(outlines.RAYS.T, (r - 2, r, r + 2)):
        here = events.x // 2 == (x + 0.5 + reach * ux) // 2
        here &= events.y // 2 == (y + 0.5 + reach * uy) // 2
        change = np.bincount(events.channel()[here], 2.0 * events.p[here] - 1, 4)
        plain += abs(change), change * (ux * dx + uy * dy) / (np.hypot(dx, dy) + 0.2)
    (found,) = tints.around(np.array([(x, y, r)]), np.array([(dx, dy)]))
    assert found == pytest.approx(plain.ravel(), abs=1e-3)


def test_a_circle_is_drawn_onto_the_ring_near_it():
    edges, circles = ring_edges(40.3, 30, 15), np.array([[41.5, 29, 14.2]])
    for _ in range(6):
        circles += outlines.corrections(edges, circles, outlines.RAYS, np.ones((1, 3), np.float32))
    assert circles[0] == pytest.approx([40.3, 30, 15], abs=0.25)


def test_a_polar_view_shows_a_ring_on_the_rim_band_and_nothing_beyond_the_picture():
    circles, moves = np.array([[40.0, 30, 15], [-100, 500, 15]]), np.ones((2, 2))
    edges = ring_edges(40, 30, 15)
    on, beyond = outlines.polar_views(edges, circles, moves, outlines.RAYS, outlines.BANDS)
    assert (on[0].argmax(axis=0) == outlines.RIM).all()
    assert not beyond.any()


def test_a_description_holds_plain_means_and_stays_as_the_circle_turns():
    views = abs(noise(3, outlines.KINDS, len(outlines.BANDS), outlines.SECTORS))
    seen = np.ones((3, outlines.SECTORS), np.float32)
    whole, best = outlines.described(views, seen, outlines.RIM)
    means = views.mean(axis=3).reshape(3, -1)
    assert whole[:, : means.shape[1]] == pytest.approx(means, abs=1e-5)
    turned = outlines.described(np.roll(views, 7, axis=3), seen, outlines.RIM)
    assert turned[0] == pytest.approx(whole, abs=1e-5)
    assert turned[1][:, means.shape[1] + 3] == pytest.approx(best[:, means.shape[1] + 3], abs=1e-5)


def test_scores_are_the_matrix_products_and_the_same_in_any_block():
    rows, first, second = noise(7, 11), noise(HIDDEN, 12, seed=1), noise(3, HIDDEN + 1, seed=2)
    hidden = np.maximum(rows @ first[:, :-1].T + first[:, -1], 0)
    network = Network(first, second)
    assert network.scores(rows) == pytest.approx(
        hidden @ second[:, :-1].T + second[:, -1], abs=1e-4
    )
    assert np.array_equal(network.scores(rows[1:]), network.scores(rows)[1:])


def test_a_network_learns_what_no_line_can_part():
    rows = 100 + 5 * noise(4000, 2)
    classes = ((rows[:, 0] > 100) ^ (rows[:, 1] > 100)).astype(np.uint8)
    network = Network.fit(rows[:2000], classes[:2000], np.ones(2), 300, 1e-4, 0.05, 0)
    assert np.mean(network.scores(rows[2000:]).argmax(axis=1) == classes[2000:]) > 0.93
