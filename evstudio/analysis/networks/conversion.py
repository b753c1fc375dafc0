"""A trained torch network as a stack for the asynchronous engine."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from evstudio.analysis.asynchronous.layers import Conv, MaxPool, Pair, Stack
from evstudio.jobs.errors import InputError

_IDLE = (nn.Identity, nn.Dropout, nn.Dropout2d)

_FIXED: dict[type[nn.Module], dict[str, list[object]]] = {
    nn.Conv2d: {"groups": [1], "dilation": [(1, 1)], "padding_mode": ["zeros"]},
    nn.MaxPool2d: {
        "padding": [0, (0, 0)],
        "dilation": [1, (1, 1)],
        "ceil_mode": [False],
        "return_indices": [False],
    },
    nn.BatchNorm2d: {"track_running_stats": [True]},
    nn.ReLU: {},
    nn.LeakyReLU: {},
}
"""The layers that convert, and their options that must keep the default."""


def stack_of(module: nn.Module) -> Stack:
    """What the module computes in evaluation mode. It may nest `Sequential`s."""
    stack: list[Conv | MaxPool] = []
    for path, layer in _leaves(module, ""):
        try:
            _append(stack, layer)
        except InputError as error:
            name = f"{path} ({type(layer).__name__})" if path else type(layer).__name__
            raise InputError(f"The layer {name} cannot run asynchronously: {error}") from None
    return stack


def _leaves(module: nn.Module, path: str) -> Iterator[tuple[str, nn.Module]]:
    if type(module).forward is nn.Sequential.forward:
        # `named_children` would skip the second use of a shared activation.
        for name, child in module._modules.items():
            if child is not None:
                yield from _leaves(child, f"{path}.{name}" if path else name)
    elif not isinstance(module, _IDLE):
        yield path, module


def _append(stack: list[Conv | MaxPool], layer: nn.Module) -> None:
    # By `forward`, since a subclass that has its own may compute anything.
    kind = next((kind for kind in _FIXED if type(layer).forward is kind.forward), None)
    if kind is None:
        raise InputError(f"the engine runs {', '.join(kind.__name__ for kind in _FIXED)}.")
    for option, allowed in _FIXED[kind].items():
        if getattr(layer, option) not in allowed:
            raise InputError(f"{option} must be {allowed[0]}, not {getattr(layer, option)}.")
    match layer:
        case nn.Conv2d():
            stack.append(_convolution(layer))
        case nn.MaxPool2d():
            stack.append(MaxPool(_pair(layer.kernel_size), _pair(layer.stride)))
        case nn.BatchNorm2d():
            _normalise(stack, layer)
        case _:
            _activate(stack, getattr(layer, "negative_slope", 0.0))


def _convolution(layer: nn.Conv2d) -> Conv:
    rows, columns = layer.kernel_size
    if layer.padding == "same" and not rows % 2 == columns % 2 == 1:
        raise InputError("padding 'same' needs a kernel with odd sides.")
    if isinstance(layer.padding, str):
        padding = (rows // 2, columns // 2) if layer.padding == "same" else (0, 0)
    else:
        padding = _pair(layer.padding)
    bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias
    return Conv(_array(layer.weight), _array(bias), 1, _pair(layer.stride), padding)


def _normalise(stack: list[Conv | MaxPool], layer: nn.BatchNorm2d) -> None:
    """Fold into the convolution just before. After anything else it is a 1×1 one of its own."""
    assert layer.running_mean is not None
    assert layer.running_var is not None
    scale = _array((layer.running_var + layer.eps).rsqrt())
    if layer.affine:
        scale *= _array(layer.weight)
    shift = -scale * _array(layer.running_mean)
    if layer.bias is not None:
        shift += _array(layer.bias)
    last = stack[-1] if stack else None
    if isinstance(last, Conv) and last.slope == 1 and len(last.bias) == len(scale):
        weights = last.weights * scale[:, None, None, None]
        stack[-1] = replace(last, weights=weights, bias=last.bias * scale + shift)
    else:
        stack.append(Conv(np.diag(scale)[..., None, None], shift))


def _activate(stack: list[Conv | MaxPool], slope: float) -> None:
    """Give it to the last convolution: a rising function may swap places with a max-pool."""
    for place, layer in reversed(list(enumerate(stack))):
        if isinstance(layer, MaxPool):
            continue
        if slope >= 0 or place == len(stack) - 1:
            if layer.slope >= 0:  # Or else nothing is left below zero.
                stack[place] = replace(layer, slope=layer.slope * slope)
        else:
            same = np.eye(len(layer.bias), dtype=np.float32)[..., None, None]
            stack.append(Conv(same, np.zeros_like(layer.bias), slope))
        return


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().to("cpu", torch.float32).numpy().copy()


def _pair(value: int | tuple[int, ...]) -> Pair:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])
