"""The thin lines that edges leave in a picture of events, as points with a direction."""

import numpy as np
import scipy

from evstudio.analysis.tracking.still_picture import Floats
from evstudio.jobs.kernels import kernel

BLUR_CELLS = 1.1
MIN_CURVATURE = 0.06
"""Of a ridge in cells of one pixel. A lone event stays below it."""
FULL_CURVATURE = 0.25
"""That of a line at which every pixel fires."""


def ridge_points(picture: Floats, cell_px: int) -> Floats:
    """Rows of x, y, the unit normal and a strength up to 1, in cells, from the top row down."""
    for _ in range(cell_px.bit_length() - 1):
        picture = _halved(picture)
    smooth = scipy.ndimage.gaussian_filter(
        picture, BLUR_CELLS, mode="nearest", truncate=3, axes=(1, 2)
    )
    return _ridges(smooth, MIN_CURVATURE * cell_px**0.5, FULL_CURVATURE * cell_px)


def _halved(picture: Floats) -> Floats:
    height, width = picture.shape[1] // 2 * 2, picture.shape[2] // 2 * 2
    rows = picture[:, :height:2, :width] + picture[:, 1:height:2, :width]
    return rows[..., ::2] + rows[..., 1::2]


@kernel
def _ridges(smooth: Floats, min_curvature: float, full_curvature: float) -> Floats:
    """Where the picture peaks along n, the Hessian's direction of most negative curvature.

    The peak lies at −(∇·n) / curvature along n, which must be within the cell (Steger 1998).
    """
    height, width = smooth.shape[1:]
    points = np.empty((2 * height * width, 5), np.float32)
    count = 0
    for y in range(1, height - 1):
        for p in range(2):
            above, here, below = smooth[p, y - 1], smooth[p, y], smooth[p, y + 1]
            for x in range(1, width - 1):
                xx = here[x - 1] + here[x + 1] - 2 * here[x]
                yy = above[x] + below[x] - 2 * here[x]
                if xx + yy > -min_curvature / 2:
                    continue
                xy = (below[x + 1] + above[x - 1] - below[x - 1] - above[x + 1]) / 4
                spread = np.sqrt((xx - yy) ** 2 / 4 + xy**2)
                curvature = (xx + yy) / 2 - spread
                if -curvature < min_curvature or spread < -0.2 * curvature:
                    continue
                nx, ny = (curvature - yy, xy) if xx < yy else (xy, curvature - xx)
                length = np.sqrt(nx**2 + ny**2)
                nx, ny = nx / length, ny / length
                slope = (nx * (here[x + 1] - here[x - 1]) + ny * (below[x] - above[x])) / 2
                step = -slope / curvature
                if max(abs(step * nx), abs(step * ny)) <= 0.55:
                    strength = min(-curvature / full_curvature, 1.0)
                    points[count] = x + step * nx, y + step * ny, nx, ny, strength
                    count += 1
    return points[:count].copy()
