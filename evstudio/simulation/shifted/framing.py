"""The box around the one object of a recording, found from its events alone."""

import numpy as np
import scipy
from numpy.typing import NDArray

from evstudio.recordings.events import Events
from evstudio.simulation.shifted.settings import FRAME_US

RADIUS_PX, NEIGHBOURS, MIN_PIXELS = 2, 3, 10
"""The thesis's R, ρ and least surface."""
LULL = 0.5
"""With less than this share of its usual pixels an object is at rest, and only partly seen."""

_DISC = np.hypot(*np.mgrid[-RADIUS_PX : RADIUS_PX + 1, -RADIUS_PX : RADIUS_PX + 1]) <= RADIUS_PX


def boxes_over_time(events: Events, window_us: int) -> NDArray[np.int64]:
    """Rows of t, left, top, right and bottom, from when the object shows to the last event.

    The edges are pixels of the object. Lulls get no rows, so that a track glides through them.
    """
    first, last = int(events.t[0]), int(events.t[-1])
    rows, amounts = [], []
    for t in range(first, last + 1, min(FRAME_US, window_us)):
        near = events.between(t - window_us // 2, t + window_us // 2)
        active = np.zeros(events.sensor.shape, np.bool_)
        active[near.y, near.x] = True
        y, x = np.nonzero(clustered(active))
        if len(x):
            rows.append((t, x.min(), y.min(), x.max(), y.max()))
            amounts.append(len(x))
    if not rows:
        return np.empty((0, 5), np.int64)
    boxes = np.array(rows, np.int64)[np.array(amounts) >= LULL * np.quantile(amounts, 0.75)]
    return np.vstack([boxes[boxes[:, 0] < last], (last, *boxes[-1, 1:])])


def clustered(active: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The pixels with enough active neighbours, in clusters that are large enough.

    Pixels up to three apart are of one cluster. An object can have several, as edges that lie
    along its motion give no events.
    """
    around = scipy.ndimage.correlate(active.astype(np.uint8), _DISC, mode="constant")
    dense = active & (around > NEIGHBOURS)  # Each counts itself too.
    clusters, _ = scipy.ndimage.label(scipy.ndimage.maximum_filter(dense, 3), np.ones((3, 3)))
    sizes = np.bincount(clusters[dense], minlength=clusters.max() + 1)
    return np.asarray(dense & (sizes >= MIN_PIXELS)[clusters])
