import math

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evstudio.analysis.classification.average_precision import LEVELS_PER_LOGIT, BoxTally, Truth

CLASSES = 3


def random_corners(rng, count):
    starts = rng.uniform(0, 40, (count, 2))
    return np.hstack([starts, starts + rng.uniform(8, 25, (count, 2))])


def random_looks(rng, logits):
    """Near misses, doubles, wrong classes, crowds, empty looks, and one with too many boxes."""
    scores = iter(1 / (1 + np.exp(-logits)))
    for strays in (*rng.integers(0, 4, 30), 350):
        count = rng.integers(0, 6)
        classes = rng.integers(1, CLASSES + 1, count).astype(np.uint8)
        truth = Truth(random_corners(rng, count), classes, rng.random(count) < 0.2)
        near = np.repeat(np.arange(count), rng.integers(0, 3, count))
        jitter = rng.normal(0, 1, (len(near), 4)).clip(-1.9, 1.9) * rng.uniform(0, 2)
        corners = np.vstack([truth.corners[near] + jitter, random_corners(rng, strays)])
        named = rng.integers(1, CLASSES + 1, len(corners)).astype(np.uint8)
        named[: len(near)] = np.where(
            rng.random(len(near)) < 0.8, classes[near], named[: len(near)]
        )
        yield corners, named, np.fromiter(scores, np.float32, len(corners)), truth


def by_coco(looks):
    def entries(rows):
        coco = COCO()
        coco.dataset = {
            "images": [{"id": n} for n in range(len(looks))],
            "categories": [{"id": n + 1} for n in range(CLASSES)],
            "annotations": [
                {"id": n, "image_id": image, "category_id": int(number), "area": 1, **more}
                | {"bbox": [*box[:2], *(box[2:] - box[:2])]}
                for n, (image, box, number, more) in enumerate(rows, 1)
            ],
        }
        coco.createIndex()
        return coco

    true = entries(
        (image, box, number, {"iscrowd": int(ignored)})
        for image, look in enumerate(looks)
        for box, number, ignored in zip(*look[3], strict=True)
    )
    found = entries(
        (image, box, number, {"score": float(score)})
        for image, look in enumerate(looks)
        for box, number, score in zip(*look[:3], strict=True)
    )
    result = COCOeval(true, found, "bbox")
    result.params.areaRng, result.params.maxDets = [[0, 2]], [100]
    result.evaluate()
    result.accumulate()
    return result.eval["precision"][..., 0, 0].mean(1), result.eval["recall"][0, :, 0, 0]


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_is_that_of_pycocotools(seed):
    rng, distinct = np.random.default_rng(seed), seed < 6
    logits = (rng.permutation(1000) - 500) / LEVELS_PER_LOGIT if distinct else rng.normal(0, 2, 999)
    looks, tally = list(random_looks(rng, logits)), BoxTally(CLASSES, 0)
    for look in looks:
        tally.add(*look)
    precisions, recalls = by_coco(looks)
    own = [tally.of_class(n + 1) for n in range(CLASSES)]
    near = {"abs": 1e-9 if distinct else 2e-3}
    assert [each["AP"] for each in own] == pytest.approx(precisions[0], **near)
    assert [each["AP_50_95"] for each in own] == pytest.approx(precisions.mean(0), **near)
    assert [each["recall"] for each in own] == pytest.approx(recalls)
    assert tally.named()["mAP"] == pytest.approx(precisions[0].mean(), **near)
    assert tally.named()["mAP_50_95"] == pytest.approx(precisions.mean(), **near)


def test_confusion_counts_each_object_and_each_sure_box_once():
    def squares(*lefts):
        return np.array([[left, 0, left + 10, 10] for left in lefts], float)

    tally = BoxTally(3, min_score=0.5)
    truth = Truth(squares(0, 20, 40, 60), np.uint8([1, 1, 2, 2]), np.array([0, 0, 0, 1], bool))
    # A hit, its double, a wrong class, an unsure hit, and a box on the ignored object.
    scores = np.float32([0.9, 0.8, 0.7, 0.4, 0.9])
    tally.add(squares(0, 1, 20, 40, 60), np.uint8([1, 1, 2, 2, 2]), scores, truth)
    assert tally.confusion.tolist() == [[0, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert tally.named()["precision"] == tally.named()["recall"] == 1 / 3
    assert tally.named()["mAP"] == pytest.approx((51 / 101 + 1 / 2) / 2)
    assert all(map(math.isnan, tally.of_class(3).values()))
