"""From the network's output to boxes.

Each region has five channels for each of its B boxes, and then a logit for each class. The five
are the centre's offset from the region's, in regions; √(size / `OBJECT`) − 1 across and down; and
the confidence's logit.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from evstudio.analysis.classification.boxes import BOX, Boxes, corners_of_boxes
from evstudio.analysis.classification.yole.plan import OBJECT, REGION
from evstudio.analysis.rectangles import iou

MAX_PROPOSALS = 2_000
LEAST_ROOT = 0.1


def decoded(output: NDArray[np.float32], boxes: int, shrink: int, min_score: float) -> Boxes:
    """The proposals whose confidence × class probability (Eq. 3.9) is enough, the best first."""
    proposals = output[: 5 * boxes].reshape(boxes, 5, *output.shape[1:])
    confidences = expit(proposals[:, 4])
    which, rows, columns = np.nonzero(confidences >= min_score)
    dx, dy, across, down, _ = proposals[which, :, rows, columns].T
    classes = softmax(output[5 * boxes :, rows, columns], axis=0)
    found = np.zeros(len(which), BOX)
    found["x"] = (columns + 0.5 + dx) * REGION * shrink - 0.5
    found["y"] = (rows + 0.5 + dy) * REGION * shrink - 0.5
    found["w"], found["h"] = np.maximum([1 + across, 1 + down], LEAST_ROOT) ** 2 * OBJECT * shrink
    found["class"] = classes.argmax(axis=0) + 1
    found["score"] = confidences[which, rows, columns] * classes.max(axis=0)
    found = found[found["score"] >= min_score]
    return found[np.argsort(-found["score"], kind="stable")[:MAX_PROPOSALS]]


def suppressed(boxes: Boxes, max_overlap: float) -> Boxes:
    """Of boxes with the best first, those that overlap no better one that stays, of any class."""
    corners = corners_of_boxes(boxes)
    stays = np.ones(len(boxes), np.bool_)
    for n in range(len(boxes)):
        if stays[n]:
            stays[n + 1 :] &= iou(corners[n], corners[n + 1 :]) <= max_overlap
    return boxes[stays]
