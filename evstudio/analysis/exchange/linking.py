"""Joining boxes of single moments into tracks."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from evstudio.analysis.rectangles import iou
from evstudio.jobs.errors import InputError

MAX_BOXES_AT_ONCE = 1000
LEAST_OVERLAP = 0.1


def linked(t: NDArray[np.int64], corners: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    """The rows of each object, matched from one moment to the next by the greatest overlap.

    `t` is in order, and `corners` are left, top, right and bottom.
    """
    moments = np.split(np.arange(len(t)), np.flatnonzero(np.diff(t)) + 1)
    if max(map(len, moments)) > MAX_BOXES_AT_ONCE:
        raise InputError(f"It has more than {MAX_BOXES_AT_ONCE:,} boxes at one time, with no ids.")
    objects = np.arange(len(t))
    for before, after in pairwise(moments):
        overlap = iou(corners[before, None], corners[after])
        old, new = linear_sum_assignment(overlap, maximize=True)
        same = overlap[old, new] >= LEAST_OVERLAP
        objects[after[new[same]]] = objects[before[old[same]]]
    return rows_by(objects)


def rows_by(keys: NDArray[np.int64]) -> list[NDArray[np.intp]]:
    """The rows of each key, in their order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
