"""`python -m benchmarks.detection` trains detectors, and scores them on recordings they never saw.

`lab` and `orchard` are simulated, and train on four recordings of 3 s. For `lab` these are one each
of four scenes, and the test has all six. "Labelled", "Plain", "Found" and "True" count tracks as
`benchmarks.fruit` does. The other sets are composed from the real N-MNIST in `--nmnist`, with no
recording on both sides. "Look" is the CPU time of a step, with reading the file and linking.

Seeds from 5000 on are for reported figures. Tune with lower ones.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.fruit import _is_plain, matched
from benchmarks.tracking import LAB_SCENES, scene_file
from evstudio.analysis.classification.evaluation import as_text, evaluate, in_words
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.model import BoxModel
from evstudio.analysis.classification.objects import find_objects
from evstudio.analysis.classification.recipe_files import read_recipe
from evstudio.analysis.classification.runner import train
from evstudio.analysis.classification.splits import read_dataset
from evstudio.recordings.opening import open_recording
from evstudio.simulation.shifted.composing import compose
from evstudio.simulation.shifted.settings import Composition

SCENES = {
    "lab": (
        ("two-classes-occlusion", "multiple-objects", "different-sizes", "complex-shapes"),
        LAB_SCENES,
    ),
    "orchard": (("orchard",) * 4, ("orchard",) * 4),
}
"""Those of the training, and those of the test."""
SHIFTED = {
    "v1": Composition(objects=1),
    "v2": Composition(objects=2),
    "v2-fragments": Composition(objects=2, fragments=5),
    "v2-noise": Composition(objects=2, fragments=5, noise=200),
}


def simulated(scenes: tuple[str, ...], first_seed: int) -> Examples:
    examples = []
    for seed, scene in enumerate(scenes, first_seed):
        path, labels = scene_file(scene, seed)
        with open_recording(path) as recording:
            examples.append(Example.of(recording, labels))
    return Examples.of(examples)


def _data(name: str, options: argparse.Namespace, folder: Path) -> tuple[Examples, Examples]:
    if name in SCENES:
        training, test = SCENES[name]
        seed = options.first_seed
        return simulated(training, seed), simulated(test, seed + len(training))
    plan = SHIFTED[name].changed(seed=options.first_seed, samples=options.samples)
    print(compose(options.nmnist, folder / name, plan).summary)
    split = read_dataset(folder / name)
    return split.train, split.test


def counts(model: BoxModel[Any], test: Examples) -> dict[str, object]:
    sums, cpu_s, looks = Counter[str](), 0.0, 0
    for example in test:
        truth, began = example.labels.tracks, time.process_time()
        with example.open() as recording:
            found = find_objects(model, recording)
            looks += (recording.t_last - recording.t_first) // model.step_us
        cpu_s += time.process_time() - began
        plain = sum(_is_plain(track, example.sensor) for track in truth)
        sums.update(Labelled=len(truth), Plain=plain, Found=len(found))
        sums.update({"True": matched(found, truth)})
    return {**sums, "Look ms": f"{1e3 * cpu_s / looks:.1f}"}


def _row(recipe: str, name: str, data: tuple[Examples, Examples], keep: Path | None) -> str:
    training, test = data
    began = os.times()
    model = train(training, read_recipe(recipe))
    *cpu_s, clock_s = (now - then for now, then in zip(os.times(), began, strict=True))
    if keep:
        model.save(keep / f"{Path(recipe).stem}-{name}.safetensors", overwrite=True)
    cells = {in_words(key): as_text(score) for key, score in evaluate(model, test).scores.items()}
    cells |= {"Training s": f"{clock_s:.0f}", "CPU s": f"{sum(cpu_s):.0f}"}
    cells |= counts(model, test) if name in SCENES else {}
    return f"{recipe} on {name}: " + ", ".join(f"{key} {cell}" for key, cell in cells.items())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--recipes", nargs="+", default=["fcyole", "yole"], help="Or files.")
    parser.add_argument("--sets", nargs="+", choices=[*SCENES, *SHIFTED], default=[*SCENES])
    parser.add_argument("--nmnist", type=Path, help="A folder with Train and Test.")
    parser.add_argument("--samples", type=int, help="To compose. By default, one per recording.")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--keep", type=Path, help="A folder to save the models in.")
    options = parser.parse_args()
    if not options.nmnist and SHIFTED.keys() & options.sets:
        parser.error("the shifted sets need --nmnist")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sets:
            data = _data(name, options, Path(folder))
            for recipe in options.recipes:
                print(_row(recipe, name, data, options.keep), flush=True)


if __name__ == "__main__":
    main()
