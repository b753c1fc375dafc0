"""The tracker's loops over events and small images. Images are float32, as [channel, y, x]."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import float_kernel, kernel

Images = NDArray[np.float32]
Floats = NDArray[np.float64]
Places = NDArray[np.complex128]
"""x + iy."""
_MOST_COUNTED = 12


@kernel
def gather(
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    t: NDArray[np.int64],
    direction: int,
    corner: tuple[int, int],
    zones: NDArray[np.uint8],
    limits: Floats,
    counts: NDArray[np.int32],
    fired: Floats,
    chosen: NDArray[np.int64],
) -> tuple[int, bool]:
    """Choose the events on `zones`, in the order of `direction`, and count them at each pixel.

    `fired` counts each zone's events, but only a hot pixel's first few. Once a zone is past its
    limit, only events of that same microsecond follow. Returns how many there are, and if a limit
    was met.
    """
    found, full = 0, False
    for step in range(len(t)):
        index = step if direction > 0 else len(t) - 1 - step
        column, row = x[index] - corner[0], y[index] - corner[1]
        if not (0 < column < zones.shape[1] - 1 and 0 < row < zones.shape[0] - 1):
            continue
        if full and t[index] != t[chosen[found - 1]]:
            break
        if counts[row, column] < _MOST_COUNTED:
            zone = zones[row, column]
            fired[zone] += 1
            full = full or fired[zone] > limits[zone]
        counts[row, column] += 1
        chosen[found] = index
        found += 1
    return found, full


@kernel
def weigh(
    columns: NDArray[np.int64], rows: NDArray[np.int64], counts: NDArray[np.int32], weights: Floats
) -> None:
    """1 / √n for each of a pixel's n events, and 0 if it is hot: busier than all its neighbours."""
    for index in range(len(weights)):
        column, row = columns[index], rows[index]
        own, around = counts[row, column], 0
        for down in range(-1, 2):
            for across in range(-1, 2):
                around += counts[row + down, column + across]
        weights[index] = 0.0 if own > 2 + around - own else 1 / np.sqrt(own)


@kernel
def splat(places: Places, on: NDArray[np.bool_], weights: Floats, images: Images) -> None:
    """Add each weight bilinearly: with its polarity's sign to image 0, and without to image 1."""
    for index in range(len(places)):
        x, y = places[index].real, places[index].imag
        if not (0 <= x < images.shape[2] - 1 and 0 <= y < images.shape[1] - 1):
            continue
        column, row = int(x), int(y)
        for down in range(2):
            for across in range(2):
                part = weights[index] * (1 - abs(x - column - across)) * (1 - abs(y - row - down))
                images[0, row + down, column + across] += part if on[index] else -part
                images[1, row + down, column + across] += part


@float_kernel
def blur(images: Images, taps: Images, line: Images, out: Images) -> None:
    """Add the images to `out`, smoothed by `taps` down and across. `line` is room for one row."""
    reach, (height, width) = len(taps) // 2, images.shape[1:]
    inner = line[reach : reach + width]
    for channel in range(len(images)):
        for y in range(height):
            for x in range(width):
                inner[x] = 0
            for k in range(max(reach - y, 0), min(height + reach - y, len(taps))):
                source, tap = images[channel, y + k - reach], taps[k]
                for x in range(width):
                    inner[x] += tap * source[x]
            target = out[channel, y]
            for k in range(len(taps)):
                source, tap = line[k:], taps[k]
                for x in range(width):
                    target[x] += tap * source[x]


@float_kernel
def correlate(images: Images, patterns: Images, out: Images) -> None:
    """out[c, v, u] = Σ patterns[c, y, x] · images[c, y + v, x + u].

    The patterns are as wide as the images, and end in zeros, so that each sum is one long run.
    """
    width = images.shape[2]
    length = patterns.shape[1] * width - out.shape[2] + 1
    for channel in range(len(out)):
        image, pattern = images[channel].ravel(), patterns[channel].ravel()
        for v in range(out.shape[1]):
            for u in range(out.shape[2]):
                shifted, total = image[v * width + u :], np.float32(0)
                for index in range(length):
                    total += pattern[index] * shifted[index]
                out[channel, v, u] = total


@float_kernel
def cut(images: Images, corner: complex, scale: float, out: Images) -> None:
    """out[c, y, x] = images[c] at corner + scale · (x + iy), bilinearly, where that lies inside."""
    for channel in range(len(out)):
        for y in range(out.shape[1]):
            at_y = corner.imag + scale * y
            if not 0 <= at_y < images.shape[1] - 1:
                continue
            upper, lower = images[channel, int(at_y)], images[channel, int(at_y) + 1]
            down = at_y - int(at_y)
            for x in range(out.shape[2]):
                at_x = corner.real + scale * x
                if 0 <= at_x < len(upper) - 1:
                    left, right = np.uint32(at_x), np.uint32(at_x + 1)
                    a = upper[left] + down * (lower[left] - upper[left])
                    b = upper[right] + down * (lower[right] - upper[right])
                    out[channel, y, x] = a + (at_x - left) * (b - a)


@float_kernel
def find_ridges(edges: Images, softness: float, out: Images) -> None:
    """The two parts of ρ / √(|ρ|² + softness²), where ρ = −Σ e · (e_xx − e_yy + 2i · e_xy)."""
    half, floor = np.float32(0.5), np.float32(softness**2)
    for y in range(1, edges.shape[1] - 1):
        straight, slanted = out[0, y, 1:], out[1, y, 1:]
        for e in edges:
            above, row, below = e[y - 1], e[y], e[y + 1]
            for x in range(len(row) - 2):
                straight[x] -= row[x + 1] * (row[x] + row[x + 2] - above[x + 1] - below[x + 1])
                slanted[x] -= (
                    half * row[x + 1] * (above[x] + below[x + 2] - above[x + 2] - below[x])
                )
        for x in range(len(straight)):
            size = np.sqrt(straight[x] * straight[x] + slanted[x] * slanted[x] + floor)
            straight[x] /= size
            slanted[x] /= size


@float_kernel
def ring_sums(
    images: Images, centres: Places, radii: Floats, normals: Places, weights: Images, out: Floats
) -> None:
    """out[i] = Σ weights[k, c] · images[c] at centres[i] + radii[i] · normals[k], bilinearly."""
    height, width = images.shape[1:]
    for index in range(len(centres)):
        total = 0.0
        for k in range(len(normals)):
            x = centres[index].real + radii[index] * normals[k].real
            y = centres[index].imag + radii[index] * normals[k].imag
            if not (0 <= x < width - 1 and 0 <= y < height - 1):
                continue
            column, row = np.uint32(x), np.uint32(y)
            right, below = np.uint32(column + 1), np.uint32(row + 1)
            across, down = x - column, y - row
            for c in range(len(images)):
                upper = images[c, row, column] * (1 - across) + images[c, row, right] * across
                lower = images[c, below, column] * (1 - across) + images[c, below, right] * across
                total += weights[k, c] * (upper + down * (lower - upper))
        out[index] = total
