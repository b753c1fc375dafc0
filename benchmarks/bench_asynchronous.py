"""The asynchronous engine beside the fastest way that PyTorch or ONNX Runtime runs the network."""

import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

import evstudio
from benchmarks.timing import Row, best_seconds
from benchmarks.tracking import scene_file
from evstudio.analysis.asynchronous import Conv, Engine, LeakyLayer, Surface
from evstudio.analysis.classification.examples import Example, Examples
from evstudio.analysis.classification.yole.plan import Plan
from evstudio.analysis.classification.yole.recipe import FcYoleRecipe
from evstudio.analysis.networks.conversion import stack_of
from evstudio.analysis.networks.yole.network import Detector
from evstudio.analysis.networks.yole.scales import filled_in
from evstudio.jobs.kernels import CORES
from evstudio.jobs.progress import SILENT
from evstudio.recordings.labels import Labels
from evstudio.recordings.tracks import Keyframe, Track

STREET = Path(__file__).parents[2] / "shared" / "recordings" / "street.aedat4"
CARS = (
    ((250, 85, 226, 50, 22), (850, 140, 208, 50, 20), (2050, 236, 175, 42, 17)),
    ((250, 223, 164, 36, 16), (850, 242, 156, 34, 15), (2050, 275, 145, 27, 14)),
    ((1450, 296, 166, 38, 22), (2050, 248, 190, 47, 27)),
)
"""Rough model-labelled boxes, as ms, x, y, w and h, for the recipe to take its surface from."""

STARTS_US = 300_000, 950_000, 1_600_000
STRETCH_US = 700_000
STEPS, ROUNDS = 70, 3
PEER_STEPS = 15
"""Fewer, since the peer's work is the same in each."""
AT_ONCE = "one event, no time passing"
BATCHES_US = {"0.1 ms": 100, "1 ms": 1_000, "10 ms": 10_000, "100 ms": 100_000}

# On one core, the thread's own time leaves out whatever else the machine is doing.
clock = time.thread_time if CORES == 1 else time.perf_counter


def scene_of(name):
    """Its events, and itself as a detector's training data."""
    path, labels = scene_file(name, 5000) if name == "orchard" else (STREET, None)
    with evstudio.open(path) as recording:
        labels = labels or _cars(recording.t_first, recording.t_last)
        return recording.events(), Examples((Example.of(recording, labels),), labels.classes)


def _cars(first, last):
    def track(number, boxes):
        keyframes = [Keyframe(t=first + 1000 * ms, x=x, y=y, w=w, h=h) for ms, x, y, w, h in boxes]
        return Track(id=number, shape="box", keyframes=keyframes, **{"class": "car"})

    tracks = [track(number, boxes) for number, boxes in enumerate(CARS, 1)]
    return Labels(classes=["car"], complete=[(first, last)], tracks=tracks)


def thesis_network(examples):
    """One plane at full resolution, with the leak that the recipe takes for such cells."""
    recipe = filled_in(FcYoleRecipe(shrink=1, colours=False), examples, SILENT)
    layers = []
    for sizes in pairwise((1, 16, 32, 64, 128, 256)):
        convolution = nn.Conv2d(*sizes, 3, padding=1)
        layers += [convolution, nn.BatchNorm2d(sizes[1]), nn.LeakyReLU(0.1), nn.MaxPool2d(2)]
    head = nn.Conv2d(256, 256, 1), nn.LeakyReLU(0.1), nn.Conv2d(256, 20, 1)
    return nn.Sequential(*layers, *head), Surface(recipe.tau_us)


def preset_network(examples):
    recipe = filled_in(FcYoleRecipe(), examples, SILENT)
    return Detector(Plan(recipe, len(examples.classes), examples.sensor)).body, recipe.surface


def calibrated(network, surface, events):
    """With batch norm fitted to the scene, so that slopes change in every layer."""
    times = [int(events.t[0]) + start for start in STARTS_US]
    pictures = [LeakyLayer(surface, events.sensor).add(events.between(stop=t)).at(t) for t in times]
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network(torch.from_numpy(np.stack(pictures)))
    return stack_of(network)


def _operations(stack, pool_first):
    """The layers, with each activation as its slope before or after a pool that follows."""
    operations = []
    for layer in stack:
        swap = pool_first and not isinstance(layer, Conv)
        operations.insert(len(operations) - swap, layer)
        if isinstance(layer, Conv) and layer.slope != 1:
            operations.append(float(layer.slope))
    return operations


def with_torch(stack, threads, memory_format):
    network = nn.Sequential()
    for layer in _operations(stack, pool_first=True):
        if isinstance(layer, Conv):
            convolution = nn.Conv2d(1, 1, layer.size, layer.stride, layer.padding)
            convolution.weight.data = torch.from_numpy(layer.weights)
            convolution.bias.data = torch.from_numpy(layer.bias)
            network.append(convolution)
        elif isinstance(layer, float):
            network.append(nn.LeakyReLU(layer, inplace=True))
        else:
            network.append(nn.MaxPool2d(layer.size, layer.stride))
    network.to(memory_format=memory_format)

    @torch.inference_mode()
    def run(picture):
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        return network(torch.from_numpy(picture).to(memory_format=memory_format)).numpy()

    return run


def with_onnx(stack, shape, threads, pool_first):
    nodes, arrays = [], []
    for number, layer in enumerate(_operations(stack, pool_first)):
        inputs, outputs = [f"x{number}"], [f"x{number + 1}"]
        if isinstance(layer, float):
            nodes.append(helper.make_node("LeakyRelu", inputs, outputs, alpha=layer))
            continue
        kind, options = "MaxPool", {"kernel_shape": layer.size, "strides": layer.stride}
        if isinstance(layer, Conv):
            kind, options["pads"] = "Conv", 2 * layer.padding
            inputs += [f"weights{number}", f"bias{number}"]
            arrays.append(numpy_helper.from_array(layer.weights, inputs[1]))
            arrays.append(numpy_helper.from_array(layer.bias, inputs[2]))
        nodes.append(helper.make_node(kind, inputs, outputs, **options))
    first = helper.make_tensor_value_info("x0", TensorProto.FLOAT, (1, *shape))
    last = helper.make_tensor_value_info(outputs[0], TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "network", [first], [last], arrays)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 21)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda picture: session.run(None, {"x0": picture})[0]


def fastest_peer(stack, shape):
    peers = {}
    for threads in sorted({1, min(2, CORES), CORES}):
        for form in (torch.contiguous_format, torch.channels_last):
            peers[with_torch(stack, threads, form)] = f"PyTorch on {threads}"
        for pool_first in (False, True):
            peers[with_onnx(stack, shape, threads, pool_first)] = f"ONNX Runtime on {threads}"
    picture = np.random.default_rng(0).random((1, *shape), np.float32)

    def seconds(run):
        _let_threads_sleep()
        return best_seconds(lambda: run(picture), rounds=20)[0]

    run = min(peers, key=seconds)
    return peers[run], run


def _let_threads_sleep():
    """The peers' idle threads spin for a while, which would slow whatever is timed next."""
    time.sleep(0.05)


def stretches(events, batch):
    """Runs of steps, as events and a time. The first step of each catches up, and is not timed."""
    for start in STARTS_US:
        t = int(events.t[0]) + start
        steps, later = [(events.between(t - STARTS_US[0], t), t)], events.between(t)
        if batch in BATCHES_US:
            times = range(t, t + STRETCH_US + 1, BATCHES_US[batch])[: STEPS + 1]
            yield steps + [(later.between(a, b), b) for a, b in pairwise(times)]
            continue
        later = later[:STEPS]
        if batch == AT_ONCE:
            later = evstudio.Events(np.full(STEPS, t), later.x, later.y, later.p, later.sensor)
        yield steps + [(later[i : i + 1], int(later.t[i])) for i in range(STEPS)]


def timed(step, steps):
    seconds, outputs = [], [step(*steps[0])]
    for events, t in steps[1:]:
        start = clock()
        outputs.append(step(events, t))
        seconds.append(clock() - start)
    return seconds, outputs


def rates(stack, surface, events, peer, batch, name="async"):
    """Our steps a second and the peer's: the mean over the steps of each one's best time."""

    def dense_step():
        layer = LeakyLayer(surface, events.sensor)
        return lambda events, t: peer(layer.add(events).at(t)[None])[0]

    ours, theirs = [], []
    for steps in stretches(events, batch):
        rounds = []
        for _ in range(ROUNDS):
            _let_threads_sleep()
            own, outputs = timed(Engine(stack, surface, events.sensor, name).step, steps)
            other, expected = timed(dense_step(), steps[: PEER_STEPS + 1])
            rounding = 1e-4 * np.abs(expected).max()
            np.testing.assert_allclose(outputs[: len(expected)], expected, atol=rounding)
            rounds.append((own, other))
        for best, seconds in zip((ours, theirs), zip(*rounds, strict=True), strict=True):
            best.extend(np.min(seconds, axis=0))
    return 1 / np.mean(ours), 1 / np.mean(theirs)


def cases():
    networks = {"fcyole": preset_network, "Five blocks": thesis_network}
    scenes = {name: scene_of(name) for name in ["street"] * STREET.exists() + ["orchard"]}
    for (network, build), (scene, (events, examples)) in product(networks.items(), scenes.items()):
        torch.manual_seed(0)
        module, surface = build(examples)
        yield network, scene, calibrated(module, surface, events), surface, events


def rows():
    for network, scene, stack, surface, events in cases():
        name, peer = fastest_peer(stack, surface.shape(events.sensor))
        case = f"{network}, {scene} (τ = {surface.tau_us / 1000:.0f} ms)"
        targets = {AT_ONCE: None, "each event": 10, **dict.fromkeys(BATCHES_US, 0.8)}
        if scene == "street":
            targets["10 ms"] = 2
        for batch, target in targets.items():
            ours, theirs = rates(stack, surface, events, peer, batch)
            yield Row(f"{case}, {batch}", "steps/s", ours, name, theirs, target)
        ours, theirs = rates(stack, surface, events, peer, "10 ms", "dense")
        yield Row(f"{case}, 10 ms, dense engine", "steps/s", ours, name, theirs)
