"""A detector's `Plan` in torch."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from evstudio.analysis.asynchronous.layers import Conv
from evstudio.analysis.classification.training import Arrays
from evstudio.analysis.classification.yole.plan import SLOPE, Block, Plan
from evstudio.analysis.classification.yole.recipe import YoleRecipe
from evstudio.analysis.networks.conversion import stack_of
from evstudio.analysis.networks.weights import arrays_of

FIRST_CONFIDENCE_LOGIT = -2.0


class Detector(nn.Module):
    """It takes surfaces with the ceiling at 1. Only `body` takes any size."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        recipe = self._recipe = plan.recipe
        *hidden, last = plan.blocks
        proposing = nn.Conv2d(last.inputs, last.outputs, last.side)
        self.body = nn.Sequential(*(it for block in hidden for it in _layers(block)), proposing)
        assert proposing.bias is not None
        with torch.no_grad():
            proposing.weight *= 0.1
            proposing.bias.zero_()[4 : 5 * recipe.boxes : 5] = FIRST_CONFIDENCE_LOGIT
        self.head = nn.ModuleDict()
        # Adam moves each weight equally far, so a sum over thousands of inputs would swing wildly.
        self._damping = math.prod(plan.output) ** -0.5
        if isinstance(recipe, YoleRecipe):
            self.head["dense0"] = nn.Linear(math.prod(plan.output), recipe.hidden)
            self.head["dense1"] = nn.Linear(recipe.hidden, math.prod(plan.output))
            for each in self.head["dense1"].parameters():
                nn.init.zeros_(each)

    def forward(self, surfaces: Tensor) -> Tensor:
        return self._finished(self.body(surfaces))

    def corrected(self, surfaces: Tensor) -> Tensor:
        """As `forward` in training, but only the dense layers learn."""
        with torch.no_grad():
            output = self.body.eval()(surfaces)
        self.body.train()
        return self._finished(output)

    def _finished(self, output: Tensor) -> Tensor:
        """The body's output, after the dense layers if there are any."""
        if not isinstance(self._recipe, YoleRecipe):
            return output
        inputs = self._damping * output.sigmoid().flatten(1)
        hidden = nn.functional.leaky_relu(self.head["dense0"](inputs), SLOPE)
        dense: Tensor = self.head["dense1"](hidden).reshape(output.shape)
        return output + dense if self._recipe.shortcut else dense

    def folded(self) -> Arrays:
        """The arrays that a model holds, which take the surface in events."""
        arrays = dict(arrays_of(self.head))
        for number, layer in enumerate(it for it in stack_of(self.body) if isinstance(it, Conv)):
            arrays[f"conv{number}.weight"] = np.ascontiguousarray(layer.weights)
            arrays[f"conv{number}.bias"] = layer.bias
        arrays["conv0.weight"] /= self._recipe.surface.ceiling
        if self.head:
            arrays["dense0.weight"] = arrays["dense0.weight"] * np.float32(self._damping)
        return arrays


def _layers(block: Block) -> Iterator[nn.Module]:
    """A rising activation may follow the pooling, where it has a quarter of the work."""
    yield nn.Conv2d(
        block.inputs, block.outputs, block.side, block.stride, block.padding, bias=False
    )
    yield nn.BatchNorm2d(block.outputs)
    if block.pooled:
        yield nn.MaxPool2d(2)
    yield nn.LeakyReLU(block.slope, inplace=True)
