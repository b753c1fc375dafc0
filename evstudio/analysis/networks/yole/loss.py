"""What each region should predict, and the YOLO loss (Cannici, Eq. 3.10)."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evstudio.analysis.classification.yole.plan import OBJECT, REGION
from evstudio.analysis.networks.yole.crops import Crop

COORDINATES, NO_OBJECT, CLASS = 2.0, 0.5, 3.0
"""λ_coord, λ_noobj, and a weight for the last term, which the thesis leaves at 1."""
REACH = 0.75
"""A region answers for an object whose centre is so many regions from its own, or fewer.

At 0.5 that would be one region, and two neighbours would halve their confidence at their border.
"""
BACKGROUND, UNKNOWN = -1, -2


def targets_of(crop: Crop) -> NDArray[np.float32]:
    """Rows × columns × 5: four values as `decoding` describes them, and the class."""
    rows, columns = (side // REGION for side in crop.cells.shape[:2])
    targets = np.zeros((rows, columns, 5), np.float32)
    targets[..., 4] = BACKGROUND
    if not len(crop.objects):
        return targets
    middles = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5
    centres = crop.objects[:, :2] / REGION
    # A centre beyond the border falls to the region next to it.
    apart = abs(centres.clip(0, (columns, rows)) - middles[:, :, None]).max(axis=-1)
    nearest, answers = apart.argmin(axis=-1), apart.min(axis=-1) <= REACH
    targets[..., :2] = centres[nearest] - middles
    targets[..., 2:4] = np.sqrt(crop.objects[nearest, 2:4] / OBJECT) - 1
    targets[answers, 4] = np.where(crop.faint, UNKNOWN, crop.objects[:, 4])[nearest[answers]]
    return targets


def yolo_loss(output: Tensor, targets: Tensor, boxes: int) -> dict[str, Tensor]:
    """Its parts, as sums over the batch. Of a region's boxes, the best fit is responsible."""
    output = output.permute(0, 2, 3, 1)
    proposals = output[..., : 5 * boxes].reshape(*output.shape[:3], boxes, 5)
    confidences, classes = proposals[..., 4].sigmoid(), targets[..., 4].long()
    held = classes >= 0
    places, wanted = proposals[held][..., :4], targets[held][:, None, :4]
    responsible = torch.eye(boxes).to(output)[_overlap(places.detach(), wanted).argmax(dim=1)]
    squares = torch.where(
        responsible > 0, (1 - confidences[held]) ** 2, NO_OBJECT * confidences[held] ** 2
    )
    probabilities = output[held][:, 5 * boxes :].softmax(dim=1)
    true = torch.eye(probabilities.shape[1]).to(output)[classes[held]]
    return {
        "Place": COORDINATES * (responsible[..., None] * (places - wanted) ** 2).sum(),
        "Confidence": squares.sum() + NO_OBJECT * (confidences[classes == BACKGROUND] ** 2).sum(),
        "Class": CLASS * ((probabilities - true) ** 2).sum(),
    }


def _overlap(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union, of boxes as the network gives them."""
    one, other = ((1 + each[..., 2:]) ** 2 * OBJECT / REGION for each in (first, second))
    reach = (one + other) / 2 - (first[..., :2] - second[..., :2]).abs()
    shared = reach.minimum(one.minimum(other)).clamp(min=0).prod(dim=-1)
    return shared / (one.prod(dim=-1) + other.prod(dim=-1) - shared)
