"""Converted networks against torch's own."""

from collections import OrderedDict

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from torch import nn

from evstudio import InputError, Sensor
from evstudio.analysis.asynchronous import Engine, LeakyLayer, Surface
from evstudio.analysis.networks.conversion import stack_of
from tests.analysis.asynchronous.plain import assert_close, moody_steps

SENSOR = Sensor(37, 29)
SURFACE = Surface(10_000, ceiling=4, polarities=True)


def check_against_torch(network):
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_var.uniform_(0.5, 2)
            for values in (layer.running_mean, *layer.parameters()):
                values.data.normal_()
    engine, layer = Engine(stack_of(network), SURFACE, SENSOR), LeakyLayer(SURFACE, SENSOR)
    network.eval().requires_grad_(False)
    for events, t in moody_steps(np.random.default_rng(0), SENSOR, SURFACE.tau_us, moods=4):
        expected = network(torch.from_numpy(layer.add(events).at(t))[None])[0]
        assert_close(engine.step(events, t), expected.numpy())


@pytest.mark.parametrize("seed", range(12))
def test_layers_in_any_order_give_what_torch_gives(seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    layers, channels = [], 2
    for kind in rng.permutation([0, 0, 0, 1, 1, 2, 3, 4, 5, 6, 7]):
        outputs = int(rng.choice([3, 16]))
        choices = (
            nn.Conv2d(channels, outputs, 3, padding="same", bias=seed % 2 == 0),
            nn.BatchNorm2d(channels, affine=seed % 3 > 0),
            nn.ReLU(),
            nn.LeakyReLU(rng.choice([0.1, -0.3])),
            nn.MaxPool2d(2),
            nn.MaxPool2d((3, 2), stride=(1, 2)),
            nn.Sequential(nn.Dropout(), nn.Identity()),
            nn.Conv2d(channels, channels, (2, 3), stride=(2, 1), padding=(1, 0)),
        )
        layers.append(choices[kind])
        channels = outputs if kind == 0 else channels
    check_against_torch(nn.Sequential(nn.Sequential(*layers[:4]), *layers[4:]))


def test_a_shared_activation_counts_each_time():
    relu = nn.ReLU()
    check_against_torch(nn.Sequential(nn.Conv2d(2, 4, 3), relu, nn.Conv2d(4, 4, 3), relu))


def test_a_block_becomes_one_convolution_that_keeps_its_own_weights():
    block = nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.MaxPool2d(2), nn.LeakyReLU(0.2))
    convolution, _ = stack_of(block)
    assert convolution.slope == 0.2
    (alone,) = stack_of(block[0])
    nn.init.zeros_(block[0].weight)
    assert alone.weights.all()


class Residual(nn.Sequential):
    def forward(self, values):
        return values + super().forward(values)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (nn.Linear(2, 2), r"\(Linear\).*runs Conv2d"),
        (nn.Sigmoid(), r"\(Sigmoid\)"),
        (nn.AvgPool2d(2), r"\(AvgPool2d\)"),
        (Residual(nn.ReLU()), r"\(Residual\)"),
        (nn.Conv2d(2, 2, 3, groups=2), ".*groups must be 1, not 2"),
        (nn.Conv2d(2, 2, 3, dilation=2), ".*dilation"),
        (nn.Conv2d(2, 2, 3, padding_mode="reflect"), ".*padding_mode"),
        (nn.Conv2d(2, 2, 2, padding="same"), ".*odd sides"),
        (nn.MaxPool2d(2, ceil_mode=True), ".*ceil_mode"),
        (nn.MaxPool2d(3, padding=1), ".*padding"),
        (nn.BatchNorm2d(2, track_running_stats=False), ".*track_running_stats"),
    ],
)
def test_other_layers_are_refused_by_name(layer, message):
    network = nn.Sequential(OrderedDict(body=nn.Sequential(nn.Conv2d(2, 2, 1), layer)))
    with pytest.raises(InputError, match=rf"The layer body\.1 {message}"):
        stack_of(network)
