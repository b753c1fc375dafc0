"""Where circles may be: sums on rings around every centre, and a learnt vote from them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evstudio.analysis.classification.rings.edges import Floats
from evstudio.analysis.classification.rings.scenery import PLANES
from evstudio.jobs import lanes
from evstudio.jobs.kernels import float_kernel, kernel, leaf_kernel, one_blas_thread
from evstudio.jobs.lanes import LANES

RATIO = 1.14
"""From one ring's radius to the next."""
INNER, OUTER = 6, 1
"""A circle is judged by its own ring, and so many inside and outside it."""
PROFILE = 3, INNER + 1 + OUTER
"""Edges that face the centre, light that changes outwards, and edges of any kind, by ring."""
VOTER = math.prod(PROFILE) + 1
PENALTY = 0.003
LEAST_IN_VIEW = 0.4
"""A ring is judged as if at least this share were in view, since any curve fits a short arc."""
MAX_RAYS = 24

_Rays = tuple[NDArray[np.int64], NDArray[np.int64], Floats]
"""Each ring's number of rays. By ring and ray: its end (y, x), and cos 2θ, sin 2θ, cos θ, sin θ."""


class RingSums:
    """They are taken at half size, but circles come and go in cells of the full size.

    Centres reach beyond the picture. There, a mean is over the part of its ring that is in view.
    """

    def __init__(self, shape: tuple[int, int], smallest: float, largest: float) -> None:
        count = round(math.log(largest / smallest, RATIO)) + 1
        rings = smallest / 2 * RATIO ** np.arange(-INNER, count + OUTER)
        self._radii = rings[INNER : INNER + count]
        beyond, margin = round(math.sqrt(smallest * largest) / 3), int(rings[-1]) + 2
        self._corner = np.array([0.5 - 2 * beyond, 0.5 - 2 * beyond, 0])
        rows, columns = (-(-side // 2) for side in shape)
        height, self._width = rows + 2 * beyond, columns + 2 * beyond
        width = self._width + -self._width % (2 * LANES)
        start, more = beyond + margin, 2 * margin
        padded = np.zeros((PLANES, height + more, width + more), np.float32)
        self._padded, self._picture = padded, padded[:, start:, start:][:, :rows, :columns]
        self._sums = np.empty((height, PROFILE[0], len(rings), width), np.float32)
        self._rays, self._gains = _rays(rings, margin), np.empty_like(self._sums[:, 0])
        _find_gains(self._rays, start, (rows, columns), self._gains)

    def renew(self, planes: Floats) -> None:
        """From the planes of a `Scenery`."""
        _, rows, columns = self._picture.shape
        self._picture[:] = planes[:, :rows, :columns]
        _sum_rings(self._padded, self._rays, self._gains, self._sums)

    def profiles(self, circles: NDArray[np.float64]) -> Floats:
        """For rows of x, y and r, the sums at the nearest centre and radius, and its log."""
        circles = (circles - self._corner) / 2
        x, y = circles[:, :2].round().clip(0, (self._width - 1, len(self._sums) - 1)).astype(int).T
        first = abs(circles[:, 2:] - self._radii).argmin(axis=1)
        sums = self._sums[y[:, None], :, first[:, None] + np.arange(PROFILE[1]), x[:, None]]
        rows = sums.transpose(0, 2, 1).reshape(len(circles), math.prod(PROFILE))
        return np.column_stack([rows, np.log(self._radii[first]).astype(np.float32)])

    def likely_circles(self, voter: Floats, count: int) -> NDArray[np.float64]:
        """Rows of x, y and r, at the best peaks of voter · profile."""
        biases = (voter[-1] * np.log(self._radii)).astype(np.float32)
        votes, best = _vote(self._sums, voter[:-1].reshape(PROFILE), biases)
        y, x = _peaks(votes[:, : self._width].copy()).nonzero()
        order = np.argsort(-votes[y, x], kind="stable")[:count]
        y, x = y[order], x[order]
        return np.asarray(2 * np.column_stack([x, y, self._radii[best[y, x]]]) + self._corner)


def plain_voter() -> Floats:
    """Before any is learnt: only the edges on the circle itself count."""
    weights = np.zeros(PROFILE, np.float32)
    weights[0, INNER] = 1
    return np.append(weights, np.float32(0))


def fit_voter(objects: Floats, others: Floats) -> Floats:
    """Logistic regression on their profiles, by Newton's method."""
    if not (len(objects) and len(others)):
        return plain_voter()
    rows = np.concatenate([objects, others]).astype(np.float64)
    wanted = np.arange(len(rows)) < len(objects)
    shares = np.where(wanted, 0.2 / len(objects), 0.8 / len(others))
    spread = rows.std(axis=0) + 1e-4
    x = np.column_stack([(rows - rows.mean(axis=0)) / spread, np.ones(len(rows))])
    weights, penalty = np.zeros(VOTER + 1), np.diag([*[PENALTY] * VOTER, 1e-6])
    with one_blas_thread():
        for _ in range(12):
            chance = expit(x @ weights)
            slope = x.T @ (shares * (chance - wanted)) + penalty @ weights
            bend = (x.T * shares * chance * (1 - chance)) @ x + penalty
            weights -= np.linalg.solve(bend, slope)
    return np.asarray(weights[:-1] / spread, np.float32)


@float_kernel
def _rays(rings: NDArray[np.float64], margin: int) -> _Rays:
    counts, places = np.empty(len(rings), np.int64), np.empty((len(rings), MAX_RAYS, 2), np.int64)
    turns = np.empty((len(rings), MAX_RAYS, 4), np.float32)
    for ring, r in enumerate(rings):
        counts[ring] = min(4 * (int(r) + 1), MAX_RAYS)
        for k in range(counts[ring]):
            angle = k * (2 * np.pi / counts[ring])
            ux, uy = np.float32(math.cos(angle)), np.float32(math.sin(angle))
            places[ring, k] = int(margin + 0.5 + r * uy), int(margin + 0.5 + r * ux)
            turns[ring, k] = ux * ux - uy * uy, ux * uy + ux * uy, ux, uy
    return counts, places, turns


@kernel
def _find_gains(rays: _Rays, start: int, shape: tuple[int, int], gains: Floats) -> None:
    """1 / each ring's share in a picture of this shape, which lies `start` into the padding."""
    (counts, places, _), (height, _, width) = rays, gains.shape
    across, inside = np.empty((MAX_RAYS, width), np.float32), np.empty(width, np.float32)
    for ring, count in enumerate(counts):
        for k in range(count):
            for x in range(width):
                across[k, x] = 0 <= x + places[ring, k, 1] - start < shape[1]
        for y in range(height):
            inside[:] = 0
            for k in range(count):
                if 0 <= y + places[ring, k, 0] - start < shape[0]:
                    for x in range(width):
                        inside[x] += across[k, x]
            for x in range(width):
                share = inside[x] * np.float32(1 / count)
                gains[y, ring, x] = np.float32(1) / max(share, np.float32(LEAST_IN_VIEW))


@float_kernel
def _sum_rings(padded: Floats, rays: _Rays, gains: Floats, sums: Floats) -> None:
    """The means over θ of max(cos 2(normal − θ), 0)², of gradient · ray, and of the texture."""
    (counts, places, turns), (height, _, rings, width) = rays, sums.shape
    plane, stride, zero = padded[0].size, padded.shape[2], lanes.zeros()
    starts = (places[..., 0] * stride + places[..., 1]).reshape(-1)
    for y in range(height):
        for ring, count in enumerate(counts):
            share = lanes.repeat(np.float32(1 / count))
            for x in range(0, width, LANES):
                rim = light = texture = zero
                for k in range(ring * MAX_RAYS, ring * MAX_RAYS + count):
                    at = starts[np.uint64(k)] + y * stride + x
                    facing = _plus(padded, at, turns, 4 * k, zero)
                    facing = lanes.larger(_plus(padded, at + plane, turns, 4 * k + 1, facing), zero)
                    rim = lanes.multiply_add(facing, facing, rim)
                    light = _plus(padded, at + 2 * plane, turns, 4 * k + 2, light)
                    light = _plus(padded, at + 3 * plane, turns, 4 * k + 3, light)
                    texture = lanes.plus(lanes.load(padded, at + 4 * plane), texture)
                gain = lanes.times(lanes.load(gains, (y * rings + ring) * width + x), share)
                for kind, total in enumerate((rim, light, texture)):
                    at = ((3 * y + kind) * rings + ring) * width + x
                    lanes.store(sums, at, lanes.times(total, gain))


@leaf_kernel
def _plus(values: Floats, at: int, weights: Floats, number: int, total: Any) -> Any:
    return lanes.add_scaled(weights, number, lanes.load(values, at), total)


@float_kernel
def _vote(sums: Floats, weights: Floats, biases: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """At each centre, the best vote and the number of its radius."""
    height, kinds, count, width = sums.shape
    votes, best = np.full((height, width), -np.inf, np.float32), np.zeros((height, width), np.int32)
    line, span = np.empty(width, np.float32), weights.shape[1]
    for y in range(height):
        for first in range(len(biases)):
            for x in range(0, width, 2 * LANES):
                left = right = lanes.repeat(biases[first])
                for kind in range(kinds):
                    for ring in range(span):
                        at = ((y * kinds + kind) * count + first + ring) * width + x
                        left = _plus(sums, at, weights, kind * span + ring, left)
                        right = _plus(sums, at + LANES, weights, kind * span + ring, right)
                lanes.store(line, x, left)
                lanes.store(line, x + LANES, right)
            for x in range(width):
                better = line[x] > votes[y, x]
                votes[y, x] = line[x] if better else votes[y, x]
                best[y, x] = first if better else best[y, x]
    return votes, best


@kernel
def _peaks(votes: Floats) -> NDArray[np.bool_]:
    """Where none of the eight votes around is higher. Of a level stretch, only the end counts."""
    height, width = votes.shape
    padded = np.full((height + 2, width + 2), -np.inf, np.float32)
    padded[1:-1, 1:-1] = votes
    peaks = np.empty((height, width), np.bool_)
    for y in range(height):
        above, here, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(width):
            earlier = max(above[x], above[x + 1], above[x + 2], here[x])
            later = max(here[x + 2], below[x], below[x + 1], below[x + 2])
            peaks[y, x] = (here[x + 1] >= earlier) & (here[x + 1] > later)
    return peaks
