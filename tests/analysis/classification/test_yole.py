"""A trained detector: its boxes, what it refuses, and that it needs no torch."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from evstudio import Events, Sensor
from evstudio.analysis.classification.boxes import BOX
from evstudio.analysis.classification.model_file import load_model
from evstudio.analysis.classification.recipe_files import with_fields
from evstudio.analysis.classification.yole.decoding import decoded, suppressed
from evstudio.analysis.classification.yole.model import YoleModel
from evstudio.analysis.classification.yole.plan import Plan
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe, YoleRecipe
from evstudio.jobs.errors import InputError
from tests.samples import random_events

SENSOR = Sensor(70, 50, "RGBG")
FILLED = {"tau_us": 20_000, "ceiling": 4, "shrink": 2, "colours": True, "channels": 4}


def untrained(kind=FcYoleRecipe, **fields):
    recipe, rng = kind(**FILLED | fields), np.random.default_rng(0)
    arrays = {}
    for name, shape in Plan(recipe, 2, SENSOR).shapes.items():
        arrays[f"{name}.weight"] = rng.normal(0, 0.2, shape).astype(np.float32)
        arrays[f"{name}.bias"] = np.zeros(shape[0], np.float32)
    return YoleModel(recipe, ("ring", "bar"), SENSOR, arrays, shapes={"ring": "circle"})


def test_a_region_gives_its_box_in_pixels_scored_by_confidence_and_class():
    output = np.full((12, 3, 4), -20, np.float32)
    output[5:, 1, 2] = 0.25, -0.5, 1, -0.5, np.log(4), 0, np.log(3)
    (box,) = decoded(output, boxes=2, shrink=2, min_score=0.59).tolist()
    assert box[1:] == pytest.approx((43.5, 15.5, 96, 6, 2, 0.8 * 0.75))
    assert not len(decoded(output, boxes=2, shrink=2, min_score=0.61))


def test_suppression_equals_counting_pixels():
    rng, boxes = np.random.default_rng(0), np.zeros(60, BOX)
    corners, sizes = rng.integers(0, 20, (60, 2)), rng.integers(5, 14, (60, 2))
    (boxes["x"], boxes["y"]), (boxes["w"], boxes["h"]) = (corners + sizes / 2).T, sizes.T
    pixels = [
        {(x + i, y + j) for i, j in np.ndindex(w, h)} for x, y, w, h in np.hstack([corners, sizes])
    ]
    kept = []
    for n, own in enumerate(pixels):
        if all(len(own & pixels[k]) <= 0.25 * len(own | pixels[k]) for k in kept):
            kept.append(n)
    assert 5 < len(kept) < 40
    assert np.array_equal(suppressed(boxes, 0.25), boxes[kept])


@pytest.mark.parametrize("kind", [FcYoleRecipe, YoleRecipe])
def test_a_saved_model_finds_the_same_with_either_engine(kind, tmp_path):
    model, events = untrained(kind), random_events(3_000, SENSOR, 50_000)
    model.save(tmp_path / "model")
    again = load_model(tmp_path / "model")
    looks = [
        np.concatenate([boxes for _, boxes in each.stepper(SENSOR, engine, 0.2).add(events)])
        for each, engine in ((model, "dense"), (again, "async"))
    ]
    assert len(looks[0]) > 10
    assert np.allclose(*(each.tolist() for each in looks), atol=0.01, rtol=0)
    assert (again.shapes, again.warm_up_us) == ({"ring": "circle"}, 80_000)


def test_the_last_pixels_count_where_the_regions_do_not_fit():
    finder, corner = untrained().finder(SENSOR), Events([5], [69], [49], [1], SENSOR)
    assert not finder.output(Events.empty(SENSOR), 0).any()
    assert finder.output(corner, 5)[:, -1, -1].any()
    assert finder.recomputed().shape == SENSOR.shape


def test_the_representation_is_the_surface_with_hot_pixels_at_the_ceiling():
    hot = Events(np.arange(100), *np.ones((3, 100), int), SENSOR)
    surface = untrained().representation(hot)
    assert surface.shape == (8, 25, 35)
    assert surface.sum() == surface[7, 0, 0] == 4


def test_it_says_why_it_cannot_run():
    untrained().check(Sensor(1280, 720, "GBGR"))
    untrained(colours=False).check(Sensor(30, 30))
    untrained(YoleRecipe).finder(Sensor(40, 30, "RGBG", inferred=True))
    with pytest.raises(InputError, match="trained on colour"):
        untrained().check(replace(SENSOR, colour=None))
    with pytest.raises(InputError, match="trained on 70×50 pixels"):
        untrained(YoleRecipe).finder(Sensor(71, 50, "RGBG"))
    with pytest.raises(InputError, match="too large"):
        untrained(shrink=1).finder(Sensor(8192, 8192, "RGBG"))


def test_a_recipe_cannot_ask_for_absurd_amounts():
    with pytest.raises(InputError, match="above the limit of 100 s"):
        with_fields(FcYoleRecipe(), {"tau_us": 10**8, "ceiling": 2})
    with pytest.raises(InputError, match="fully connected layer would have"):
        Plan(YoleRecipe(**FILLED, hidden=4_096), 2, Sensor(1280, 720)).check_memory()
    with pytest.raises(InputError, match=r"conv0\.weight must be 64×8×4×4"):
        replace(untrained(), recipe=FcYoleRecipe(**FILLED | {"channels": 64}))
    with pytest.raises(InputError, match="lacks"):
        replace(untrained(), recipe=FcYoleRecipe())


def test_without_torch_it_runs_and_training_says_what_to_install(tmp_path):
    untrained(YoleRecipe).save(tmp_path / "model")
    script = f"""
import sys
sys.modules["torch"] = None
from evstudio import Events
from evstudio.analysis.classification.model_file import load_model
model = load_model({str(tmp_path / "model")!r})
print(len(model.finder(model.sensor, min_score=0.1).look(Events.empty(model.sensor), 0)))
model.train(None, model.recipe, None)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert int(result.stdout) > 0
    assert 'InputError: Networks need PyTorch: pip install "evstudio[deep]"' in result.stderr
